"""How a file was saved, where that cannot be told safely from the file."""

from typing import Annotated

from honam.errors import InputError, quoted
from honam.fit.options import Option, option_group

READING = "Reading the file"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t"}


@option_group
class ReadOptions:
    separator: Annotated[
        str | None, Option("Between cells, or 'tab'. Found among , ; tab and | by default.", "C", panel=READING)
    ] = None
    decimal: Annotated[str | None, Option("The decimal mark: '.' (the default) or ','.", "C", panel=READING)] = None
    thousands: Annotated[str | None, Option("The mark that groups thousands, if any.", "C", panel=READING)] = None
    encoding: Annotated[str | None, Option("Such as cp1252 or utf-16. UTF-8 by default.", "NAME", panel=READING)] = None
    skip_rows: Annotated[int, Option("Lines above the header.", "N", panel=READING)] = 0
    sheet: Annotated[str | None, Option("The sheet of an xlsx workbook.", "NAME", panel=READING)] = None

    def __post_init__(self) -> None:
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError("invalid_option", f"--separator is one character or 'tab', got {quoted(self.separator)}.")
        if self.decimal not in (None, ".", ","):
            raise InputError("invalid_option", f"--decimal is '.' or ',', got {quoted(self.decimal)}.")
        if self.thousands not in (None, ".", ",", " ", "'") or self.thousands == (self.decimal or "."):
            raise InputError(
                "invalid_option", "--thousands is one of . , ' or a space, and must differ from --decimal."
            )
        if self.skip_rows < 0:
            raise InputError("invalid_option", "--skip-rows cannot be negative.")
        try:
            "text".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError("invalid_option", f"There is no encoding {quoted(self.encoding)}.") from None

    @property
    def delimiter(self) -> str | None:
        return SEPARATOR_NAMES.get(self.separator or "", self.separator)
