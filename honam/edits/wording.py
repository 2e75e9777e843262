"""Edits in words, for the history and the model card."""

from msgspec import UNSET

from honam.edits.operations import Band, Calibrate, Cap, Edit, Flatten, Group, Monotone, Remove, Set, Shift, Smooth
from honam.schema.levels import describe_ends
from honam.schema.precision import number_text, readable_texts
from honam.schema.target import Label, label_key


def describe_edit(edit: Edit) -> str:
    """One sentence with no full stop, such as `Capped age above 80`."""
    sentence = _action(edit)
    if isinstance(edit, Monotone | Set | Shift) and edit.label is not None:
        sentence += f", for the class {edit.label}"
    if isinstance(edit, Monotone | Cap | Set) and edit.keep_interactions:
        sentence += ", leaving its interactions as they were"
    if isinstance(edit, Band | Group) and edit.min_share:
        sentence += f", each with {100 * edit.min_share:.4g}% of the rows or more"
    if isinstance(edit, Band) and edit.direction:
        sentence += f", {'moving one way' if edit.direction == 'auto' else edit.direction}"
    return sentence


def _action(edit: Edit) -> str:
    match edit:
        case Monotone():
            return f"Made {edit.feature} {edit.direction}{edit.range_text}"
        case Cap():
            sides = describe_ends({"below": edit.below, "above": edit.above})
            return f"Capped {edit.feature} {' and '.join(sides)}"
        case Smooth():
            return f"Smoothed {edit.feature}{edit.range_text} with strength {number_text(edit.strength)}"
        case Flatten():
            return f"Flattened {edit.feature}{edit.range_text}"
        case Set():
            return f"Set the effect of {edit.feature} to {number_text(edit.value)}{_place(edit)}"
        case Shift():
            return f"Shifted the effect of {edit.feature} by {number_text(edit.value)}{_place(edit)}"
        case Band(edges=tuple(edges)):
            return f"Banded {edit.feature} at {', '.join(readable_texts(edges))}"
        case Band():
            return f"Banded {edit.feature or 'each unbanded number'} into {edit.count} bands at most"
        case Group(count=None):
            groups = [", ".join(map(_level_text, group)) for group in edit.groups]
            return f"Grouped {edit.feature} as {'; '.join(groups)}"
        case Group():
            return f"Grouped {edit.feature or 'each category'} into {edit.count} groups at most"
        case Calibrate():
            return f"Calibrated the baseline to a mean prediction of {number_text(edit.mean)}"
        case Remove():
            return f"Removed the interaction {' × '.join(edit.features)}"


def _level_text(level: Label | None) -> str:
    return "missing" if level is None or level == "" else label_key(level)


def _place(edit: Set | Shift) -> str:
    """Not `from` and `to`, which beside the value would read as the old effect and the new."""
    if edit.level is not UNSET:
        return f" where it is {_level_text(edit.level)}"
    if edit.start is not None and edit.start == edit.to:
        return f" where it is {readable_texts([edit.start])[0]}"
    bounds = describe_ends({"at least": edit.start, "at most": edit.to, "under": edit.before})
    return f" where it is {' and '.join(bounds)}" if bounds else " over its whole range"
