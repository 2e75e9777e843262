"""Applies a list of edits to a compact model's function."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.edits import banding, curves, grouping
from honam.edits.centring import centre
from honam.edits.constraints import ConstraintWatch
from honam.edits.density import refined_row_counts
from honam.edits.draft import Draft
from honam.edits.monotone import make_monotone
from honam.edits.operations import (
    Band,
    Cap,
    Flatten,
    Group,
    Monotone,
    Remove,
    Set,
    Shift,
    Smooth,
    TermEdit,
    naming_edit,
)
from honam.edits.selection import chosen_output, refusal
from honam.errors import InputError, LimitError, quoted
from honam.kinds.compact.function import CompactFunction
from honam.kinds.interface import ScoreFunction
from honam.schema.inputs import Schema
from honam.schema.target import Target


class Edited(NamedTuple):
    """The parts of a model that edits change, with the shapes that `Model` gives."""

    function: CompactFunction
    density: Floats
    intervals: Floats | None
    row_counts: Floats | None


def apply_edits(
    function: ScoreFunction,
    edits: Sequence[TermEdit],
    *,
    target: Target,
    density: Floats,
    intervals: Floats | None,
    row_counts: Floats | None,
) -> Edited:
    """Make the edits in order, and then centre the terms, so that every `value` is on the scale of the curves given.

    Raises:
        InputError: The function is not compact, an edit does not fit it, or a monotone constraint would break.
        LimitError: There are too many edits, or they would make a table too large.
    """
    if not isinstance(function, CompactFunction):
        message = (
            "Only a compact model can be edited. To get one, train again with the default model and recipe, and "
            "without asking for all interactions."
        )
        raise InputError("not_compact", message)
    draft = Draft(function, density, row_counts)
    watch = ConstraintWatch(draft, function.directions)
    for number, edit in enumerate(edits, 1):
        try:
            _apply(draft, edit, function.schema, target)
        except (InputError, LimitError) as error:
            raise naming_edit(error, number, edit) from None
        watch.check_after(number, edit)
    watch.raise_if_broken()
    centre(draft)
    edited = draft.to_function()
    moved = None if intervals is None else _moved_intervals(function, edited, intervals)
    refined = None if row_counts is None else refined_row_counts(function.schema, edited.schema, row_counts)
    return Edited(edited, np.concatenate(draft.densities), moved, refined)


def _apply(draft: Draft, edit: TermEdit, schema: Schema, target: Target) -> None:
    if isinstance(edit, Remove):
        _remove(draft, edit, schema)
        return
    if isinstance(edit, Band) and edit.direction and target.outputs > 1:
        raise InputError(
            "invalid_edit", "A multiclass model takes no direction here. Make the curve monotone for one class."
        )
    if edit.feature is None:
        if isinstance(edit, Band):
            banding.band_all(draft, edit)
        else:
            grouping.group_all(draft, edit)
        return
    feature = _find_feature(schema, edit.feature)
    column, sets_values = draft.columns[feature], isinstance(edit, Set | Shift)
    output = chosen_output(target, edit.label) if isinstance(edit, Monotone | Set | Shift) else 0
    orders_levels = isinstance(edit, Monotone) and column.type.is_ordered and not edit.has_range
    if not (column.is_continuous or sets_values or orders_levels or isinstance(edit, Group)):
        raise refusal(column, "is not a number. Its levels can be set, shifted or grouped.")
    if (isinstance(edit, Monotone) and not edit.keep_interactions) or (isinstance(edit, Band) and edit.direction):
        _refuse_if_formulas_read(draft, feature, schema)
    if not draft.terms_with(feature):
        if sets_values:
            raise refusal(column, "is in no term of this model, so it has no effect to edit.")
        return  # with no effect, it is flat, smooth and monotone already
    match edit:
        case Monotone():
            make_monotone(draft, feature, edit, output)
        case Cap():
            curves.cap(draft, feature, edit)
        case Smooth():
            curves.smooth(draft, feature, edit)
        case Flatten():
            curves.flatten(draft, feature, edit)
        case Group():
            grouping.group(draft, feature, edit)
        case Set():
            curves.set_value(draft, feature, edit, output)
        case Shift():
            curves.shift(draft, feature, edit, output)
        case Band():
            banding.band(draft, feature, edit)


def _refuse_if_formulas_read(draft: Draft, feature: int, schema: Schema) -> None:
    """Only rows show which way a formula moves with a column, so an edit cannot make the whole score monotone."""
    if names := [schema.names[each] for each in schema.features_from([feature]) - {feature} if draft.terms_with(each)]:
        advice = "Train it as increasing or decreasing, or keep the interactions and edit its curve alone."
        raise refusal(draft.columns[feature], f"also acts through the formulas {quoted(sorted(names))}. {advice}")


def _find_feature(schema: Schema, name: str) -> int:
    if name in schema.masked:
        raise InputError("unknown_feature", f"{quoted(name)} is masked.", feature=name)
    if schema.offset and name == schema.offset.name:
        raise InputError("unknown_feature", f"{quoted(name)} is the offset, not a feature.", feature=name)
    return schema.index(name)


def _remove(draft: Draft, edit: Remove, schema: Schema) -> None:
    term = tuple(sorted(_find_feature(schema, name) for name in edit.features))
    if term not in draft.tables:
        raise InputError("invalid_edit", f"The model has no interaction of {quoted(list(edit.features))}.")
    del draft.tables[term]


def _moved_intervals(old: CompactFunction, new: CompactFunction, intervals: Floats) -> Floats:
    """[2, outputs, table rows]. A curve that only centring moved takes its interval along. An edited one has none."""
    moved = np.zeros((2, len(new.baseline), new.schema.starts[-1]))
    for feature, column in enumerate(new.schema.columns):
        term, rows = (feature,), [np.arange(column.size)]
        if term in new.tables and not new.is_edited(term):
            change = new.term_values(term, rows) - old.term_values(term, rows)
            moved[..., new.schema.rows_of(feature)] = intervals[..., old.schema.rows_of(feature)] + change
    return moved
