"""Where one feature's cells and ticks lie along a side of a heat map."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from honam.arrays import Floats
from honam.display.formats import significant
from honam.display.labels import knots_of, point_labels, printable, shortened
from honam.display.shape_values import Axis
from honam.kinds.compact.bands import is_jump

MIN_BULK_SHARE = 0.25  # of the range, for the middle 80% of the knots; below it, a linear scale would hide them
CODED_CELL_SHARE = 1 / 8  # of the range, for the cell of a special code or a missing value
TICK_LABEL_LENGTH = 16


@dataclass(frozen=True)
class CellLayout:
    feature: str
    title: str
    labels: list[str]
    shares: Floats
    """[points]: of the training rows."""
    knot_count: int
    edges: Floats
    """[points + 1]"""
    ticks: list[float]
    tick_labels: list[str]
    label_rows: int
    """How many lines of text the side must be long, for no two of its labels to overlap."""
    divider: float | None
    """Where the amounts end and the special codes and missing value begin."""


def cell_layout(axis: Axis, max_ticks: int) -> CellLayout:
    """Amounts get about `max_ticks` labels, and every other point its own."""
    knots, labels, name = knots_of(axis), point_labels(axis), printable(axis.feature)
    edges, ticks, tick_labels, is_uneven = _amounts(knots, labels, max_ticks)
    coded_labels, end = shortened(labels[len(knots) :], TICK_LABEL_LENGTH), float(edges[-1])
    if coded_labels:
        width = max(np.median(np.diff(edges)), CODED_CELL_SHARE * (end - edges[0])) if len(knots) else 1.0
        clear = int(np.searchsorted(ticks, end - 0.499 * width))  # any later would run into the first code's
        coded_edges = end + width * np.arange(1, len(coded_labels) + 1)
        edges = np.append(edges, coded_edges)
        ticks = ticks[:clear] + (coded_edges - width / 2).tolist()
        tick_labels = tick_labels[:clear] + coded_labels
    length = edges[-1] - edges[0]
    return CellLayout(
        feature=name,
        title=f"{name} (uneven scale)" if is_uneven else name,
        labels=labels,
        shares=np.array(axis.density),
        knot_count=len(knots),
        edges=edges,
        ticks=ticks,
        tick_labels=tick_labels,
        label_rows=math.ceil(length / min(np.diff(ticks), default=length)),
        divider=end if coded_labels and len(knots) else None,
    )


def _amounts(knots: Floats, labels: list[str], max_ticks: int) -> tuple[Floats, list[float], list[str], bool]:
    """Their cells' edges, their ticks and the ticks' labels, and whether the scale is uneven.

    It is linear, unless they are so skewed that only evenly sized cells can be read.
    """
    if not len(knots):
        return np.array([-0.5]), [], [], False
    jumps = is_jump(knots)
    has_point_cell = (jumps[1:] & jumps[:-1]).any()  # between two jumps, it would have no width
    is_linear = len(knots) > 2 and not _is_skewed(knots) and not has_point_cell
    if is_linear:
        centres, locator = knots, MaxNLocator(max_ticks, steps=[1, 2, 5, 10], integer=bool((knots % 1 == 0).all()))
        ticks = [float(tick) for tick in locator.tick_values(knots[0], knots[-1]) if knots[0] <= tick <= knots[-1]]
        tick_labels = [significant(round(tick, 12) + 0.0, digits=10) for tick in ticks]
    else:
        centres = np.arange(len(knots), dtype=float)
        ticks = np.linspace(0, len(knots) - 1, min(len(knots), max_ticks)).round().tolist()
        tick_labels = [labels[int(tick)] for tick in ticks]
    margin = np.median(np.diff(centres)) / 2 if len(centres) > 1 else 0.5
    edges = np.r_[centres[0] - margin, (centres[1:] + centres[:-1]) / 2, centres[-1] + margin]
    return edges, ticks, tick_labels, len(knots) > 2 and not is_linear


def _is_skewed(knots: Floats) -> bool:
    low, high = np.quantile(knots, [0.1, 0.9], method="nearest")
    return bool(high - low < MIN_BULK_SHARE * (knots[-1] - knots[0]))
