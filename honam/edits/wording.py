"""Edits in words, for the history and the model card."""

from msgspec import UNSET

from honam.edits.operations import Band, Cap, Edit, Monotone, Remove, Set, Shift, Smooth, number_text


def describe_edit(edit: Edit) -> str:
    """One sentence with no full stop, such as `Capped age above 80`."""
    sentence = _action(edit)
    if isinstance(edit, Monotone | Set | Shift) and edit.label is not None:
        sentence += f", for the class {edit.label}"
    if isinstance(edit, Monotone | Cap | Set) and edit.keep_interactions:
        sentence += ", leaving its interactions as they were"
    return sentence


def _action(edit: Edit) -> str:
    match edit:
        case Monotone():
            return f"Made {edit.feature} {edit.direction}{edit.range_text}"
        case Cap():
            ends = {"below": edit.below, "above": edit.above}
            sides = [f"{side} {number_text(end)}" for side, end in ends.items() if end is not None]
            return f"Capped {edit.feature} {' and '.join(sides)}"
        case Smooth():
            return f"Smoothed {edit.feature}{edit.range_text} with strength {number_text(edit.strength)}"
        case Set():
            return f"Set the effect of {edit.feature}{_place(edit)} to {number_text(edit.value)}"
        case Shift():
            return f"Shifted the effect of {edit.feature}{_place(edit)} by {number_text(edit.value)}"
        case Band(edges=tuple(edges)):
            return f"Banded {edit.feature} at {', '.join(map(number_text, edges))}"
        case Band():
            return f"Banded {edit.feature or 'each unbanded number'} into {edit.count} bands at most"
        case Remove():
            return f"Removed the interaction {' × '.join(edit.features)}"


def _place(edit: Set | Shift) -> str:
    if edit.level is UNSET:
        return edit.range_text
    return " at missing" if edit.level is None or edit.level == "" else f" at {edit.level}"
