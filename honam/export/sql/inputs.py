"""Reads the user's columns by the service's rules, and gives no score to a row that it would refuse."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import cast

from sqlglot import exp
from sqlglot.expressions import Expr

from honam.export.sql.categories import read_category
from honam.export.sql.cells import REFUSED, number_text, read_boolean, read_number
from honam.export.sql.formulas import SqlArithmetic, read_date
from honam.export.sql.query import Query, Step
from honam.export.sql.syntax import Syntax, case, double, equals, integer, is_null, one_of
from honam.export.table_rows import LARGEST, Accepted, accepted_values, category_rows, code_rows_with_aliases
from honam.formulas.evaluation import amount, evaluate
from honam.kinds.compact.function import CompactFunction
from honam.schema.columns import Column
from honam.schema.inputs import Offset
from honam.schema.values import BOOLEAN_WORDS


@dataclass(frozen=True)
class Input:
    """A feature's value in the query.

    Attributes:
        column: The feature.
        value: A double for a number, and otherwise text. It is NULL if missing.
        shown: The value as a reason gives it.
        choices: Each number or text that leads straight to a table row, and that row, counted within the feature.
        refusals: The tests of a value that gets no score.
    """

    column: Column
    value: Expr
    shown: Expr
    choices: list[tuple[Expr, int]]
    refusals: list[Expr]


def read_inputs(query: Query, function: CompactFunction, *, strict: bool) -> dict[int, Input]:
    """By their index, the features that are in a term. The user's table needs only these and their formulas' inputs."""
    schema, read = function.schema, {}
    for slot in sorted(schema.behind(function.used_features) - schema.formulas.keys()):
        read[schema.slots[slot]] = _read_input(query, schema.slot_columns[slot], strict=strict)
    formulas = [schema.formulas[feature] for feature in function.used_features if feature in schema.formulas]
    amounts = {name: _amount(query, read[name]) for name in dict.fromkeys(chain(*(each.inputs for each in formulas)))}
    for formula in formulas:
        column = schema.columns[schema.index(formula.name)]
        result = evaluate(formula, SqlArithmetic(query, formula.name), amounts)
        value = query.define(Step.FORMULAS, "x", [formula.name], result)
        refusals = _refused_numbers(query.syntax, value, accepted_values(column, strict=strict))
        refusals += [refusal for name in formula.inputs for refusal in read[name].refusals]
        read[formula.name] = Input(column, value, number_text(query.syntax, value), [], refusals)
    return {feature: read[schema.names[feature]] for feature in function.used_features}


def _amount(query: Query, item: Input) -> Expr:
    """An input as its formulas read it. One that is refused is missing, so that it cannot fail the query."""
    number = item.value
    if item.column.type.is_date:
        return number
    if item.column.type.is_flag:
        return double(case([(equals(number, word), integer(row)) for word, row in item.choices]))
    number = case([(refusal, exp.Null()) for refusal in item.refusals], number)
    return cast(Expr, amount(SqlArithmetic(query, item.column.name), number, item.column.codes))


def row_offset(query: Query, offset: Offset | None, inputs: Iterable[Input]) -> Expr:
    """What a row adds to its score. For a row that is refused it is NULL, and so then is the score."""
    syntax = query.syntax
    refusals = list({id(refusal): refusal for item in inputs for refusal in item.refusals}.values())
    result = integer(0)
    if offset:
        result = query.define(Step.INPUTS, "x", [offset.name], read_number(syntax, query.source(offset.name)))
        refusals.append(_is_outside(syntax, result, -LARGEST, LARGEST))
        if offset.is_exposure:
            refusals.append(exp.LTE(this=result, expression=integer(0)))
            result = exp.Ln(this=result)
    if not offset and not query.sources:
        query.define(Step.INPUTS, "one", [], integer(1))  # a model with no term still gives each row a result
    value = double(case([(refusal, exp.Null()) for refusal in refusals], result))
    return query.define(Step.EFFECTS, "row_offset", [], value, "NULL for a row that is refused.")


def _read_input(query: Query, column: Column, *, strict: bool) -> Input:
    syntax, accepted = query.syntax, accepted_values(column, strict=strict)
    if column.type.is_date:
        value, is_missing, is_refused = read_date(query, column.name)
        return Input(column, value, value, [], [is_refused] if accepted.missing else [is_missing, is_refused])
    if column.is_continuous:
        number = read_number(syntax, query.source(column.name), column.special_codes + column.unseen_codes)
        value = query.define(Step.INPUTS, "x", [column.name], number)
        shown, refusals = number_text(syntax, value), _refused_numbers(syntax, value, accepted)
        choices = [(syntax.number(code), row) for code, row in code_rows_with_aliases(column).items()]
    else:
        if column.type.is_flag:
            shown = value = query.define(
                Step.INPUTS, "x", [column.name], read_boolean(syntax, query.source(column.name))
            )
            choices = [(syntax.text(word), int(row)) for word, row in BOOLEAN_WORDS.items()]
        else:
            shown, value = read_category(query, column, accepted)
            choices = [(syntax.text(text), row) for text, row in category_rows(column).items()]
        refusals = [equals(value, syntax.text(REFUSED))]
    return Input(column, value, shown, choices, refusals if accepted.missing else [is_null(value), *refusals])


def _refused_numbers(syntax: Syntax, number: Expr, accepted: Accepted) -> list[Expr]:
    def is_among(codes: list[float]) -> Expr:
        return one_of(number, [syntax.number(code) for code in codes])

    is_far = _is_outside(syntax, number, accepted.low, accepted.high)
    if accepted.codes:
        is_far = exp.And(this=is_far, expression=exp.Not(this=is_among(accepted.codes)))
    return [is_far, is_among(accepted.refused_codes)] if accepted.refused_codes else [is_far]


def _is_outside(syntax: Syntax, number: Expr, low: float, high: float) -> Expr:
    return exp.Not(this=exp.Between(this=number, low=syntax.number(low), high=syntax.number(high)))
