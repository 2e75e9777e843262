"""What an edit points at: a feature's table rows, the cells that hold them, and a class."""

import math

import numpy as np

from honam.arrays import Floats
from honam.edits.draft import Draft
from honam.edits.grids import Change
from honam.edits.operations import RangedOperation
from honam.errors import InputError, quoted
from honam.kinds.terms import Term
from honam.schema.columns import Column
from honam.schema.levels import level_row
from honam.schema.precision import number_text, rounded_range
from honam.schema.target import Label, Target


def refusal(column: Column, cause: str) -> InputError:
    """An error whose message is the feature's name and then `cause`."""
    return InputError("invalid_edit", f"{quoted(column.name)} {cause}", feature=column.name)


def outside_training(column: Column, what: str) -> InputError:
    low, high = map(number_text, rounded_range(column.knots[0], column.knots[-1]))
    cause = f"stayed within {low} to {high} in training, and {what} outside its range."
    return refusal(column, f"{cause} A number there is scored as the nearer end.")


def jump_at(edge: float) -> list[float]:
    """The two knots of a jump. `edge` itself is on its upper side."""
    return [math.nextafter(edge, -math.inf), edge]


def range_rows(draft: Draft, feature: int, edit: RangedOperation, *, with_jumps: bool = True) -> range:
    """The knots in an edit's range, once its ends are knots. With jumps there, they can move and leave the rest."""
    column = draft.columns[feature]
    if edit.low > column.knots[-1] or edit.high < column.knots[0]:
        if codes := [code for code in column.special_codes if edit.low <= code <= edit.high]:
            cause = f"has the special code {number_text(codes[0])}, which is in no range. Give it as a level."
            raise refusal(column, cause)
        raise outside_training(column, f"the range{edit.range_text} is")
    jumps = [*jump_at(edit.low), *jump_at(math.nextafter(edit.high, math.inf))]
    draft.add_knots(feature, jumps if with_jumps else [edit.low, edit.high])
    knots = draft.knots(feature)
    return range(np.searchsorted(knots, edit.low), np.searchsorted(knots, edit.high, side="right"))


def level_rows(draft: Draft, feature: int, level: Label | None) -> range:
    """The one table row of a category, the rare categories, a special code or the missing value."""
    column = draft.columns[feature]
    row = level_row(column, level, code="invalid_edit")
    if row == column.missing_row and not column.has_gaps:
        raise refusal(column, "was never missing in training, so a missing value has no effect of its own to edit.")
    return range(row, row + 1)


def own_cells(draft: Draft, term: Term, feature: int, rows: range) -> slice:
    """The cells of a table that hold these of the feature's table rows, after making sure that they hold no others."""
    column = draft.columns[feature]
    is_range = column.is_continuous and rows[0] < column.levels
    wanted = [rows[0] - 1, rows[0], rows[-1], rows[-1] + 1] if is_range else [rows[0]]
    axis = draft.add_levels(term, feature, [row for row in wanted if 0 <= row < column.levels])
    return slice(int(axis.cell_positions[rows[0]]), int(axis.cell_positions[rows[-1]]) + 1)


def chosen_output(target: Target, label: Label | None) -> int:
    """The score that an edit's `class` names."""
    if target.outputs > 1 and label is None:
        raise InputError("invalid_edit", f"It needs a class, which is one of {quoted(target.classes)}.")
    if target.outputs == 1 and label is not None:
        raise InputError("invalid_edit", "A class is for a multiclass model, and this one has a single score.")
    return 0 if label is None else target.class_index(label)


def for_output(output: int, change: Change) -> Change:
    """`change` made to one class's score. The others move the opposite way in equal parts, so the sum is unchanged."""

    def change_one(values: Floats) -> Floats:
        new = change(values[..., output].copy())
        others = values.shape[-1] - 1
        if others:
            values -= ((new - values[..., output]) / others)[..., None]
        values[..., output] = new
        return values

    return change_one
