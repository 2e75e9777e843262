"""A model's inputs, and where each one's rows lie in the model's table."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from math import isfinite
from typing import Literal

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.errors import InputError, nearest_hint, quoted
from honam.schema.values import UNSEEN, CategoryReader, normalise_text, read_boolean, read_number, refuse_first

Kind = Literal["numeric", "categorical", "boolean"]


@dataclass(frozen=True)
class Column:
    """One feature. Its table rows are its levels, then its special codes, a gap, and the average.

    The levels are the `knots` of a numeric column, false and true for a Boolean one, and the `categories` of a
    categorical one, with one more level shared by all `pooled` (rare) categories.
    """

    name: str
    kind: Kind
    knots: tuple[float, ...] = ()
    special_codes: tuple[float, ...] = ()
    unseen_codes: tuple[float, ...] = ()
    """Special codes that training never met. Each is read as an unseen category."""
    categories: tuple[str, ...] = ()
    pooled: tuple[str, ...] = ()
    has_gaps: bool = False

    def __post_init__(self) -> None:
        ascending = all(0 < high - low < np.inf for low, high in pairwise(self.knots))
        if not (ascending and all(map(isfinite, self.knots))) or (self.kind == "numeric") != bool(self.knots):
            raise InputError("invalid_schema", f"Column {quoted(self.name)} has invalid knots.", feature=self.name)

    @property
    def levels(self) -> int:
        if self.kind == "categorical":
            return len(self.categories) + bool(self.pooled)
        return len(self.knots) or 2

    @property
    def missing_row(self) -> int:
        return self.levels + len(self.special_codes)

    @property
    def size(self) -> int:
        return self.missing_row + 2

    def typical(self, density: Floats) -> float | str | bool | None:
        """The median or the commonest value, from the share of the training rows at each of its table rows."""
        if self.kind == "numeric":
            running = density[: self.levels].cumsum()
            return self.knots[int(np.searchsorted(running[:-1], running[-1] / 2))]
        values = (False, True) if self.kind == "boolean" else self.categories + self.pooled[:1]
        return values[int(density[: self.levels].argmax())] if values else None

    def reader(self) -> Callable[[object], float]:
        """A function from a cell to its number or code, with NaN for a gap."""
        if self.unseen_codes:
            return partial(_read_number_or_code, self.unseen_codes)
        if self.kind != "categorical":
            return read_number if self.kind == "numeric" else read_boolean
        codes = [(text, code) for code, text in enumerate(self.categories)]
        return CategoryReader(codes + [(text, len(self.categories)) for text in self.pooled])


def _read_number_or_code(unseen_codes: tuple[float, ...], cell: object) -> float:
    number = read_number(cell)
    return UNSEEN if number in unseen_codes else number


@dataclass(frozen=True)
class Offset:
    """A column added to the score as it is, or as its logarithm if it is an exposure."""

    name: str
    is_exposure: bool = False

    def scores(self, values: Floats) -> Floats:
        """[rows]: what the column adds to each score."""
        if self.is_exposure:
            refuse_first(~(values > 0), self.name, "an exposure must be a positive number")
            return np.log(values)
        refuse_first(np.isnan(values), self.name, "an offset cannot be missing")
        return values.copy()


@dataclass(frozen=True)
class Schema:
    """The features in order. A row may carry `masked` features, and columns `left_out` in training, to no effect."""

    columns: tuple[Column, ...]
    masked: tuple[str, ...] = ()
    offset: Offset | None = None
    left_out: tuple[str, ...] = ()
    trained_inputs: tuple[str, ...] = ()
    """After a mask: the inputs before any, in order."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """Every column that a row must have."""
        return self.names + ((self.offset.name,) if self.offset else ())

    def positional(self, width: int) -> tuple[str, ...]:
        """The names for so many unnamed values. A caller who sends them keeps working when a mask is promoted."""
        return self.trained_inputs if self.trained_inputs and width == len(self.trained_inputs) else self.inputs

    @cached_property
    def starts(self) -> Ints:
        """[features + 1]: each feature's first table row, and then the table's length."""
        return np.cumsum([0] + [column.size for column in self.columns], dtype=np.int64)

    @property
    def average_rows(self) -> Ints:
        """[features]: the row that holds each feature's average effect."""
        return self.starts[1:] - 1

    @property
    def coded_rows(self) -> Bools:
        """[table rows]: true for special codes, gaps and averages, which have no magnitude."""
        return np.concatenate([np.arange(column.size) >= column.levels for column in self.columns])

    def rows_of(self, feature: int) -> slice:
        return slice(int(self.starts[feature]), int(self.starts[feature + 1]))

    def rows_without(self, features: Collection[int]) -> Ints:
        """The table rows that remain when `features` go."""
        owners = np.repeat(np.arange(len(self.columns)), np.diff(self.starts))
        return np.flatnonzero(~np.isin(owners, list(features)))

    def index(self, name: str) -> int:
        return self.names.index(find_name(name, self.names, "feature"))

    def without(self, features: Collection[int]) -> "Schema":
        kept = tuple(column for index, column in enumerate(self.columns) if index not in features)
        masked = self.masked + tuple(self.names[i] for i in sorted(features))
        return replace(self, columns=kept, masked=masked, trained_inputs=self.trained_inputs or self.inputs)


def find_name(wanted: str, names: Iterable[str], noun: str = "column") -> str:
    """The one of `names` that is `wanted`, or that differs from it only by letter case or outer spaces."""
    known = list(names)
    if not isinstance(wanted, str):
        raise InputError(f"unknown_{noun}", f"A {noun} goes by name, such as {quoted(known[:1])}, not by {wanted!r}.")
    matches = (
        [wanted] if wanted in known else [name for name in known if normalise_text(name) == normalise_text(wanted)]
    )
    if len(matches) > 1:
        raise InputError(f"ambiguous_{noun}", f"{quoted(wanted)} could be any of {quoted(matches)}.", feature=wanted)
    if not matches:
        message = f"There is no {noun} {quoted(wanted)}.{nearest_hint(wanted, known)}"
        raise InputError(f"unknown_{noun}", message, feature=wanted)
    return matches[0]
