"""Writes frames as CSV or Parquet, one after another."""

import gzip
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet

from honam.errors import InputError
from honam.io.atomic import atomic_write
from honam.io.csv_text import csv_lines, header_line

CSV_CELLS = 2_000_000
# CSV under one of these names would mislead whatever opens it.
OTHER_FORMATS = ".xlsx .xls .json .jsonl .feather .arrow .orc .dta .sas7bdat .xpt .sav .arff .zip .bz2 .xz"


def write_file(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """The file appears whole or not at all. A new one is private, since its rows are people's."""
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS.split():
        raise InputError("invalid_option", f"Results are written as .csv, .csv.gz or .parquet, not as {suffix}.")
    with atomic_write(path, private=True) as temporary:
        if suffix in (".parquet", ".pq"):
            _write_parquet(frames, temporary)
        else:
            open_file = gzip.open if suffix == ".gz" else open
            separator = "\t" if path.name.lower().endswith((".tsv", ".tsv.gz")) else ","
            with open_file(temporary, "wb") as file:
                file.writelines(_csv_pieces(frames, separator))


def write_csv(frames: Iterable[pd.DataFrame], text: TextIO, separator: str = ",") -> None:
    text.writelines(str(piece, "utf-8") for piece in _csv_pieces(frames, separator))


def _csv_pieces(frames: Iterable[pd.DataFrame], separator: str) -> Iterator[bytes | memoryview]:
    for number, frame in enumerate(_in_slices(frames)):
        lines = csv_lines(frame, separator)  # before the header, so that nothing is written if a column is refused
        if number == 0:
            yield header_line(list(frame.columns), separator)
        yield lines


def _in_slices(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Text takes several times the room of the numbers that it spells."""
    for frame in frames:
        size = max(1, CSV_CELLS // len(frame.columns))
        yield from (frame.iloc[first : first + size] for first in range(0, max(1, len(frame)), size))


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    typed = map(_type_empty_columns, frames)
    first = next(typed)
    table = _arrow_table(first)
    # pandas reads its notes back to keep whole numbers whole beside a missing value, but fails on other Arrow types.
    noted = [name for name, kind in first.dtypes.items() if not isinstance(kind, pd.ArrowDtype) or kind.kind in "iu"]
    schema = table.schema.with_metadata(_arrow_table(first[noted]).schema.metadata)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        writer.write_table(table)
        for frame in typed:
            writer.write_table(_arrow_table(frame).cast(schema))


def _arrow_table(frame: pd.DataFrame) -> Any:
    try:
        return pyarrow.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    except pyarrow.ArrowException as error:  # its arguments name the column
        raise InputError("invalid_value", f"Parquet cannot hold a column: {'. '.join(map(str, error.args))}.") from None


def _type_empty_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A column with no values so far has no type, and is taken to be text."""
    empty = [name for name, kind in frame.dtypes.items() if kind == np.object_ and frame[name].isna().all()]
    return frame.astype(dict.fromkeys(empty, "string")) if empty else frame
