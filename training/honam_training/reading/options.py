"""How a file was saved, where that cannot be told safely from the file."""

from dataclasses import dataclass

from honam.errors import InputError, quoted

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t"}


@dataclass(frozen=True)
class ReadOptions:
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    skip_rows: int = 0
    sheet: str | None = None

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
