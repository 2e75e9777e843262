"""Turns rows into positions in the model's table, and keeps what it had to assume about them."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from struct import pack_into
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError
from honam.formulas.kernel import FormulaKernel
from honam.kernels.compiler import over_columns
from honam.kernels.locate import ABSENT, CLAMPED, Grid, locate
from honam.schema.binding import Binding, bind
from honam.schema.conversion import PlainRows, Rows, as_rows
from honam.schema.input_warnings import RARE_CATEGORY, UNSEEN_CODE, InputWarnings
from honam.schema.inputs import Schema
from honam.schema.number_reader import NumberReader
from honam.schema.precision import NARROW_TYPES, widen
from honam.schema.row_reader import RowReader
from honam.schema.sent_cells import SentCells, sent_cells, shown_cell, shown_result
from honam.schema.strictness import Strictness
from honam.schema.values import UNSEEN

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Encoded", "Encoder", "Rows"]

ExtraKeys = dict[int | None, tuple[str, ...]]


class RowValues(NamedTuple):
    """Rows whose cells have been read."""

    values: Floats
    """[slots, rows]: each cell's number or code, with NaN for a missing value."""
    extra_keys: ExtraKeys
    is_records: bool
    """Whether they came as dicts, and so perhaps as JSON."""


class Encoded(NamedTuple):
    positions: Floats
    """[rows, features]: a table row, plus the fraction of the way to the next one."""
    offsets: Floats
    """[rows]"""
    warnings: InputWarnings
    values: Floats
    """[slots, rows]: each cell's number or code, with NaN for a missing value."""

    @property
    def flags(self) -> Ints:
        """[rows, features]: 0, or what was assumed."""
        return self.warnings.flags


class Encoder:
    """`used` are the features that `strict` checks, which by default are all."""

    def __init__(self, schema: Schema, used: Collection[int] | None = None) -> None:
        self.schema = schema
        self._strictness = Strictness(schema, range(len(schema.columns)) if used is None else used)
        self._readers = [column.reader() for column in schema.slot_columns]
        if schema.offset:
            self._readers.append(NumberReader(schema.offset.unit))
        row_reader = RowReader(schema, [read for slot, read in enumerate(self._readers) if slot not in schema.formulas])
        self._read_row, self._bind = row_reader.read, row_reader.bind
        self._row_format = f"{len(self._readers)}d"
        self._formulas = None
        if schema.formulas:
            codes = {column.name: column.codes for column in schema.input_columns}
            self._formulas = FormulaKernel(list(schema.formulas.values()), schema.slots, codes)
        self._pooled_codes = [
            (feature, column.unknown_row) for feature, column in enumerate(schema.columns) if column.pools_unknown
        ]
        self._with_unseen_codes = [feature for feature, column in enumerate(schema.columns) if column.unseen_codes]
        self._source_ranges = [
            (slot, *source.accepted_range) for slot, source in enumerate(schema.sources, len(schema.columns))
        ]
        self._float32_edges = _float32_edges(schema)
        self.grid = _grid(schema)

    def encode(self, rows: Rows, *, strict: bool = False) -> Encoded:
        read = self.read(as_rows(rows))
        positions, flags = locate(self.grid, read.values)
        offsets = self.offsets(read.values)
        return Encoded(positions, offsets, self.warnings(read, flags, strict=strict), read.values)

    def read(self, rows: PlainRows) -> RowValues:
        """The first half of `encode`, for a kernel that does its own knot search."""
        read = self._read_records(rows) if isinstance(rows, list) else self._read_frame(rows)
        self.derive(read.values)
        return read

    def read_row(self, row: Mapping[Any, Any]) -> tuple[Floats, Binding, bool]:
        """One row's values as [slots], how its keys were matched, and whether it needs `warnings` even with no flag."""
        cells, binding = self._read_row(row)
        values: Any = np.empty(len(cells))
        pack_into(self._row_format, values, 0, *cells)  # in half the time that NumPy takes to read a list
        is_unusual = False
        for feature, code in self._pooled_codes:
            is_unusual |= cells[feature] == code
        if self._formulas:
            self._formulas.fill_row(values)
            for slot, low, high in self._source_ranges:
                is_unusual |= not low < cells[slot] < high
        return values, binding, is_unusual

    def derive(self, values: Floats) -> None:
        """Compute the derived features in `values`, which is [slots, rows]."""
        if self._formulas:
            self._formulas.fill(values)

    def derived(self, rows: Rows) -> dict[str, Floats]:
        """Each derived feature's values as [rows], with NaN where it has none."""
        if not self._formulas:
            return {}
        values = self.read(as_rows(rows)).values
        finite = np.where(np.isfinite(values), values, np.nan)
        return {formula.name: finite[slot] for slot, formula in self.schema.formulas.items()}

    def warnings(self, read: RowValues, flags: Ints, *, strict: bool) -> InputWarnings:
        """The second half of `encode`. It completes the `flags` of the knot search, [rows, features], in place."""
        if read.is_records:
            self._unflag_float32_edges(read.values, flags)
        for feature, code in self._pooled_codes:
            flags[read.values[feature] == code, feature] = RARE_CATEGORY
        for feature in self._with_unseen_codes:
            flags[read.values[feature] == UNSEEN, feature] = UNSEEN_CODE
        warnings = InputWarnings(self.schema.names, flags, int(np.count_nonzero(flags)), read.extra_keys)
        if strict and (warnings.flag_count or self.schema.sources):
            self._check_strictly(read.values, flags)
        return warnings

    def _check_strictly(self, values: Floats, flags: Ints) -> None:
        """Only a flagged row can be refused, unless there are sources. An error comes from all rows, to number them."""
        if len(flags) > 1 and not self.schema.sources:
            flagged = np.unique(np.flatnonzero(flags != 0) // flags.shape[1])
            with suppress(InputError):
                self._strictness.check(values[:, flagged], flags[flagged])
                return
        self._strictness.check(values, flags)

    def encode_changed(self, values: Floats, changes: Mapping[int, object]) -> Encoded:
        """One row, from its values as [slots], with new cells in some slots."""
        changed = values[:, None].copy()
        for slot, cell in changes.items():
            changed[slot] = self._readers[slot](cell)
        self.derive(changed)
        positions, flags = locate(self.grid, changed)
        warnings = InputWarnings(self.schema.names, flags, int(np.count_nonzero(flags)), {})
        return Encoded(positions, self.offsets(changed), warnings, changed)

    def offsets(self, values: Floats) -> Floats:
        """[rows], from values as [slots, rows]."""
        return self.schema.offset.scores(values[-1]) if self.schema.offset else np.zeros(values.shape[1])

    def inputs_of(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The part of a row that the model reads, under the keys that were sent. A float32 is as it was read."""
        keys: dict[str, Any] = self._bind(row).keys
        inputs = {str(key): row[key] for key in keys.values()}
        if not set(map(type, inputs.values())).isdisjoint(NARROW_TYPES):
            for name, key in keys.items():
                if type(row[key]) in NARROW_TYPES:
                    inputs[str(key)] = shown_cell(self._readers[self.schema.slots.index(name)], row[key])
        return inputs

    def cell(self, row: Mapping[Any, Any], binding: Binding, values: Floats, slot: int) -> Any:
        """What one row holds in a slot, as a reason quotes it. `values` is [slots]."""
        if slot in self.schema.formulas:
            return shown_result(values[slot])
        return shown_cell(self._readers[slot], row.get(binding.slot_keys[slot]))

    def cells(self, rows: PlainRows, values: Floats, slots: Ints) -> SentCells:
        """The same for some slots of each row, which are [rows, count]. `values` is [slots, rows]."""
        return sent_cells(self.schema, self._readers, self._bind, rows, values, slots)

    def _unflag_float32_edges(self, values: Floats, flags: Ints) -> None:
        """JSON does not say that a number was a float32, which can round the range's edge to just outside it."""
        rows, features = np.nonzero(flags == CLAMPED)
        if len(rows):
            is_edge = (values[features, rows] == self._float32_edges[:, features]).any(axis=0)
            flags[rows[is_edge], features[is_edge]] = 0

    def _read_records(self, rows: Sequence[Mapping[Any, Any]]) -> RowValues:
        values = np.empty((len(rows), len(self._readers)))
        extra: ExtraKeys = {}
        for number, row in enumerate(rows):
            values[number], binding = self._read_row(row, number)
            if binding.extra:
                extra[number] = binding.extra
        return RowValues(np.ascontiguousarray(values.T), extra, is_records=True)

    def _read_frame(self, frame: "pd.DataFrame") -> RowValues:
        from honam.schema.frames import read_series_into

        binding = bind(self.schema, list(frame.columns))
        columns = {name: frame[key] for name, key in binding.keys.items()}
        values = np.empty((len(self._readers), len(frame)))

        def read_column(index: int) -> None:
            name = self.schema.slots[index]
            if name in columns:
                read_series_into(values[index], columns[name], name, self._readers[index])
            else:
                values[index] = ABSENT

        over_columns(read_column, len(values), len(frame))
        return RowValues(values, {None: binding.extra} if binding.extra else {}, is_records=False)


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
