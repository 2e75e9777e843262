"""Why training columns cannot be read, in a form from which a command can work out the options that would help."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from honam.errors import InputError

Cause = Literal[
    "formatted_numbers",
    "mixed_units",
    "mostly_numbers",
    "named_currency",
    "named_unit",
    "padded_numbers",
    "times",
    "unreadable",
]

IF_CATEGORIES = "If the values are categories, name the column in --categorical."
ADVICE: dict[Cause, str] = {
    "formatted_numbers": f"Write them as plain numbers, such as 1250.5. {IF_CATEGORIES}",
    "mixed_units": f"Make them agree. {IF_CATEGORIES}",
    "mostly_numbers": f"Correct or empty those cells. {IF_CATEGORIES}",
    "named_currency": f"Write them as plain numbers, in one currency. {IF_CATEGORIES}",
    "named_unit": f"Write them as plain numbers. {IF_CATEGORIES}",
    "padded_numbers": f"Write amounts without leading zeros. {IF_CATEGORIES}",
    "times": f"Write them as numbers, such as hours, or leave the column out. {IF_CATEGORIES}",
    "unreadable": "Correct the column, or leave it out.",
}
ERROR_CODES: dict[Cause, str] = {
    "formatted_numbers": "ambiguous_column",
    "mixed_units": "ambiguous_column",
    "mostly_numbers": "ambiguous_column",
    "named_currency": "ambiguous_column",
    "named_unit": "ambiguous_column",
    "padded_numbers": "ambiguous_column",
    "times": "date_column",
    "unreadable": "invalid_value",
}


@dataclass(frozen=True)
class ColumnProblem:
    """What is wrong with one column. Reading it as categories settles every cause but `unreadable`.

    Attributes:
        column: Its name.
        cause: `formatted_numbers` are such as 1,5 and $57,697. `mixed_units` have several signs, or only some have one.
            `mostly_numbers` have some words among them, and a `named_currency` is as in USD 5. A `named_unit` is as in
            5 kg, and `padded_numbers` as in 09.5. An `unreadable` cell is such as a list or infinity.
        finding: The same in a sentence.
        examples: A few of the cells at fault.
        row: The position of the first row at fault, for an `unreadable` cell.
    """

    column: str
    cause: Cause
    finding: str
    examples: tuple[str, ...] = ()
    row: int | None = None

    @property
    def message(self) -> str:
        """The finding, and what to do about it."""
        return f"{self.finding} {ADVICE[self.cause]}"


class ColumnsError(InputError):
    """Some columns cannot be read. The message has a line for each, and the code, row and feature are the first's."""

    def __init__(self, problems: Sequence[ColumnProblem]) -> None:
        first, message = problems[0], "\n".join(problem.message for problem in problems)
        super().__init__(ERROR_CODES[first.cause], message, row=first.row, feature=first.column)
        self.problems = tuple(problems)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problems,)  # scikit-learn sends errors back from other processes
