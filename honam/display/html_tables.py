"""The small pieces of HTML that notebook displays are made of. Every value is escaped, and long ones are cut short."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from honam.display.formats import significant

MAX_CHARACTERS = 200
BAR_WIDTH = 120  # pixels
RAISES, LOWERS = "#D55E00", "#0072B2"


class Bar(NamedTuple):
    """A table cell that shows a share, from 0 to 1, as a length."""

    share: float
    colour: str = LOWERS


def text(value: object) -> str:
    plain = significant(value, 4) if isinstance(value, float) else "" if value is None else str(value)
    if len(plain) > MAX_CHARACTERS:
        plain = plain[: MAX_CHARACTERS - 1] + "…"
    # A notebook would typeset what lies between two dollar signs, unless they are in different elements.
    return escape(plain).replace("$", "<span>$</span>")


def listing(values: Sequence[object], limit: int = 8) -> str:
    """Plain text, not yet escaped: the first few values, and how many more there are."""
    shown = ", ".join(map(str, values[:limit]))
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


def section(title: str, *parts: str) -> str:
    """`parts` are HTML from the other functions here."""
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{text(title)}</strong></p>{"".join(parts)}</div>'


def note(message: str) -> str:
    return f"<p><small>{text(message)}</small></p>"


def facts(named_values: dict[str, object]) -> str:
    """A row for each value that is not None."""
    rows = [
        f'<tr><th style="text-align:left">{text(name)}</th><td style="text-align:left">{text(value)}</td></tr>'
        for name, value in named_values.items()
        if value is not None
    ]
    return f"<table>{''.join(rows)}</table>"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rows = list(rows)
    first = rows[0] if rows else headers
    sides = ["right" if isinstance(value, float) else "left" for value in first]
    head = "".join(_cell("th", header, side) for header, side in zip(headers, sides, strict=True))
    body = [
        "<tr>" + "".join(_cell("td", value, side) for value, side in zip(row, sides, strict=True)) + "</tr>"
        for row in rows
    ]
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(body)}</tbody></table>"


def _cell(tag: str, value: object, side: str) -> str:
    if isinstance(value, Bar):
        content = f'<div style="width:{BAR_WIDTH * value.share:.0f}px;height:0.8em;background:{value.colour}"></div>'
    else:
        content = text(value)
    return f'<{tag} style="text-align:{side}">{content}</{tag}>'
