"""Renders the printable pages. Every value is escaped, so users' text stays text."""

from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

NO_FIGURE = "–"  # noqa: RUF001


def render(template: str, **values: Any) -> str:
    return (
        _environment().get_template(template).render(now=datetime.now(UTC), release=metadata.version("honam"), **values)
    )


@cache
def _environment() -> Environment:
    templates = Environment(loader=PackageLoader("honam.display", "."), autoescape=True, undefined=StrictUndefined)
    templates.filters |= {
        "number": _number,
        "percent": _percent,
        "loss": "{:.5g}".format,
        "utc": lambda time: f"{time:%Y-%m-%d %H:%M} UTC",
    }
    return templates


def _number(value: Any) -> str:
    if not isinstance(value, int | float):
        return NO_FIGURE
    if abs(value) >= 1000:
        text = f"{value:,.0f}"
    elif abs(value) < 0.01:
        text = f"{value:.3g}"
    else:
        text = f"{value:.3f}"
    return text.replace("-", "−")


def _percent(share: float | None) -> str:
    return NO_FIGURE if share is None else f"{share:.2%}".replace("-", "−")
