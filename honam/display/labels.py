"""What a chart calls things, in the console, the plots and the card alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from honam.arrays import Floats
from honam.display.formats import significant, typeset
from honam.display.shape_values import Axis, ShapeValues
from honam.kinds.compact.bands import is_jump
from honam.schema.links import LINKS
from honam.schema.precision import significant_digits
from honam.schema.target import Label, Scale, label_key

SHORT_LABEL, LONGEST_LABEL = 24, 60
CODED_NAMES = {"pooled": "(rare ones)", "gap": "(missing)"}
BARE_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}
SCALE_NOTES = {
    "log-odds": "An effect of +0.69 doubles the odds, and −0.69 halves them.",
    "log": "An effect of +0.69 doubles the prediction, and −0.69 halves it.",
    "log-hazard": "An effect of +0.69 doubles the event's rate, or hazard, and −0.69 halves it.",
}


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


def in_words(knot_label: str) -> str:
    """A jump's far side is labelled `<` or `>`, which alone would read as a whole range."""
    return typeset(knot_label).replace("<", "just under ").replace(">", "just over ")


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
        return f"Log hazard ratio of {_subject(shape)}"
    if shape.scale == "logit":
        return f"Change in the score of {_subject(shape)}"
    if shape.scale == "target":
        return f"Change in {_subject(shape)}"
    return f"Change in the {shape.scale} of {_subject(shape)}"


def direction_note(shape: ShapeValues) -> str:
    """It speaks of the sign of an effect, so it holds whether the curve rises or falls."""
    if LINKS[shape.scale].task == "regression":
        raised = "the prediction" if shape.target is None else f"the predicted {_subject(shape)}"
    else:
        raised = f"the {'risk' if shape.scale == 'log-hazard' else 'chance'} of {_subject(shape)}"
    if shape.higher_is_favourable is not None:
        raised += f", which is {'better' if shape.higher_is_favourable else 'worse'} for the person"
    # The classes share their chances, and one term moves all their scores.
    proviso = ", unless the term adds more to another class" if shape.scale == "logit" else ""
    return f"Above zero raises {raised}{proviso}."


def multiplies(scale: Scale) -> bool:
    """Whether exp(effect) multiplies the prediction, or the hazard."""
    return LINKS[scale].multiplies or scale == "log-hazard"


def outcome_name(target: str | None, label: Label) -> str:
    """A class, with its column's name if it says nothing alone: `default`, but `died = 1`."""
    return printable(label_key(label) if target is None or is_telling(label) else f"{target} = {label_key(label)}")


def is_telling(label: Label) -> bool:
    return isinstance(label, str) and any(map(str.isalpha, label)) and label.casefold() not in BARE_ANSWERS


def _subject(shape: ShapeValues) -> str:
    label = shape.explained_class
    if shape.scale == "logit":  # its labels are often bare numbers
        return "a class" if label is None else f"class {printable(label)}"
    if label is not None:
        return outcome_name(shape.target, label)
    return "the prediction" if shape.target is None else printable(shape.target)
