"""Gives each term a column, in the form that suits its table."""

from collections.abc import Sequence
from math import prod

from sqlglot.expressions import Expr

from honam.export.sql.cases import table_case
from honam.export.sql.inputs import Input
from honam.export.sql.lookups import Lookups
from honam.export.sql.query import Query, Step
from honam.export.sql.syntax import double
from honam.kinds.compact.bands import band_edges
from honam.kinds.compact.function import CompactFunction
from honam.kinds.terms import Term

MAX_CASE_TESTS = 10_000

TermColumns = dict[Term, list[Expr]]
"""Each term's column for each output, in the order that the service adds them."""


def define_terms(query: Query, function: CompactFunction, inputs: dict[int, Input]) -> TermColumns:
    outputs = len(function.baseline)
    lookups = Lookups(query, inputs)
    tests = {feature: _count_tests(function, feature, item) for feature, item in inputs.items()}
    columns: TermColumns = {}
    for term, table in function.tables.items():
        names = [axis.column.name for axis in table.axes]
        hints = [names if outputs == 1 else [f"class{output}", *names] for output in range(outputs)]
        if _suits_a_case([tests[feature] for feature in term], outputs):
            axes = [(inputs[feature], axis) for feature, axis in zip(term, table.axes, strict=True)]
            values = [double(table_case(query.syntax, axes, table.values[..., output])) for output in range(outputs)]
            step = Step.EFFECTS
        else:
            values, step = lookups.term(table, hints), Step.INTERPOLATED
        columns[term] = [query.define(step, "term", *pair) for pair in zip(hints, values, strict=True)]
    return columns


def _count_tests(function: CompactFunction, feature: int, item: Input) -> int | None:
    """How many values or bands a CASE would tell apart. None for a number whose tables slope."""
    choices = 1 + len(item.choices)
    if not item.column.is_continuous:
        return choices
    edges = band_edges(function, feature)
    return None if edges is None else choices + len(edges) + 1


def _suits_a_case(tests: Sequence[int | None], outputs: int) -> bool:
    """A CASE reads best. It is used for a single curve, and for a table of constants unless that is huge."""
    counts = [count for count in tests if count is not None]
    if len(counts) < len(tests):
        return len(tests) == 1 and outputs == 1
    return len(tests) == 1 or prod(counts) * outputs <= MAX_CASE_TESTS
