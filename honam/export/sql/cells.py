"""Reads a cell, of whatever type its column has, as a number, a Boolean or a category's text."""

from collections.abc import Sequence

import numpy as np
from sqlglot import exp
from sqlglot.expressions import Expr

from honam.export.spellings import SPACES
from honam.export.sql.query import Query, Step
from honam.export.sql.syntax import Branch, Syntax, call, case, cast, chain, double, equals, integer, is_null, one_of
from honam.schema.precision import rounded_to, widen_scalar
from honam.schema.values import BOOLEAN_WORDS, MISSING_WORDS

REFUSED = ""
"""The text of a Boolean or a category that gets no score. No other value has it, as an empty cell is read as NULL."""

SQLITE_INFINITY = "9e999"
NUMBER_PATTERN = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?$"
LARGEST_BIGINT = 9e18
SHORT_STYLE, LOSSLESS_STYLE = 121, 3  # of SQL Server's CONVERT: ISO dates and 6 digits; 17 digits


def read_number(syntax: Syntax, source: Expr, codes: Sequence[float] = ()) -> Expr:
    """A double, with NULL for a missing value. Text that is no number becomes infinite, or fails the query."""
    number, word = double(source), _word(syntax, source)
    if types := syntax.engine.type_names:
        # By way of text, a 4-byte float is its shortest decimal, as in the service. CAST alone would also take text
        # that the service refuses, and outside ANSI mode Spark would read any other as missing.
        is_single = _has_type(syntax, source, types.single)
        branches: list[Branch] = [
            (_has_type(syntax, source, types.double, *types.integers), _without_nan(syntax, number)),
            *(
                (exp.And(this=is_single, expression=equals(number, syntax.number(rounded))), syntax.number(code))
                for code, rounded in _changed_by_single_precision(codes).items()
            ),
            (exp.RegexpLike(this=word, expression=syntax.text(NUMBER_PATTERN)), double(word)),
        ]
        return case([*branches, (is_present(syntax, word), double(syntax.text("Infinity")))])
    match syntax.engine.dialect:
        case "sqlite":
            # Any column can hold text, which CAST reads as 0. The comparison converts only text that is a number.
            is_number = equals(cast(source, "NUMERIC"), source)
            infinity = exp.Literal(this=SQLITE_INFINITY, is_string=False)
            return case([(is_number, number), (is_present(syntax, word), infinity)])
        case "tsql":
            # There is no NaN, and CAST reads empty text as 0. A 4-byte float is read by its text, where that suffices.
            printed = double(syntax.as_text(source))
            is_single = equals(call("DATALENGTH", source), integer(4))
            suffices = equals(cast(printed, "REAL"), cast(source, "REAL"))
            is_short = chain(exp.And, [is_single, _is_sql_server_float(syntax, source), suffices])
            return case([(is_short, printed), (exp.GT(this=exp.Length(this=source), expression=integer(0)), number)])
        case "bigquery":
            return case([(exp.IsNan(this=number), exp.Null())], number)
        case _:
            return _without_nan(syntax, number)


def read_boolean(syntax: Syntax, source: Expr) -> Expr:
    """By way of text, which Booleans, bits and numbers all convert to."""
    word = _word(syntax, source)
    branches: list[Branch] = [
        (one_of(word, syntax.texts([name, str(int(number)), str(number)])), syntax.text(name))
        for name, number in BOOLEAN_WORDS.items()
    ]
    return case([*branches, (is_present(syntax, word), syntax.text(REFUSED))])


def read_text(query: Query, name: str, numbers: Sequence[float]) -> Expr:
    """As `category_text`, with NULL for a missing value. `numbers` are the categories that are numbers."""
    syntax, source = query.syntax, query.source(name)
    printed = query.define(Step.INPUTS, "printed", [name], _printed(syntax, source))
    text = exp.Nullif(this=exp.Trim(this=syntax.exact(printed), expression=query.spaces), expression=syntax.text(""))
    if not syntax.engine.knows_floats:
        return text
    # A database prints a float in its own way: with an exponent, or with too few digits to tell it from another.
    number = query.define(Step.INPUTS, "float", [name], _float_cell(syntax, source, numbers))
    branches: list[Branch] = [(is_null(number), text)]
    if syntax.engine.type_names:
        branches.append((is_null(_without_nan(syntax, number)), exp.Null()))
    branches += [
        (exp.GTE(this=exp.Abs(this=number), expression=syntax.number(LARGEST_BIGINT)), syntax.text(REFUSED)),
        (equals(number, exp.Floor(this=number)), _whole_text(syntax, number)),
        (equals(number, double(printed)), syntax.exact(printed)),
    ]
    return case(branches, syntax.text(REFUSED))


def _float_cell(syntax: Syntax, source: Expr, categories: Sequence[float]) -> Expr:
    """NULL for a cell of any other type."""
    if syntax.engine.dialect == "tsql":
        return case([(_is_sql_server_float(syntax, source), double(_converted(syntax, source, LOSSLESS_STYLE)))])
    if not (types := syntax.engine.type_names):
        return case([(_has_type(syntax, source, "real"), source)])
    number = double(syntax.as_text(source))
    branches: list[Branch] = []
    if held := _changed_by_single_precision(categories).values():
        # The service reads such a float as the category that rounds to it, if only one does. Infinity is refused.
        is_rounded = one_of(number, [syntax.number(widen_scalar(np.float32(each))) for each in sorted(set(held))])
        is_single = _has_type(syntax, source, types.single)
        branches.append((case([(is_single, is_rounded)]), double(syntax.text("Infinity"))))
    return case([*branches, (_has_type(syntax, source, types.single, types.double), number)])


def _printed(syntax: Syntax, source: Expr) -> Expr:
    return _converted(syntax, source, SHORT_STYLE) if syntax.engine.dialect == "tsql" else syntax.as_text(source)


def printed_date(syntax: Syntax, source: Expr) -> Expr:
    """A date or a timestamp as ISO text, with its time zone if it has one. Text stays as it is."""
    printed = _printed(syntax, source)
    if syntax.engine.dialect == "spark":  # which prints an instant in the session's zone, and does not say so
        zoned = call("DATE_FORMAT", source, syntax.text("yyyy-MM-dd HH:mm:ssXXX"))
        printed = case([(_has_type(syntax, source, "timestamp"), zoned)], printed)
    return syntax.trim(syntax.exact(printed), SPACES)


def number_text(syntax: Syntax, number: Expr) -> Expr:
    """With no decimal point in a whole number."""
    is_small = exp.LT(this=exp.Abs(this=number), expression=syntax.number(1e15))
    is_whole = exp.And(this=is_small, expression=equals(number, exp.Floor(this=number)))
    return case([(is_whole, _whole_text(syntax, number))], syntax.as_text(number))


def _whole_text(syntax: Syntax, number: Expr) -> Expr:
    return syntax.as_text(cast(number, exp.DType.BIGINT))


def _changed_by_single_precision(numbers: Sequence[float]) -> dict[float, float]:
    """The numbers that a 4-byte float prints as another, and the value that it holds for each."""
    pairs = zip(numbers, rounded_to(np.float32, numbers), strict=True)
    return {number: held for number, held in pairs if np.isfinite(held) and widen_scalar(np.float32(held)) != number}


def _has_type(syntax: Syntax, source: Expr, *names: str) -> Expr:
    is_postgres = syntax.engine.dialect == "postgres"
    name = syntax.as_text(call("PG_TYPEOF", source)) if is_postgres else call("TYPEOF", source)
    return one_of(name, syntax.texts(names))


def _converted(syntax: Syntax, source: Expr, style: int) -> Expr:
    return call("CONVERT", exp.Var(this=syntax.engine.text_type), source, integer(style))


def _is_sql_server_float(syntax: Syntax, source: Expr) -> Expr:
    """A style changes the text only of a float or a date, and gives only a float an exponent."""
    lossless = _converted(syntax, source, LOSSLESS_STYLE)
    has_styles = exp.NEQ(this=lossless, expression=_converted(syntax, source, SHORT_STYLE))
    return exp.And(this=has_styles, expression=syntax.like(lossless, "%e%"))


def _without_nan(syntax: Syntax, number: Expr) -> Expr:
    """For a database in which NaN equals itself."""
    return exp.Nullif(this=number, expression=double(syntax.text("NaN")))


def _word(syntax: Syntax, source: Expr) -> Expr:
    return exp.Lower(this=exp.Trim(this=syntax.exact(syntax.as_text(source))))


def is_present(syntax: Syntax, word: Expr) -> Expr:
    return exp.Not(this=one_of(word, syntax.texts(sorted(MISSING_WORDS))))
