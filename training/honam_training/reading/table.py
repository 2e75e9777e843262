"""Opens a table in any format that can be read."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import pandas as pd

from honam_training.problems import Remedy, distinct, refusal
from honam_training.reading.arff import arff_parts
from honam_training.reading.arrow_files import arrow_parts, decoded, folder_parts
from honam_training.reading.body import parts_of
from honam_training.reading.delimited import DelimitedText
from honam_training.reading.formats import Format, unpacked
from honam_training.reading.json_records import json_parts
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Expected, Part
from honam_training.reading.statistical import statistical_parts
from honam_training.reading.workbooks import Worksheet

CELLS_PER_FRAME = 2_000_000
NOTHING_EXPECTED = Expected()


def read_table(path: Path, options: ReadOptions, expected: Expected = NOTHING_EXPECTED) -> Part:
    """The whole file as one part."""
    parts = list(stream_table(path, options, expected))
    return replace(
        parts[0],
        cells=pd.concat([part.cells for part in parts]),
        problems=tuple(distinct(problem for part in parts for problem in part.problems)),
        doubts={line: problem for part in parts for line, problem in part.doubts.items()},
        assumed=tuple(assumption for part in parts for assumption in part.assumed),
        fractions=parts[-1].fractions,
        typed_points=parts[-1].typed_points,
    )


def stream_table(
    path: Path,
    options: ReadOptions,
    expected: Expected = NOTHING_EXPECTED,
    progress: Callable[[float], None] = lambda share: None,
) -> Iterator[Part]:
    """Read a file, or a folder of Parquet files, in parts.

    Args:
        path: The file or folder.
        options: How it was saved.
        expected: What the caller knows of the columns.
        progress: Called with the share that has been read.

    Yields:
        At least one part. Its `problems` are the caller's to raise, so that one pass can find them all.

    Raises:
        InputError: If the file cannot be read any further.
    """
    if path.is_dir():
        _refuse_layout_options(options)
        yield from (decoded(part, options.encoding) for part in folder_parts(path, CELLS_PER_FRAME, progress))
        return
    size, rows = path.stat().st_size, 0
    with path.open("rb") as file, unpacked(file, path.name) as (content, file_format):
        for part in _parts(content, file_format, options, expected):
            rows += len(part.cells)
            if expected.check_size:
                expected.check_size(rows, rows * len(part.names))
            yield part
            if size and not file.closed:
                progress(file.tell() / size)


def _parts(file: IO[bytes], file_format: Format, options: ReadOptions, expected: Expected) -> Iterator[Part]:
    if file_format == "text":
        return parts_of(DelimitedText(file, options, expected.names), options, expected.names, CELLS_PER_FRAME)
    if file_format in ("xlsx", "xls"):
        return parts_of(Worksheet(file, file_format, options, expected), options, expected.names, CELLS_PER_FRAME)
    _refuse_layout_options(options)
    if file_format == "arff":
        return arff_parts(file, options.encoding, CELLS_PER_FRAME)
    if file_format == "json":
        return json_parts(file, options.encoding, CELLS_PER_FRAME)
    if file_format in ("parquet", "feather", "orc"):
        return (decoded(part, options.encoding) for part in arrow_parts(file, file_format, CELLS_PER_FRAME))
    return statistical_parts(file, file_format, options.encoding, CELLS_PER_FRAME)


def _refuse_layout_options(options: ReadOptions) -> None:
    """These would change which names or rows are read, so they cannot be ignored."""
    if given := [name for name in ("no_header", "columns", "skip_footer") if getattr(options, name)]:
        remedy: Remedy = {name: [] if name == "columns" else 0 for name in given}
        raise refusal("This format has its own column names, and no footer.", remedy)
