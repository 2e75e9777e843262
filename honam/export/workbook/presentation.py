"""The units that a model's tables are filed in: points, relativities, hazard ratios, or plain contributions."""

from math import ceil, log
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.errors import InputError, LimitError
from honam.export.options import Points
from honam.export.source import ExportSource
from honam.export.workbook.levels import Level, printed_axis
from honam.export.workbook.sheets import Cell
from honam.kinds.compact.bands import band_edges
from honam.kinds.compact.tables import TableAxis
from honam.kinds.terms import Term
from honam.schema.links import LARGEST_LOG
from honam.schema.precision import number_text

WHOLE_POINTS = (
    "Each figure's nearest whole number, to add up by hand with the base in whole points. Their total is within the "
    "most rounding of the served score's points. Where it is that near the threshold, the exact points decide."
)

Facts = list[tuple[str, Cell]]
"""Rows of the summary: a label, and its value."""


class Block(NamedTuple):
    """One figure at each level of a term."""

    title: str
    values: Floats
    """[*levels]"""
    number_format: str


class Presentation:
    """Contributions to the score, which every workbook has. A subclass puts its own units before them."""

    title = "Model tables"
    neutral = 0.0
    """The figure that has no effect."""

    def __init__(self, source: ExportSource) -> None:
        self.function, self.target = source.function, source.model.target
        self.base_levels: dict[int, Level] = {}
        largest = max((np.abs(table.values).max() for table in self.function.tables.values()), default=0.0)
        decimals = int(np.clip(4 - np.floor(np.log10(largest or 1.0)), 0, 12))
        self._contribution_format = ("#,##0." + "0" * decimals).removesuffix(".")

    def blocks(self, term: Term, contributions: Floats) -> list[Block]:
        """From a term's values as [outputs, *levels]. The first block is the one that is charted."""
        titles = self._for_each_output("Contribution")
        return [Block(title, own, self._contribution_format) for title, own in zip(titles, contributions, strict=True)]

    def constants(self) -> Facts:
        """The numbers that scoring needs, beyond the terms."""
        return list(zip(self._for_each_output("Baseline"), self.function.baseline.tolist(), strict=True))

    def steps(self) -> Facts:
        """How the figures that were looked up become the prediction."""
        offset, target, link = self._offset_text(), self.target, self.target.link
        score = "The baseline plus every term's contribution" + (f", plus {offset}." if offset else ".")
        if target.task == "multiclass":
            return [
                ("Score", f"{score} Each class has its own."),
                ("Probability", f"{link.formula}."),
                ("Decision", "The class with the highest score."),
            ]
        if target.task == "binary":
            negative, positive = target.class_keys
            return [
                ("Score", f"{score} It is {link.describe(f'“{positive}”')}."),
                ("Probability", f"Of “{positive}”: {link.formula}."),
                ("Decision", f"“{positive}” if that probability is at least the threshold, and else “{negative}”."),
            ]
        return [("Score", score), ("Prediction", f"{link.formula}.")]

    def _for_each_output(self, title: str) -> list[str]:
        return [f"{title}: {key}" for key in self.target.class_keys] if self.target.outputs > 1 else [title]

    def _offset_text(self) -> str | None:
        if (offset := self.function.schema.offset) is None:
            return None
        return f"the natural logarithm of “{offset.name}”" if offset.is_exposure else f"“{offset.name}”"


class Scorecard(Presentation):
    """Points rise with the odds of the favourable class, or of the negative one if the model names none."""

    title = "Scorecard"

    def __init__(self, source: ExportSource, points: Points) -> None:
        super().__init__(source)
        self._points = points
        self._per_log_odds = self.target.direction * points.to_double / log(2)
        self._at_even_odds = points.points - points.to_double * log(points.odds) / log(2)
        self._good = self.target.class_keys[int(self.target.direction > 0)]

    def blocks(self, term: Term, contributions: Floats) -> list[Block]:
        points = Block("Points", self._per_log_odds * contributions[0], "#,##0.00")
        return [
            points,
            Block("Whole points", np.rint(points.values) + 0.0, "#,##0"),
            *super().blocks(term, contributions),
        ]

    def constants(self) -> Facts:
        points, odds, to_double = map(number_text, (self._points.points, self._points.odds, self._points.to_double))
        threshold = self.target.threshold or 0.5
        return [
            ("Scale", f"{points} points at odds of {odds} to 1 on “{self._good}”. {to_double} more double the odds."),
            ("Base points", self._total(float(self.function.baseline[0]))),
            ("Base, in whole points", round(self._total(float(self.function.baseline[0])))),
            ("Most rounding, in points", self._most_rounding()),
            ("Threshold in points", self._total(log(threshold / (1 - threshold)))),
            ("Points at even odds", self._at_even_odds),
            ("Points per unit of score", self._per_log_odds),
            *super().constants(),
        ]

    def steps(self) -> Facts:
        offset, (negative, positive) = self._offset_text(), self.target.class_keys
        plus_offset = f", plus the points per unit of score times {offset}" if offset else ""
        side = "at or above" if self.target.direction > 0 else "at or below"
        return [
            ("Total points", f"The base points plus every term's points{plus_offset}."),
            ("Decision by points", f"“{positive}” if the total is {side} the threshold, and else “{negative}”."),
            ("Whole points", WHOLE_POINTS),
            ("Score from points", "(total points − points at even odds) / points per unit of score."),
            *super().steps(),
        ]

    def _most_rounding(self) -> float:
        """How far a total of whole points can be from the exact one. It is rounded up."""
        figures = [self._per_log_odds * table.values for table in self.function.tables.values()]
        figures.append(np.array(self._total(float(self.function.baseline[0]))))
        return ceil(100 * sum(np.abs(each - np.rint(each)).max() for each in figures)) / 100

    def _total(self, score: float) -> float:
        return self._at_even_odds + self._per_log_odds * score


class HazardRatios(Presentation):
    title = "Hazard ratios"
    neutral = 1.0

    def blocks(self, term: Term, contributions: Floats) -> list[Block]:
        return [Block("Hazard ratio", _multipliers(contributions[0]), "0.0000"), *super().blocks(term, contributions)]

    def constants(self) -> Facts:
        hazards = zip(self.target.risk_links, self.target.baseline_hazards, strict=True)
        return [*super().constants(), *((f"Baseline hazard by {horizon}", hazard) for horizon, hazard in hazards)]

    def steps(self) -> Facts:
        horizons = f"Each horizon has its own baseline hazard. The decision is on the risk {self.target.by_horizon}."
        return [*super().steps(), ("Horizons", horizons)]


class RatingTables(Presentation):
    """Each table is divided by its value at the base levels, so the base rate is the prediction for that risk."""

    title = "Rating tables"
    neutral = 1.0

    def __init__(self, source: ExportSource) -> None:
        super().__init__(source)
        self.base_levels = {feature: _base_level(source, feature) for feature in source.function.used_features}

    def blocks(self, term: Term, contributions: Floats) -> list[Block]:
        relativities = Block("Relativity", _multipliers(contributions[0] - self._at_base(term)), "0.0000")
        return [relativities, *super().blocks(term, contributions)]

    def constants(self) -> Facts:
        base_score = float(self.function.baseline[0]) + sum(map(self._at_base, self.function.terms))
        return [("Base rate", float(_multipliers(np.array(base_score)))), *super().constants()]

    def steps(self) -> Facts:
        times_offset = ""
        if offset := self.function.schema.offset:
            times_offset = f", times “{offset.name}”" if offset.is_exposure else f", times exp(“{offset.name}”)"
        base = (
            "The Inputs sheet gives each feature's base level. With every feature there, every relativity is 1. A "
            "change in one feature moves the relativity of each term that holds it, interactions included."
        )
        return [
            ("Rate", f"The base rate times every term's relativity{times_offset}. This is the prediction."),
            ("Base levels", base),
            *super().steps(),
        ]

    def _at_base(self, term: Term) -> float:
        rows = [np.array([self.base_levels[feature].row]) for feature in term]
        return float(self.function.term_values(term, rows).item())


def choose_presentation(source: ExportSource, points: Points | None) -> Presentation:
    target = source.model.target
    if target.link.multiplies_odds:
        return Scorecard(source, points or Points())
    if points is not None:
        message = f"Only a binary model has points, for its log-odds. This one's score is on the {target.scale} scale."
        raise InputError("invalid_option", message)
    if target.horizons:
        return HazardRatios(source)
    return RatingTables(source) if target.link.multiplies else Presentation(source)


def _multipliers(logarithms: Floats) -> Floats:
    if (largest := logarithms.max()) > LARGEST_LOG:
        message = f"A figure of exp({largest:.4g}) is too large for a cell. An edit's value is a logarithm here."
        raise LimitError("too_large", message)
    return np.exp(logarithms)


def _base_level(source: ExportSource, feature: int) -> Level:
    """A curve's median knot, and otherwise the commonest band or category. A code or a missing value is no base."""
    schema = source.function.schema
    column, density = schema.columns[feature], source.model.density[schema.rows_of(feature)]
    axis = printed_axis(TableAxis(column, np.arange(column.levels)), band_edges(source.function, feature))
    if axis.is_curve:
        return axis.levels[column.knots.index(column.typical(density))]
    ordinary = [level for level in axis.levels if level.type in ("Band", "Band above", "Category")]
    return max(ordinary or axis.levels, key=lambda level: float(density[list(level.cells)].sum()))
