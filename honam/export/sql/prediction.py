"""From the terms to the score, the probabilities and the decision, as `Target` makes them.

A NULL score meets no condition here, so a row that the service would refuse gets no prediction.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp
from sqlglot.expressions import Expr

from honam.arrays import Floats
from honam.export.sql.query import Query, Step
from honam.export.sql.syntax import Syntax, case, chain, double, equals, integer, minus, over, times, total
from honam.export.sql.terms import TermColumns
from honam.schema.links import LARGEST_LOG, Operator
from honam.schema.target import Target


class Scores(NamedTuple):
    """What an explanation needs. `winner` is the predicted class's index, in a multiclass model only."""

    score: Expr
    offset: Expr
    winner: Expr | None

    def explained(self, by_output: Sequence[Expr]) -> Expr:
        """The one for the output that is explained."""
        if self.winner is None:
            return by_output[0]
        return case((equals(self.winner, integer(output)), value) for output, value in enumerate(by_output))


class SqlArithmetic:
    """The `Arithmetic` of a link's inverse."""

    def __init__(self, query: Query) -> None:
        self._query, self._syntax = query, query.syntax

    def apply(self, left: Expr | float, sign: Operator, right: Expr) -> Expr:
        left = left if isinstance(left, Expr) else double(self._syntax.number(left))
        return total([left, right]) if sign == "+" else {"-": minus, "*": times, "/": over}[sign](left, right)

    def exp(self, power: Expr) -> Expr:
        largest = self._syntax.number(LARGEST_LOG)
        is_too_large = exp.GT(this=power, expression=largest)
        return case([(is_too_large, exp.Exp(this=double(largest)))], _exp(self._syntax, power))

    def logistic(self, score: Expr) -> tuple[Expr, Expr]:
        odds = self._query.define(Step.ODDS, "odds", [], _exp(self._syntax, exp.Neg(this=exp.Abs(this=score))))
        likelier, other = (over(share, total([integer(1), odds])) for share in (integer(1), odds))
        is_positive = exp.GTE(this=score, expression=integer(0))
        return case([(is_positive, other)], likelier), case([(is_positive, likelier)], other)


def add_prediction(
    query: Query, target: Target, baseline: Floats, terms: TermColumns, offset: Expr, *, explain: bool
) -> Scores:
    """Add the columns of a plain `honam predict`. `explain` adds `explained_class`, which goes among them."""
    by_output = []
    for output in range(target.outputs):
        value = total([query.syntax.number(baseline[output]), *(own[output] for own in terms.values()), offset])
        by_output.append(query.define(Step.SCORES, "score", [f"class{output}"] if target.outputs > 1 else [], value))
    if target.task == "regression":
        _add_amount(query, target, by_output[0])
        return Scores(by_output[0], offset, None)

    labels = _labels(query.syntax, target)
    if target.task == "binary":
        scores = Scores(by_output[0], offset, None)
        both = zip(("negative", "positive"), target.link.both_classes(SqlArithmetic(query), scores.score), strict=True)
        probabilities = [query.define(Step.PROBABILITIES, "probability", [name], value) for name, value in both]
        prediction = _decide(query.syntax, probabilities[1], target, labels)
        explained_class = labels[1]
    else:
        scores = _highest(query, by_output, offset)
        probabilities = _softmax(query, by_output, scores.score)
        prediction = explained_class = scores.explained(labels)
    query.output("prediction", prediction)
    if explain:
        query.output("explained_class", explained_class)
    query.output("score", scores.score)
    for key, probability in zip(target.class_keys, probabilities, strict=True):
        query.output(f"probability.{key}", probability)
    for key, link in target.risk_links.items():
        query.output(f"risk.{key}", link.inverse(SqlArithmetic(query), scores.score))
    return scores


def _add_amount(query: Query, target: Target, score: Expr) -> None:
    syntax, amount = query.syntax, target.link.inverse(SqlArithmetic(query), score)
    query.output("prediction", amount)
    if target.threshold is not None:
        query.output("reaches_threshold", _decide(syntax, amount, target, [*map(syntax.boolean, (False, True))]))
    query.output("score", score)


def _labels(syntax: Syntax, target: Target) -> list[Expr]:
    """A column has one type, so labels of several types are given as text."""
    has_one_type = len(set(map(type, target.classes))) == 1
    return [syntax.label(label) for label in (target.classes if has_one_type else target.class_keys)]


def _decide(syntax: Syntax, value: Expr, target: Target, outcomes: Sequence[Expr]) -> Expr:
    assert target.threshold is not None
    threshold = syntax.number(target.threshold)
    below, reaches = exp.LT(this=value, expression=threshold), exp.GTE(this=value, expression=threshold)
    return case([(reaches, outcomes[1]), (below, outcomes[0])])


def _exp(syntax: Syntax, power: Expr) -> Expr:
    """Where the result underflows, PostgreSQL raises an error rather than give 0."""
    return case([(exp.LT(this=power, expression=syntax.number(-LARGEST_LOG)), integer(0))], exp.Exp(this=power))


def _highest(query: Query, by_output: Sequence[Expr], offset: Expr) -> Scores:
    """The first class whose score no later one beats. The last is compared with itself, which fails only for NULL."""
    conditions = [
        chain(exp.And, [exp.GTE(this=score, expression=later) for later in by_output[output + 1 :] or [score]])
        for output, score in enumerate(by_output)
    ]
    winner = case((condition, integer(output)) for output, condition in enumerate(conditions))
    score = query.define(Step.WINNER, "score", [], case(zip(conditions, by_output, strict=True)))
    return Scores(score, offset, query.define(Step.WINNER, "winner", [], winner))


def _softmax(query: Query, by_output: Sequence[Expr], highest: Expr) -> list[Expr]:
    odds = [
        query.define(Step.ODDS, "odds", [f"class{output}"], _exp(query.syntax, minus(score, highest)))
        for output, score in enumerate(by_output)
    ]
    total_odds = query.define(Step.PROBABILITIES, "total_odds", [], total(odds))
    return [over(own, total_odds) for own in odds]
