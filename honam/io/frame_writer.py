"""Writes frames as CSV or Parquet, one after another."""

import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
import pyarrow
import pyarrow.parquet

from honam.errors import InputError
from honam.io.atomic import atomic_write
from honam.schema.values import NUMBER

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_file(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """The file appears whole or not at all."""
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".json", ".jsonl"):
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
        for name in frame.select_dtypes(exclude="number"):
            safe[name] = frame[name].map(_escape_formula)
        header = [_escape_formula(name) for name in frame.columns] if number == 0 else False
        safe.to_csv(text, sep=separator, header=header, index=False, lineterminator="\n")


def _escape_formula(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    tables = (pyarrow.Table.from_pandas(_type_empty_columns(frame), preserve_index=False) for frame in frames)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _type_empty_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A column with no values so far has no type, and is taken to be text."""
    empty = [name for name in frame.columns if frame[name].dtype == object and frame[name].isna().all()]
    return frame.astype(dict.fromkeys(empty, "string"))
