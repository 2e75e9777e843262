"""Opens a CSV, gzipped CSV, xlsx or Parquet file."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow
import pyarrow.parquet

from honam.errors import InputError
from honam.schema.binding import refuse_repeats
from honam_training.reading.delimited import text_lines
from honam_training.reading.header import frames_of
from honam_training.reading.options import ReadOptions
from honam_training.reading.workbooks import workbook_lines

CELLS_PER_FRAME = 500_000
PARQUET = (".parquet", ".pq")


def read_table(path: Path, options: ReadOptions) -> pd.DataFrame:
    return pd.concat(stream_table(path, options))


def stream_table(
    path: Path, options: ReadOptions, progress: Callable[[float], None] | None = None
) -> Iterator[pd.DataFrame]:
    """At least one frame, indexed by the line or row that each came from."""
    suffix, size, separator = path.suffix.lower(), path.stat().st_size, None
    with path.open("rb") as file:
        if suffix in PARQUET:
            frames = _parquet_frames(file)
        elif suffix in (".xls", ".ods"):
            raise InputError("invalid_file", f"A {suffix} workbook cannot be read. Save it as .xlsx or CSV.")
        elif suffix in (".xlsx", ".xlsm"):
            frames = frames_of(workbook_lines(file, options), CELLS_PER_FRAME, is_ragged=True)
        else:
            lines, separator = text_lines(file, options, is_gzip=suffix == ".gz")
            frames = frames_of(lines, CELLS_PER_FRAME, is_ragged=False)
        for frame in frames:
            frame.attrs = {"is_text": suffix not in PARQUET, "separator": separator}
            yield frame
            if progress and size and not file.closed:
                progress(file.tell() / size)


def _parquet_frames(file: BinaryIO) -> Iterator[pd.DataFrame]:
    try:
        table = pyarrow.parquet.ParquetFile(file, pre_buffer=False)  # or memory would grow with the file
        refuse_repeats(table.schema_arrow.names)
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        batches = table.iter_batches(max(1, CELLS_PER_FRAME // max(1, len(names))), columns=names)
        first = 1
        for batch in batches if table.metadata.num_rows else [table.read(names)]:
            # Without the option, whole numbers beside a missing value would become floats, and long codes lose digits.
            frame = batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
            yield frame.set_axis(pd.RangeIndex(first, first + len(frame), name="row"))
            first += len(frame)
    except pyarrow.ArrowException as error:
        raise InputError("invalid_file", f"The file cannot be read as Parquet: {error}") from None


def place_of(frame: pd.DataFrame, row: int) -> str:
    return f"{str(frame.index.name or 'row').title()} {frame.index[row]}"


@contextmanager
def naming_lines(frame: pd.DataFrame) -> Iterator[None]:
    """Make errors about the frame's rows name the file's lines."""
    try:
        yield
    except InputError as error:
        if error.row is None:
            raise
        message = re.sub(r"^Row \d+", place_of(frame, error.row), error.message)
        if re.search(r"expected a number, got '\s*[-+]?\d([\d.,'\s]|\\xa0|\\u202f)*'", message):
            message += " Say how numbers are written with --decimal and --thousands."
        raise InputError(error.code, message, error.row, error.feature) from None
