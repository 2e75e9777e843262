"""Ranks reasons by how far a row's attributions fall short of a reference, in the adverse direction only."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from honam.arrays import Bools, Floats, Ints
from honam.errors import InputError, quoted
from honam.kernels.compiler import compiled, inlined, over_rows
from honam.model.results import Reference
from honam.schema.columns import Schema
from honam.schema.target import Target
from honam.scoring.reference_stats import ReferenceStats
from honam.scoring.wording_table import FeatureLabels, wording_table
from honam.scoring.wordings import DEFAULT_RULES, ReasonRules, Wording

__all__ = ["REASON_FIELDS", "ReasonRanker", "ReasonTable", "Wording"]  # release 1's pickles find Wording here

ROUNDING = 1e-12  # a shortfall below this is arithmetic, not a reason
REASON_FIELDS = ("feature", "value", "shortfall", "code", "text")
VALUE, SHORTFALL = REASON_FIELDS.index("value"), REASON_FIELDS.index("shortfall")

ReasonTable = NDArray[np.object_]
"""[rows, ranks, `REASON_FIELDS`], with None in every field of a rank that a row does not fill."""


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
        self._references = {"all": population_mean, "cutoff": population.reference_cutoff}
        limits = rules or DEFAULT_RULES
        self.max_reasons = min(limits.max_reasons, len(schema.names))
        self.floor = max(ROUNDING, math.nextafter(limits.min_shortfall, 0))
        self.labels = wording_table(schema, wordings, rules)
        self._fields, self._arrays = _pack(schema, self.labels)

    def reference(self, name: Reference) -> Floats:
        if name not in self._references:
            raise InputError("invalid_option", f"The reference must be 'all' or 'cutoff', got {quoted(name)}.")
        if (reference := self._references[name]) is None:
            message = (
                "This version has no 'cutoff' reference. That takes a threshold, and rows on its favourable side "
                "when the version was made."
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
        cells: Callable[[Ints], Any],
    ) -> ReasonTable:
        """From centred attributions and positions, both [rows, features], and values as [inputs, rows].

        `cells` gives what was sent for some features of each row, both as [rows, ranks].
        """
        shortfalls = np.ascontiguousarray(self._direction * (self.reference(reference) - attributions))
        shape = len(shortfalls), self.max_reasons
        features, labels, sizes = np.zeros(shape, np.int64), np.full(shape, -1), np.zeros(shape)
        arrays = shortfalls, values, positions, *self._arrays
        over_rows(_rank_rows, shape[0], self.floor, *arrays, features, labels, sizes)
        table: ReasonTable = self._fields[labels]
        table[..., VALUE], table[..., SHORTFALL] = cells(features), sizes
        table[labels < 0] = None
        return table


def _pack(schema: Schema, table: list[FeatureLabels]) -> tuple[NDArray[np.object_], LabelArrays]:
    """Each label's `REASON_FIELDS`, and the arrays that choose among them."""
    fields: list[tuple[Any, ...]] = []
    groups, of_missing, of_row, ranges, first_ranges = [], [], [], [], [0]
    for column, labels in zip(schema.columns, table, strict=True):
        index = {label: number for number, label in enumerate(labels.every_label, len(fields))}
        fields += [(column.name, None, None, label.code, label.text) for label in index]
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
    return np.array(fields, object), arrays


@inlined
def _label_in_ranges(value: float, ranges: Floats, first: int, stop: int, otherwise: int) -> int:
    for place in range(first, stop):
        if ranges[place, 0] <= value <= ranges[place, 1]:
            return int(ranges[place, 2])
    return otherwise


@compiled
def _rank_rows(
    first: int, stop: int, floor: float, shortfalls: Floats, values: Floats, positions: Floats, groups: Ints,
    of_missing: Ints, of_row: Ints, is_coded: Bools, first_ranges: Ints, ranges: Floats, ranked_features: Ints,
    ranked_labels: Ints, ranked_sizes: Floats,
) -> None:  # fmt: skip
    """A group's size is its features' summed shortfall, and the one with the largest speaks for it."""
    features = shortfalls.shape[1]
    labels, sizes = np.empty(features, np.int64), np.empty(features)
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
            totals[group] += shortfalls[row, feature]
            if leaders[group] < 0 or shortfalls[row, feature] > shortfalls[row, leaders[group]]:
                leaders[group] = feature
        for feature in range(features):
            group = groups[labels[feature]]
            sizes[feature] = totals[group] if leaders[group] == feature else 0.0
        for rank in range(ranked_sizes.shape[1]):
            worst = 0
            for feature in range(1, features):
                if sizes[feature] > sizes[worst]:
                    worst = feature
            if sizes[worst] <= floor:
                break
            ranked_features[row, rank], ranked_labels[row, rank] = worst, labels[worst]
            ranked_sizes[row, rank], sizes[worst] = sizes[worst], 0.0
