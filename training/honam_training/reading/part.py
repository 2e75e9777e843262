"""Some consecutive rows of a file, with what the file says about their columns."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from honam.errors import InputError
from honam.schema.columns import DecimalMark
from honam.schema.frames import distinct_cells
from honam.schema.series import plain_series
from honam.schema.values import category_text, is_missing, normalise_text
from honam_training.problems import FileProblem
from honam_training.reading.assumptions import Assumption

MIN_COLUMNS = 32

ValueLabels = Mapping[Any, str]
"""A label for each of some values, as Stata and SPSS store them."""

SizeCheck = Callable[[int, int], None]
"""Is told how many rows and cells have been read so far, and raises if they are too many."""


class Expected(NamedTuple):
    """What the caller knows of a file's columns."""

    names: Collection[str] = ()
    """Some that it should have. They show which line is the header, and which sheet has the table."""
    percentages: Collection[str] = ()
    """Those whose numbers are in percent. A workbook stores 13.5% as 0.135, which must then be read as shown."""
    check_size: SizeCheck | None = None


@dataclass(frozen=True)
class Part:
    """Rows of a file.

    Attributes:
        cells: As the file stores them, indexed by line or row number.
        separator: Between the cells, if the file is delimited text.
        categorical: The columns that the file declares to hold categories.
        labels: By column.
        problems: Lines that do not fit the table, and are not in `cells`; and columns that have two readings.
        doubts: By line, the rows of `cells` that look like a note or a total. They matter only if they are used.
        assumed: What had one reading, and was read that way.
        fractions: The columns that a workbook shows as percentages, and whose cells are fractions.
        typed_points: For a workbook, the columns in which a cell such as 1.250 is text, and not a true number.
        decimals: The decimal mark of each column for which one had to be found.
    """

    cells: pd.DataFrame
    separator: str | None = None
    categorical: frozenset[str] = frozenset()
    labels: Mapping[str, ValueLabels] = field(default_factory=dict)
    problems: tuple[FileProblem, ...] = ()
    doubts: Mapping[int, FileProblem] = field(default_factory=dict)
    assumed: tuple[Assumption, ...] = ()
    fractions: frozenset[str] = frozenset()
    typed_points: frozenset[str] | None = None
    decimals: Mapping[str, DecimalMark] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def column(self, name: str) -> "pd.Series[Any]":
        """The column, in a type that every pandas operation supports."""
        return plain_series(self.cells[name])

    def texts(self, names: Iterable[str]) -> dict[str, "pd.Series[Any]"]:
        """Those of these columns that hold text. One that cannot be read is left for its own check to name."""
        columns = {}
        for name in names:
            with suppress(InputError):
                columns[name] = self.column(name)
        return {name: cells for name, cells in columns.items() if isinstance(cells.dtype, pd.StringDtype)}

    def rewritten(
        self, columns: Mapping[str, Any], assumed: Iterable[Assumption] = (), problems: Iterable[FileProblem] = ()
    ) -> "Part":
        """With new cells in some columns, and what was assumed or found on the way."""
        cells = self.cells.copy(deep=False)
        for name, column in columns.items():
            cells[name] = column
        return replace(self, cells=cells, assumed=(*self.assumed, *assumed), problems=(*self.problems, *problems))

    def spelt_as(self, names: Iterable[str]) -> "Part":
        """A column that is one of these but for letter case or outer spaces takes its spelling."""
        spellings = {normalise_text(name): name for name in names if name not in self.names}
        new = {name: spellings.pop(normalise_text(name), name) for name in self.names}
        return replace(
            self,
            cells=self.cells.rename(columns=new),
            categorical=frozenset(new[name] for name in self.categorical),
            labels={new[name]: each for name, each in self.labels.items()},
            fractions=frozenset(new[name] for name in self.fractions),
            typed_points=self.typed_points and frozenset(new[name] for name in self.typed_points),
            decimals={new[name]: each for name, each in self.decimals.items()},
        )

    def has_only_labelled_values(self, name: str) -> bool:
        return all(is_missing(cell) or cell in self.labels[name] for cell in distinct_cells(self.column(name))[1])

    def with_labels(self, names: Iterable[str]) -> "Part":
        """In these columns, each value that has a label is replaced by it. They then hold categories."""
        labelled = {}
        for name in (name for name in names if name in self.labels):
            codes, values = distinct_cells(self.column(name))
            texts = [None if is_missing(v) else self.labels[name].get(v) or category_text(v) for v in values]
            labelled[name] = pd.array(np.array(texts, object)[codes], "string[pyarrow]")
        return replace(self.rewritten(labelled), categorical=self.categorical.union(labelled))


def rows_per_part(cells_per_part: int, columns: int) -> int:
    """A narrow table counts as wider, since its results have dozens of columns whatever its own."""
    return max(1, cells_per_part // max(columns, MIN_COLUMNS))


def place_of(frame: pd.DataFrame, row: int) -> str:
    return f"{str(frame.index.name or 'row').title()} {frame.index[row]}"


def with_line_named(message: str, row: int | None, frame: pd.DataFrame) -> str:
    return message if row is None else re.sub(r"^Row \d+", place_of(frame, row), message)


@contextmanager
def naming_lines(frame: pd.DataFrame) -> Iterator[None]:
    """Make errors about the frame's rows name the file's lines."""
    try:
        yield
    except InputError as error:
        if error.row is None:
            raise
        raise InputError(error.code, with_line_named(error.message, error.row, frame), None, error.feature) from None


@contextmanager
def naming_lines_of(frames: Iterable[pd.DataFrame]) -> Iterator[Iterator[pd.DataFrame]]:
    """As `naming_lines`, for frames that the block reads one at a time, and whose rows are counted from the first's."""
    lines: list[pd.DataFrame] = []

    def remembered() -> Iterator[pd.DataFrame]:
        for frame in frames:
            lines.append(pd.DataFrame(index=frame.index))
            yield frame

    try:
        yield remembered()
    except InputError:
        with naming_lines(pd.concat(lines or [pd.DataFrame()])):
            raise
