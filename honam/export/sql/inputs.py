"""Reads the user's columns by the service's rules, as far as SQL can, and tests which table row a value is in."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.expressions import Expr

from honam.export.source import ExportSource
from honam.export.sql.query import Query, Step
from honam.export.sql.syntax import Branch, Syntax, case, cast, double, equals, integer, one_of
from honam.export.table_rows import category_rows, code_rows_with_aliases
from honam.schema.columns import Column
from honam.schema.inputs import Offset
from honam.schema.values import BOOLEAN_WORDS, MISSING_WORDS, NUMBER

WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]*)(\.0)?")
NOT_A_BOOLEAN = "invalid"
SQLITE_INFINITY = "9e999"


@dataclass(frozen=True)
class Input:
    """A feature's value in the query.

    Attributes:
        column: The feature.
        value: A double for a number, and otherwise text. It is NULL if missing.
        choices: Each number or text that leads straight to a table row, and that row, counted within the feature.
    """

    column: Column
    value: Expr
    choices: list[tuple[Expr, int]]


def read_inputs(query: Query, source: ExportSource) -> dict[int, Input]:
    """By their index, the features that are in a term. The user's table need not have the others."""
    columns = source.function.schema.columns
    return {feature: _read_input(query, columns[feature]) for feature in source.features_in_terms}


def row_offset(query: Query, offset: Offset | None, inputs: Iterable[Input]) -> Expr:
    """What a row adds to its score. For a row that the service would refuse it is NULL, and so then is the score."""
    syntax = query.syntax
    refusals = []
    for item in inputs:
        if item.column.is_continuous:
            refusals.append(_is_infinite(syntax, item.value))
        elif item.column.type.is_flag:
            refusals.append(equals(item.value, syntax.text(NOT_A_BOOLEAN)))
    result = integer(0)
    if offset:
        result = query.define(Step.INPUTS, "x", [offset.name], _read_number(syntax, query.source(offset.name)))
        refusals.append(_is_infinite(syntax, result))
        if offset.is_exposure:
            refusals.append(exp.LTE(this=result, expression=integer(0)))
            result = exp.Ln(this=result)
    if not offset and not query.sources:
        query.define(Step.INPUTS, "one", [], integer(1))  # a model with no term still gives each row a result
    value = double(case([(refusal, exp.Null()) for refusal in refusals], result))
    return query.define(Step.EFFECTS, "row_offset", [], value, "NULL for a row that the service would refuse.")


def shown_value(syntax: Syntax, item: Input) -> Expr:
    """The value as a reason gives it: as text, with no decimal point in a whole number."""
    if not item.column.is_continuous:
        return item.value
    is_small = exp.LT(this=exp.Abs(this=item.value), expression=syntax.number(1e15))
    is_whole = exp.And(this=is_small, expression=equals(item.value, exp.Floor(this=item.value)))
    return case([(is_whole, syntax.as_text(cast(item.value, exp.DType.BIGINT)))], syntax.as_text(item.value))


def _read_input(query: Query, column: Column) -> Input:
    syntax, source = query.syntax, query.source(column.name)
    if column.is_continuous:
        value = _read_number(syntax, source)
        choices = [(syntax.number(code), row) for code, row in code_rows_with_aliases(column).items()]
    elif column.type.is_flag:
        value = _read_boolean(syntax, source)
        choices = [(syntax.text(word), int(row)) for word, row in BOOLEAN_WORDS.items()]
    else:
        value = _read_category(syntax, source, column)
        spellings = _spellings(column, has_booleans=query.engine.has_booleans)
        choices = [(syntax.text(text), row) for text, row in spellings.items()]
    return Input(column, query.define(Step.INPUTS, "x", [column.name], value), choices)


def _read_number(syntax: Syntax, source: Expr) -> Expr:
    """A double, with NULL for NaN."""
    number = double(source)
    match syntax.engine.dialect:
        case "sqlite":
            # Any column can hold text, which CAST reads as 0. Here text that is no number becomes infinite, and so
            # is refused. The comparison converts only text that is wholly a number.
            is_number = equals(cast(source, "NUMERIC"), source)
            infinity = exp.Literal(this=SQLITE_INFINITY, is_string=False)
            return case([(is_number, number), (_is_present(syntax, _word(syntax, source)), infinity)])
        case "tsql":
            # There is no NaN, and CAST reads empty text as 0.
            return case([(exp.GT(this=exp.Length(this=source), expression=integer(0)), number)])
        case "bigquery":
            return case([(exp.IsNan(this=number), exp.Null())], number)
        case _:
            # In these databases NaN equals itself.
            return exp.Nullif(this=number, expression=double(syntax.text("NaN")))


def _is_infinite(syntax: Syntax, number: Expr) -> Expr:
    return exp.GT(this=exp.Abs(this=number), expression=syntax.number(sys.float_info.max))


def _read_boolean(syntax: Syntax, source: Expr) -> Expr:
    """By way of text, which Booleans, bits and numbers all convert to."""
    word = _word(syntax, source)
    branches: list[Branch] = [
        (one_of(word, syntax.texts([name, str(int(number)), str(number)])), syntax.text(name))
        for name, number in BOOLEAN_WORDS.items()
    ]
    return case([*branches, (_is_present(syntax, word), syntax.text(NOT_A_BOOLEAN))])


def _word(syntax: Syntax, source: Expr) -> Expr:
    return exp.Lower(this=exp.Trim(this=syntax.as_text(source)))


def _is_present(syntax: Syntax, word: Expr) -> Expr:
    return exp.Not(this=one_of(word, syntax.texts(sorted(MISSING_WORDS))))


def _read_category(syntax: Syntax, source: Expr, column: Column) -> Expr:
    text = syntax.as_text(source)
    if syntax.engine.collation:
        text = exp.Collate(this=text, expression=exp.Var(this=syntax.engine.collation))
    missing = [""]
    if all(NUMBER.fullmatch(category) for category in column.categories + column.pooled):
        missing += ["NaN", "nan"]  # as databases print a missing code in a column of doubles
    value: Expr = exp.Trim(this=text)
    for word in missing:
        value = exp.Nullif(this=value, expression=syntax.text(word))
    return value


def _spellings(column: Column, *, has_booleans: bool) -> dict[str, int]:
    """The table row of each category's text, and of the text that a column of numbers or Booleans gives for it."""
    exact = category_rows(column)
    are_booleans = all(text.lower() in BOOLEAN_WORDS for text in exact)
    spellings = dict(exact)
    for text, row in exact.items():
        others = []
        if whole := WHOLE_NUMBER.fullmatch(text):
            others = [whole[1], f"{whole[1]}.0"]
        elif are_booleans:
            others = [text.lower() if has_booleans else str(int(BOOLEAN_WORDS[text.lower()]))]
        for other in others:
            spellings.setdefault(other, row)
    return spellings
