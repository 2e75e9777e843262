"""Where one feature's cells and ticks lie along a side of a heat map."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from honam.arrays import Floats
from honam.figures.style import knots_of, label_text, number_text, point_labels
from honam.kinds.compact.bands import is_jump
from honam.model.shapes import Axis

MIN_BULK_SHARE = 0.25  # of the range, for the middle 80% of the knots; below it, a linear scale would hide them
CODED_CELL_SHARE = 1 / 8  # of the range, for the cell of a special code or a missing value
CATEGORY_TICKS_PER_NUMERIC_TICK = 4


class CellLayout(NamedTuple):
    edges: Floats
    """[points + 1]"""
    ticks: list[float]
    tick_labels: list[str]
    title: str
    divider: float | None
    """Where the amounts end and the special codes and missing value begin."""


def cell_layout(axis: Axis, max_ticks: int) -> CellLayout:
    """Amounts are on a linear scale, unless they are so skewed that only evenly sized cells can be read."""
    knots, labels, title = knots_of(axis), point_labels(axis), label_text(axis.feature)
    if not len(knots):
        step = math.ceil(len(labels) / (CATEGORY_TICKS_PER_NUMERIC_TICK * max_ticks))
        return CellLayout(np.arange(len(labels) + 1) - 0.5, [*range(0, len(labels), step)], labels[::step], title, None)

    jumps = is_jump(knots)
    has_point_cell = (jumps[1:] & jumps[:-1]).any()  # between two jumps, it would have no width
    if len(knots) > 2 and not _is_skewed(knots) and not has_point_cell:
        centres, locator = knots, MaxNLocator(max_ticks, steps=[1, 2, 5, 10], integer=bool((knots % 1 == 0).all()))
        ticks = [float(tick) for tick in locator.tick_values(knots[0], knots[-1]) if knots[0] <= tick <= knots[-1]]
        tick_labels = [number_text(round(tick, 12) + 0.0, digits=10) for tick in ticks]
    else:
        centres = np.arange(len(knots), dtype=float)
        ticks = np.linspace(0, len(knots) - 1, min(len(knots), max_ticks)).round().tolist()
        tick_labels = [labels[int(tick)] for tick in ticks]
        if len(knots) > 2:
            title += " (uneven scale)"
    margin = np.median(np.diff(centres)) / 2 if len(centres) > 1 else 0.5
    edges = np.r_[centres[0] - margin, (centres[1:] + centres[:-1]) / 2, centres[-1] + margin]

    coded_labels, end = labels[len(knots) :], float(edges[-1])
    width = max(2 * margin, CODED_CELL_SHARE * (end - edges[0]))
    coded_edges = end + width * np.arange(1, len(coded_labels) + 1)
    return CellLayout(
        edges=np.append(edges, coded_edges),
        ticks=ticks + (coded_edges - width / 2).tolist(),
        tick_labels=tick_labels + coded_labels,
        title=title,
        divider=end if coded_labels else None,
    )


def _is_skewed(knots: Floats) -> bool:
    low, high = np.quantile(knots, [0.1, 0.9], method="nearest")
    return bool(high - low < MIN_BULK_SHARE * (knots[-1] - knots[0]))
