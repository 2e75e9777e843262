"""How a file was saved, where that cannot be told safely from the file."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, get_args

from honam.errors import InputError, quoted
from honam.fit.options import Option, option_group, options_of
from honam.schema.binding import refuse_repeats
from honam.schema.columns import DecimalMark
from honam.schema.dates import DateOrder
from honam.schema.values import NUMBER
from honam_training.names import split_names

READING = "Reading the file"
WHITESPACE = "whitespace"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t"}
SWITCH = ""  # the placeholder of a flag that takes no value


@option_group
class ReadOptions:
    separator: Annotated[
        str | None, Option("Between cells: a character, tab or whitespace. Found by default.", "C", panel=READING)
    ] = None
    decimal: Annotated[
        str | None, Option("The decimal mark, '.' or ',', where 1,250 could be either.", "C", panel=READING)
    ] = None
    thousands: Annotated[
        str | None, Option("The mark that groups thousands. Found by default.", "C", panel=READING)
    ] = None
    encoding: Annotated[str | None, Option("Such as cp1252 or utf-16. UTF-8 by default.", "NAME", panel=READING)] = None
    skip_rows: Annotated[int, Option("Lines above the header. Found by default.", "N", panel=READING)] = 0
    sheet: Annotated[str | None, Option("The sheet of a workbook.", "NAME", panel=READING)] = None
    skip_footer: Annotated[int, Option("Lines below the table, not counting empty ones.", "N", panel=READING)] = 0
    skip_notes: Annotated[
        bool, Option("Skip lines that hold only a note, even if they could be rows.", SWITCH, panel=READING)
    ] = False
    header_rows: Annotated[int | None, Option("Lines in the header, if more than one.", "N", panel=READING)] = None
    no_header: Annotated[
        bool, Option("There is no header. The columns are called column1, column2 and so on.", SWITCH, panel=READING)
    ] = False
    columns: Annotated[
        Sequence[str], Option("There is no header, and these are the names.", "A,B", panel=READING, is_list=True)
    ] = ()
    missing: Annotated[
        Sequence[str], Option("More words for a missing number or target.", "A,B", panel=READING, is_list=True)
    ] = ()
    date_order: Annotated[
        DateOrder | None, Option("Whether 01/02/2024 has the day or the month first.", "dmy|mdy", panel=READING)
    ] = None

    def __post_init__(self) -> None:
        if self.delimiter not in (None, WHITESPACE) and (
            len(str(self.delimiter)) != 1 or self.delimiter in list('"\r\n')
        ):
            message = f"--separator is one character, 'tab' or 'whitespace', got {quoted(self.separator)}."
            raise InputError("invalid_option", message)
        if self.decimal not in (None, ".", ","):
            raise InputError("invalid_option", f"--decimal is '.' or ',', got {quoted(self.decimal)}.")
        if self.thousands not in (None, ".", ",", " ", "'") or self.thousands == (self.decimal or "."):
            raise InputError(
                "invalid_option", "--thousands is one of . , ' or a space, and must differ from --decimal."
            )
        if self.date_order not in (None, *get_args(DateOrder)):
            raise InputError("invalid_option", f"--date-order is dmy or mdy, got {quoted(self.date_order)}.")
        if self.skip_rows < 0 or self.skip_footer < 0:
            raise InputError("invalid_option", "--skip-rows and --skip-footer cannot be negative.")
        if self.header_rows is not None and (self.header_rows < 1 or not self.has_header):
            raise InputError(
                "invalid_option", "--header-rows is 1 or more, and cannot go with --no-header or --columns."
            )
        if any(map(NUMBER.fullmatch, self.missing)):
            raise InputError("invalid_option", "--missing is for words. Train with --special-codes for numbers.")
        refuse_repeats(self.columns)
        try:
            "text".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError("invalid_option", f"There is no encoding {quoted(self.encoding)}.") from None

    @property
    def delimiter(self) -> str | None:
        return SEPARATOR_NAMES.get(self.separator or "", self.separator)

    @property
    def decimal_mark(self) -> DecimalMark | None:
        """As `decimal` states it, or `thousands` implies."""
        return "," if self.decimal == "," else "." if self.decimal or self.thousands else None

    @property
    def has_header(self) -> bool:
        return not (self.no_header or self.columns)


def read_options(flags: Mapping[str, Any]) -> ReadOptions:
    """From a command's flags, which give a list as text."""
    declared = options_of(ReadOptions)
    return ReadOptions(**{name: split_names(v) if declared[name].is_list else v for name, v in flags.items()})
