"""Turns rows into positions in the model's table, and keeps what it had to assume about them."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.kernels.locate import ABSENT, Grid, locate
from honam.schema.binding import Binding, bind
from honam.schema.columns import Schema
from honam.schema.input_warnings import InputWarnings
from honam.schema.values import CellError, plain_cell, read_boolean, read_number

if TYPE_CHECKING:
    import pandas as pd

Rows: TypeAlias = "pd.DataFrame | Sequence[Mapping[str, Any]]"
Locate = Callable[[Grid, Floats], tuple[Floats, Ints, int]]

ExtraKeys = dict[int | None, tuple[str, ...]]

PLAIN_NUMBER_TYPES = (int, float)


class Encoded(NamedTuple):
    positions: Floats
    """[rows, features]: a table row, plus the fraction of the way to the next one."""
    offsets: Floats
    """[rows]"""
    warnings: InputWarnings

    @property
    def flags(self) -> Ints:
        """[rows, features]: 0, or what was assumed."""
        return self.warnings.flags


class Encoder:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._readers = [column.reader() for column in schema.columns]
        if schema.offset:
            self._readers.append(read_number)
        self._named_readers = list(zip(schema.inputs, self._readers, strict=True))
        self._exact_keys = frozenset(schema.inputs)
        self._required_keys = schema.required
        self._exact_binding = Binding({name: name for name in schema.inputs}, ())
        self.grid = _grid(schema)

    def encode(self, rows: Rows, *, strict: bool = False, locate: Locate = locate) -> Encoded:
        """`strict` refuses unseen categories and unexpected missing values. `locate` is the device's knot search."""
        if isinstance(rows, list | tuple):
            values, extra = self._read_records(rows)
        else:
            values, extra = self._read_frame(rows)
        positions, flags, flagged = locate(self.grid, values)
        offsets = self.schema.offset.scores(values[-1]) if self.schema.offset else np.zeros(len(positions))
        warnings = InputWarnings(self.schema.names, flags, flagged, extra)
        if strict and flagged:
            warnings.raise_if_any_unseen()
        return Encoded(positions, offsets, warnings)

    def clean_values(self, row: Any) -> Floats | None:
        """[inputs], if the row's keys are spelt as in the schema, none is extra, and every cell can be read."""
        if type(row) is not dict:
            return None
        if len(row) != len(self._readers):
            return self._values_with_absent_features(row)
        try:
            # A finite float or a modest int in a numeric column needs no reader, which halves the time.
            return np.array(
                [
                    cell
                    if read is read_number and type(cell := row[name]) in PLAIN_NUMBER_TYPES and -1e300 < cell < 1e300
                    else read(row[name])
                    for name, read in self._named_readers
                ],
                np.float64,
            )
        except (CellError, KeyError):
            return None

    def _values_with_absent_features(self, row: dict[str, Any]) -> Floats | None:
        if not self._required_keys <= row.keys() <= self._exact_keys:
            return None
        try:
            return np.array([read(row[name]) if name in row else ABSENT for name, read in self._named_readers])
        except CellError:
            return None

    def inputs_of(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The part of a row that the model reads, under the keys that were sent."""
        return {str(key): row[key] for key in self._bind(row).keys.values()}  # type: ignore[index]  # the row's own

    def cells(self, rows: Any, features: Ints) -> Any:
        """The values that were sent for some features of each row, both as [rows, count]. None where one is absent."""
        cells, names = np.full(features.shape, None, object), self.schema.names
        if isinstance(rows, list | tuple):
            for number, (row, wanted) in enumerate(zip(rows, features.tolist(), strict=True)):
                keys = self._bind(row).keys
                cells[number] = [self._shown(i, row[keys[names[i]]]) if names[i] in keys else None for i in wanted]
            return cells
        from honam.schema.frames import distinct_cells

        keys = bind(self.schema, list(rows.columns)).keys
        for feature in np.unique(features):
            if names[feature] in keys:
                places = np.nonzero(features == feature)
                codes, distinct = distinct_cells(rows[keys[names[feature]]].take(places[0]))
                cells[places] = np.array([self._shown(feature, cell) for cell in distinct], object)[codes]
        return cells

    def _bind(self, row: Mapping[Any, Any], number: int | None = None) -> Binding:
        if row.keys() == self._exact_keys:
            return self._exact_binding
        if self._required_keys <= row.keys() <= self._exact_keys:
            return Binding({name: name for name in self.schema.inputs if name in row}, ())
        return bind(self.schema, row.keys(), number)

    def _shown(self, feature: int, cell: object) -> object:
        """Text is shown as what it was read as, so that a CSV file gives the same reasons as a typed table."""
        kind = self.schema.columns[feature].kind
        if kind == "categorical" or not isinstance(cell, str):
            return plain_cell(cell)
        number = read_number(cell) if kind == "numeric" else read_boolean(cell)
        return None if np.isnan(number) else number if kind == "numeric" else bool(number)

    def _read_records(self, rows: Sequence[Mapping[Any, Any]]) -> tuple[Floats, ExtraKeys]:
        """Values as [inputs, rows], and each row's extra keys."""
        values, binding = [], self._exact_binding
        bound_keys = self._exact_keys
        extra: ExtraKeys = {}
        for number, row in enumerate(rows):
            if type(row) is not dict and not isinstance(row, Mapping):
                raise InputError("invalid_row", f"Row {number} must map names to values, got {quoted(row)}.", number)
            if row.keys() != bound_keys:
                binding, bound_keys = self._bind(row, number), frozenset(row)
            if binding.extra:
                extra[number] = binding.extra
            try:
                keys = binding.keys
                values.append([read(row[keys[name]]) if name in keys else ABSENT for name, read in self._named_readers])
            except CellError:
                self._refuse_cell(row, binding, number)
        return np.ascontiguousarray(np.array(values).reshape(len(values), len(self._readers)).T), extra

    def _refuse_cell(self, row: Mapping[Any, Any], binding: Binding, number: int) -> None:
        for name, read in self._named_readers:
            try:
                if name in binding.keys:
                    read(row[binding.keys[name]])
            except CellError as error:
                raise InputError("invalid_value", f"Row {number}, {quoted(name)}: {error}.", number, name) from None

    def _read_frame(self, frame: Any) -> tuple[Floats, ExtraKeys]:
        import pandas as pd

        from honam.schema.frames import read_series

        if not isinstance(frame, pd.DataFrame):
            raise InputError("invalid_rows", f"Expected a data frame or a list of dicts, got {type(frame).__name__}.")
        binding = bind(self.schema, list(frame.columns))
        values = np.empty((len(self._readers), len(frame)))
        for index, (name, read) in enumerate(self._named_readers):
            values[index] = read_series(frame[binding.keys[name]], name, read) if name in binding.keys else ABSENT
        return values, {None: binding.extra} if binding.extra else {}


def _grid(schema: Schema) -> Grid:
    points = np.zeros(schema.starts[-1])
    layout = np.empty((len(schema.columns), 5), np.int64)
    for index, (column, start) in enumerate(zip(schema.columns, schema.starts, strict=False)):
        known = column.knots + column.special_codes
        points[start : start + len(known)] = known
        layout[index] = start, len(column.knots), len(column.special_codes), column.missing_row, column.has_gaps
    return Grid(points, layout)
