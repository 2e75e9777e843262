"""The colours that figures share, and text as Matplotlib needs it."""

import textwrap
from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure

from honam.display.labels import printable, shortened

ORANGE, BLUE, GREY = "#D55E00", "#0072B2", "0.6"  # safe for colour blindness
COLOUR_MAP = "RdBu_r"
NOTE_HEIGHT = 0.17  # inches, for each line after the first


def literal(text: str) -> str:
    """With dollar signs escaped, as Matplotlib would typeset what lies between two."""
    return text.replace("$", r"\$")


def label_texts(values: Iterable[Any], length: int = 40) -> list[str]:
    return [literal(label) for label in shortened([printable(value) for value in values], length)]


def label_text(value: Any, length: int = 60) -> str:
    return label_texts([value], length)[0]


def wrapped(text: str, width: int) -> str:
    return literal(textwrap.fill(text, width, break_on_hyphens=False, max_lines=3, placeholder="…"))


def add_notes(figure: Figure, notes: list[str]) -> None:
    if notes:
        text = "\n".join(wrapped(note, 80) for note in notes)
        figure.supxlabel(text, fontsize="small")
        figure.set_figheight(figure.get_figheight() + NOTE_HEIGHT * text.count("\n"))
