"""Each feature's reason code and text for the value that it holds, and the groups that share a code."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlglot import exp
from sqlglot.expressions import Expr

from honam.export.sql.inputs import Input
from honam.export.sql.query import Query, Step
from honam.export.sql.syntax import Syntax, case, chain, equals, integer, is_null, one_of, total
from honam.scoring.wording_table import FeatureLabels, ReasonLabel


class Worded(NamedTuple):
    name: str
    code: Expr
    text: Expr
    group: Expr
    possible_groups: set[int]


def word(query: Query, item: Input, labels: FeatureLabels) -> Worded:
    """What does not depend on the feature's value is a constant, and the rest are columns."""
    syntax, name = query.syntax, item.column.name
    conditions, otherwise = _conditions(syntax, item, labels)

    def chosen(field: str, literal: Callable[[ReasonLabel], Expr]) -> Expr:
        if len({getattr(label, field) for label in labels.every_label}) == 1:
            return literal(otherwise)
        branches = [(condition, literal(label)) for condition, label in conditions]
        return query.define(Step.SIZES, field, [name], case(branches, literal(otherwise)))

    return Worded(
        name,
        code=chosen("code", lambda label: syntax.text(label.code)),
        text=chosen("text", lambda label: syntax.text(label.text)),
        group=chosen("group", lambda label: integer(label.group)),
        possible_groups={label.group for label in labels.every_label},
    )


def _conditions(
    syntax: Syntax, item: Input, labels: FeatureLabels
) -> tuple[list[tuple[Expr, ReasonLabel]], ReasonLabel]:
    """The tests of the value, in order, and the label for a value that meets none."""
    column = item.column
    otherwise = labels.levels.get(column.unknown_row, labels.own) if column.type.is_text else labels.own
    literals: dict[ReasonLabel, list[Expr]] = {}
    for literal, row in item.choices:
        label = labels.levels.get(row, labels.own)
        if label != otherwise or labels.ranges:  # a special code must not fall into a range
            literals.setdefault(label, []).append(literal)
    conditions = [(is_null(item.value), labels.missing)]
    conditions += [(one_of(item.value, own), label) for label, own in literals.items()]
    for low, high, label in labels.ranges:
        ends = [(exp.GTE, low), (exp.LTE, high)]
        tests = [test(this=item.value, expression=syntax.number(end)) for test, end in ends if math.isfinite(end)]
        conditions.append((chain(exp.And, tests), label))
    return conditions, otherwise


def group_sizes(query: Query, worded: Sequence[Worded], shortfalls: Sequence[Expr]) -> list[Expr]:
    """For each feature, its group's summed shortfall if its own is the group's largest, and otherwise 0."""
    sizes = []
    for place, (own, shortfall) in enumerate(zip(worded, shortfalls, strict=True)):
        parts: list[Expr] = []
        is_beaten: list[Expr] = []
        for other_place, (other, other_shortfall) in enumerate(zip(worded, shortfalls, strict=True)):
            if other_place == place:
                parts.append(shortfall)
            elif own.possible_groups & other.possible_groups:
                beats = (exp.GTE if other_place < place else exp.GT)(this=other_shortfall, expression=shortfall)
                if len(own.possible_groups | other.possible_groups) == 1:
                    parts.append(other_shortfall)
                    is_beaten.append(beats)
                else:
                    parts.append(case([(equals(own.group, other.group), other_shortfall)], integer(0)))
                    is_beaten.append(exp.And(this=equals(own.group, other.group), expression=beats))
        size = case([(condition, integer(0)) for condition in is_beaten], total(parts))
        sizes.append(query.define(Step.GROUPS, "reason", [own.name], size) if is_beaten else shortfall)
    return sizes
