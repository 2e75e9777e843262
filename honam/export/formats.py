"""The formats that a model can be written in, and the one function that writes any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from honam.errors import InputError, UnavailableError, quoted
from honam.export.options import ExportFormat, ExportOptions
from honam.export.source import ExportSource
from honam.io.atomic import atomic_write
from honam.model.model import Model
from honam.records.entries import VersionDetail

Writer = Callable[[ExportSource, ExportOptions], bytes]


@dataclass(frozen=True)
class FormatSpec:
    """A format's suffix is its name.

    Attributes:
        media_type: For HTTP.
        module: The module whose `write` is the `Writer`. It is imported on first use. None for a model's own file.
        library: What that module needs, beyond the base install. The extra that brings it has the format's name.
        options: The fields of `ExportOptions` that the format takes.
    """

    media_type: str
    module: str | None = None
    library: str | None = None
    options: tuple[str, ...] = ()


FORMATS: dict[ExportFormat, FormatSpec] = {
    "honam": FormatSpec("application/octet-stream"),
    "sql": FormatSpec(
        "application/sql", "honam.export.sql", "sqlglot", ("dialect", "table", "keep", "explain", "reference", "strict")
    ),
    "onnx": FormatSpec("application/octet-stream", "honam.export.onnx", "onnx", ("strict",)),
    "xlsx": FormatSpec(
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "honam.export.workbook",
        "xlsxwriter",
        ("points",),
    ),
}


@dataclass(frozen=True)
class Export:
    """A model in one format.

    Attributes:
        format: `honam`, `sql`, `onnx` or `xlsx`, which is also the usual suffix.
        data: The file's contents. SQL is UTF-8.
    """

    format: ExportFormat
    data: bytes

    @property
    def media_type(self) -> str:
        """The content type to send it with."""
        return FORMATS[self.format].media_type

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file, which appears whole or not at all.

        Args:
            path: Where to write.

        Raises:
            OSError: The file cannot be written, or the path holds a database.
        """
        with atomic_write(Path(path)) as draft:
            draft.write_bytes(self.data)


def choose_format(name: str | None, path: str | PathLike[str] | None = None) -> ExportFormat:
    """Settle the format of an export.

    Args:
        name: The format that was asked for, if one was.
        path: The file to be written, if there is one.

    Returns:
        The named format, or else the one that the suffix names, or else `honam`.

    Raises:
        InputError: There is no format of that name.
    """
    wanted = name if name is not None else Path(path or "").suffix.removeprefix(".").lower()
    for known in FORMATS:
        if known == wanted:
            return known
    if name is not None:
        raise InputError("invalid_option", f"The format must be one of {', '.join(FORMATS)}; got {quoted(name)}.")
    return "honam"


def export_model(
    model: Model, format: ExportFormat, options: ExportOptions | None = None, *, version: VersionDetail | None = None
) -> Export:
    """Write a model in a format.

    Args:
        model: The model. Every format but `honam` needs a compact one.
        format: `honam`, `sql`, `onnx` or `xlsx`.
        options: The format's options.
        version: The registry's description of the model, whose id and hash the export then names.

    Returns:
        The file's contents and media type.

    Raises:
        InputError: The format is unknown, an option does not fit it or the model, or the model is not compact.
        LimitError: The model is past a limit of the format.
        UnavailableError: The format's extra is not installed.
    """
    format, options = choose_format(format), options or ExportOptions()
    spec = FORMATS[format]
    for option in options.given():
        if option not in spec.options:
            owners = " or ".join(name for name, other in FORMATS.items() if option in other.options)
            raise InputError("invalid_option", f"The option {option!r} is for the format {owners}, not {format}.")
    if spec.module is None:
        return Export(format, model.to_bytes())
    source = ExportSource.of(model, version)
    if spec.library and find_spec(spec.library) is None:
        message = f"Writing {format} needs {spec.library}, which whoever runs HONAM can add: pip install '.[{format}]'."
        raise UnavailableError("missing_extra", message)
    write: Writer = import_module(spec.module).write
    return Export(format, write(source, options))
