"""Renders the printable pages. Every value is escaped, so users' text stays text."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from honam.display.formats import effect, number, percent, significant, typeset

NO_FIGURE = "–"  # noqa: RUF001


def render(template: str, **values: Any) -> str:
    page = _environment().get_template(template)
    return page.render(now=datetime.now(UTC), release=metadata.version("honam"), **values)


@cache
def _environment() -> Environment:
    templates = Environment(loader=PackageLoader("honam.display", "."), autoescape=True, undefined=StrictUndefined)
    templates.filters |= {
        "number": _figure(number),
        "percent": _figure(lambda share: percent(share, 2)),
        "loss": _figure(lambda loss: significant(loss, 5)),
        "effect": effect,
        "utc": lambda time: f"{time:%Y-%m-%d %H:%M} UTC",
    }
    return templates


def _figure(write: Callable[[float], str]) -> Callable[[Any], str]:
    return lambda value: typeset(write(value)) if isinstance(value, int | float) else NO_FIGURE
