"""Writes frames as CSV or Parquet, one after another."""

import gzip
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet

from honam.errors import InputError, quoted
from honam.io.atomic import atomic_write
from honam.schema.series import cells_of, plain_series
from honam.schema.values import NUMBER

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# CSV under one of these names would mislead whatever opens it.
OTHER_FORMATS = ".xlsx .xls .json .jsonl .feather .arrow .orc .dta .sas7bdat .xpt .sav .arff .zip .bz2 .xz"


def write_file(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """The file appears whole or not at all."""
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS.split():
        raise InputError("invalid_option", f"Results are written as .csv, .csv.gz or .parquet, not as {suffix}.")
    with atomic_write(path) as temporary:
        if suffix in (".parquet", ".pq"):
            _write_parquet(frames, temporary)
        else:
            open_file = gzip.open if suffix == ".gz" else open
            separator = "\t" if path.name.lower().endswith((".tsv", ".tsv.gz")) else ","
            with open_file(temporary, "wt", encoding="utf-8", newline="") as text:
                write_csv(frames, text, separator)


def write_csv(frames: Iterable[pd.DataFrame], text: TextIO, separator: str = ",") -> None:
    for number, frame in enumerate(frames):
        safe = frame.copy(deep=False)
        for name, kind in frame.dtypes.items():
            if not (isinstance(kind, np.dtype) and kind.kind in "iufb"):
                safe[name] = _csv_column(plain_series(frame[name]), str(name))
        header = [_escape_formula(name) for name in frame.columns] if number == 0 else False
        safe.to_csv(text, sep=separator, header=header, index=False, lineterminator="\n")


def _csv_column(series: "pd.Series[Any]", name: str) -> "pd.Series[Any]":
    if series.dtype.kind in "iufb":
        return series
    # Not by `Series.map`, which makes floats of whole numbers beside a missing value.
    cells = [_escape_formula(cell) if isinstance(cell, str) else _csv_cell(cell, name) for cell in cells_of(series)]
    return pd.Series(cells, series.index, dtype=object)


def _csv_cell(cell: object, name: str) -> object:
    if isinstance(cell, bytes | list | dict):
        message = f"Column {quoted(name)} holds values such as {quoted(cell)}, which CSV cannot. Write a .parquet file."
        raise InputError("invalid_value", message, feature=name)
    return f"{cell:f}" if isinstance(cell, Decimal) else cell


def _escape_formula(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    is_formula = text.lstrip(" ").startswith(FORMULA_STARTS) and not NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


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
        return pyarrow.Table.from_pandas(frame, preserve_index=False)
    except pyarrow.ArrowException as error:  # its arguments name the column
        raise InputError("invalid_value", f"Parquet cannot hold a column: {'. '.join(map(str, error.args))}.") from None


def _type_empty_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A column with no values so far has no type, and is taken to be text."""
    empty = [name for name in frame.columns if frame[name].dtype == object and frame[name].isna().all()]
    return frame.astype(dict.fromkeys(empty, "string"))
