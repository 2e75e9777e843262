"""What a user says about reasons: how features and values are worded, and how many reasons are given."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import replace

from honam.errors import InputError
from honam.schema.columns import Column
from honam.schema.levels import describe_range, level_row, range_ends
from honam.schema.target import Label
from honam.structs import FiniteStruct

DEFAULT_REASONS, MAX_REASONS = 4, 20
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
"""As users write them: for each feature, a text, or a text and a code, or a dict with either or both."""
ValueReasons = Sequence[Mapping[str, Any]]
"""As users write them: each has the keys of a `ValueReason`, with `from` for `start`."""


def default_text(feature: str) -> str:
    return f"{feature} weighed against a favourable outcome"


def missing_text(feature: str) -> str:
    return f"{feature} is missing"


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
            raise ValueError("It takes one feature or a list of features, not both")
        if (self.level is UNSET) == ((self.start, self.to, self.before) == (None, None, None)):
            raise ValueError("It needs either a level, or a range with 'from', 'to' or 'before'")
        low, high = self.ends
        if low > high:
            raise ValueError("Its range is empty")
        if self.code is None and self.feature is None and len(self.features or ()) != 1:
            raise ValueError("It is for several features, so it needs a code, or its text would be repeated")

    @property
    def ends(self) -> tuple[float, float]:
        return range_ends(self.start, self.to, self.before)

    @property
    def selection(self) -> tuple[object, ...]:
        """Equal for two that word the same values."""
        return frozenset(self.features or ()), self.level, self.ends

    @property
    def subject(self) -> str:
        """Those values, in words."""
        values = describe_range(self.start, self.to, self.before) or f" at {self.level}"
        return ", ".join(self.features or ["any feature"]) + values

    def covers(self, column: Column) -> bool:
        """Whether it is for this feature, and the feature has its level or can have a number in its range."""
        if self.features is not None and column.name not in self.features:
            return False
        if self.level is UNSET:
            return column.is_continuous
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
