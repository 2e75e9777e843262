"""A version at one reading: every term, with its range and the loss that it saves, and every change since training."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from honam.display.formats import METRIC_NAMES
from honam.display.labels import point_labels
from honam.edits.added_constraints import Constraint, constraints_of
from honam.kinds.compact.function import CompactFunction
from honam.kinds.terms import as_tuples
from honam.model.importances import Importance
from honam.model.model import Model
from honam.model.shapes import MAX_FEATURES, Shape
from honam.records.entries import Change, VersionDetail
from honam.records.findings import Effect, Summary, TermSummary
from honam.reports.holdout import Holdout
from honam.reports.rows.sample import Sample
from honam.reports.statistics.metrics import figures
from honam.schema.distributions import DEVIANCES
from honam.schema.target import Label
from honam.scoring.options import explained_output

LISTED_INTERACTIONS = 10  # a compact model's are all listed
LOSSES = "log_loss", *DEVIANCES, "rmse"

Names = tuple[str, ...]


def summarise(
    version: VersionDetail, model: Model, holdout: Holdout | None, changes: list[Change], explained_class: Label | None
) -> Summary:
    label = _chosen_class(model, explained_class)
    importances = model.importances(explained_class=label)
    is_compact = isinstance(model.function, CompactFunction)
    main_effects = [term for term in importances.features if term.features[0] not in model.schema.optional]
    interactions = importances.interactions if is_compact else importances.interactions[:LISTED_INTERACTIONS]
    loss, gains = _gains(Sample.of(model, holdout)) if is_compact and holdout else (None, {})
    terms = sorted(main_effects + interactions, key=lambda term: -term.importance)
    constraints = version_constraints(version, model, changes)
    return Summary(
        model=model.id,
        description=_description(model, len(main_effects)),
        size=model.size,
        baseline=float(model.scorer.kernel().baseline[0 if label is None else explained_output(model.target, label)]),
        explained_class=importances.explained_class,
        terms=[_term_summary(model, term, label, gains.get(term.features)) for term in terms],
        has_every_term=len(interactions) == len(importances.interactions) and importances.ranking == "complete",
        loss=loss,
        unused=[name for name in model.features if name in model.schema.unused],
        monotone={each.feature: each.direction for each in constraints if not each.scope},
        changes=changes,
        loss_name=loss and METRIC_NAMES[loss],
        constraints=list(_sentences(constraints)),
    )


def _chosen_class(model: Model, wanted: Label | None) -> Label | None:
    """For a multiclass model: by default the favourable class, or else the likeliest at the baseline."""
    target = model.target
    if wanted is not None or target.outputs == 1:
        return wanted
    if target.favourable is not None:
        return target.favourable
    return target.classes[int(model.scorer.kernel().baseline.argmax())]


def _description(model: Model, main_effects: int) -> str:
    function = model.function
    kind, count = function.title, len(function.interactions)
    start = f"{kind}, with {_counted(main_effects, 'main effect')} and"
    if not function.is_complete:
        return f"{start} interactions of up to {model.order} features"
    if not count:
        return f"{start} no interactions: it is additive"
    largest = max(map(len, as_tuples(function.interactions)))
    return f"{start} {_counted(count, 'interaction')} of {'two' if largest == 2 else f'up to {largest}'} features"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _term_summary(model: Model, term: Importance, label: Label | None, gain: float | None) -> TermSummary:
    lowest = highest = None
    if len(term.features) <= MAX_FEATURES:
        lowest, highest = _extremes(model.shape(*term.features, explained_class=label).blurred())
    is_edited = model.function.is_edited(tuple(sorted(map(model.features.index, term.features))))
    return TermSummary(term.features, term.importance, lowest, highest, gain, is_edited)


def _extremes(shape: Shape) -> tuple[Effect, Effect]:
    """Over the cells that have 5 training rows or more, where the model knows which those are."""
    values = np.array(shape.contributions, float)
    if shape.counts is not None and np.any(shape.counts):
        values[np.array(shape.counts) == 0] = np.nan
    labels = [point_labels(axis) for axis in shape.axes]

    def effect(flat_index: np.intp) -> Effect:
        cell = np.unravel_index(flat_index, values.shape)
        interval = shape.interval[cell[0]] if shape.interval else None
        at = [own[point] for own, point in zip(labels, cell, strict=True)]
        return Effect(float(values[cell]), at, (interval[0], interval[1]) if interval else None)

    return effect(np.nanargmin(values)), effect(np.nanargmax(values))


def _gains(sample: Sample) -> tuple[str | None, dict[Names, float]]:
    """The loss's name and, for each term, how much lower the loss is with it than without, as a share."""
    if not sample.has_outcome.any() or not (tally := sample.tally()).can_disclose():
        return None, {}
    model, whole = sample.model, figures(tally)
    if not (loss := next((name for name in LOSSES if np.isfinite(whole.get(name, np.nan))), None)):
        return None, {}  # the follow-up ends before the horizon
    kernel, rows = model.scorer.kernel(), len(sample)
    by_output = [
        np.hstack(kernel.contributions(sample.positions, np.full(rows, output)))
        for output in range(model.target.outputs)
    ]
    contributions = np.stack(by_output, axis=-1)  # [rows, terms, outputs]
    terms = [(feature,) for feature in range(len(model.features))] + as_tuples(model.function.interactions)
    gains = {}
    for index, term in enumerate(terms):
        without = figures(replace(sample, scores=sample.scores - contributions[:, index]).tally())[loss]
        gains[tuple(model.features[feature] for feature in term)] = 1 - whole[loss] / without if without else 0.0
    return loss, gains


def _sentences(constraints: list[Constraint]) -> Iterator[str]:
    for direction, verb in (("increasing", "falls"), ("decreasing", "rises")):
        if names := [each.feature + each.scope for each in constraints if each.direction == direction]:
            yield f"The score never {verb} with a rise in: {', '.join(names)}."


def version_constraints(version: VersionDetail, model: Model, changes: list[Change]) -> list[Constraint]:
    """A compact model's are from its training and its edits. For another kind, only a job's settings tell them."""
    if isinstance(model.function, CompactFunction):
        return constraints_of(model.function, model.target, [edit for change in changes for edit in change.edits])
    return [
        Constraint(name, direction)
        for direction in ("increasing", "decreasing")
        for name in version.setting(direction) or ()
        if name not in model.schema.masked
    ]
