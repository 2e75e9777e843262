"""What a chart calls things, in the console, the plots and the card alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from honam.arrays import Floats
from honam.display.formats import significant
from honam.display.shape_values import Axis, ShapeValues
from honam.kinds.compact.bands import is_jump
from honam.schema.precision import significant_digits
from honam.schema.target import label_key

SHORT_LABEL, LONGEST_LABEL = 24, 60
CODED_NAMES = {"pooled": "(rare ones)", "gap": "(missing)"}


def printable(value: Any) -> str:
    return "".join(c if c.isprintable() else "?" for c in str(value))


def shortened(labels: Sequence[str], length: int = SHORT_LABEL) -> list[str]:
    """Each cut in the middle, but never so far that two become the same."""
    for most in range(length, LONGEST_LABEL + 1, 4):
        cut = [_cut(label, most) for label in labels]
        if len(set(cut)) == len(set(labels)):
            return cut
    return [f"{_cut(label, length)} ({number})" for number, label in enumerate(labels, 1)]


def _cut(label: str, length: int) -> str:
    end = (length - 1) // 2
    return label if len(label) <= length else f"{label[: length - 1 - end]}…{label[-end:]}"


def knot_count(axis: Axis) -> int:
    """How many of the axis's first points are amounts. The others have no order."""
    return axis.roles.count("value") if axis.kind == "numeric" else 0


def knots_of(axis: Axis) -> Floats:
    return np.array(axis.values[: knot_count(axis)], float)


def point_labels(axis: Axis) -> list[str]:
    """One for each point. Knots get the fewest digits that tell them apart."""
    knots, signs = _round_knots(knots_of(axis))
    distinct = np.unique(knots)
    digits = next((n for n in range(3, 17) if len({significant(knot, n) for knot in distinct}) == len(distinct)), 17)
    labels = [sign + significant(knot, digits) for sign, knot in zip(signs, knots, strict=True)]
    for value, role in zip(axis.values[len(knots) :], axis.roles[len(knots) :], strict=True):
        if value is None:
            labels.append(CODED_NAMES[role])
        else:
            labels.append(f"code {value:.15g}" if role == "special" else printable(label_key(value)))
    return labels


def _round_knots(knots: Floats) -> tuple[Floats, list[str]]:
    """Of a jump's two knots, the one with more digits is told as `<` or `>` the other."""
    shown, signs = knots.copy(), [""] * len(knots)
    for low in np.flatnonzero(is_jump(knots)):
        # Beside 0, the nearest double has a single digit too.
        if knots[low + 1] == 0 or significant_digits(knots[low]) > significant_digits(knots[low + 1]):
            shown[low], signs[low] = knots[low + 1], "<"
        else:
            shown[low + 1], signs[low + 1] = knots[low], ">"
    return shown, signs


def contribution_label(shape: ShapeValues) -> str:
    """It starts with "Change", since a term moves the score and is not itself an amount of the target."""
    if shape.scale == "log-hazard":
        return f"Log hazard ratio of {_class_name(shape)}"
    if shape.explained_class is not None:
        return f"Change in the {shape.scale} of {_class_name(shape)}"
    if shape.scale == "logit":
        return "Change in each class's logit"
    target = "the prediction" if shape.target is None else printable(shape.target)
    return f"Change in {target}" if shape.scale == "target" else f"Change in the {shape.scale} of {target}"


def direction_note(shape: ShapeValues) -> str | None:
    if shape.higher_is_favourable is not None:
        return f"Higher is {'better' if shape.higher_is_favourable else 'worse'} for the person."
    return None if shape.explained_class is None else f"Higher makes {_class_name(shape)} likelier."


def _class_name(shape: ShapeValues) -> str:
    """A multiclass model's labels are often bare numbers."""
    if shape.scale == "log-hazard":
        return f"{printable(shape.target)} = {printable(shape.explained_class)}"
    return ("class " if shape.scale == "logit" else "") + printable(shape.explained_class)
