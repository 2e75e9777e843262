"""How a notebook shows one result, and a batch of them."""

from dataclasses import replace

from honam.html_tables import LOWERS, RAISES, Bar, facts, note, section, table
from honam.model.results import Result
from honam.scoring.predictions import Predictions

MAX_ROWS, MAX_TERMS, MAX_CLASSES, MAX_WARNINGS = 10, 15, 6, 3
TERMS_IN_A_ROW = 3
ROUNDING = 1e-9  # of the score: what is left below this is arithmetic, not a term


def result_html(result: Result) -> str:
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


def predictions_html(predictions: Predictions) -> str:
    # Only the rows that are shown become `Result`s, which a large batch would take long to build.
    results = replace(predictions, _results=predictions._results.select(slice(MAX_ROWS))).results
    parts = []
    if results:
        index = range(len(results)) if predictions._index is None else predictions._index[: len(results)]
        classes = list(results[0].probabilities or ())[:MAX_CLASSES]
        rows = [{"": str(label)} | _summary(result, classes) for label, result in zip(index, results, strict=True)]
        headers = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        parts.append(table(headers, [[row[name] for name in headers] for row in rows]))
        shown = f"The first {len(results)} rows are shown. " if len(results) < len(predictions) else ""
        parts.append(note(f"{shown}Scores are on the {predictions.scale} scale. to_frame() has every row and column."))
    parts += [note(f"Warning: {warning.message}") for warning in predictions.warnings[:MAX_WARNINGS]]
    if more := len(predictions.warnings[MAX_WARNINGS:]) + predictions.warnings_omitted:
        parts.append(note(f"And {more:,} more warning(s)."))
    source = f" from {predictions.model}" if predictions.model else ""
    return section(f"{len(predictions):,} prediction(s){source}", *parts)


def _likeliest_classes(result: Result) -> list[str]:
    probabilities = result.probabilities or {}
    return sorted(probabilities, key=lambda label: -probabilities[label])[:MAX_CLASSES]


def _answer(result: Result, classes: list[str]) -> dict[str, object]:
    probabilities = result.probabilities or {}
    return {
        "id": result.id,
        "prediction": str(result.prediction) if probabilities else result.prediction,
        **{f"P({label})": probabilities[label] for label in classes},
        "reaches threshold": result.reaches_threshold,
        "explained class": None if result.explained_class is None else str(result.explained_class),
        "score": result.score,
        "spread": result.spread,
    }


def _summary(result: Result, classes: list[str]) -> dict[str, object]:
    largest = [f"{name} {_signed(value)}" for name, value in _terms(result)[:TERMS_IN_A_ROW]]
    first_reason = result.reasons[0].text if result.reasons else None
    return _answer(result, classes) | {"largest terms": ", ".join(largest) or None, "first reason": first_reason}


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
