"""Less discriminatory alternatives: masks that are found on half of the rows, and measured on the other half."""

import math
from collections.abc import Sequence

import numpy as np

from honam.arrays import Floats
from honam.display.formats import METRIC_NAMES
from honam.errors import InputError, quoted
from honam.interruption import checkpoint
from honam.kinds.terms import Term, as_tuples
from honam.model.model import Model
from honam.records.findings import OTHERS_GROUP, SMALL_GROUP, Alternative, Alternatives, KnownProxy
from honam.reports.choosing import mask_search
from honam.reports.choosing.equal_approval import Assessment, EqualApproval
from honam.reports.choosing.mask_search import Point, Removal
from honam.reports.fairness.proxies import proxies
from honam.reports.rows.sample import Sample
from honam.reports.statistics.jackknife import deal_folds, jackknife
from honam.reports.statistics.rates import ratio_interval, wilson

MIN_ROWS, MAX_SEARCH_ROWS, MAX_SEARCH_CELLS = 200, 20_000, 5_000_000
BUDGET = 5000
MAX_POINTS = 15
RATIO_STEP = 0.01
RATE_TOLERANCE = 0.01  # ties can keep a mask from reaching the approval rate
MIN_INFORMATION = 0.05
EVIDENCE = (
    "This is evidence for a review. It does not show that any model complies with the law, or that none better exists."
)


def alternatives(sample: Sample, approval_rate: float | None) -> Alternatives:
    """The default `approval_rate` is that of the model's own threshold."""
    model = sample.model
    searched, reported = _halves(sample)
    groups, notes = _compared_groups(searched, reported)
    rate = _own_approval_rate(sample) if approval_rate is None else approval_rate
    searching, reporting = EqualApproval(searched, groups, rate), EqualApproval(reported, groups, rate)
    start, points, tried = _search(searching)
    best = mask_search.frontier(points, above=start.ratio, step=RATIO_STEP)
    variants = [(point, _variant(model, point.removal)) for point in mask_search.evenly(best, MAX_POINTS)]
    measured = [_measure(reporting, point, variant) for point, variant in variants if variant]
    current = _measure(reporting, start, model)
    frontier = [each for each in measured if each.ratio > current.ratio]
    rejected = [each for each in measured if each.ratio <= current.ratio]
    if not sample.has_outcome.all():
        notes.append(
            f"Favourable rates and ratios are over all {len(sample):,} rows, and accuracy over the "
            f"{sample.has_outcome.sum():,} that have an outcome. It says nothing of how a mask ranks the others."
        )
    if rejected:
        notes.append(
            f"{len(rejected)} mask(s) looked better on the rows that were searched, but did not raise the ratio on the "
            "other rows. They are rejected, and are not alternatives."
        )
    if not measured:
        notes.append(f"No mask raised the ratio by {RATIO_STEP} or more on the rows that were searched.")
    metric = "auroc" if model.target.classes else "r2"
    return Alternatives(
        model=model.id,
        metric=metric,
        metric_name=METRIC_NAMES[metric],
        approval_rate=rate,
        search_rows=len(searched),
        report_rows=len(reported),
        tried=tried,
        current=current,
        frontier=frontier,
        rejected=rejected,
        proxies=_known_proxies(sample),
        notes=[*notes, EVIDENCE],
    )


def _halves(sample: Sample) -> tuple[Sample, Sample]:
    """No person is in both. Rows that the search has no time for go to the report."""
    if (labelled := int(sample.has_outcome.sum())) < MIN_ROWS:
        raise InputError("too_few_rows", f"The search needs {MIN_ROWS} rows with an outcome, and has {labelled}.")
    affordable = min(MAX_SEARCH_ROWS, max(MIN_ROWS, MAX_SEARCH_CELLS // sample.model.function.work_per_row))
    people = np.arange(len(sample)) if sample.people is None else sample.people
    draws = np.random.default_rng(1).random(people.max() + 1)[people]
    is_searched = draws < np.quantile(draws, min(0.5, affordable / len(sample)))
    return sample.take(is_searched), sample.take(~is_searched)


def _compared_groups(*halves: Sample) -> tuple[dict[str, list[int]], list[str]]:
    """For each protected column, the named groups that are not small in either half. Then notes on the others."""
    groups, notes = {}, []
    for column, (_, names) in halves[0].protected.items():
        sizes = np.min([np.bincount(half.protected[column].codes, minlength=len(names)) for half in halves], axis=0)
        named = [code for code, name in enumerate(names) if name not in (None, OTHERS_GROUP)]
        large = [
            code
            for code in named
            if sizes[code] >= SMALL_GROUP
            and all(half.persons.can_disclose(half.protected[column].codes == code) for half in halves)
        ]
        if len(large) > 1:
            groups[column] = large
        if len(large) < max(2, len(named)):
            notes.append(
                f"{quoted(column)}: {len(large)} of {len(named)} groups have {SMALL_GROUP} rows in each half. "
                + ("The others are not compared." if len(large) > 1 else "It is not compared.")
            )
    if not groups:
        message = (
            f"The search needs a protected column that has two groups of {SMALL_GROUP} rows in each half of the rows."
        )
        raise InputError("too_few_groups", " ".join([message, *notes]))
    return groups, notes


def _own_approval_rate(sample: Sample) -> float:
    favoured = sample.model.target.favours(sample.scores)
    if favoured is None or favoured.all() or not favoured.any():
        cause = "The model has no threshold" if favoured is None else "The model's threshold decides every row alike"
        raise InputError("invalid_option", f"{cause}, so give the favourable rate to compare at.")
    return float(np.average(favoured, weights=sample.weights))


def _search(judge: EqualApproval) -> tuple[Point, list[Point], int]:
    """The unmasked model's point, every usable mask's, and how many were tried.

    Terms are centred, so a mask's scores are the model's less the terms that it removes.
    """
    sample, model = judge.sample, judge.sample.model
    start = _assess_whole(judge, sample.scores)
    values = np.hstack(model.scorer.kernel().contributions(sample.positions, np.zeros(len(sample), np.int64)))
    interactions = as_tuples(model.function.interactions)
    terms = [*((feature,) for feature in range(len(model.features))), *interactions]
    has_term = np.array([name not in model.schema.optional for name in model.features])
    masked = {
        (feature,): model.schema.features_from([feature])
        for feature, name in enumerate(model.features)
        if name not in model.schema.unused
    }
    removable = [
        term for term in interactions if model.function.kind == "compact" and _variant(model, frozenset([term]))
    ]
    removes: dict[Term, list[bool]] = {
        move: [not own.isdisjoint(term) for term in terms] for move, own in masked.items()
    }
    removes |= {move: [move == term for term in terms] for move in removable}
    removed_terms = {move: np.array(flags) for move, flags in removes.items()}

    def assess(removal: Removal) -> Point | None:
        checkpoint()
        removed = np.any([removed_terms[move] for move in removal], axis=0)
        if removed[: len(model.features)][has_term].all():
            return None
        found = judge.assess(sample.scores - (values @ removed.astype(values.dtype))[:, None], sample.weights)
        if found is None or abs(found.approval_rate - start.approval_rate) > RATE_TOLERANCE:
            return None
        return Point(removal, found.accuracy, found.worst.ratio)

    points, tried = mask_search.search(list(removed_terms), assess, BUDGET)
    return Point(frozenset(), start.accuracy, start.worst.ratio), points, tried


def _assess_whole(judge: EqualApproval, scores: Floats) -> Assessment:
    found = judge.assess(scores, judge.sample.weights)
    if found is None or math.isnan(found.accuracy):
        raise InputError("too_few_rows", "In half of the rows, the predictions or the outcomes are all the same.")
    return found


def _names(model: Model, removal: Removal) -> tuple[list[str], list[list[str]]]:
    """The masked features, and the dropped interactions."""
    named = [[model.features[feature] for feature in term] for term in sorted(removal)]
    return [names[0] for names in named if len(names) == 1], [names for names in named if len(names) > 1]


def _variant(model: Model, removal: Removal) -> Model | None:
    """What publishing would give, or None if that would be refused, as for breaking a monotone constraint."""
    features, interactions = _names(model, removal)
    try:
        return model.mask(features, interactions=interactions)
    except InputError:
        return None


def _scores(variant: Model, sample: Sample) -> Floats:
    """[rows, 1]: the variant's own scores, from the positions of the features that it keeps."""
    schema = sample.model.schema
    kept: Sequence[int] = [schema.names.index(name) for name in variant.features]
    positions = sample.positions[:, kept] - schema.starts[kept] + variant.schema.starts[:-1]
    return variant.scorer.kernel().scores(np.ascontiguousarray(positions)) + sample.offsets[:, None]


def _measure(judge: EqualApproval, point: Point, variant: Model) -> Alternative:
    sample, scores = judge.sample, _scores(variant, judge.sample)
    folds = deal_folds(len(sample), sample.people)

    def statistics(fold: int) -> dict[str, float]:
        weights = sample.weights * (folds != fold)
        old, new = judge.assess(sample.scores, weights), judge.assess(scores, weights)
        if old is None or new is None:
            return {}
        changes = {"accuracy_change": new.accuracy - old.accuracy, "ratio_change": new.worst.ratio - old.worst.ratio}
        return {"accuracy": new.accuracy, **changes}

    found, estimates = _assess_whole(judge, scores), jackknife(statistics, folds)
    features, interactions = _names(sample.model, point.removal)
    names = sample.protected[found.worst.column].names
    return Alternative(
        features=features,
        interactions=interactions,
        threshold=found.splits.threshold(found.split),
        approval_rate=found.approval_rate,
        accuracy=found.accuracy,
        accuracy_interval=estimates["accuracy"].interval((-math.inf, 1.0)),
        accuracy_change=estimates["accuracy_change"].value,
        accuracy_change_interval=estimates["accuracy_change"].interval(),
        ratio=found.worst.ratio,
        ratio_interval=_ratio_interval(sample, found),
        ratio_change=estimates["ratio_change"].value,
        ratio_change_interval=estimates["ratio_change"].interval(),
        column=found.worst.column,
        lowest_group=str(names[found.worst.lowest]),
        highest_group=str(names[found.worst.highest]),
        search_accuracy=point.accuracy,
        search_ratio=point.ratio,
    )


def _ratio_interval(sample: Sample, found: Assessment) -> tuple[float, float] | None:
    approved, codes = found.splits.approved(found.split), sample.protected[found.worst.column].codes
    lowest, highest = codes == found.worst.lowest, codes == found.worst.highest
    rate, base = (float(np.average(approved[rows], weights=sample.weights[rows])) for rows in (lowest, highest))
    if not base:
        return None
    return ratio_interval(rate, wilson(rate, sample.weights[lowest]), base, wilson(base, sample.weights[highest]))


def _known_proxies(sample: Sample) -> list[KnownProxy]:
    """A proxy with no term is in no mask, since removing it changes nothing. A refit could lean on it."""
    schema = sample.model.schema
    return [
        KnownProxy(proxy.feature, column, proxy.information, has_term=proxy.feature not in schema.unused)
        for column, (codes, _) in sample.protected.items()
        for proxy in proxies(schema, sample.positions, codes, feature_differences=None, score_difference=0)
        if proxy.feature != column and proxy.information >= MIN_INFORMATION
    ]
