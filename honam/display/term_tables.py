"""A term as a plain table, for the card and the console. Points that hold the same numbers share a line."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from honam.arrays import Floats
from honam.display.formats import effect, typeset
from honam.display.labels import in_words, knot_count, knots_of, multiplies, point_labels, printable
from honam.display.shape_values import Axis, ShapeValues
from honam.kinds.compact.bands import is_jump
from honam.kinds.compact.tables import gather_alike

SMALLEST = 1e-3  # of a table's largest figure: one below that is shown as 0


@dataclass(frozen=True)
class TermTable:
    """An interaction's shortest axis runs across, and the others down."""

    features: list[str]
    """The names of those that run down."""
    across: str | None
    headers: list[str]
    lines: list[tuple[list[str], list[str]]]
    """For each, the labels of its features' values, and its figures."""
    slopes: bool
    """Whether a value between two that are listed is interpolated."""


def term_table(shape: ShapeValues) -> TermTable:
    values = np.array(shape.contributions, float)
    groups = [gather_alike(values, place, _ordered_count(axis)) for place, axis in enumerate(shape.axes)]
    values = values[np.ix_(*([group[0] for group in own] for own in groups))]
    labels = [_labels(axis, own) for axis, own in zip(shape.axes, groups, strict=True)]
    names = [printable(axis.feature) for axis in shape.axes]
    slopes = any(_slopes(knots_of(axis), own) for axis, own in zip(shape.axes, groups, strict=True))
    largest = np.abs(values).max()
    across, headers = None, ["Effect"]
    if len(names) > 1:
        shortest = min(reversed(range(len(names))), key=lambda place: len(labels[place]))
        across, headers, values = names.pop(shortest), labels.pop(shortest), np.moveaxis(values, shortest, -1)
    figures = [
        [effect(value if abs(value) >= SMALLEST * largest else 0.0, multiplies(shape.scale)) for value in line]
        for line in values.reshape(-1, len(headers))
    ]
    lines = [(list(keys), line) for keys, line in zip(product(*labels), figures, strict=True)]
    return TermTable(names, across, headers, lines, slopes)


def _ordered_count(axis: Axis) -> int:
    return axis.roles.count("value") if axis.kind == "ordered" else knot_count(axis)


def _slopes(knots: Floats, groups: list[list[int]]) -> bool:
    jumps = is_jump(knots)
    return any(not jumps[group[-1]] for group in groups if group[-1] < len(knots) - 1)


def _labels(axis: Axis, groups: list[list[int]]) -> list[str]:
    points, knots = point_labels(axis), knot_count(axis)

    def stretch(first: int, last: int) -> str:
        """A curve is flat past its ends. A jump's far side is labelled `<` or `>`."""
        low, high = typeset(points[first]).replace(">", "over "), typeset(points[last]).replace("<", "under ")
        if (first, last) == (0, knots - 1):
            return "any number"
        if first == last:
            return in_words(points[first])
        if first == 0:
            return high if high.startswith("under") else f"{high} or less"
        if last == knots - 1:
            return low if low.startswith("over") else f"{low} or more"
        return f"{low} to {high}"

    return [
        stretch(group[0], group[-1]) if group[0] < knots else ", ".join(points[point] for point in group)
        for group in groups
    ]
