"""What a user says about reasons: how features and values are worded, and how many reasons are given."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import replace

from honam.errors import InputError, LimitError, quoted
from honam.schema.columns import Column, Schema
from honam.schema.levels import level_row, range_ends
from honam.schema.target import Label
from honam.structs import FiniteStruct, parse_struct

DEFAULT_REASONS, MAX_REASONS = 4, 20
MAX_VALUE_REASONS = 1000
MAX_TEXT = 2000
INVALID = "invalid_wording"


@dataclass(frozen=True)
class Wording:
    """How a feature is put to the person, when it is a reason. Features that share a code are one reason.

    Attributes:
        text: The sentence to show.
        code: A reason code. It is the feature's name by default.
    """

    text: str
    code: str | None = None


Wordings = Mapping[str, str | Wording | Mapping[str, Any]]
"""As users write them: for each feature, a text, or a text and a code."""
ValueReasons = Sequence[Mapping[str, Any]]
"""As users write them: each has the keys of a `ValueReason`, with `from` for `start`."""


class ValueReason(FiniteStruct, frozen=True, kw_only=True):
    """The wording of one `level` or range of some features. With no features, it is for each that has such values."""

    feature: str | None = None
    features: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    level: Label | UnsetType | None = UNSET
    start: float | None = msgspec.field(default=None, name="from")
    to: float | None = None
    before: float | None = None
    code: str | None = None
    text: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.feature is not None and self.features:
            raise ValueError("It takes `feature` or `features`, not both")
        if (self.level is UNSET) == ((self.start, self.to, self.before) == (None, None, None)):
            raise ValueError("It needs either a `level`, or a range with `from`, `to` or `before`")
        low, high = self.ends
        if low > high:
            raise ValueError("Its range is empty")
        if self.code is None and self.feature is None and len(self.features or ()) != 1:
            raise ValueError("It is for several features, so it needs a `code`, or its text would be repeated")

    @property
    def ends(self) -> tuple[float, float]:
        return range_ends(self.start, self.to, self.before)

    def covers(self, column: Column) -> bool:
        """Whether it is for this feature, and the feature has its level or can have a number in its range."""
        if self.features is not None and column.name not in self.features:
            return False
        if self.level is UNSET:
            return column.kind == "numeric"
        with suppress(InputError):
            level_row(column, self.level, code=INVALID)
            return True
        return False


class ReasonRules(FiniteStruct, frozen=True, kw_only=True, omit_defaults=False):
    """All that decides a row's reasons, but for each feature's own wording. Release 1's models have none."""

    max_reasons: Annotated[int, Meta(ge=1, le=MAX_REASONS)] = DEFAULT_REASONS
    min_shortfall: Annotated[float, Meta(ge=0)] = 0.0
    value_reasons: tuple[ValueReason, ...] = ()

    def only_for(self, features: Collection[str]) -> "ReasonRules":
        """Without what it says of any other feature, as after a mask."""
        kept = []
        for reason in self.value_reasons:
            if reason.features is None:
                kept.append(reason)
            elif names := tuple(name for name in reason.features if name in features):
                kept.append(replace(reason, features=names))
        return replace(self, value_reasons=tuple(kept))


DEFAULT_RULES = ReasonRules()


def checked_wordings(schema: Schema, given: Wordings) -> dict[str, Wording]:
    """Keyed by the features' own spelling. A masked or unused column can never be a reason, and is passed over."""
    if not isinstance(given, Mapping):
        raise InputError(INVALID, f"The wordings must give a text for each feature's name; got {quoted(given)}.")
    wordings = {}
    for name, wording in given.items():
        subject = f"The wording of {quoted(name)}"
        as_table = {"text": wording} if isinstance(wording, str) else wording
        parsed = parse_struct(as_table, Wording, code=INVALID, subject=subject)
        _check_texts(subject, parsed.text, parsed.code)
        if feature := schema.find(name):
            wordings[feature] = Wording(parsed.text, parsed.code)  # msgspec would leave a default out of the file
    return wordings


def checked_rules(
    schema: Schema,
    rules: ReasonRules,
    *,
    value_reasons: ValueReasons | None,
    max_reasons: int | None,
    min_shortfall: float | None,
) -> ReasonRules:
    """`rules`, with whichever of the others is not None in place of its own."""
    changed = replace(rules, **parse_reason_limits(max_reasons=max_reasons, min_shortfall=min_shortfall))
    if value_reasons is None:
        return changed
    checked = _fitted(schema, parse_value_reasons(value_reasons))
    return replace(changed, value_reasons=tuple(checked)).only_for(schema.names)


def parse_reason_limits(**limits: float | None) -> dict[str, float]:
    """Those of `max_reasons` and `min_shortfall` that are not None, once they are known to be in range."""
    given = {key: value for key, value in limits.items() if value is not None}
    parsed = parse_struct(given, ReasonRules, code=INVALID, subject="The limits on reasons")
    return {key: getattr(parsed, key) for key in given}


def parse_value_reasons(given: ValueReasons) -> list[ValueReason]:
    """With every check that needs no model."""
    if not isinstance(given, list | tuple):
        raise InputError(INVALID, "The value reasons must be a list. In TOML, start each with [[value-reasons]].")
    if len(given) > MAX_VALUE_REASONS:
        message = f"{len(given):,} value reasons is past the limit of {MAX_VALUE_REASONS:,}."
        raise LimitError("limit_exceeded", message)
    parsed = []
    for number, table in enumerate(given, 1):
        subject = f"Value reason {number}"
        parsed.append(reason := parse_struct(table, ValueReason, code=INVALID, subject=subject))
        _check_texts(subject, reason.text, reason.code)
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
        message = f"{quoted(unfit[0].name)} is not a number, so it takes a `level` and not a range."
        raise InputError(INVALID, message, feature=unfit[0].name)
    elif reason.level is UNSET:
        low, high = reason.ends
        for column in columns:
            codes = [code for code in column.special_codes if low <= code <= high]
            if codes and (high < column.knots[0] or low > column.knots[-1]):
                message = f"{quoted(column.name)} has the special code {codes[0]:g}, which is in no range."
                raise InputError(INVALID, f"{message} Give it as a `level`.", feature=column.name)


def _check_texts(subject: str, *texts: str | None) -> None:
    for text in texts:
        if text is not None and len(text) > MAX_TEXT:
            raise LimitError(
                "limit_exceeded", f"{subject}: {len(text):,} characters is past the limit of {MAX_TEXT:,}."
            )
        if text is not None and "\0" in text:
            raise InputError(INVALID, f"{subject}: {quoted(text)} holds a NUL, which a database cannot store.")
