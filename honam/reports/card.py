"""A version's model card: one HTML file with no script, and nothing to fetch."""

from collections.abc import Mapping, Sequence
from typing import Any

from honam.entries import Event, VersionDetail
from honam.figures.svg import shape_data_url
from honam.model.importances import Importance
from honam.model.model import Model
from honam.reports.findings import Fairness
from honam.reports.templates import render
from honam.version_events import events_of, was_promoted

DRAWN_FEATURES = 12
DRAWN_PAIRS = 4
DRAWN_HIGHER_ORDERS = 2
LISTED_INTERACTIONS = 10  # a compact model's are all listed
HALF_WIDTH_FONT_SIZE, FULL_WIDTH_FONT_SIZE = 13, 10
METRICS = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "r2": "R²",
    "r_absolute": "R-absolute",
    "rmse": "RMSE",
    "accuracy": "Accuracy",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "gamma_deviance": "Gamma deviance",
    "tweedie_deviance": "Tweedie deviance",
    "poisson_deviance": "Poisson deviance",
}


def model_card(version: VersionDetail, model: Model, fairness: Fairness, history: Sequence[Event]) -> str:
    importances, target = model.importances(), model.target
    label = target.classes[target.favourable_output] if target.outputs > 1 else None
    main_effects = [term for term in importances.features if term.features[0] not in model.schema.optional]
    pairs = [term for term in importances.interactions if len(term.features) == 2]
    higher_orders = [term for term in importances.interactions if len(term.features) > 2]
    pictures = {}
    for term in main_effects[:DRAWN_FEATURES] + pairs[:DRAWN_PAIRS] + higher_orders[:DRAWN_HIGHER_ORDERS]:
        font_size = FULL_WIDTH_FONT_SIZE if len(term.features) > 2 else HALF_WIDTH_FONT_SIZE
        pictures[term.features] = shape_data_url(model.shape(*term.features, explained_class=label), font_size)
    is_compact = version.kind == "compact"
    distillation = _distillation(version.training) if is_compact else None
    return render(
        "card.html",
        version=version,
        target=target,
        metrics={title: version.metrics[key] for key, title in METRICS.items() if key in version.metrics},
        inputs={feature["name"]: feature for feature in version.schema["features"]},
        importances=importances,
        is_compact=is_compact,
        interactions=_with_steps(
            importances.interactions if is_compact else importances.interactions[:LISTED_INTERACTIONS], distillation
        ),
        distillation=distillation,
        edited=_edited_terms(model) if is_compact else [],
        pictures=pictures,
        fairness=fairness,
        history=events_of(version, history),
        was_promoted=was_promoted(version, history),
    )


def _edited_terms(model: Model) -> list[tuple[str, ...]]:
    function = model.function
    return [names for term, names in zip(function.terms, model.terms, strict=True) if function.is_edited(term)]


def _distillation(training: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """What the training job recorded as it added interactions. A model registered from Python has no such record."""
    fit = training.get("fit")
    return fit.get("compact") if isinstance(fit, Mapping) else None


def _with_steps(
    interactions: Sequence[Importance], distillation: Mapping[str, Any] | None
) -> list[tuple[Importance, Mapping[str, Any] | None]]:
    """Each interaction with the step that added it, in the order of the steps. Any without one come last."""
    remaining = {frozenset(term.features): term for term in interactions}
    listed: list[tuple[Importance, Mapping[str, Any] | None]] = []
    for step in distillation["path"] if distillation else ():
        if term := remaining.pop(frozenset(step["features"]), None):
            listed.append((term, step))
    return listed + [(term, None) for term in remaining.values()]
