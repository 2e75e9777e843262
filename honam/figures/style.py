"""The colours and the wording that figures share."""

from typing import Any

import numpy as np

from honam.arrays import Floats, Ints
from honam.kinds.compact.bands import is_jump
from honam.model.shapes import Axis, Shape

ORANGE, BLUE, GREY = "#D55E00", "#0072B2", "0.6"  # safe for colour blindness
COLOUR_MAP = "RdBu_r"
ZERO_NOTE = "This term is zero everywhere."


def label_text(value: Any, max_length: int = 40) -> str:
    """Short, printable text, with dollar signs escaped, as Matplotlib would typeset what lies between two."""
    text = f"{value:g}" if isinstance(value, float) else "".join(c if c.isprintable() else "?" for c in str(value))
    return (text if len(text) <= max_length else text[: max_length - 1] + "…").replace("$", r"\$")


def number_text(value: float, digits: int) -> str:
    """To `digits` significant digits, but with the whole part in full, so that a year or a price stays as it is."""
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value:.{digits}g}"


def knot_count(axis: Axis) -> int:
    """How many of the axis's first points are amounts. The others have no order."""
    return axis.roles.count("value") if axis.kind == "numeric" else 0


def knots_of(axis: Axis) -> Floats:
    return np.array(axis.values[: knot_count(axis)], float)


def point_labels(axis: Axis, max_length: int = 24) -> list[str]:
    """One for each point. Knots get the fewest digits that tell them apart."""
    knots, signs = _round_knots(knots_of(axis))
    distinct = np.unique(knots)
    digits = next((n for n in range(3, 17) if len({number_text(knot, n) for knot in distinct}) == len(distinct)), 17)
    labels = [sign + number_text(knot, digits) for sign, knot in zip(signs, knots, strict=True)]
    for value, role in zip(axis.values[len(knots) :], axis.roles[len(knots) :], strict=True):
        text = label_text(value, max_length)
        labels.append({"value": text, "special": f"code {text}", "pooled": "rare ones", "gap": "missing"}[role])
    return labels


def _round_knots(knots: Floats) -> tuple[Floats, list[str]]:
    """Of a jump's two knots, the one with more digits is told as `<` or `>` the other."""
    shown, signs = knots.copy(), [""] * len(knots)
    for low in np.flatnonzero(is_jump(knots)):
        if len(str(knots[low])) > len(str(knots[low + 1])):
            shown[low], signs[low] = knots[low + 1], "<"
        else:
            shown[low + 1], signs[low + 1] = knots[low], ">"
    return shown, signs


def commonest(axis: Axis, points: Ints, count: int) -> Ints:
    """The `count` of `points` that have the most training rows, in their order on the axis."""
    return np.sort(points[np.argsort(-np.array(axis.density)[points], kind="stable")[:count]])


def contribution_label(shape: Shape) -> str:
    units = "the prediction" if shape.scale == "target" else f"the {shape.scale}"
    if shape.explained_class is None:
        return f"Contribution to {units}"
    return f"Contribution to {units} of {label_text(shape.explained_class)}"
