"""Checks the wordings that a user gives, against a model's features, and merges them with those that it has."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from honam.errors import InputError, LimitError, quoted
from honam.schema.inputs import Schema
from honam.schema.levels import level_row
from honam.scoring.wordings import INVALID, ReasonRules, ValueReason, ValueReasons, Wording, Wordings, default_text
from honam.structs import parse_struct

MAX_VALUE_REASONS = 1000
MAX_TEXT = 2000


def checked_wordings(schema: Schema, current: Mapping[str, Wording], given: Wordings) -> dict[str, Wording]:
    """`current`, with `given` under the features' own spelling. A masked or unused column is passed over."""
    if not isinstance(given, Mapping):
        raise InputError(INVALID, f"The wordings must give a text for each feature's name; got {quoted(given)}.")
    wordings = {}
    for name, wording in given.items():
        if not (feature := schema.find(name)):
            continue
        if feature in wordings:
            raise InputError(INVALID, f"{quoted(feature)} is worded twice.", feature=feature)
        subject = f"The wording of {quoted(name)}"
        if isinstance(wording, Mapping):
            old = current.get(feature) or Wording(default_text(feature))
            wording = {"text": old.text, "code": old.code, **_with_text_code(wording)}
        elif isinstance(wording, str):
            wording = Wording(wording)
        wordings[feature] = parsed = parse_struct(wording, Wording, code=INVALID, subject=subject)
        check_texts(subject, parsed.text, parsed.code)
    return {**current, **wordings}


def _with_text_code(table: Any) -> Any:
    """Reason codes are often numbers, which TOML lets a user write with no quotes."""
    is_number = isinstance(table, Mapping) and type(table.get("code")) is int
    return {**table, "code": str(table["code"])} if is_number else table


def checked_rules(
    schema: Schema,
    rules: ReasonRules,
    *,
    value_reasons: ValueReasons | None,
    max_reasons: int | None,
    min_shortfall: float | None,
) -> ReasonRules:
    """`rules`, with whichever limit is not None, and with `value_reasons` before those of its own that remain."""
    changed = replace(rules, **parse_reason_limits(max_reasons=max_reasons, min_shortfall=min_shortfall))
    if value_reasons is None:
        return changed
    added: dict[object, ValueReason] = {}
    for reason in _fitted(schema, parse_value_reasons(value_reasons)):
        if added.setdefault(reason.selection, reason) is not reason:
            raise InputError(INVALID, f"Two value reasons are for {reason.subject}.")
    new = replace(changed, value_reasons=tuple(added.values())).only_for(schema.names).value_reasons
    if set(new) <= set(rules.value_reasons):
        return changed
    reworded = {reason.selection for reason in new}
    merged = *new, *(reason for reason in rules.value_reasons if reason.selection not in reworded)
    _check_count(len(merged))
    return replace(changed, value_reasons=merged)


def parse_reason_limits(**limits: float | None) -> dict[str, float]:
    """Those of `max_reasons` and `min_shortfall` that are not None, once they are known to be in range."""
    given = {key: value for key, value in limits.items() if value is not None}
    parsed = parse_struct(given, ReasonRules, code=INVALID, subject="The limits on reasons")
    return {key: getattr(parsed, key) for key in given}


def parse_value_reasons(given: ValueReasons) -> list[ValueReason]:
    """With every check that needs no model."""
    if not isinstance(given, list | tuple):
        raise InputError(INVALID, "The value reasons must be a list. In TOML, start each with [[value-reasons]].")
    _check_count(len(given))
    parsed = []
    for number, table in enumerate(given, 1):
        subject = f"Value reason {number}"
        parsed.append(reason := parse_struct(_with_text_code(table), ValueReason, code=INVALID, subject=subject))
        check_texts(subject, reason.text, reason.code)
    return parsed


def _fitted(schema: Schema, reasons: Sequence[ValueReason]) -> Iterable[ValueReason]:
    """Each with its `features` as the model spells them, once it is known to fit them."""
    for number, reason in enumerate(reasons, 1):
        given = reason.features if reason.feature is None else (reason.feature,)
        try:
            names = None if given is None else tuple(schema.find(name) or name for name in given)
            fitted = replace(reason, feature=None, features=names)
            _check_fit(schema, fitted)
        except InputError as error:
            raise InputError(error.code, f"Value reason {number}: {error}", feature=error.feature) from None
        yield fitted


def _check_fit(schema: Schema, reason: ValueReason) -> None:
    """A special code that happened not to occur in training is accepted, so that a job does not fail by chance."""
    columns = [column for column in schema.columns if reason.features is None or column.name in reason.features]
    unfit = [column for column in columns if not reason.covers(column) and reason.level not in column.unseen_codes]
    if reason.features is None:
        if len(unfit) == len(columns):
            lack = "is a number" if reason.level is UNSET else f"has the level {quoted(reason.level)}"
            raise InputError(INVALID, f"No feature {lack}.")
    elif unfit:
        if reason.level is not UNSET:
            level_row(unfit[0], reason.level, code=INVALID)  # raises, and names the cause
        message = f"{quoted(unfit[0].name)} is not a number, so it takes a level and not a range."
        raise InputError(INVALID, message, feature=unfit[0].name)
    elif reason.level is UNSET:
        low, high = reason.ends
        for column in columns:
            codes = [code for code in column.special_codes if low <= code <= high]
            if codes and (high < column.knots[0] or low > column.knots[-1]):
                message = f"{quoted(column.name)} has the special code {codes[0]:g}, which is in no range."
                raise InputError(INVALID, f"{message} Give it as a level.", feature=column.name)


def _check_count(count: int) -> None:
    if count > MAX_VALUE_REASONS:
        raise LimitError("limit_exceeded", f"{count:,} value reasons is past the limit of {MAX_VALUE_REASONS:,}.")


def check_texts(subject: str, text: str, code: str | None = None) -> None:
    for each in (text, code or ""):
        if len(each) > MAX_TEXT:
            message = f"{subject}: {len(each):,} characters is past the limit of {MAX_TEXT:,}."
            raise LimitError("limit_exceeded", message)
        if "\0" in each:
            raise InputError(INVALID, f"{subject}: {quoted(each)} holds a NUL, which a database cannot store.")
    if not text.strip():
        raise InputError(INVALID, f"{subject}: Its text is blank.")
    if code and code != code.strip():
        raise InputError(INVALID, f"{subject}: The code {quoted(code)} has spaces around it, so no other would match.")
