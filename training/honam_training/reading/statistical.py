"""Stata, SAS and SPSS files. Every kind of missing value, such as Stata's `.a`, is read as missing.

pyreadstat reads SAS files, because pandas misreads them: in a transport file it makes 5.4e-79 of 0 and loses last rows
that have empty text, and it finds no column names in a data set that R has written.
"""

import io
import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow

from honam.errors import InputError
from honam_training.problems import refusal
from honam_training.reading.arrow_files import numbered_parts, slices
from honam_training.reading.part import Part, ValueLabels

NAMES = {"dta": "Stata data", "sas7bdat": "a SAS data set", "xpt": "a SAS transport file", "sav": "SPSS data"}
TRANSPORT_RECORD_BYTES = 80
TRANSPORT_MEMBER = b"HEADER RECORD*******MEMB"


def statistical_parts(file: IO[bytes], file_format: str, encoding: str | None, cells_per_part: int) -> Iterator[Part]:
    """The file is read whole, so that a column of whole numbers has one type in every part."""
    from pyreadstat import PyreadstatError, ReadstatError

    try:
        frame, labels = _read(file, file_format, encoding)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, EOFError, struct.error, ReadstatError, PyreadstatError) as error:
        is_about_text = isinstance(error, UnicodeError) or "encoding" in str(error)
        advice = "Name its encoding with --encoding, such as cp1252." if is_about_text and not encoding else ""
        raise refusal(f"The file cannot be read as {NAMES[file_format]}: {error}", alternative=advice) from None
    table = pyarrow.table({str(name): _arrow_column(frame[name]) for name in frame.columns})
    for part in numbered_parts(slices(table, cells_per_part)):
        yield replace(part, labels=labels)


def _read(file: IO[bytes], file_format: str, encoding: str | None) -> tuple[pd.DataFrame, Mapping[str, ValueLabels]]:
    import pyreadstat

    if file_format == "dta":
        return _read_stata(file)
    if file_format == "sas7bdat":
        return pyreadstat.read_sas7bdat(file, encoding=encoding)[0], {}
    if file_format == "sav":
        frame, metadata = pyreadstat.read_sav(file, encoding=encoding)
        return frame, metadata.variable_value_labels
    content = file.read()
    if len(content) % TRANSPORT_RECORD_BYTES and TRANSPORT_MEMBER in content:
        raise refusal("The SAS transport file is cut short.")
    if content.count(TRANSPORT_MEMBER) > 1:
        raise refusal("The SAS transport file holds several data sets. Export the one that has the table.")
    return pyreadstat.read_xport(io.BytesIO(content), encoding=encoding)[0], {}


def _read_stata(file: IO[bytes]) -> tuple[pd.DataFrame, Mapping[str, ValueLabels]]:
    # pandas would make categories of a column with a single label, such as an age with 99 for "refused".
    reader: Any
    with pd.read_stata(file, convert_categoricals=False, iterator=True) as reader:
        frame = reader.read()
        label_sets: Mapping[str, Any] = reader.value_labels()
        set_names: list[str] = reader._lbllist  # nothing public says which is whose
    pairs = zip(frame.columns, set_names, strict=True)
    return frame, {name: label_sets[set_name] for name, set_name in pairs if set_name in label_sets}


def _arrow_column(series: "pd.Series[Any]") -> Any:
    """These formats store ids and codes as floats. Whole ones become integers, so that 101 is not shown as 101.0."""
    column = pyarrow.array(series, from_pandas=True)
    if series.dtype.kind == "f":
        present = series.dropna().to_numpy()
        largest_exact = 2.0 ** (np.finfo(present.dtype).nmant + 1)
        if ((present == present.round()) & (np.abs(present) <= largest_exact)).all():
            return column.cast(pyarrow.int64())
    return column
