"""Ranks reasons by how far a row's attributions fall short of a reference, in the adverse direction only."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.errors import InputError, quoted
from honam.kernels.compiler import compiled, compiled_for_one_row, inlined, over_rows
from honam.schema.inputs import Schema
from honam.schema.json_rows import RowMaker
from honam.schema.sent_cells import SentCells
from honam.schema.target import Target
from honam.scoring.json_types import ReasonDict
from honam.scoring.reference_stats import ReferenceStats
from honam.scoring.results import Reference
from honam.scoring.wording_table import FeatureLabels, wording_table
from honam.scoring.wordings import DEFAULT_RULES, ReasonRules, Wording

ROUNDING = 1e-12  # a shortfall below this is arithmetic, not a reason
NO_REASON = -1


class ReasonText(NamedTuple):
    feature: str
    code: str
    text: str

    def to_dict(self, value: Any, shortfall: float) -> ReasonDict:
        return {"feature": self.feature, "value": value, "shortfall": shortfall, "code": self.code, "text": self.text}


class ReasonTable(NamedTuple):
    """A batch's reasons."""

    texts: Sequence[ReasonText]
    labels: Ints
    """[rows, ranks]: indices into `texts`, or `NO_REASON` at a rank that a row does not fill."""
    shortfalls: Floats
    """[rows, ranks]"""
    cells: SentCells

    def select(self, rows: slice) -> "ReasonTable":
        cells = self.cells._replace(codes=self.cells.codes[rows])
        return ReasonTable(self.texts, self.labels[rows], self.shortfalls[rows], cells)

    def to_lists(self, nested: RowMaker) -> list[list[ReasonDict]]:
        is_filled = self.labels != NO_REASON
        texts = [self.texts[label] for label in self.labels[is_filled].tolist()]
        columns = {
            "feature": [each.feature for each in texts],
            "value": [self.cells.values[code] for code in self.cells.codes[is_filled].tolist()],
            "shortfall": self.shortfalls[is_filled].tolist(),
            "code": [each.code for each in texts],
            "text": [each.text for each in texts],
        }
        reasons = nested(columns, len(texts))
        return [list(islice(reasons, count)) for count in is_filled.sum(axis=1).tolist()]


class LabelArrays(NamedTuple):
    """A wording table for the compiled loop. A label is an index into a list of every feature's labels."""

    groups: Ints
    """[labels]"""
    of_missing: Ints
    """[features]"""
    of_row: Ints
    """[table rows]"""
    is_coded: Bools
    """[table rows]: true for special codes, which are in no range."""
    first_ranges: Ints
    """[features + 1]: where each feature's ranges start."""
    ranges: Floats
    """[ranges, 3]: the least number, the greatest, and the label."""


class ReasonRanker:
    """Turns attributions into each row's reasons.

    Attributes:
        labels: Each feature's wordings.
        max_reasons: The most that a row is given.
        floor: A reason's shortfall must exceed this.
    """

    def __init__(
        self,
        schema: Schema,
        target: Target,
        population: ReferenceStats,
        wordings: Mapping[str, Wording],
        rules: ReasonRules | None,
    ) -> None:
        self._direction = target.direction
        # With no rows, the average is over the features taken independently, where every centred term's is zero.
        population_mean = np.zeros(len(schema.names)) if population.reference_all is None else population.reference_all
        given = {"all": population_mean, "cutoff": population.reference_cutoff}
        # Copies, since Numba would compile the loop again for a model file's read-only arrays.
        self._references = {name: None if each is None else np.array(each, np.float64) for name, each in given.items()}
        limits = rules or DEFAULT_RULES
        self.max_reasons = min(limits.max_reasons, len(schema.names))
        self.floor = max(ROUNDING, math.nextafter(limits.min_shortfall, 0))
        self.labels = wording_table(schema, wordings, rules)
        self._texts, self._arrays = _pack(schema, self.labels)

    def reference(self, name: Reference) -> Floats:
        if name not in self._references:
            raise InputError("invalid_option", f"The reference must be 'all' or 'cutoff', got {quoted(name)}.")
        if (reference := self._references[name]) is None:
            message = (
                "This version cannot compare a case with those at the threshold (the reference 'cutoff'). That takes "
                "a threshold, and rows on its favourable side when the version was made."
            )
            raise InputError("reference_unavailable", message)
        return reference

    def rank(
        self,
        attributions: Floats,
        reference: Reference,
        *,
        values: Floats,
        positions: Floats,
        cells: Callable[[Ints], SentCells],
    ) -> ReasonTable:
        """From centred attributions and positions, both [rows, features], and values as [slots, rows].

        `cells` gives what was sent for some features of each row, both as [rows, ranks].
        """
        shape = len(attributions), self.max_reasons
        features, labels, sizes = np.zeros(shape, np.int64), np.full(shape, NO_REASON), np.zeros(shape)
        rules = self.floor, self._direction, self.reference(reference), *self._arrays
        over_rows(_rank_rows, shape[0], attributions, values, positions, *rules, features, labels, sizes)
        return ReasonTable(self._texts, labels, sizes, cells(features))

    def rank_row(
        self, attributions: Floats, reference: Reference, values: Floats, positions: Floats, cell: Callable[[int], Any]
    ) -> list[ReasonDict]:
        """As `rank`, from arrays with no axis for rows. `cell` gives what was sent for one feature."""
        ranked = np.empty((self.max_reasons, 3))
        rules = self.floor, self._direction, self.reference(reference), *self._arrays
        _rank_one_row(attributions, values, positions, *rules, ranked)
        return [
            self._texts[int(label)].to_dict(cell(int(feature)), size)
            for feature, label, size in ranked.tolist()
            if label >= 0
        ]


def _pack(schema: Schema, table: list[FeatureLabels]) -> tuple[list[ReasonText], LabelArrays]:
    """Each label's text, and the arrays that choose among them."""
    texts: list[ReasonText] = []
    groups, of_missing, of_row, ranges, first_ranges = [], [], [], [], [0]
    for column, labels in zip(schema.columns, table, strict=True):
        index = {label: number for number, label in enumerate(labels.every_label, len(texts))}
        texts += [ReasonText(column.name, label.code, label.text) for label in index]
        groups += [label.group for label in index]
        of_missing.append(index[labels.missing])
        of_row += [index[labels.levels.get(row, labels.own)] for row in range(column.size)]
        ranges += [(low, high, index[label]) for low, high, label in labels.ranges]
        first_ranges.append(len(ranges))
    arrays = LabelArrays(
        groups=np.array(groups),
        of_missing=np.array(of_missing),
        of_row=np.array(of_row),
        is_coded=schema.coded_rows,
        first_ranges=np.array(first_ranges),
        ranges=np.array(ranges, np.float64).reshape(len(ranges), 3),
    )
    return texts, arrays


@inlined
def _label_in_ranges(value: float, ranges: Floats, first: int, stop: int, otherwise: int) -> int:
    for place in range(first, stop):
        if ranges[place, 0] <= value <= ranges[place, 1]:
            return int(ranges[place, 2])
    return otherwise


@compiled
def _rank_rows(
    first: int, stop: int, attributions: Floats, values: Floats, positions: Floats, floor: float, direction: int,
    reference: Floats, groups: Ints, of_missing: Ints, of_row: Ints, is_coded: Bools, first_ranges: Ints,
    ranges: Floats, ranked_features: Ints, ranked_labels: Ints, ranked_sizes: Floats,
) -> None:  # fmt: skip
    """A group's size is its features' summed shortfall, and the one with the largest speaks for it."""
    features = attributions.shape[1]
    labels, shortfalls, sizes = np.empty(features, np.int64), np.empty(features), np.empty(features)
    totals, leaders = np.empty(len(groups)), np.empty(len(groups), np.int64)
    for row in range(first, stop):
        for group in range(len(groups)):
            totals[group], leaders[group] = 0.0, -1
        for feature in range(features):
            value, table_row = values[feature, row], int(positions[row, feature])
            label = of_missing[feature] if np.isnan(value) else of_row[table_row]
            if not is_coded[table_row]:
                label = _label_in_ranges(value, ranges, first_ranges[feature], first_ranges[feature + 1], label)
            labels[feature], group = label, groups[label]
            shortfalls[feature] = direction * (reference[feature] - attributions[row, feature])
            totals[group] += shortfalls[feature]
            if leaders[group] < 0 or shortfalls[feature] > shortfalls[leaders[group]]:
                leaders[group] = feature
        for feature in range(features):
            group = groups[labels[feature]]
            sizes[feature] = totals[group] if leaders[group] == feature else 0.0
        for rank in range(ranked_sizes.shape[1]):
            worst, largest = 0, sizes[0]
            for feature in range(1, features):
                worst, largest = feature if sizes[feature] > largest else worst, max(sizes[feature], largest)
            if largest <= floor:
                break
            ranked_features[row, rank], ranked_labels[row, rank] = worst, labels[worst]
            ranked_sizes[row, rank], sizes[worst] = sizes[worst], 0.0


@compiled_for_one_row
def _rank_one_row(
    attributions: Floats, values: Floats, positions: Floats, floor: float, direction: int, reference: Floats,
    groups: Ints, of_missing: Ints, of_row: Ints, is_coded: Bools, first_ranges: Ints, ranges: Floats, ranked: Floats,
) -> None:  # fmt: skip
    """Fills `ranked`, [ranks, 3], with each reason's feature, label and size."""
    shape = 1, len(ranked)
    features, labels, sizes = np.zeros(shape, np.int64), np.full(shape, NO_REASON), np.zeros(shape)
    _rank_rows(
        0, 1, attributions.reshape(1, -1), values.reshape(-1, 1), positions.reshape(1, -1), floor, direction, reference,
        groups, of_missing, of_row, is_coded, first_ranges, ranges, features, labels, sizes,
    )  # fmt: skip
    for rank in range(len(ranked)):
        ranked[rank, 0], ranked[rank, 1], ranked[rank, 2] = features[0, rank], labels[0, rank], sizes[0, rank]
