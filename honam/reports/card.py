"""A version's model card: one HTML file with no script, and nothing to fetch."""

import io
import threading
import warnings
from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context

from honam.entries import Event, VersionDetail
from honam.model.model import Model
from honam.model.shapes import Shape
from honam.plots import shape_plot
from honam.reports.findings import Fairness

DRAWN_FEATURES = 12
DRAWN_PAIRS = 2
METRICS = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "r2": "R²",
    "r_absolute": "R-absolute",
    "rmse": "RMSE",
    "accuracy": "Accuracy",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "poisson_deviance": "Poisson deviance",
}
_MATPLOTLIB_LOCK = threading.Lock()  # Matplotlib's settings are global


def model_card(version: VersionDetail, model: Model, fairness: Fairness, history: Sequence[Event]) -> str:
    importances, target = model.importances(), model.target
    label = target.classes[target.favourable_output] if target.outputs > 1 else None
    pairs = [term for term in importances.interactions if len(term.features) == 2]
    drawn = importances.features[:DRAWN_FEATURES] + pairs[:DRAWN_PAIRS]
    templates = Environment(loader=PackageLoader("honam.reports", "."), autoescape=True, undefined=StrictUndefined)
    templates.filters |= {"number": _number, "utc": lambda time: f"{time:%Y-%m-%d %H:%M} UTC"}
    return templates.get_template("card.html").render(
        version=version,
        target=target,
        metrics={title: version.metrics[key] for key, title in METRICS.items() if key in version.metrics},
        inputs={feature["name"]: feature for feature in version.schema["features"]},
        importances=importances,
        pictures={term.features: _svg_data_url(model.shape(*term.features, explained_class=label)) for term in drawn},
        fairness=fairness,
        history=history,
        now=datetime.now(UTC),
        release=metadata.version("honam"),
    )


def _number(value: Any) -> str:
    if not isinstance(value, int | float):
        return "–"  # noqa: RUF001
    if abs(value) >= 1000:
        text = f"{value:,.0f}"
    elif abs(value) < 0.01:
        text = f"{value:.3g}"
    else:
        text = f"{value:.3f}"
    return text.replace("-", "−")


def _svg_data_url(shape: Shape) -> str:
    """As an image, an SVG can run nothing. Its text is left to the browser, which has fonts for every script."""
    svg = io.BytesIO()
    with (
        _MATPLOTLIB_LOCK,
        rc_context({"svg.fonttype": "none", "font.size": 13}),
        warnings.catch_warnings(action="ignore"),
    ):
        shape_plot(shape).savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
