"""The columns that `honam predict --explain` adds: the terms, the Shapley values and the reasons."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from sqlglot import exp
from sqlglot.expressions import Expr

from honam.errors import InputError, LimitError
from honam.export.source import ExportSource
from honam.export.sql.inputs import Input
from honam.export.sql.prediction import Scores
from honam.export.sql.query import SMALLER, Query, Step
from honam.export.sql.syntax import Syntax, case, double, equals, integer, is_null, minus, times, total
from honam.export.sql.terms import TermColumns
from honam.export.sql.wordings import group_sizes, word
from honam.kinds.terms import Term
from honam.model.model import Model
from honam.scoring.results import Reference

LISTED_INTERACTIONS = 10
MAX_RANKED = 250  # ranking compares each with every other


def add_explanation(
    query: Query,
    source: ExportSource,
    inputs: dict[int, Input],
    terms: TermColumns,
    scores: Scores,
    *,
    reference: Reference,
) -> None:
    """A multiclass model explains each row's predicted class."""
    model, syntax = source.model, query.syntax
    names = {term: [model.features[feature] for feature in term] for term in terms}
    explained = {term: scores.explained(by_output) for term, by_output in terms.items()}
    if scores.winner is not None:
        explained = {term: query.define(Step.EXPLAINED, "term", names[term], own) for term, own in explained.items()}
    interactions = {term: value for term, value in explained.items() if len(term) > 1}

    query.output("baseline", double(scores.explained([syntax.number(value) for value in source.function.baseline])))
    query.output("offset", scores.offset)
    for feature, name in enumerate(model.features):
        query.output(f"feature.{name}", explained.get((feature,), total([])))
    _add_largest_interactions(query, [names[term] for term in interactions], list(interactions.values()), scores)
    for feature, name in enumerate(model.features):
        query.output(f"attribution.{name}", _attribution(syntax, explained, feature))
    if model.target.favourable is not None:
        favourable = {term: by_output[model.target.favourable_output] for term, by_output in terms.items()}
        _add_reasons(query, model, inputs, favourable, scores, reference)
    elif reference != "all":
        raise InputError("reference_unavailable", "This model has no favourable outcome, and so no reasons.")
    for term, value in interactions.items():
        query.output(f"term.{' × '.join(names[term])}", value)


def _attribution(syntax: Syntax, terms: Mapping[Term, Expr], feature: int) -> Expr:
    """An equal share of each term that holds the feature."""
    return total(
        [
            value if len(term) == 1 else times(syntax.number(1 / len(term)), value)
            for term, value in terms.items()
            if feature in term
        ]
    )


def _add_largest_interactions(query: Query, names: Sequence[list[str]], values: Sequence[Expr], scores: Scores) -> None:
    tags = _tags("i", len(values))

    def defined(prefix: str, columns: Iterable[Expr]) -> list[Expr]:
        return [query.define(Step.SIZES, prefix, *pair) for pair in zip(tags, columns, strict=True)]

    labels = defined("name", query.syntax.texts(" × ".join(own) for own in names))
    values, sizes = defined("term", values), defined("size", (exp.Abs(this=value) for value in values))
    ranks = _define_ranks(query, tags, sizes, lambda size: is_null(scores.score))
    for rank in range(1, min(LISTED_INTERACTIONS, len(values)) + 1):
        query.output(f"interaction.{rank}", _at_rank(rank, ranks, labels))
        query.output(f"interaction.{rank}.contribution", _at_rank(rank, ranks, values))
    unlisted = [
        case([(exp.GT(this=rank, expression=integer(LISTED_INTERACTIONS)), value)], integer(0))
        for rank, value in zip(ranks, values, strict=True)
    ]
    query.output("remainder", total(unlisted if len(values) > LISTED_INTERACTIONS else []))


def _add_reasons(
    query: Query, model: Model, inputs: dict[int, Input], terms: Mapping[Term, Expr], scores: Scores, name: Reference
) -> None:
    """A feature that is in no term has a Shapley value of 0 in every row, and so is never a reason."""
    syntax, ranker = query.syntax, model.scorer.reason_ranker
    references = ranker.reference(name)
    tags = _tags("f", len(inputs))
    shortfalls, values = [], []
    for tag, (feature, item) in zip(tags, inputs.items(), strict=True):
        reference, attribution = syntax.number(references[feature]), _attribution(syntax, terms, feature)
        shortfall = minus(reference, attribution) if model.target.direction > 0 else minus(attribution, reference)
        shortfalls.append(query.define(Step.SIZES, "size", tag, shortfall))
        # SQL Server refuses a CASE whose results differ in collation.
        values.append(query.define(Step.SIZES, "shown", tag, syntax.exact(syntax.as_text(item.shown))))
    _check_rankable(shortfalls)
    worded = [word(query, item, ranker.labels[feature]) for feature, item in inputs.items()]
    sizes = group_sizes(query, worded, shortfalls)

    def is_no_reason(size: Expr) -> Expr:
        return exp.Or(this=is_null(scores.score), expression=exp.LTE(this=size, expression=syntax.number(ranker.floor)))

    ranks = _define_ranks(query, tags, sizes, is_no_reason)
    fields = {
        "": syntax.texts(item.column.name for item in inputs.values()),
        ".value": values,
        ".shortfall": sizes,
        ".code": [each.code for each in worded],
        ".text": [each.text for each in worded],
    }
    for rank in range(1, ranker.max_reasons + 1):
        for suffix, choices in fields.items():
            query.output(f"reason.{rank}{suffix}", _at_rank(rank, ranks, choices))


def _tags(letter: str, count: int) -> list[list[str]]:
    """Short names for what is ranked, as ranking writes each one many times."""
    return [[f"{letter}{number}"] for number in range(1, count + 1)]


def _check_rankable(sizes: Sequence[Expr]) -> None:
    if len(sizes) > MAX_RANKED:
        message = f"SQL ranks up to {MAX_RANKED} features or interactions, and this model has {len(sizes):,}."
        raise LimitError("export_too_large", f"{message} {SMALLER}")


def _define_ranks(
    query: Query, tags: Sequence[list[str]], sizes: Sequence[Expr], is_unranked: Callable[[Expr], Expr]
) -> list[Expr]:
    """Each size's rank: 1, plus the number of earlier ones that are as large and of later ones that are larger.

    Counting needs no sort, subquery or window, and so is the same in every database.
    """
    _check_rankable(sizes)
    ranks = []
    for place, size in enumerate(sizes):
        ahead = [exp.GTE(this=earlier, expression=size) for earlier in sizes[:place]]
        behind = [exp.GT(this=later, expression=size) for later in sizes[place + 1 :]]
        rank = total([integer(1), *map(query.syntax.one_if, [*ahead, *behind])])
        ranks.append(query.define(Step.RANKS, "rank", tags[place], case([(is_unranked(size), exp.Null())], rank)))
    return ranks


def _at_rank(wanted: int, ranks: Sequence[Expr], choices: Sequence[Expr]) -> Expr:
    return case((equals(rank, integer(wanted)), choice) for rank, choice in zip(ranks, choices, strict=True))
