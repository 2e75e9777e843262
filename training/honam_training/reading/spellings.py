"""Rewrites dates whose order is stated, and labels that differ only by letter case."""

from collections import Counter
from collections.abc import Iterable

from honam.errors import InputError
from honam.schema.date_reader import DateReader
from honam.schema.frames import count_texts, date_order_of, read_series
from honam.schema.values import BOOLEAN_WORDS, MISSING_WORDS
from honam_training.problems import problems_of
from honam_training.reading.assumptions import Assumption
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Part, naming_lines

ORDERS = {"dmy": "the day before the month in {}", "mdy": "the month before the day in {}"}
MAX_LETTERS = 3  # as in y and n. Among more single letters, a and A may well be two codes


def with_stated_dates(part: Part, names: Iterable[str], options: ReadOptions) -> Part:
    """Under `--date-order`, these columns of dates are read by it, whatever they or a model would say."""
    dates, problems = {}, []
    for name, cells in part.texts(names if options.date_order else ()).items():
        try:
            with naming_lines(part.cells):
                dates[name] = read_series(cells, name, DateReader(options.date_order)).astype("datetime64[s]")
        except InputError as error:
            problems += problems_of(error)
    return part.rewritten(dates, problems=problems)


def with_own_dates(part: Part, names: Iterable[str], options: ReadOptions) -> Part:
    """The same for columns that no model reads yet. With no option, the order that each shows is noted."""
    part = with_stated_dates(part, names := list(names), options)
    orders = {name: date_order_of(cells) for name, cells in part.texts(names).items()}
    return part.rewritten({}, [Assumption(ORDERS[order], name) for name, order in orders.items() if order])


def with_one_spelling(part: Part, names: Iterable[str]) -> Part:
    """In these columns, a label's commonest spelling stands for those in another letter case."""
    columns = {}
    for name, cells in part.texts(names).items():
        distinct = cells.drop_duplicates().str.strip().drop_duplicates()
        if distinct.str.lower().duplicated().any() and (usual := _usual_spellings(count_texts(cells, name))):
            columns[name] = cells.str.strip().map(usual).fillna(cells).astype(cells.dtype)
    return part.rewritten(columns, [Assumption("letter case makes no difference in {}", name) for name in columns])


def _usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """For each rarer spelling, the commonest. One such as `aB` was not typed by accident, and is left alone."""
    spellings: dict[str, list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        spellings.setdefault(text.lower(), []).append(text)
    usual: dict[str, str] = {}
    for key, (commonest, *others) in spellings.items():
        if key not in MISSING_WORDS and key not in BOOLEAN_WORDS and (len(key) > 1 or len(spellings) <= MAX_LETTERS):
            usual |= {text: commonest for text in others if text in (key, key.upper(), key.title(), key.capitalize())}
    return usual
