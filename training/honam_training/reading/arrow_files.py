"""Parquet, Feather and ORC files, and folders of Parquet files as Spark and Hive write them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import pandas as pd
import pyarrow
import pyarrow.ipc
import pyarrow.parquet

from honam.errors import quoted
from honam.schema.binding import refuse_repeats
from honam.schema.conversion import UNNAMED_INDEX, from_arrow
from honam_training.problems import refusal
from honam_training.reading.part import Part, rows_per_part

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# A folder that has one of these holds files that are not, or not yet, part of its table.
MARKERS = {
    "_delta_log": "is a Delta Lake table, whose files still hold deleted rows. Export it as Parquet",
    ".hoodie": "is a Hudi table, whose files still hold deleted rows. Export it as Parquet",
    "_temporary": "has a _temporary folder, so the job that writes it has not finished",
}


def arrow_parts(file: IO[bytes], file_format: str, cells_per_part: int) -> Iterator[Part]:
    with _reading("The file", file_format.title()):
        if file_format == "parquet":
            tables = _parquet_tables(file, cells_per_part)
        elif file_format == "feather":
            tables = slices(pyarrow.ipc.open_file(file).read_all(), cells_per_part)
        else:
            from pyarrow import orc  # not every build of pyarrow has it

            tables = slices(orc.read_table(file), cells_per_part)
        yield from numbered_parts(tables)


def folder_parts(folder: Path, cells_per_part: int, progress: Callable[[float], None]) -> Iterator[Part]:
    return numbered_parts(_folder_tables(folder, cells_per_part, progress))


def decoded(part: Part, encoding: str | None) -> Part:
    """With `--encoding`, columns of bytes become text. Without it they are read as UTF-8, if and when they are used."""
    columns = {}
    for name, cells in part.cells.items() if encoding else ():
        if str(cells.dtype) in ("binary[pyarrow]", "large_binary[pyarrow]"):
            try:
                columns[str(name)] = cells.astype(object).str.decode(str(encoding)).astype("string[pyarrow]")
            except UnicodeError:
                raise refusal(f"Column {quoted(name)} is not {encoding} text.") from None
    return part.rewritten(columns)


def data_files(folder: Path) -> list[Path]:
    """In order of name, without markers and checksums such as `_SUCCESS` and `.part-0.crc`."""

    def is_hidden(name: str) -> bool:
        return name.startswith(".") or (name.startswith("_") and "=" not in name)

    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [path for path in paths if not any(map(is_hidden, path.relative_to(folder).parts))]


def slices(table: Any, cells_per_part: int) -> Iterator[Any]:
    """At least one slice of an Arrow table."""
    size = rows_per_part(cells_per_part, table.num_columns)
    return (table.slice(start, size) for start in range(0, max(1, table.num_rows), size))


def numbered_parts(tables: Iterable[Any]) -> Iterator[Part]:
    """Arrow tables as parts, with rows counted from 1. Each column keeps its type, so no id becomes a float."""
    first = 1
    for table in tables:
        if (cells := from_arrow(table)).columns.empty:
            raise refusal("The file has no columns.")
        cells = cells.set_axis(pd.RangeIndex(first, first + table.num_rows, name="row"))
        categorical = frozenset(field.name for field in table.schema if pyarrow.types.is_dictionary(field.type))
        yield Part(cells, categorical=categorical)
        first += table.num_rows


@contextmanager
def _reading(subject: str, format_name: str) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError) as error:
        raise refusal(f"{subject} cannot be read as {format_name}: {error}") from None


def _parquet_tables(file: IO[bytes], cells_per_part: int) -> Iterator[Any]:
    parquet = pyarrow.parquet.ParquetFile(file, pre_buffer=False)  # or memory would grow with the file
    if not parquet.metadata.num_rows:
        yield parquet.read()
        return
    for batch in parquet.iter_batches(rows_per_part(cells_per_part, len(parquet.schema_arrow))):
        yield pyarrow.Table.from_batches([batch])


def _folder_tables(folder: Path, cells_per_part: int, progress: Callable[[float], None]) -> Iterator[Any]:
    for marker, description in MARKERS.items():
        if (folder / marker).exists():
            raise refusal(f"The folder {description}.")
    partitions = {path: _partition_values(path.relative_to(folder)) for path in data_files(folder)}
    schema = _common_schema(folder, partitions)
    for done, (path, values) in enumerate(partitions.items(), 1):
        with _reading(_subject(path, folder), "Parquet"), path.open("rb") as file:
            for table in _parquet_tables(file, cells_per_part):
                for name in values.keys() - set(table.schema.names):
                    column = pyarrow.repeat(pyarrow.scalar(values[name], pyarrow.string()), table.num_rows)
                    table = table.append_column(name, column)
                yield table.select(schema.names).cast(schema)
        progress(done / len(partitions))


def _partition_values(path: Path) -> dict[str, str | None]:
    """From folder names such as `zip=01234`. They stay text: pyarrow's own reader would make that 1234."""
    pairs = (name.split("=", 1) for name in path.parent.parts if "=" in name)
    return {unquote(name): None if value == NULL_PARTITION else unquote(value) for name, value in pairs}


def _common_schema(folder: Path, partitions: dict[Path, dict[str, str | None]]) -> Any:
    common = None
    for path, values in partitions.items():
        with _reading(_subject(path, folder), "Parquet"), path.open("rb") as file:
            schema = pyarrow.parquet.read_schema(file)
        fields = [field.with_nullable(True) for field in schema if not field.name.startswith(UNNAMED_INDEX)]
        schema = pyarrow.schema([*fields, *((name, pyarrow.string()) for name in values if name not in schema.names)])
        refuse_repeats(schema.names)
        if common is not None and (odd := sorted(set(schema.names) ^ set(common.names))):
            raise refusal(f"{_subject(path, folder)} and the files before it differ in the columns {quoted(odd)}.")
        with _reading(_subject(path, folder), "part of the same table"):
            common = schema if common is None else pyarrow.unify_schemas([common, schema])
    if common is None:
        raise refusal("The folder holds no Parquet files.")
    return common


def _subject(path: Path, folder: Path) -> str:
    return f"The folder's file {quoted(str(path.relative_to(folder)))}"
