"""One row's answer, with the field names of the HTTP API, and how a notebook shows it."""

from dataclasses import dataclass
from typing import Literal

from honam.display.html_tables import LOWERS, RAISES, Bar, facts, section, table
from honam.schema.target import Label

RowId = str | int
Ranking = Literal["complete", "shortlist"]
Reference = Literal["all", "cutoff"]

MAX_TERMS, MAX_CLASSES, TERMS_IN_A_ROW = 15, 6, 3
ROUNDING = 1e-9  # of the score: what is left below this is arithmetic, not a term


@dataclass(frozen=True)
class Interaction:
    """One interaction's part in one row's score.

    Attributes:
        features: The names of its features.
        contribution: What it adds to the score.
    """

    features: tuple[str, ...]
    contribution: float


@dataclass(frozen=True)
class Reason:
    """A feature, or a group of features with one code, that weighed against a favourable outcome.

    Attributes:
        feature: Its name. For a group, that of the feature with the largest shortfall.
        value: What the row held for that feature, or None for a missing value.
        shortfall: How far their attributions fall short of the reference, summed, on the score's scale.
        code: Its reason code, which is the feature's name by default.
        text: Its wording.
    """

    feature: str
    value: Label | None
    shortfall: float
    code: str
    text: str


@dataclass(frozen=True)
class Result:
    """One row's answer, where `baseline` + `offset` + `features` + `interactions` + `remainder` = `score`.

    What was not asked for, or does not apply to the model, is None.

    Attributes:
        prediction: The predicted label, or for a regression the amount.
        score: On the model's scale, such as the log-odds of the positive class.
        id: The caller's id for the row.
        probabilities: For each class.
        reaches_threshold: For a regression with a threshold, whether the prediction is at or above it.
        explained_class: The class whose score this is.
        spread: The score's standard error. For a model with no `interval`, only how much its bagged estimators differ.
        baseline: The mean score, with each feature drawn separately from its training values.
        offset: The row's offset, or the logarithm of its exposure.
        features: Each feature's main effect.
        interactions: The largest in magnitude, first.
        remainder: The sum of the interactions that are not listed.
        attributions: Each feature's Shapley value. With `baseline` and `offset`, they sum to `score`.
        reasons: The most adverse first. None if the model has no favourable outcome.
        audit_id: The audit record that the service committed.
        interval: The 95% limits of a regression's prediction, or of the explained class's probability. Only a compact
            model from release 3 on has one.
        model: Under a canary, the version that decided this row.
        threshold: Under a canary, that version's.
        risks: For a time to an event, its chance by each horizon.
    """

    prediction: Label
    score: float
    id: RowId | None = None
    probabilities: dict[str, float] | None = None
    reaches_threshold: bool | None = None
    explained_class: Label | None = None
    spread: float | None = None
    baseline: float | None = None
    offset: float | None = None
    features: dict[str, float] | None = None
    interactions: tuple[Interaction, ...] | None = None
    remainder: float | None = None
    attributions: dict[str, float] | None = None
    reasons: tuple[Reason, ...] | None = None
    audit_id: str | None = None
    interval: tuple[float, float] | None = None
    model: str | None = None
    threshold: float | None = None
    risks: dict[str, float] | None = None

    def _repr_html_(self) -> str:
        return _result_html(self)


def summary_row(result: Result, classes: list[str]) -> dict[str, object]:
    """The result as one line of a table."""
    largest = [f"{name} {_signed(value)}" for name, value in _terms(result)[:TERMS_IN_A_ROW]]
    first_reason = result.reasons[0].text if result.reasons else None
    return _answer(result, classes) | {"largest terms": ", ".join(largest) or None, "first reason": first_reason}


def _result_html(result: Result) -> str:
    parts = [facts(_answer(result, _likeliest_classes(result)) | {"audit id": result.audit_id})]
    if result.features is not None:
        parts.append(_sum_html("Term", "Contribution", _terms(result), result))
    if result.attributions is not None:
        parts.append(_sum_html("Feature", "Shapley value", _by_size(list(result.attributions.items())), result))
    if result.reasons:
        rows = [
            (reason.text, reason.code, "(missing)" if reason.value is None else str(reason.value), reason.shortfall)
            for reason in result.reasons
        ]
        parts.append(table(["Reason", "Code", "Value", "Shortfall"], rows))
    return section("Result", *parts)


def _likeliest_classes(result: Result) -> list[str]:
    probabilities = result.probabilities or {}
    return sorted(probabilities, key=lambda label: -probabilities[label])[:MAX_CLASSES]


def _answer(result: Result, classes: list[str]) -> dict[str, object]:
    probabilities = result.probabilities or {}
    return {
        "id": result.id,
        "prediction": str(result.prediction) if probabilities else result.prediction,
        **{f"P({label})": probabilities[label] for label in classes},
        **{f"risk by {horizon}": risk for horizon, risk in (result.risks or {}).items()},
        "reaches threshold": result.reaches_threshold,
        "explained class": None if result.explained_class is None else str(result.explained_class),
        "score": result.score,
        "spread": result.spread,
        "95% interval": result.interval and "{:.4g} to {:.4g}".format(*result.interval),
    }


def _signed(value: float) -> str:
    return f"{value:+.3g}" if abs(value) < 1000 else f"{value:+,.0f}"


def _terms(result: Result) -> list[tuple[str, float]]:
    interactions = [(" × ".join(term.features), term.contribution) for term in result.interactions or ()]
    return _by_size([*(result.features or {}).items(), *interactions])


def _by_size(named_values: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Largest first, and without the zeros of features that have no term."""
    return sorted(((name, value) for name, value in named_values if value), key=lambda each: -abs(each[1]))


def _sum_html(name_header: str, value_header: str, parts: list[tuple[str, float]], result: Result) -> str:
    """A table whose rows add up from the baseline to the score. `parts` has the largest first."""
    baseline, shown = result.baseline or 0.0, parts[:MAX_TERMS]
    if result.offset:
        shown.append(("(offset)", result.offset))
    rest = result.score - baseline - sum(value for _, value in shown)
    if abs(rest) > ROUNDING * (abs(result.score) + abs(baseline)):
        shown.append(("(all others)", rest))
    largest = max((abs(value) for _, value in shown), default=1)
    rows = [(name, value, Bar(abs(value) / largest, RAISES if value > 0 else LOWERS)) for name, value in shown]
    return table(
        [name_header, value_header, ""], [("(baseline)", baseline, None), *rows, ("(score)", result.score, None)]
    )
