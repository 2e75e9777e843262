"""What is wrong with a file, and the options that would read it.

One problem often hides others: no column can be checked until the header is found. So `diagnose` applies each
problem's remedy and looks again, until the file reads or only problems with no remedy are left.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from honam.errors import InputError
from honam.schema.dates import EITHER_ORDER
from honam_training.flags import flag_of, flag_words, shell_text, value_text

MAX_ROUNDS = 12

OptionValues = Mapping[str, Any]
"""By the option's name in a `Job` or in `ReadOptions`."""


@dataclass(frozen=True)
class ListEdit:
    """A change to an option that lists names. Several problems can each edit one list."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()

    def apply(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys([*(name for name in names if name not in self.remove), *self.add]))


Remedy = Mapping[str, str | int | list[str] | ListEdit | None]
"""The options to change. An empty value leaves an option out."""


class Choice(NamedTuple):
    """A value for an option that only the file's owner can tell to be right, so it is offered and never tried."""

    when: str
    """The start of a sentence, such as "If it is a row"."""
    option: str
    value: str | int


ENCODINGS = (
    Choice("If Windows saved it in a Western language", "encoding", "cp1252"),
    Choice("If it was saved as Unicode text", "encoding", "utf-16"),
)
DATE_ORDERS = Choice("For the day first", "date_order", "dmy"), Choice("For the month first", "date_order", "mdy")


@dataclass(frozen=True)
class FileProblem:
    """One thing that stops a file from being used.

    Attributes:
        code: As in `InputError`.
        cause: What is wrong and where, with no advice.
        remedy: The options that settle it, if any do.
        alternative: A sentence on what else could be done, or on what the remedy assumes.
        column: The column at fault, if there is one.
        choices: What could be set in place of the remedy, or where there is none.
    """

    code: str
    cause: str
    remedy: Remedy = field(default_factory=dict)
    alternative: str = ""
    column: str | None = None
    choices: Sequence[Choice] = ()


class FileProblems(InputError):
    """Every problem that was found in a file.

    Attributes:
        problems: In the order found.
        given: The options that the file was read with.
        changes: The new values of the options that the remedies change.
    """

    def __init__(
        self, problems: Sequence[FileProblem], given: OptionValues | None = None, changes: OptionValues | None = None
    ) -> None:
        self.problems, self.given = list(problems), given or {}
        self.changes = _changes(self.given, _amended(self.given, problems)) if changes is None else changes
        lines = [self._describe(problem) for problem in problems]
        message = lines[0] if len(lines) == 1 else "\n- ".join([f"There are {len(lines)} problems.", *lines])
        super().__init__(problems[0].code, message, feature=problems[0].column)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problems, self.given, self.changes)  # to come back from a Ray node

    def as_form(self) -> dict[str, Any]:
        """For a form, which has a field for each option, and words its own advice."""
        changes = {option: value_text(new) if isinstance(new, list) else new for option, new in self.changes.items()}
        problems = [
            {
                "cause": problem.cause,
                "remedy": {option: changes[option] for option in problem.remedy if option in changes},
                "alternative": problem.alternative,
                "choices": [choice._asdict() for choice in problem.choices],
            }
            for problem in self.problems
        ]
        return {"code": self.code, "message": " ".join(each.cause for each in self.problems), "problems": problems}

    def _describe(self, problem: FileProblem) -> str:
        steps = [self._advice(option, change) for option, change in problem.remedy.items() if option in self.changes]
        advice = " and ".join(steps)
        choices = [
            f"{when}, use {shell_text(flag_words(option, value))}{' instead' if advice else ''}."
            for when, option, value in problem.choices
        ]
        sentences = [problem.cause, advice and f"{advice[0].upper()}{advice[1:]}.", problem.alternative, *choices]
        return " ".join(filter(None, sentences))

    def _advice(self, option: str, change: object) -> str:
        flag, value, was_given = flag_of(option), self.changes[option], bool(self.given.get(option))
        if isinstance(change, ListEdit):
            added, removed = (shell_text([value_text(names)]) for names in (change.add, change.remove))
            if not was_given and change.add:
                return f"pass {shell_text(flag_words(option, change.add))}"
            if change.add and change.remove:
                return f"replace {removed} with {added} in {flag}"
            return f"add {added} to {flag}" if change.add else f"remove {removed} from {flag}"
        if not value:
            return f"leave out {flag}"
        if was_given:
            return f"change {flag} to {shell_text([value_text(value)])}"
        return f"pass {shell_text(flag_words(option, value))}"


def refusal(
    cause: str, remedy: Remedy | None = None, alternative: str = "", choices: Sequence[Choice] = ()
) -> FileProblems:
    """The error for a file that cannot be read any further."""
    return FileProblems([FileProblem("invalid_file", cause, remedy or {}, alternative, choices=choices)])


def problems_of(error: InputError) -> list[FileProblem]:
    if isinstance(error, FileProblems):
        return error.problems
    return [FileProblem(error.code, error.message, column=error.feature, choices=choices_for(error))]


def choices_for(error: InputError) -> Sequence[Choice]:
    """The library reads dates for callers who have no options too, so its message names none."""
    return DATE_ORDERS if EITHER_ORDER in error.message else ()


def distinct(problems: Iterable[FileProblem]) -> list[FileProblem]:
    """The first of each kind for each column. A long file is read in parts, which repeat each other's problems."""
    first: dict[tuple[str, str | None], FileProblem] = {}
    for problem in problems:
        first.setdefault((problem.code, problem.column), problem)
    return list(first.values())


def diagnose(
    error: InputError, given: OptionValues, find_problems: Callable[[OptionValues], list[FileProblem]]
) -> FileProblems:
    """Find every problem in a file, and the options that settle all that options can.

    Args:
        error: What stopped the work. It is reported if `find_problems` finds nothing.
        given: The options that the file was read with.
        find_problems: Checks the file under other options. It may raise an `InputError` rather than go on.

    Returns:
        The error to raise. If each of its problems has a remedy, the file was checked with them all, and passed.
    """

    def check(options: OptionValues) -> list[FileProblem]:
        try:
            with warnings.catch_warnings(action="ignore"):
                return find_problems(options)
        except InputError as found:
            return problems_of(found)

    remedied: list[FileProblem] = []
    tried, problems = [given], check(given) or problems_of(error)
    while len(tried) <= MAX_ROUNDS and (amended := _amended(tried[-1], problems)) not in tried:
        remedied += [problem for problem in problems if problem.remedy]
        tried.append(amended)
        problems = check(amended)
    by_cause = {problem.cause: problem for problem in remedied}
    by_cause |= {problem.cause: replace(problem, remedy={}) for problem in problems}
    return FileProblems(list(by_cause.values()), given, _changes(given, tried[-1]))


def _amended(options: OptionValues, problems: Iterable[FileProblem]) -> OptionValues:
    amended = dict(options)
    for problem in problems:
        for option, change in problem.remedy.items():
            amended[option] = change.apply(amended.get(option) or ()) if isinstance(change, ListEdit) else change
    return amended


def _changes(given: OptionValues, amended: OptionValues) -> OptionValues:
    return {option: value for option, value in amended.items() if (value or None) != (given.get(option) or None)}
