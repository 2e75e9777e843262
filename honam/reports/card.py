"""A version's model card: one HTML file with no script, and nothing to fetch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from honam.display.formats import METRIC_MEANINGS, METRIC_NAMES
from honam.display.labels import multiplies, outcome_name
from honam.display.shape_values import Axis
from honam.display.svg import shape_data_url
from honam.display.templates import render
from honam.display.term_tables import TermTable, term_table
from honam.interruption import checkpoint
from honam.model.model import Model
from honam.model.shapes import MAX_FEATURES, Shape
from honam.records.actions import PROTECTION_ACTIONS, REQUEST_ACTIONS
from honam.records.entries import Event, VersionDetail
from honam.records.findings import SMALL_GROUP, Cutoff, Cutoffs, Fairness, Performance, Summary
from honam.records.lineage import events_of, was_promoted
from honam.reports.summary import version_constraints

MAX_PICTURES, MAX_PRINTED_SIZE = 200, 1000
HALF_WIDTH_FONT_SIZE, FULL_WIDTH_FONT_SIZE = 13, 10
APPROVAL_ACTIONS = *PROTECTION_ACTIONS, *REQUEST_ACTIONS
LISTED_APPROVAL_RATES = np.arange(1, 10) / 10


def model_card(
    version: VersionDetail,
    model: Model,
    *,
    summary: Summary,
    fairness: Fairness,
    cutoffs: Cutoffs | None,
    performance: Performance,
    history: Sequence[Event],
) -> str:
    drawn = [term.features for term in summary.terms if len(term.features) <= MAX_FEATURES][:MAX_PICTURES]
    return render(
        "card.html",
        version=version,
        target=model.target,
        summary=summary,
        constraints=version_constraints(version, model, summary.changes),
        multiplies=multiplies(model.target.scale),
        meanings={key: (name, METRIC_MEANINGS[key]) for key, name in METRIC_NAMES.items()},
        outcome_name=outcome_name,
        few_rows=SMALL_GROUP,
        class_importances=_class_importances(model),
        distillation=_distillation(version.training) if version.kind == "compact" else None,
        tables=_tables(model),
        baselines=model.scorer.kernel().baseline.tolist(),
        pictures=list(_pictures(model, sorted(drawn, key=len))),
        fairness=fairness,
        cutoffs=_listed_cutoffs(cutoffs.cutoffs) if cutoffs else [],
        performance=performance,
        changing_effects=_changing_effects(version, performance),
        approvals=[event for event in events_of(version, history) if event.alias or event.action in APPROVAL_ACTIONS],
        was_promoted=was_promoted(version, history),
    )


def _class_importances(model: Model) -> dict[tuple[str, ...], list[float]]:
    """For a multiclass model, each term's importance for each class."""
    by_term: dict[tuple[str, ...], list[float]] = {}
    for label in model.target.classes if model.target.outputs > 1 else ():
        importances = model.importances(explained_class=label)
        for term in importances.features + importances.interactions:
            by_term.setdefault(term.features, []).append(term.importance)
    return by_term


def _tables(model: Model) -> list[TermTable] | None:
    """Every term, or None if the model is too large to print."""
    if model.size is None or model.size > MAX_PRINTED_SIZE:
        return None
    is_multiclass = model.target.outputs > 1
    shapes = [_with_classes(model, term) if is_multiclass else model.shape(*term).blurred() for term in model.terms]
    return list(map(term_table, shapes))


def _pictures(model: Model, terms: Sequence[tuple[str, ...]]) -> Iterator[dict[str, Any]]:
    for features in terms:
        checkpoint()
        shape = _shape_of_classes(model, features) if model.target.outputs > 1 else model.shape(*features).blurred()
        is_wide = len(shape.axes) > 2
        url = shape_data_url(shape, FULL_WIDTH_FONT_SIZE if is_wide else HALF_WIDTH_FONT_SIZE)
        yield {"features": features, "url": url, "is_wide": is_wide}


def _shape_of_classes(model: Model, features: tuple[str, ...]) -> Shape:
    """A term of three features has no room for an axis of classes, so its largest class is drawn."""
    if len(features) <= 2:
        return _with_classes(model, features)
    shapes = [model.shape(*features, explained_class=label).blurred() for label in model.target.classes]
    return max(shapes, key=lambda shape: np.average(np.abs(np.array(shape.contributions)), weights=_rows(shape)))


def _with_classes(model: Model, features: tuple[str, ...]) -> Shape:
    """The classes are one more axis."""
    classes = model.target.classes
    shapes = [model.shape(*features, explained_class=label).blurred() for label in classes]
    first, count = shapes[0], len(classes)
    class_axis = Axis(model.target.name, "categorical", list(classes), ["value"] * count, [0.0] * count)
    return replace(
        first,
        explained_class=None,
        higher_is_favourable=None,
        axes=[*first.axes, class_axis],
        contributions=np.stack([np.array(shape.contributions) for shape in shapes], axis=-1).tolist(),
        counts=np.stack([_rows(first)] * count, axis=-1).tolist() if first.counts or len(features) == 1 else None,
    )


def _rows(shape: Shape) -> Any:
    """[*points]: the training rows at each, or ones where that is not known."""
    return np.array(shape.counts) if shape.counts else np.ones(np.array(shape.contributions).shape, np.int64)


def _listed_cutoffs(cutoffs: Sequence[Cutoff]) -> list[Cutoff]:
    """The version's own, and the nearest to each tenth of the favourable rate."""
    rates = np.array([cutoff.approval_rate for cutoff in cutoffs])
    nearest = {np.abs(rates - rate).argmin() for rate in LISTED_APPROVAL_RATES}
    return [cutoff for index, cutoff in enumerate(cutoffs) if cutoff.is_current or index in nearest]


def _changing_effects(version: VersionDetail, performance: Performance) -> list[str]:
    """The warnings from the rows since launch, the held-out rows and the training rows, once for each feature."""
    found = version.changing_effects
    for measured in (performance.training, performance):
        found |= measured.time_to_event.changing_effects if measured.time_to_event else {}
    return list(found.values())


def _distillation(training: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """What the training job recorded as it added interactions. A model registered from Python has no such record."""
    fit = training.get("fit")
    return fit.get("compact") if isinstance(fit, Mapping) else None
