"""Finds a last row that holds totals, by its label or else by the target's value."""

import re

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.errors import quoted
from honam_training.problems import FileProblem, FileProblems
from honam_training.reading.lines import NUMBER_SHARE
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import place_of

LABEL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
LABELLED_TOLERANCE = 1e-3
UNLABELLED_TOLERANCE = 1e-4  # tighter, since the sum is then the only evidence


def labelled_totals(cells: pd.DataFrame, options: ReadOptions) -> dict[int, FileProblem]:
    """The last line, if it is labelled as a total and holds a sum or has that label in a column of numbers.

    `cells` is the text of a file's last part, so a total may well exceed the sum of the rows above it.
    """
    if len(cells) < 3:
        return {}
    is_label = cells.iloc[-1].map(lambda cell: bool(LABEL.fullmatch(cell.strip())))
    if not is_label.any():
        return {}
    numbers = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    last, above = numbers.iloc[-1], numbers.iloc[:-1]
    is_sum = (last > above.abs().sum()) | np.isclose(above.sum(), last, rtol=LABELLED_TOLERANCE)
    has_sum = (is_sum & (above.count() > 1) & (last != 0)).any()
    is_label_among_numbers = (is_label & (above.count() >= NUMBER_SHARE * len(above))).any()
    return {int(cells.index[-1]): _problem(cells, options)} if has_sum or is_label_among_numbers else {}


def refuse_summed_target(rows: pd.DataFrame, outcomes: Floats, target: str, options: ReadOptions) -> None:
    """Raise if a regression's last outcome is the sum of the rest. That needs no label, and suits any format."""
    last, above = outcomes[-1], outcomes[:-1]
    if last > above.max() and np.isclose(last, above.sum(), rtol=UNLABELLED_TOLERANCE):
        raise FileProblems([_problem(rows, options, f": its {quoted(target)} is the sum of the rest")])


def _problem(rows: pd.DataFrame, options: ReadOptions, evidence: str = "") -> FileProblem:
    cause = f"{place_of(rows, -1)} looks like a row of totals{evidence}."
    if rows.index.name != "line":  # only a file of lines has a footer to skip
        return FileProblem("footer", cause, alternative="Remove it.")
    return FileProblem("footer", cause, {"skip_footer": options.skip_footer + 1})
