"""Tells a file's format, and unpacks it if it is compressed."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePath
from typing import IO, Any, Literal

import pyarrow
import pyarrow.parquet

from honam.errors import quoted
from honam_training.problems import refusal

Format = Literal["text", "arff", "json", "xlsx", "xls", "parquet", "feather", "orc", "dta", "sas7bdat", "xpt", "sav"]

FORMATS: dict[str, Format] = {
    ".arff": "arff",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xls",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".feather": "feather",
    ".arrow": "feather",
    ".orc": "orc",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xpt",
    ".sav": "sav",
    ".zsav": "sav",
}
CHUNK_BYTES = 2**20
TEXT_FORMATS = ("text", "arff", "json")
DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
UNREADABLE = {
    suffix: description
    for description, suffixes in {
        "an OpenDocument workbook": ".ods",
        "a binary Excel workbook": ".xlsb",
        "a Numbers workbook": ".numbers",
        "R data": ".rds .rda .rdata",
        "a SQLite database": ".sqlite .sqlite3",
        "an Access database": ".mdb .accdb",
        "a DuckDB database": ".duckdb",
        "a dBase table": ".dbf",
        "a Python pickle": ".pkl .pickle",
        "a NumPy array": ".npy .npz",
        "HDF5 data": ".h5 .hdf5",
        "MATLAB data": ".mat",
        "Avro data": ".avro",
        "a SAS catalogue": ".sas7bcat",
        "a SAS CPORT archive": ".cpt",
        "an SPSS portable file": ".por",
        "a PDF document": ".pdf",
        "a Word document": ".doc .docx",
        "a web page": ".html .htm",
        "an XML document": ".xml",
        "a tar archive": ".tar .tgz",
        "a 7-Zip archive": ".7z",
        "a RAR archive": ".rar",
        "compressed with Zstandard": ".zst",
    }.items()
    for suffix in suffixes.split()
}
# How files of each kind begin, for those whose names do not say.
SIGNATURES = {
    b"PAR1\x15": ".parquet",
    b"ARROW1\0": ".feather",
    b"<stata_dta>": ".dta",
    b"HEADER RECORD*******LIB": ".xpt",
    b"\0" * 12 + b"\xc2\xea\x81\x60": ".sas7bdat",
    b"$FL2@(#)": ".sav",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"PK\x03\x04": ".zip",
    b"\x1f\x8b": ".gz",
    b"\xfd7zXZ": ".xz",
    b"\x28\xb5\x2f\xfd": ".zst",
    b"SQLite format 3\0": ".sqlite",
    b"%PDF-": ".pdf",
    b"<!DOCTYPE html": ".html",
    b"<?xml": ".xml",
}
KNOWN_SUFFIXES = {*FORMATS, *DECOMPRESSORS, *UNREADABLE, ".zip"}


@contextmanager
def unpacked(file: IO[bytes], name: str) -> Iterator[tuple[IO[bytes], Format]]:
    """The table's own bytes, and their format. `file` must be buffered."""
    with _opened(file, PurePath(name)) as (content, file_format):
        # The readers of binary formats seek backwards, which a compressed stream can do only by starting again.
        yield content if content is file or file_format in TEXT_FORMATS else io.BytesIO(content.read()), file_format


@contextmanager
def _opened(file: IO[bytes], path: PurePath) -> Iterator[tuple[IO[bytes], Format]]:
    suffix = _suffix(file, path)
    if suffix not in (*DECOMPRESSORS, ".zip"):
        yield file, _format(suffix)
        return
    try:
        with ExitStack() as stack:
            if suffix == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(file))
                if "xl/workbook.xml" in archive.namelist():
                    yield file, "xlsx"
                    return
                member = _only_member(archive)
                inner, inner_name = stack.enter_context(archive.open(member)), member.filename
            else:
                inner, inner_name = stack.enter_context(DECOMPRESSORS[suffix](file)), path.stem
            yield inner, _format(_suffix(inner, PurePath(inner_name)))
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError) as error:
        raise refusal(f"The file cannot be decompressed: {error}") from None


def check_unpacked_size(path: Path, check: Callable[[int], None]) -> None:
    """`check` is told the table's bytes as they are unpacked, and raises if they are too many. None of them is kept."""
    size = 0
    with path.open("rb") as file, _opened(file, path) as (content, file_format):
        while chunk := content.read(CHUNK_BYTES):
            check(size := size + len(chunk))
    if file_format in ("xlsx", "parquet"):
        with path.open("rb") as file, unpacked(file, path.name) as (content, _):
            check(_stated_size(content))


def _stated_size(file: IO[bytes]) -> int:
    """A workbook and a Parquet file are compressed within, and say by how much. Damage is left for their readers."""
    with suppress(zipfile.BadZipFile, NotImplementedError, OSError, ValueError), zipfile.ZipFile(file) as archive:
        return sum(member.file_size for member in archive.infolist())  # `zipfile` unpacks no more than is stated
    with suppress(pyarrow.ArrowException, OSError):
        stated = pyarrow.parquet.read_metadata(file)
        return sum(stated.row_group(group).total_byte_size for group in range(stated.num_row_groups))
    return 0


def _suffix(file: Any, path: PurePath) -> str:
    if path.suffix.lower() in KNOWN_SUFFIXES:
        return path.suffix.lower()
    start = file.peek(max(map(len, SIGNATURES)))
    return next((suffix for signature, suffix in SIGNATURES.items() if start.startswith(signature)), "")


def _format(suffix: str) -> Format:
    if suffix in UNREADABLE:
        raise refusal(f"The file is {UNREADABLE[suffix]}, which cannot be read. Save it as CSV, xlsx or Parquet.")
    if suffix in (*DECOMPRESSORS, ".zip"):
        raise refusal("The file is compressed twice. Unpack it first.")
    return FORMATS.get(suffix, "text")


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [m for m in archive.infolist() if not m.is_dir() and not PurePath(m.filename).name.startswith(".")]
    if len(members) != 1:
        names = quoted([member.filename for member in members])
        raise refusal(f"The zip archive holds {len(members)} files: {names}. Unpack the one that has the table.")
    if members[0].flag_bits & 1:
        raise refusal("The zip archive has a password. Unpack it first.")
    return members[0]
