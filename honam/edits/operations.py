"""The edits that can be asked for, and every check on them that needs no model."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, get_args

import msgspec
from msgspec import UNSET, Meta, UnsetType

from honam.errors import HonamError, InputError, LimitError, quoted
from honam.schema.levels import describe_range, range_ends
from honam.schema.target import Label
from honam.structs import FiniteStruct, parse_struct

MAX_EDITS = 200
MAX_BANDS = 64
MAX_VALUE = 1e15
MIN_SHARE = 0.05
SIGNS = {"increasing": 1, "decreasing": -1}


class Operation(FiniteStruct, frozen=True, kw_only=True, tag_field="op"):
    """What all edits share."""


class RangedOperation(Operation, frozen=True, kw_only=True):
    """An edit to a range of numbers. `from` and `to` are in it, and `before`, which can replace `to`, is not."""

    feature: str
    start: float | None = msgspec.field(default=None, name="from")
    to: float | None = None
    before: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low > self.high:
            raise ValueError(f"The range{self.range_text} is empty")

    @property
    def has_range(self) -> bool:
        return (self.start, self.to, self.before) != (None, None, None)

    @property
    def low(self) -> float:
        """The least number in the range."""
        return range_ends(self.start, self.to, self.before)[0]

    @property
    def high(self) -> float:
        """The greatest number in the range."""
        return range_ends(self.start, self.to, self.before)[1]

    @property
    def range_text(self) -> str:
        return describe_range(self.start, self.to, self.before)


class Monotone(RangedOperation, frozen=True, kw_only=True, tag="monotone"):
    """The nearest curve, weighted by the training rows, that moves one way. Interactions cannot then reverse it."""

    direction: str
    label: Label | None = msgspec.field(default=None, name="class")
    keep_interactions: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.direction not in SIGNS:
            raise ValueError(f"The direction must be {' or '.join(SIGNS)}; got {quoted(self.direction)}")

    @property
    def sign(self) -> int:
        return SIGNS[self.direction]


class Cap(Operation, frozen=True, kw_only=True, tag="cap"):
    """Numbers past `above` or `below` are scored as that value is."""

    feature: str
    above: float | None = None
    below: float | None = None
    keep_interactions: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.above is None and self.below is None:
            raise ValueError("It needs a value to cap above or below")
        if self.above is not None and self.below is not None and self.below > self.above:
            raise ValueError("The cap below must not be greater than the cap above")


class Smooth(RangedOperation, frozen=True, kw_only=True, tag="smooth"):
    """A moving average of the curve, whose window widens with `strength`."""

    strength: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.strength <= 0:
            raise ValueError("The strength must be above 0")


class Flatten(RangedOperation, frozen=True, kw_only=True, tag="flatten"):
    """In a range, the feature makes no difference to the score. The rest of each term is joined to it."""


class ValueOperation(RangedOperation, frozen=True, kw_only=True):
    """An edit to a range, or to one `level`: a category, a special code, "missing" or "rare"."""

    value: Annotated[float, Meta(ge=-MAX_VALUE, le=MAX_VALUE)]
    level: Label | UnsetType | None = UNSET
    label: Label | None = msgspec.field(default=None, name="class")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.level is not UNSET and self.has_range:
            raise ValueError("It takes a range or a level, not both")


class Set(ValueOperation, frozen=True, kw_only=True, tag="set"):
    """In a range or at a level, the feature adds `value` to the score, whatever the other features are."""

    keep_interactions: bool = False


class Shift(ValueOperation, frozen=True, kw_only=True, tag="shift"):
    """In a range or at a level, `value` is added to the score."""


class Band(Operation, frozen=True, kw_only=True, tag="band"):
    """Constant from each edge until the next, in every term. With no `feature`, each that is not yet banded."""

    feature: str | None = None
    edges: Annotated[tuple[float, ...], Meta(min_length=1, max_length=MAX_BANDS - 1)] | None = None
    count: int | None = None
    min_share: float | None = None
    direction: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_count_and_share(self.count, self.min_share)
        if self.direction not in (None, "auto", *SIGNS):
            raise ValueError(f"The direction must be {', '.join(SIGNS)} or auto; got {quoted(self.direction)}")
        if (self.edges is None) == (self.count is None):
            raise ValueError("It needs either edges or a count")
        if self.edges and self.feature is None:
            raise ValueError("Edges need a feature")
        if any(low >= high for low, high in pairwise(self.edges or ())):
            raise ValueError("The edges must ascend, with none repeated")


class Group(Operation, frozen=True, kw_only=True, tag="group"):
    """Categories share one effect, in every term. `levels` is one group, or a list of them."""

    feature: str | None = None
    levels: tuple[Label | tuple[Label | None, ...] | None, ...] | None = None
    count: int | None = None
    min_share: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_count_and_share(self.count, self.min_share)
        if (self.levels is None) == (self.count is None):
            raise ValueError("It needs either levels or a count")
        if self.levels is None:
            return
        if self.feature is None or self.min_share is not None:
            raise ValueError("Levels need a feature, and take no minimum share")
        if all(len(group) < 2 for group in self.groups) or not all(self.groups):
            raise ValueError("A group has two levels or more")

    @property
    def groups(self) -> list[tuple[Label | None, ...]]:
        levels: Any = self.levels or ()
        if not any(isinstance(each, tuple) for each in levels):
            return [levels]
        return [each if isinstance(each, tuple) else (each,) for each in levels]


def _check_count_and_share(count: int | None, min_share: float | None) -> None:
    if count is not None and not 2 <= count <= MAX_BANDS:
        raise ValueError(f"The count must be from 2 to {MAX_BANDS}")
    if min_share is not None and not 0 <= min_share <= 0.5:
        raise ValueError("The minimum share must be from 0 to 0.5, as 0.05 is for 5% of the rows")


class Calibrate(Operation, frozen=True, kw_only=True, tag="calibrate"):
    """Moves the baseline, so that the mean prediction is `mean`."""

    mean: Annotated[float, Meta(ge=-MAX_VALUE, le=MAX_VALUE)]


class Remove(Operation, frozen=True, kw_only=True, tag="remove"):
    """Drops one interaction."""

    features: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.features) < 2:
            raise ValueError("An interaction has two features or more. To remove one feature, mask it")


TermEdit = Monotone | Cap | Smooth | Flatten | Set | Shift | Band | Group | Remove
Edit = TermEdit | Calibrate
Edits = Sequence[Mapping[str, Any]]
"""As users write them: each has `op`, and that operation's keys."""

OPERATIONS: dict[str, type[Edit]] = {each.__struct_config__.tag: each for each in get_args(Edit)}


def parse_edits(edits: Edits) -> list[Edit]:
    """Typed edits. Raises `InputError`, which names the first one at fault, or `LimitError` if there are too many."""
    if not isinstance(edits, list | tuple) or not edits:
        example = '[{"op": "cap", "feature": "age", "above": 80}]'
        raise InputError("invalid_edit", f"The edits must be a list of one or more, such as {example}.")
    if len(edits) > MAX_EDITS:
        raise LimitError("limit_exceeded", f"{len(edits):,} edits is past the limit of {MAX_EDITS}.")
    parsed = [_parse_edit(number, edit) for number, edit in enumerate(edits, 1)]
    if any(isinstance(edit, Calibrate) for edit in parsed[:-1]):
        raise InputError("invalid_edit", "Calibrating must come last, since a later edit would move the mean again.")
    return parsed


def _parse_edit(number: int, given: Mapping[str, Any]) -> Edit:
    op = given.get("op") if isinstance(given, Mapping) else None
    if not isinstance(op, str) or op not in OPERATIONS:
        choices = f"one of {', '.join(OPERATIONS)}; got {quoted(op or given)}"
        raise InputError("invalid_edit", f"Edit {number} needs an operation, 'op', which is {choices}.")
    return parse_struct(given, OPERATIONS[op], code="invalid_edit", subject=f"Edit {number} ({op})")


def naming_edit(error: HonamError, number: int, edit: Edit) -> HonamError:
    """The same error, with the edit that caused it in its message."""
    message = f"Edit {number} ({edit.__struct_config__.tag}): {error.message}"
    return type(error)(error.code, message, feature=error.feature)
