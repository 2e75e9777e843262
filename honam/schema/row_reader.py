"""Reads a row that is a dict, by the rules in `values.py`, with short cuts for the commonest cells."""

from collections.abc import Callable, Mapping, Sequence
from math import isfinite, nan
from operator import itemgetter
from typing import Any

from honam.errors import InputError, quoted
from honam.kernels.locate import ABSENT
from honam.schema.binding import MAX_CHARACTERS, NO_KEY, Binding, RowBinder
from honam.schema.inputs import Schema
from honam.schema.number_reader import NumberReader
from honam.schema.values import CategoryReader, CellError

PLAIN_TYPES = frozenset([int, float])
MIN_NUMBERS_TOGETHER = 6  # fewer are checked sooner one by one


class RowReader:
    """`readers` has a function for each of the schema's inputs, from a cell to its number or code."""

    def __init__(self, schema: Schema, readers: Sequence[Callable[[object], float]]) -> None:
        self.bind, self._names, self._readers = RowBinder(schema).bind, schema.inputs, readers
        # Derived features are the last features, so their slots are one gap among the inputs.
        first_derived = len(schema.columns) - len(schema.formulas)
        self._gap, self._blanks = slice(first_derived, first_derived), [nan] * len(schema.formulas)
        self._numbers = [i for i, read in enumerate(readers) if isinstance(read, NumberReader) and read.keeps_floats]
        self._number_cells = itemgetter(*self._numbers) if len(self._numbers) >= MIN_NUMBERS_TOGETHER else None
        self._others = [
            (index, read.exact_codes if isinstance(read, CategoryReader) else {})
            for index, read in enumerate(readers)
            if index not in self._numbers
        ]

    def read(self, row: Mapping[Any, Any], number: int = 0) -> tuple[list[float], Binding]:
        """The row's values as [slots], with NaN for derived ones, and how its keys were matched.

        `number` is for an error to name.
        """
        binding = self.bind(row, number)
        values = list(binding.cells(row))
        try:
            for index in () if self._number_cells and _are_plain(self._number_cells(values)) else self._numbers:
                cell = values[index]
                if not (isfinite(cell) if type(cell) is float else type(cell) is int and cell.bit_length() < 64):
                    values[index] = self._read_cell(index, cell)
            for index, codes in self._others:
                cell = values[index]
                values[index] = codes[cell] if type(cell) is str and cell in codes else self._read_cell(index, cell)
        except CellError:
            self._refuse_first_bad_cell(row, binding, number)
        if self._blanks:
            values[self._gap] = self._blanks
        return values, binding

    def _read_cell(self, index: int, cell: object) -> float:
        if isinstance(cell, str) and len(cell) > MAX_CHARACTERS:
            raise CellError(f"{len(cell):,} characters is past the limit of {MAX_CHARACTERS:,} for a value")
        return nan if cell is None else ABSENT if cell is NO_KEY else self._readers[index](cell)

    def _refuse_first_bad_cell(self, row: Mapping[Any, Any], binding: Binding, number: int) -> None:
        for index, (name, cell) in enumerate(zip(self._names, binding.cells(row), strict=True)):
            try:
                self._read_cell(index, cell)
            except CellError as error:
                raise InputError("invalid_value", f"Row {number}, {quoted(name)}: {error}.", number, name) from None


def _are_plain(cells: Sequence[Any]) -> bool:
    """Whether all are finite Python numbers. One that is infinite, NaN or too large for a float spoils their sum."""
    try:
        return PLAIN_TYPES.issuperset(map(type, cells)) and isfinite(sum(cells, 0.0))
    except OverflowError:
        return False


def cut_to_limit(inputs: dict[str, Any]) -> dict[str, Any]:
    """A record from before the limit can hold a value of megabytes. So cut, a category is as unknown as it was."""
    too_long = {key: cell for key, cell in inputs.items() if type(cell) is str and len(cell) > MAX_CHARACTERS}
    return inputs | {key: cell.strip()[:MAX_CHARACTERS] for key, cell in too_long.items()}
