"""Turns rows into positions in the model's table, and keeps what it had to assume about them."""

from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.kernels.locate import ABSENT, CLAMPED, Grid, locate
from honam.schema.binding import Binding, RowBinder, bind
from honam.schema.columns import Schema
from honam.schema.conversion import PlainRows, Rows, as_rows
from honam.schema.input_warnings import RARE_CATEGORY, InputWarnings
from honam.schema.number_reader import NumberReader
from honam.schema.precision import NARROW_TYPES, widen
from honam.schema.values import CategoryReader, CellError, plain_cell

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Encoded", "Encoder", "Locate", "Rows"]

Locate = Callable[[Grid, Floats], tuple[Floats, Ints, int]]

ExtraKeys = dict[int | None, tuple[str, ...]]

NOT_SENT = object()


class Encoded(NamedTuple):
    positions: Floats
    """[rows, features]: a table row, plus the fraction of the way to the next one."""
    offsets: Floats
    """[rows]"""
    warnings: InputWarnings
    values: Floats
    """[inputs, rows]: each cell's number or code, with NaN for a missing value."""

    @property
    def flags(self) -> Ints:
        """[rows, features]: 0, or what was assumed."""
        return self.warnings.flags


class Encoder:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._readers = [column.reader() for column in schema.columns]
        if schema.offset:
            self._readers.append(NumberReader(schema.offset.unit))
        self._named_readers = [
            (name, read, isinstance(read, NumberReader) and read.keeps_floats)
            for name, read in zip(schema.inputs, self._readers, strict=True)
        ]
        self._exact_keys = frozenset(schema.inputs)
        self._nothing_sent = dict.fromkeys(schema.inputs, NOT_SENT)
        self._bind = RowBinder(schema)
        self._pooled_codes = [
            (feature, column.unknown_row) for feature, column in enumerate(schema.columns) if column.pools_unknown
        ]
        self._float32_edges = _float32_edges(schema)
        self.grid = _grid(schema)

    def encode(self, rows: Rows, *, strict: bool = False, locate: Locate = locate) -> Encoded:
        """`strict` refuses unseen categories and unexpected missing values. `locate` is the device's knot search."""
        plain = as_rows(rows)
        values, extra = self._read_records(plain) if isinstance(plain, list) else self._read_frame(plain)
        positions, flags, flagged = locate(self.grid, values)
        if flagged and isinstance(plain, list):
            flagged -= self._unflag_float32_edges(values, flags)
        flagged += self._flag_rare_categories(values, flags)
        offsets, warnings = self._offsets(values), InputWarnings(self.schema.names, flags, flagged, extra)
        if strict and flagged:
            warnings.raise_if_any_unseen()
        return Encoded(positions, offsets, warnings, values)

    def encode_changed(self, values: Floats, changes: Mapping[int, object]) -> Encoded:
        """One row, from its values as [inputs], with new cells for the features at some indices."""
        changed = values[:, None].copy()
        for feature, cell in changes.items():
            changed[feature] = self._readers[feature](cell)
        positions, flags, flagged = locate(self.grid, changed)
        return Encoded(positions, self._offsets(changed), InputWarnings(self.schema.names, flags, flagged, {}), changed)

    def _offsets(self, values: Floats) -> Floats:
        return self.schema.offset.scores(values[-1]) if self.schema.offset else np.zeros(values.shape[1])

    def clean_values(self, row: Any) -> Floats | None:
        """[inputs], if the keys are spelt as in the schema, none is extra, and no cell is unreadable or rare."""
        if type(row) is not dict:
            return None
        if len(row) != len(self._readers):
            if not self.schema.required <= row.keys() <= self._exact_keys:
                return None
            row = self._nothing_sent | row
        try:
            values = self._read_row(row)
        except (CellError, KeyError):
            return None
        for feature, code in self._pooled_codes:
            if values[feature] == code:
                return None
        return np.array(values, np.float64)

    def inputs_of(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The part of a row that the model reads, under the keys that were sent. A float32 is as it was read."""
        inputs = {}
        for name, key in self._bind(row).keys.items():
            cell = row[key]  # type: ignore[index]  # the row's own key
            inputs[str(key)] = self._shown(self.schema.inputs.index(name), cell) if type(cell) in NARROW_TYPES else cell
        return inputs

    def cells(self, rows: PlainRows, features: Ints) -> Any:
        """The values that were sent for some features of each row, both as [rows, count]. None where one is absent."""
        cells, names = np.full(features.shape, None, object), self.schema.names
        if isinstance(rows, list):
            for number, (row, wanted) in enumerate(zip(rows, features.tolist(), strict=True)):
                keys = self._bind(row).keys
                cells[number] = [self._shown(i, row[keys[names[i]]]) if names[i] in keys else None for i in wanted]
            return cells
        from honam.schema.frames import distinct_cells
        from honam.schema.series import plain_series

        keys = bind(self.schema, list(rows.columns)).keys
        for feature in np.unique(features):
            if names[feature] in keys:
                places = np.nonzero(features == feature)
                codes, distinct = distinct_cells(plain_series(rows[keys[names[feature]]]).take(places[0]))
                cells[places] = np.array([self._shown(feature, cell) for cell in distinct], object)[codes]
        return cells

    def _shown(self, index: int, cell: object) -> object:
        """A cell is shown as what it was read as, so that a CSV file gives the same reasons as a typed table."""
        read = self._readers[index]
        if isinstance(read, CategoryReader):
            return plain_cell(read.at_full_precision(cell))
        if isinstance(cell, int | np.integer):
            return plain_cell(cell)
        if isinstance(read, NumberReader):
            return plain_cell(read.number(cell))
        truth = read(cell)
        return None if np.isnan(truth) else bool(truth) if isinstance(cell, str) else plain_cell(cell)

    def _flag_rare_categories(self, values: Floats, flags: Ints) -> int:
        """Flag each cell that got the rare categories' effect, and return their number."""
        count = 0
        for feature, code in self._pooled_codes:
            rows = np.flatnonzero(values[feature] == code)
            flags[rows, feature] = RARE_CATEGORY
            count += len(rows)
        return count

    def _unflag_float32_edges(self, values: Floats, flags: Ints) -> int:
        """JSON does not say that a number was a float32, which can round the range's edge to just outside it."""
        rows, features = np.nonzero(flags == CLAMPED)
        is_edge = (values[features, rows] == self._float32_edges[:, features]).any(axis=0)
        flags[rows[is_edge], features[is_edge]] = 0
        return int(is_edge.sum())

    def _read_row(self, row: Mapping[str, Any]) -> list[float]:
        """From a row that has every input under its own name, with `NOT_SENT` for those that were left out."""
        values = []
        for name, read, keeps_floats in self._named_readers:
            cell = row[name]
            is_plain_number = -(2**63) < cell < 2**63 if type(cell) is int else type(cell) is float and isfinite(cell)
            if is_plain_number and keeps_floats:  # it needs no reader, which halves the time
                values.append(cell)
            else:
                values.append(ABSENT if cell is NOT_SENT else read(cell))
        return values

    def _by_input_name(self, row: Mapping[Any, Any], binding: Binding) -> dict[str, Any]:
        return self._nothing_sent | {name: row[key] for name, key in binding.keys.items()}

    def _read_records(self, rows: Sequence[Mapping[Any, Any]]) -> tuple[Floats, ExtraKeys]:
        """Values as [inputs, rows], and each row's extra keys."""
        values = []
        extra: ExtraKeys = {}
        for number, row in enumerate(rows):
            binding = self._bind(row, number)
            if binding.extra:
                extra[number] = binding.extra
            try:
                values.append(self._read_row(row if binding.is_exact else self._by_input_name(row, binding)))
            except CellError:
                self._refuse_cell(row, binding, number)
        return np.ascontiguousarray(np.array(values, np.float64).reshape(len(values), len(self._readers)).T), extra

    def _refuse_cell(self, row: Mapping[Any, Any], binding: Binding, number: int) -> None:
        for name, read, _ in self._named_readers:
            try:
                if name in binding.keys:
                    read(row[binding.keys[name]])
            except CellError as error:
                raise InputError("invalid_value", f"Row {number}, {quoted(name)}: {error}.", number, name) from None

    def _read_frame(self, frame: "pd.DataFrame") -> tuple[Floats, ExtraKeys]:
        from honam.schema.frames import read_series

        binding = bind(self.schema, list(frame.columns))
        values = np.empty((len(self._readers), len(frame)))
        for index, (name, read, _) in enumerate(self._named_readers):
            values[index] = read_series(frame[binding.keys[name]], name, read) if name in binding.keys else ABSENT
        return values, {None: binding.extra} if binding.extra else {}


def _float32_edges(schema: Schema) -> Floats:
    """[4, features]: each range's two ends after a trip through a float32, both exactly and as they print."""
    edges = [(column.knots[0], column.knots[-1]) if column.knots else (np.nan, np.nan) for column in schema.columns]
    with np.errstate(over="ignore"):
        narrow = np.array(edges, np.float32).reshape(-1, 2).T
    return np.vstack([narrow.astype(np.float64), widen(narrow)])


def _grid(schema: Schema) -> Grid:
    points = np.zeros(schema.starts[-1])
    layout = np.empty((len(schema.columns), 5), np.int64)
    for index, (column, start) in enumerate(zip(schema.columns, schema.starts, strict=False)):
        known = column.knots + column.special_codes
        points[start : start + len(known)] = known
        layout[index] = start, len(column.knots), len(column.special_codes), column.missing_row, column.has_gaps
    return Grid(points, layout)
