"""Which features a plan may change, and within what limits."""

import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from honam.errors import InputError, LimitError, quoted
from honam.schema.columns import Column
from honam.schema.inputs import Schema
from honam.schema.levels import level_row
from honam.schema.target import Label
from honam.schema.values import normalise_text
from honam.structs import FiniteStruct, parse_struct

MAX_CHANGEABLE, MAX_LEVELS = 100, 300
MAX_COST = 1e15
FINEST_STEP = 1e-14  # of a feature's largest value
INVALID = "invalid_changeable"

Changeable = Mapping[str, "Mapping[str, Any] | Limits"] | Sequence[str]
"""As users write them: each feature's limits, or only the features' names."""


class Limits(FiniteStruct, frozen=True, kw_only=True):
    """`Model.recourse` describes each."""

    direction: str | None = None
    min: float | None = None
    max: float | None = None
    max_move: Annotated[float, Meta(gt=0)] | None = None
    step: Annotated[float, Meta(gt=0)] | None = None
    levels: Annotated[tuple[Label, ...], Meta(min_length=1, max_length=MAX_LEVELS)] | None = None
    cost: Annotated[float, Meta(ge=0, le=MAX_COST)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.direction not in (None, "increasing", "decreasing"):
            raise ValueError(f"The direction must be increasing or decreasing; got {quoted(self.direction)}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("The minimum must not be greater than the maximum")
        if self.step and self.levels:
            raise ValueError("It takes a step or levels, not both")


def parse_changeable(given: Changeable) -> dict[str, Limits]:
    """With every check that needs no model."""
    if (
        isinstance(given, Collection)
        and not isinstance(given, str | Mapping)
        and all(isinstance(name, str) for name in given)
    ):
        given = {name: {} for name in given}
    if not isinstance(given, Mapping):
        example = '{"income": {"direction": "increasing"}, "has_guarantor": {}}'
        raise InputError(INVALID, f"The changeable features must each come with their limits, such as {example}.")
    if len(given) > MAX_CHANGEABLE:
        message = f"{len(given):,} changeable features is past the limit of {MAX_CHANGEABLE}."
        raise LimitError("limit_exceeded", message)
    return {
        name: parse_struct(limits, Limits, code=INVALID, subject=f"The limits of {quoted(name)}")
        for name, limits in given.items()
    }


def checked_changeable(
    schema: Schema, given: Changeable, protected: Collection[str], *, is_required: bool = False
) -> dict[str, Limits]:
    """Keyed by the features' own spelling. A masked or unused column can change nothing, and is passed over."""
    checked: dict[str, Limits] = {}
    if not (parsed := parse_changeable(given)) and is_required:
        raise InputError(INVALID, "No feature was named as changeable.")
    for name, limits in parsed.items():
        if normalise_text(str(name)) in map(normalise_text, protected):
            message = f"{quoted(name)} is protected, so no plan may change it."
            raise InputError("protected_feature", message, feature=name)
        if schema.offset and name == schema.offset.name:
            raise InputError(INVALID, f"{quoted(name)} is the offset, and only features can change.", feature=name)
        if feature := schema.find(name, or_source=True):
            _refuse_unmovable(schema, schema.slot(feature), protected)
            if feature in checked:
                raise InputError(INVALID, f"{quoted(feature)} is named as changeable twice.", feature=feature)
            checked[feature] = _fitted(schema.slot_columns[schema.slot(feature)], limits)
    return checked


def _refuse_unmovable(schema: Schema, slot: int, protected: Collection[str]) -> None:
    column = schema.slot_columns[slot]
    if slot in schema.formulas:
        raise _refusal(column, f"is derived, and a plan moves its inputs: {quoted(schema.formulas[slot].inputs)}.")
    if column.type.is_date:
        raise _refusal(column, "is a date, and a plan moves only numbers, Booleans and categories.")
    for formula in schema.formulas.values():
        # One that is protected only by another of its inputs, as income over age is, leaves this one free.
        is_named = formula.name in protected and not any(name in protected for name in formula.inputs)
        if is_named and column.name in formula.inputs:
            message = f"{quoted(column.name)} makes up the protected {quoted(formula.name)}, so no plan may change it."
            raise InputError("protected_feature", message, feature=column.name)


def _fitted(column: Column, limits: Limits) -> Limits:
    """With its levels as the model spells them."""
    for_levels = ("direction", "levels", "cost") if column.type.is_ordered else ("levels", "cost")
    takes = limits.__struct_fields__ if column.is_continuous else for_levels
    for key in limits.__struct_fields__:
        if key not in takes and getattr(limits, key) is not None:
            raise _refusal(column, f"is {column.kind}, so it takes {', '.join(takes)}, and no {key}.")
    if limits.step and column.is_whole and not limits.step.is_integer():
        raise _refusal(column, "is a whole number, so its step must be one too.")
    if limits.step and limits.step < FINEST_STEP * max(map(abs, column.knots)):
        raise _refusal(column, f"has values too large for a step of {limits.step:g}, which is too fine to tell apart.")
    if limits.levels is None:
        return limits
    return replace(limits, levels=tuple(_level(column, level) for level in limits.levels))


def _level(column: Column, level: Label) -> Label:
    if column.is_continuous:
        if isinstance(level, str | bool):
            raise _refusal(column, f"is a number, and its level {quoted(level)} is not.")
        if abs(level) > sys.float_info.max:
            raise _refusal(column, f"cannot become {quoted(level)}, which is too large.")
        if level in column.special_codes + column.unseen_codes:
            raise _refusal(column, f"cannot become {quoted(level)}, which is a special code.")
        if column.is_whole and not float(level).is_integer():
            raise _refusal(column, f"is a whole number, and its level {quoted(level)} is not.")
        return level
    row = level_row(column, level, code=INVALID)
    if row >= len(column.named_values):
        raise _refusal(column, f"cannot become {quoted(level)}, which is not a value that a person can have.")
    return column.named_values[row]


def _refusal(column: Column, cause: str) -> InputError:
    return InputError(INVALID, f"{quoted(column.name)} {cause}", feature=column.name)
