"""One feature, and the kinds of column that it can be."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import inf, isfinite
from typing import Literal

import numpy as np
from msgspec import UNSET, UnsetType

from honam.arrays import Floats
from honam.errors import InputError, quoted
from honam.schema.date_reader import DateReader
from honam.schema.dates import DateOrder
from honam.schema.number_reader import CodeAliases, NumberReader
from honam.schema.precision import common_step, rounded_range, significant_digits
from honam.schema.values import UNSEEN, CategoryReader, read_boolean

Kind = Literal["numeric", "categorical", "boolean", "ordered", "date"]
DecimalMark = Literal[".", ","]

MAX_WIDTHS_OUTSIDE = 10
MIN_DISCLOSED_PEOPLE = 5  # no figure that is passed around describes fewer


@dataclass(frozen=True)
class Column:
    """One feature: its type, and the values that it had in training.

    Its rows in the model's table are its levels, its special codes, one for a missing value, and one for its mean.
    The levels are the `knots` of a numeric column, false and true for a Boolean one, and the `categories` of a
    categorical one, with one more level that its rare categories share.

    Attributes:
        name: The column's name.
        kind: `numeric`, `categorical`, `boolean`, `ordered` for categories that ascend, or for a `Source`, `date`.
        knots: The ascending values between which a numeric feature's effect is interpolated.
        special_codes: Numbers that are codes rather than amounts, each with an effect of its own.
        unseen_codes: Special codes that did not occur in training. Each is scored as an unseen category is.
        categories: The categories that have an effect of their own.
        pooled: The names of the rare categories. Only a file of format 1 has them.
        has_gaps: Whether the column had missing values in training.
        pooled_count: How many rare categories share one effect.
        unit: The percent or currency sign that its numbers carried in training, and may carry in serving.
        code_aliases: Pairs of a special code as a float32 stores it, and the code that this is read as.
        has_dates: Whether categories are ISO dates, which any ISO spelling then matches.
        step: The `value_step` that it had in training, kept once its knots are rounded, or an edit adds some.
        caps: The ends, `below` or `above`, past which an edit has said how any number is to be scored.
        formula: For a derived feature, how it is computed from a row's other columns.
        decimal: The decimal mark of the training file, where that had to be found. It settles `1,250` in later files.
        date_order: `dmy` or `mdy`, if training's dates were written as 31/01/2024 or as 01/31/2024.
        is_fraction: Whether a workbook showed its numbers as percentages, so that the text `13.5%` is 0.135.
        limits: Where its knots are round numbers, the `accepted_range` that the training values gave, rounded too.
    """

    name: str
    kind: Kind
    knots: tuple[float, ...] = ()
    special_codes: tuple[float, ...] = ()
    unseen_codes: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    pooled: tuple[str, ...] = ()
    has_gaps: bool = False
    pooled_count: int = 0
    unit: str | None = None
    code_aliases: CodeAliases = ()
    has_dates: bool = False
    step: float | None = None
    caps: tuple[Literal["above", "below"], ...] | UnsetType = UNSET  # which a model's file leaves out
    formula: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    is_fraction: bool = False
    limits: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.pooled:
            object.__setattr__(self, "pooled_count", len(self.pooled))
        ascending = all(0 < high - low < np.inf for low, high in pairwise(self.knots))
        if not ascending or not all(map(isfinite, self.knots)) or self.is_continuous != bool(self.knots):
            raise InputError("invalid_schema", f"Column {quoted(self.name)} has invalid knots.", feature=self.name)

    @property
    def type(self) -> "ColumnKind":
        """What columns of its `kind` do."""
        return COLUMN_KINDS[self.kind]

    @property
    def is_continuous(self) -> bool:
        """Whether its effect is interpolated between knots. Otherwise each value has a table row."""
        return self.type.is_continuous

    @property
    def levels(self) -> int:
        """The number of table rows that hold ordinary values."""
        return len(self.values) + (1 if self.pooled_count else 0)

    @property
    def values(self) -> tuple[float | str | bool, ...]:
        """Its knots, its categories, or false and true, in the order of their table rows."""
        return self.type.values(self)

    @property
    def named_values(self) -> tuple[float | str | bool, ...]:
        """Its `values`, unless they are only knots."""
        return () if self.is_continuous else self.values

    @cached_property
    def value_step(self) -> float:
        """What a number's values in training are all multiples of, judged by its knots: 12 for 12, 36 and 60."""
        return self.step or common_step(self.knots)

    @property
    def codes(self) -> tuple[float, ...]:
        """Every number that is read as a special code, whether or not training saw it."""
        return self.special_codes + self.unseen_codes + tuple(alias for alias, _ in self.code_aliases)

    @property
    def accepted_range(self) -> tuple[float, float]:
        """Strict scoring refuses any other number that is no special code. It is likelier a slip, as of 45 for 45%."""
        low, high = (self.knots[0], self.knots[-1]) if self.knots else (-inf, inf)
        reach, caps = MAX_WIDTHS_OUTSIDE * (high - low) or inf, self.caps or ()
        lowest, highest = self.limits or (low - reach, high + reach)
        return -inf if "below" in caps else lowest, inf if "above" in caps else highest

    @property
    def has_round_knots(self) -> bool:
        return self.limits is not None

    @cached_property
    def knot_digits(self) -> Floats:
        """[knots]: how long each is to read."""
        return np.array([significant_digits(knot) for knot in self.knots])

    @property
    def is_whole(self) -> bool:
        """Whether a number's values in training were all whole."""
        return self.value_step.is_integer()

    @property
    def missing_row(self) -> int:
        """The row for a missing value, counted from the column's first row."""
        return self.levels + len(self.special_codes)

    @property
    def pools_unknown(self) -> bool:
        """Whether any unknown category is read as a rare one, since without their names the two look alike."""
        return bool(self.pooled_count) and not self.pooled

    @property
    def unknown_row(self) -> int:
        """The row for a category that the column does not name: the rare categories' row, or else the mean's."""
        return len(self.categories) if self.pools_unknown else self.missing_row + 1

    @property
    def size(self) -> int:
        """The number of table rows, including those for a missing value and for the mean."""
        return self.missing_row + 2

    def typical(self, density: Floats) -> float | str | bool | None:
        """The median or the commonest named value, from the share of the training rows at each of its table rows."""
        if self.is_continuous:
            cumulative = density[: self.levels].cumsum()
            return self.knots[int(np.searchsorted(cumulative[:-1], cumulative[-1] / 2))]
        values = self.named_values
        return values[int(density[: len(values)].argmax())] if values else None

    def reader(self) -> Callable[[object], float]:
        """A function from a cell to its number or code, with NaN for a missing value."""
        return self.type.reader(self)


@dataclass(frozen=True)
class Source(Column):
    """A column that formulas read, and that is no feature itself. It has no rows in the model's table.

    Attributes:
        density: The share of the training rows at each table row that it would have, which recourse costs moves by.
        typical_date: For a date, the first day of training's median month.
    """

    density: tuple[float, ...] = ()
    typical_date: str | None = None

    def typical(self, density: Floats) -> float | str | bool | None:
        return self.typical_date or super().typical(density)


class ColumnKind(ABC):
    """Kernels, recipes, edits, exports and reports act on these traits, and never ask for a kind by name.

    Attributes:
        title: Its form, in a workbook.
        is_continuous: Whether its effect is interpolated between knots.
        is_ordered: Whether its levels ascend, so that its effect can be monotone and a move has a direction.
        is_text: Whether a cell is text, which must not be parsed as a number on its way in.
        is_date: Whether a cell is a moment, which only a formula can make a feature of.
    """

    title: str
    is_continuous = is_ordered = is_text = is_date = False

    @property
    def is_flag(self) -> bool:
        """Whether a cell is the number of its table row: 0 or 1."""
        return not (self.is_continuous or self.is_text)

    @abstractmethod
    def values(self, column: Column) -> tuple[float | str | bool, ...]: ...

    @abstractmethod
    def reader(self, column: Column) -> Callable[[object], float]: ...

    @abstractmethod
    def describe_values(self, column: Column) -> str: ...


class Numeric(ColumnKind):
    title, is_continuous, is_ordered = "Curve", True, True

    def values(self, column: Column) -> tuple[float, ...]:
        return column.knots

    def reader(self, column: Column) -> Callable[[object], float]:
        known = (*sorted(column.special_codes + column.unseen_codes), column.knots[0], column.knots[-1])
        return NumberReader(
            column.unit,
            known=known,
            aliases=column.code_aliases,
            unseen_codes=column.unseen_codes,
            is_fraction=column.is_fraction,
        )

    def describe_values(self, column: Column) -> str:
        low, high = rounded_range(column.knots[0], column.knots[-1])
        return f"Within {low:.10g} to {high:.10g}" + (f", in {column.unit}" if column.unit else "")


class Categorical(ColumnKind):
    title, is_text = "Categories", True

    def values(self, column: Column) -> tuple[str, ...]:
        return column.categories

    def reader(self, column: Column) -> Callable[[object], float]:
        pooled_code = len(column.categories)
        codes = [(text, code) for code, text in enumerate(column.categories)]
        codes += [(text, pooled_code) for text in column.pooled]
        unknown = float(pooled_code) if column.pools_unknown else UNSEEN
        return CategoryReader(codes, unknown=unknown, has_dates=column.has_dates)

    def describe_values(self, column: Column) -> str:
        rare = f", and {column.pooled_count:,} rare" if column.pooled_count else ""
        return f"{len(column.categories):,} categories{rare}"


class Boolean(ColumnKind):
    title, is_ordered = "Boolean", True

    def values(self, column: Column) -> tuple[bool, ...]:
        return False, True

    def reader(self, column: Column) -> Callable[[object], float]:
        return read_boolean

    def describe_values(self, column: Column) -> str:
        return "false, true"


class Ordered(Categorical):
    title, is_ordered = "Ordered categories", True


class Date(ColumnKind):
    title, is_text, is_date = "Date", True, True

    def values(self, column: Column) -> tuple[str, ...]:
        return ()

    def reader(self, column: Column) -> Callable[[object], float]:
        return DateReader(column.date_order)

    def describe_values(self, column: Column) -> str:
        return "A date, with or without a time"


COLUMN_KINDS: dict[Kind, ColumnKind] = {
    "numeric": Numeric(),
    "categorical": Categorical(),
    "boolean": Boolean(),
    "ordered": Ordered(),
    "date": Date(),
}
