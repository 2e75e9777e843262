"""From a cell's text to the category that it stands for, by the rules of `Spellings`."""

import unicodedata
from collections.abc import Mapping

import sqlglot
from sqlglot import exp
from sqlglot.expressions import Expr

from honam.export.spellings import Row, Spellings
from honam.export.sql.cells import REFUSED, read_text
from honam.export.sql.query import Query, Step
from honam.export.sql.syntax import Branch, Syntax, call, case, chain, equals, is_null, one_of
from honam.export.table_rows import Accepted
from honam.schema.columns import Column
from honam.schema.values import BOOLEAN_WORDS

GUARD = "="  # keeps TRIM from the zeros that open a code
FLOAT_WORDS = ("NaN", "nan", "inf", "-inf")
# SQLite has no TRANSLATE, and its parser takes only some twenty calls of REPLACE inside each other.
SQLITE_TRANSLATE = """(
    WITH RECURSIVE honam_letters(done, folded) AS (
        SELECT 0, :text UNION ALL
        SELECT done + 1, REPLACE(folded, SUBSTRING(:old, done + 1, 1), SUBSTRING(:new, done + 1, 1))
        FROM honam_letters WHERE done < LENGTH(:old)
    ) SELECT folded FROM honam_letters WHERE done = LENGTH(:old)
)"""


def read_category(query: Query, column: Column, accepted: Accepted) -> tuple[Expr, Expr]:
    """The cell's text, and its value: a category's own text, other text if it is unknown, NULL, or `REFUSED`."""
    syntax, names, spellings = query.syntax, [column.name], Spellings(column)
    cell = read_text(query, column.name, list(map(float, spellings.numbers)))
    text, refused = query.define(Step.TEXTS, "text", names, cell), syntax.text(REFUSED)
    categories: dict[Row, str] = {row: category for category, row in spellings.exact.items()} | {None: REFUSED}

    def matching(value: Expr, rows: Mapping[str, Row]) -> list[Branch]:
        by_row: dict[Row, list[str]] = {}
        for spelling, row in rows.items():
            by_row.setdefault(row, []).append(spelling)
        return [(one_of(value, syntax.texts(own)), syntax.text(categories[row])) for row, own in by_row.items()]

    branches = [(is_null(text), text), (one_of(text, syntax.texts([REFUSED, *spellings.exact])), text)]
    doubts = [] if query.engine.knows_floats else [one_of(text, syntax.texts(FLOAT_WORDS))]
    if not query.engine.has_booleans and spellings.words.keys() <= BOOLEAN_WORDS.keys() and not spellings.numbers:
        bits = {str(int(BOOLEAN_WORDS[word])): spellings.exact.get(word, row) for word, row in spellings.words.items()}
        branches += matching(text, bits)
    if spellings.dates:
        branches += matching(text, spellings.dates) + [(doubt, refused) for doubt in _may_be_a_date(syntax, text)]
    if spellings.numbers:
        digits = query.define(Step.FOLDED, "digits", names, _without_trailing_zeros(syntax, text))
        numbers = {GUARD + number + ("" if "." in number else "."): row for number, row in spellings.numbers.items()}
        branches += matching(digits, numbers)
        doubts += _may_be_a_number(syntax, text)
    if spellings.words:
        folded = query.define(Step.FOLDED, "folded", names, _folded(syntax, text, spellings.folds))
        decomposed = {unicodedata.normalize("NFD", word): row for word, row in spellings.words.items()}
        branches += matching(folded, spellings.words | decomposed)
        doubts += [_holds(syntax, folded, character) for character in spellings.doubtful_characters]
    if accepted.unknown:
        branches += [(doubt, refused) for doubt in doubts]
    return text, query.define(Step.CATEGORIES, "x", names, case(branches, text if accepted.unknown else refused))


def _folded(syntax: Syntax, text: Expr, folds: Mapping[str, str]) -> Expr:
    """Not by LOWER, which beyond ASCII differs from one database to the next, and from the service."""
    letters = {old: new for old, new in folds.items() if len(new) == 1}
    is_sqlite = syntax.engine.dialect == "sqlite"
    if is_sqlite:
        text, letters = exp.Lower(this=text), {old: new for old, new in letters.items() if not old.isascii()}
    if letters:
        olds, news = syntax.text("".join(letters)), syntax.text("".join(letters.values()))
        if is_sqlite:
            template = sqlglot.parse_one(SQLITE_TRANSLATE, "sqlite")
            text = exp.replace_placeholders(template, text=text, old=olds, new=news)
        else:
            text = call("TRANSLATE", text, olds, news)
    for old, new in folds.items():
        if len(new) > 1:
            text = call("REPLACE", text, syntax.text(old), syntax.text(new))
    return text


def _holds(syntax: Syntax, text: Expr, character: str) -> Expr:
    pattern = chain(exp.DPipe, [syntax.text("%"), syntax.character(character), syntax.text("%")])
    return exp.Like(this=text, expression=exp.Paren(this=pattern))


def _without_trailing_zeros(syntax: Syntax, text: Expr) -> Expr:
    """`=70.` for 70, 70.0 and 70.00. Text is compared, since a double would merge long codes."""
    point = case([(syntax.like(text, "%.%"), syntax.text(""))], syntax.text("."))
    return syntax.trim(chain(exp.DPipe, [syntax.text(GUARD), text, point]), "0")


def _may_be_a_number(syntax: Syntax, text: Expr) -> list[Expr]:
    """Tests for the spellings that have an exponent, or open in an unusual way."""
    rest = syntax.trim(text, "0123456789+-.")
    opens_with_no_e = [exp.Not(this=syntax.like(text, pattern)) for pattern in ("e%", "E%")]
    opens_unusually = chain(exp.Or, [syntax.like(text, pattern) for pattern in ("+%", ".%", "-.%", "-0%")])
    return [
        chain(exp.And, [one_of(rest, syntax.texts("eE")), *opens_with_no_e]),
        exp.And(this=equals(rest, syntax.text("")), expression=exp.Paren(this=opens_unusually)),
    ]


def _may_be_a_date(syntax: Syntax, text: Expr) -> list[Expr]:
    """Tests for the spellings that are not listed: all but a date alone, or with its time to the second."""
    is_other = exp.Not(this=syntax.like(text, "____-__-__ __:__:__"))
    return [exp.And(this=syntax.like(text, "____-__-___%"), expression=is_other), syntax.like(text, "____-__-__ 24:%")]
