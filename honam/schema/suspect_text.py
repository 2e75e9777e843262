"""Tells categories from text that is likelier to be dates, or numbers that are formatted or damaged."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence

from honam.errors import DataWarning, quoted
from honam.schema.column_problems import Cause, ColumnProblem, ColumnsError
from honam.schema.currencies import CURRENCY_NAME
from honam.schema.dates import date_parts
from honam.schema.units import ACCOUNTING_ZERO, AFTER_NUMBER, BEFORE_NUMBER, split_unit
from honam.schema.values import LEADING_ZERO, NUMBER

WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?([^\d]+)")
DIGITS = r"\s?-?\.?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?"
FORMATTED_NUMBER = re.compile(f"{BEFORE_NUMBER}{DIGITS}{AFTER_NUMBER}|{ACCOUNTING_ZERO.pattern}")
_AMOUNT = rf"{BEFORE_NUMBER}(?!\s?0\d){DIGITS}{AFTER_NUMBER}"  # a leading zero makes it a code
NAMED_AMOUNT = re.compile(rf"[-+(]?{CURRENCY_NAME}\s?{_AMOUNT}|{_AMOUNT}\s?{CURRENCY_NAME}\)?")
FEW_NUMBERS = 10  # up to this many distinct numbers beside some text, as in 0, 1, 2, "3+", read as categories
MAX_TYPO_ROWS = 2


def time_error(name: str, example: str) -> ColumnsError:
    return _error(name, "times", f"holds times of day or durations, such as {quoted(example)}.", [example])


def are_dates(counts: Counter[str], words: list[str]) -> bool:
    """Whether most rows hold a date. `counts` has the rows of each text, and `words` those that are not numbers."""
    return sum(counts[text] for text in words if date_parts(text)) > counts.total() / 2


def refuse_named_amounts(name: str, words: list[str]) -> None:
    """Raise if most words are amounts such as "USD 39879". They seldom recur, and so would be taken for ids."""
    amounts = list(filter(NAMED_AMOUNT.fullmatch, words))
    if len(amounts) > max(FEW_NUMBERS, len(words) / 2):
        finding = f"holds amounts with a currency in letters, such as {quoted(amounts[0])}."
        raise _error(name, "named_currency", finding, amounts[:3])


def unit_of(name: str, texts: Sequence[str], special_codes: Collection[float]) -> str:
    """The sign that all of a column's formatted numbers carry. Raises unless they are plain numbers without it."""
    examples: dict[str | None, str] = {}
    unreadable = []
    for text in texts:
        number, sign = split_unit(text)
        if not NUMBER.fullmatch(number):
            unreadable.append(text)
        elif sign is None and float(number) in (0, *special_codes):  # these mean the same in any unit
            continue
        examples.setdefault(sign, text)
    if len(examples) > 1:
        shown = list(examples.values())[:3]
        finding = f"holds numbers that do not all carry one unit sign, such as {quoted(shown)}."
        raise _error(name, "mixed_units", finding, shown)
    (unit,) = examples
    if unreadable or unit is None:
        raise _error(name, "formatted_numbers", f"holds numbers such as {quoted(unreadable[0])}.", unreadable[:3])
    return unit


def check_not_numbers(name: str, counts: Counter[str], words: list[str]) -> None:
    """Raise, or warn, where a column of text is mostly numbers."""
    numbers = list(filter(FORMATTED_NUMBER.fullmatch, counts))
    non_numbers = [word for word in words if not FORMATTED_NUMBER.fullmatch(word)]
    mixed = f"holds mostly numbers, but also {quoted(non_numbers[:3])}."
    number_rows = sum(counts[text] for text in numbers)
    has_many_numbers = len(numbers) > max(FEW_NUMBERS, len(non_numbers))
    # As categories, typos would share an effect, and lend it to every number that training did not see.
    has_typos = all(counts[word] <= MAX_TYPO_ROWS for word in non_numbers) and number_rows >= 0.95 * counts.total()
    if (has_many_numbers or has_typos) and not any(map(LEADING_ZERO.match, numbers)):
        raise _error(name, "mostly_numbers", mixed, non_numbers[:3])
    if number_rows >= counts.total() / 2 or len(numbers) > len(non_numbers):
        warnings.warn(f"Column {quoted(name)} {mixed} It is read as categorical.", DataWarning, stacklevel=2)
    elif len(non_numbers) > FEW_NUMBERS and _have_one_unit(non_numbers):
        raise _error(
            name, "named_unit", f"holds numbers with a unit, such as {quoted(non_numbers[0])}.", non_numbers[:1]
        )


def check_padded_numbers(name: str, numbers: list[str], zero_padded: str) -> None:
    """Raise, or warn, unless numbers of which one has a leading zero all have its number of digits."""
    if all(text.isdigit() and len(text) == len(zero_padded) for text in numbers):
        return
    if len(numbers) > FEW_NUMBERS and not all(map(str.isdigit, numbers)):
        finding = f"holds amounts, or else codes, as {quoted(zero_padded)} has a leading zero."
        raise _error(name, "padded_numbers", finding, [zero_padded])
    message = f"Column {quoted(name)} is read as categorical, because {quoted(zero_padded)} has a leading zero."
    warnings.warn(message, DataWarning, stacklevel=2)


def _have_one_unit(words: list[str]) -> bool:
    """As in "1 year" and "2 years". Codes such as 12A and 14C have several."""
    units = {match[1].lower().removesuffix("s") if (match := WITH_UNIT.fullmatch(word)) else None for word in words}
    return len(units) == 1 and None not in units


def _error(name: str, cause: Cause, finding: str, examples: Sequence[str]) -> ColumnsError:
    return ColumnsError([ColumnProblem(name, cause, f"Column {quoted(name)} {finding}", tuple(examples))])
