"""A model's inputs, and where each one's rows lie in the model's table."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.errors import InputError, nearest_hint, quoted
from honam.formulas.syntax import Formula
from honam.schema.columns import Column, DecimalMark, Source
from honam.schema.values import normalise_text, refuse_first


@dataclass(frozen=True)
class Offset:
    """A column added to the score as it is, or as its logarithm if it is an exposure."""

    name: str
    is_exposure: bool = False
    unit: str | None = None
    decimal: DecimalMark | None = None

    def scores(self, values: Floats) -> Floats:
        """[rows]: what the column adds to each score."""
        if self.is_exposure:
            refuse_first(~(values > 0), self.name, "an exposure must be a positive number")
            return np.log(values)
        refuse_first(np.isnan(values), self.name, "an offset cannot be missing")
        return values.copy()


@dataclass(frozen=True)
class Schema:
    """The columns that a model takes, as `Model.schema` gives them.

    Attributes:
        columns: The features, in order. Derived ones, which have a `formula`, come last.
        masked: Features that a mask removed, and sources that only they read. A row may carry them, to no effect.
        offset: The column that is added to the score, if there is one.
        left_out: Columns of the training table that were not used. A row may carry these too.
        trained_inputs: After a mask, the inputs that the model was trained with, in order. Otherwise empty.
        optional: Features that showed no effect in training, and so are in no term. A row may leave one out,
            unless a formula that has a term reads it.
        sources: The columns that formulas read, and that are not features: dates, and any that were left out.

    Examples:
        >>> schema = Schema((Column("age", "numeric", knots=(18.0, 80.0)), Column("is_owner", "boolean")))
        >>> schema.names
        ('age', 'is_owner')
        >>> schema.index(" Age")
        0
    """

    columns: tuple[Column, ...]
    masked: tuple[str, ...] = ()
    offset: Offset | None = None
    left_out: tuple[str, ...] = ()
    trained_inputs: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The features' names, in order."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def formulas(self) -> dict[int, Formula]:
        """The derived features' definitions, by their positions."""
        derived = [(index, column) for index, column in enumerate(self.columns) if column.formula is not None]
        return {index: Formula(column.name, str(column.formula)) for index, column in derived}

    @cached_property
    def slot_columns(self) -> tuple[Column, ...]:
        """The features, and then the sources."""
        return self.columns + self.sources

    @cached_property
    def slots(self) -> tuple[str, ...]:
        """The names of a row's values, in the order that kernels take them: features, sources, and the offset."""
        return tuple(column.name for column in self.slot_columns) + ((self.offset.name,) if self.offset else ())

    @cached_property
    def input_columns(self) -> tuple[Column, ...]:
        """The features and sources that are read from a row, rather than computed."""
        return tuple(column for column in self.slot_columns if column.formula is None)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """Every column that is read from a row. The `required` ones must be there."""
        return tuple(name for slot, name in enumerate(self.slots) if slot not in self.formulas)

    @cached_property
    def unused(self) -> tuple[str, ...]:
        """The features and sources that reach no term, either themselves or through a formula."""
        reached = self.behind(index for index, name in enumerate(self.names) if name not in self.optional)
        return tuple(column.name for slot, column in enumerate(self.slot_columns) if slot not in reached)

    @cached_property
    def required(self) -> frozenset[str]:
        """The inputs that a row must have."""
        return frozenset(self.inputs).difference(self.unused)

    def behind(self, features: Iterable[int]) -> set[int]:
        """The slots of these features, and of the columns that their formulas read."""
        own = set(features)
        return own | {
            self.slots.index(name) for slot in own & self.formulas.keys() for name in self.formulas[slot].inputs
        }

    def features_from(self, slots: Collection[int]) -> set[int]:
        """The features that are in these slots, or are derived from any of them."""
        derived = {feature for feature in self.formulas if not self.behind([feature]).isdisjoint(slots)}
        return derived | {slot for slot in slots if slot < len(self.columns)}

    def positional(self, width: int) -> tuple[str, ...]:
        """The input names for a row sent as `width` unnamed values.

        A row of the width before a mask is still accepted, so that promoting a mask breaks no caller.
        """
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
        """[table rows]: true for special codes, missing values and means, which have no magnitude."""
        return np.concatenate([np.arange(column.size) >= column.levels for column in self.columns])

    def rows_of(self, feature: int) -> slice:
        """The table rows of the feature at index `feature`."""
        return slice(int(self.starts[feature]), int(self.starts[feature + 1]))

    def rows_without(self, features: Collection[int]) -> Ints:
        """The table rows that remain after removing the features at the indices `features`."""
        feature_of_row = np.repeat(np.arange(len(self.columns)), np.diff(self.starts))
        return np.flatnonzero(~np.isin(feature_of_row, list(features)))

    def index(self, name: str) -> int:
        """The position of the feature `name`, ignoring letter case and outer spaces. Raises `InputError` if none."""
        if any(name == source.name for source in self.sources):
            readers = [formula.name for formula in self.formulas.values() if name in formula.inputs]
            message = f"{quoted(name)} is no feature, and has an effect only through the formulas {quoted(readers)}."
            raise InputError("unknown_feature", message, feature=name)
        return self.names.index(find_name(name, self.names, "feature"))

    def slot(self, name: str) -> int:
        """As `index`, for a feature or a source."""
        return self.slots.index(find_name(name, self.slots[: len(self.slot_columns)], "feature"))

    def find(self, name: str, *, or_source: bool = False) -> str | None:
        """The feature `name` as the model spells it, or None if it is masked or left out. Raises as `index` does."""
        is_unused = isinstance(name, str) and normalise_text(name) in map(normalise_text, self.masked + self.left_out)
        if is_unused and name not in self.slots:
            return None
        return self.slots[self.slot(name) if or_source else self.index(name)]

    def with_optional_except(self, features: Collection[int]) -> "Schema":
        """The schema of a model whose terms hold only the features at the indices `features`."""
        return replace(self, optional=tuple(name for index, name in enumerate(self.names) if index not in features))

    def without(self, features: Collection[int]) -> "Schema":
        """The schema after masking the features at the indices `features`."""
        kept = tuple(column for index, column in enumerate(self.columns) if index not in features)
        read = {name for index, formula in self.formulas.items() if index not in features for name in formula.inputs}
        masked = self.masked + tuple(self.names[i] for i in sorted(features))
        return replace(
            self,
            columns=kept,
            masked=masked + tuple(source.name for source in self.sources if source.name not in read),
            trained_inputs=self.trained_inputs or self.inputs,
            optional=tuple(name for name in self.optional if name not in masked),
            sources=tuple(source for source in self.sources if source.name in read),
        )

    def has_valid_formulas(self) -> bool:
        """Whether the formulas come last, and each reads only inputs of the kind that it needs."""
        last = range(len(self.columns) - len(self.formulas), len(self.columns))
        usable = {
            column.name: column.type.is_date
            for column in self.input_columns
            if column.type.is_date or not column.type.is_text
        }
        return (
            list(self.formulas) == list(last)
            and all(self.columns[index].is_continuous for index in last)
            and all(usable.get(name) == (name in each.dates) for each in self.formulas.values() for name in each.inputs)
            and all(source.formula is None and len(source.density) == source.size for source in self.sources)
            and not any(column.type.is_date for column in self.columns)
        )


def find_name(wanted: str, names: Iterable[str], noun: str = "column") -> str:
    """The one of `names` that is `wanted`, or that differs from it only by letter case or outer spaces."""
    known = list(names)
    if not isinstance(wanted, str):
        raise InputError(f"unknown_{noun}", f"A {noun} goes by name, such as {quoted(known[:1])}, not by {wanted!r}.")
    if wanted in known:
        return wanted
    matches = [name for name in known if normalise_text(name) == normalise_text(wanted)]
    if len(matches) > 1:
        raise InputError(f"ambiguous_{noun}", f"{quoted(wanted)} could be any of {quoted(matches)}.", feature=wanted)
    if not matches:
        message = f"There is no {noun} {quoted(wanted)}.{nearest_hint(wanted, known)}"
        raise InputError(f"unknown_{noun}", message, feature=wanted)
    return matches[0]
