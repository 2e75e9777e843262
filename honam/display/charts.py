"""What a shape's chart shows. The console, the plots and the card all draw these, and decide nothing themselves.

- Every category, special code and missing value has a label of its own, and a bar has its value beside it.
- If some categories must be left out, the largest effects stay, and the chart says so.
- Rows are drawn where they are, and a cell that has none gets no colour.
- The axis says what changes, and a note says what an effect above zero does, and whether that is worse for the person.
"""

from dataclasses import dataclass

import numpy as np

from honam.arrays import Floats, Ints
from honam.display.cell_layout import CellLayout, cell_layout
from honam.display.formats import effect
from honam.display.labels import (
    SCALE_NOTES,
    contribution_label,
    direction_note,
    in_words,
    knot_count,
    knots_of,
    multiplies,
    point_labels,
    printable,
)
from honam.display.shape_values import Axis, ShapeValues
from honam.kinds.compact.bands import is_jump

BINS = 30
MAX_BARS = 60
MAX_UNSORTED_BARS = 8
ZERO_NOTE = "This term is zero everywhere, so it has no effect on the score."
EMPTY_NOTE = "Hatched cells have few or no training rows."
UNKNOWN_ROWS_NOTE = "Cells with few or no training rows are not marked, so a strong colour may have none."


@dataclass(frozen=True)
class Points:
    """Some of a main effect's points. Each array is [points]."""

    labels: list[str]
    values: Floats
    band: Floats | None
    """[2, points]: the lower and the upper limits."""
    shares: Floats


@dataclass(frozen=True)
class Histogram:
    centres: Floats
    width: float
    shares: Floats


@dataclass(frozen=True)
class MainEffectChart:
    """A curve over the amounts, and bars for the values that have no order. A term that is zero has neither."""

    feature: str
    value_title: str
    knots: Floats
    curve: Points | None
    histogram: Histogram | None
    bars: Points | None
    view: tuple[float, float]
    """The range of contributions to show."""
    band_name: str | None
    notes: list[str]
    trend: str
    """`increasing` or `decreasing`: the way that its ordered values mostly run."""
    multiplies: bool
    """Whether exp(effect) multiplies the prediction, or the hazard."""


@dataclass(frozen=True)
class InteractionChart:
    """A heat map over two features, for each choice of the others."""

    value_title: str
    x: CellLayout
    y: CellLayout
    fixed: list[CellLayout]
    values: Floats
    """[*fixed, x, y], with NaN where there are no training rows."""
    counts: Ints | None
    limit: float
    """The colours run from minus this to this. It is 0 for a term that is zero."""
    notes: list[str]
    multiplies: bool


def main_effect_chart(shape: ShapeValues) -> MainEffectChart:
    (axis,) = shape.axes
    values, shares, labels = np.array(shape.contributions, float), np.array(axis.density), point_labels(axis)
    name, title, knots = printable(axis.feature), contribution_label(shape), knots_of(axis)
    band, band_name = _band(shape)
    bars, unordered = _bar_points(axis, values), len(values) - len(knots)
    view = _view(values, band, shares)
    if band is not None and (band.min() < view[0] or band.max() > view[1]):
        band_name = f"{band_name}, cut off where it is widest"
    notes = _reading_notes(shape) if values.any() else [ZERO_NOTE]
    if len(bars) < unordered and values.any():
        notes.append(f"Of {unordered:,} values, the {len(bars)} shown have the largest effects or the most rows.")

    def points(chosen: Ints) -> Points | None:
        if not len(chosen) or not values.any():
            return None
        own_band = None if band is None else band[:, chosen]
        return Points([labels[point] for point in chosen], values[chosen], own_band, shares[chosen])

    return MainEffectChart(
        feature=name,
        value_title=title,
        knots=knots,
        curve=points(np.arange(len(knots))),
        histogram=_histogram(shape.distribution or axis) if len(knots) else None,
        bars=points(bars),
        view=view,
        band_name=band_name if values.any() else None,
        notes=notes,
        trend=_trend(values, shares * (np.array(axis.roles) == "value")),
        multiplies=multiplies(shape.scale),
    )


def _reading_notes(shape: ShapeValues) -> list[str]:
    return [note for note in (direction_note(shape), SCALE_NOTES.get(shape.scale)) if note]


def _trend(values: Floats, shares: Floats) -> str:
    ranks = shares.cumsum() - shares / 2 - shares.sum() / 2
    return "increasing" if (shares * ranks) @ values >= 0 else "decreasing"


def _band(shape: ShapeValues) -> tuple[Floats | None, str | None]:
    """The lower and upper limits to draw, as [2, points], and what they are."""
    if shape.interval is not None:
        return np.transpose(shape.interval), "95% interval"
    if shape.spread is None:
        return None, None
    values, spread = np.array(shape.contributions), np.array(shape.spread)
    return np.stack([values - spread, values + spread]), "Spread: ±1 standard deviation over the estimators"


def _view(values: Floats, band: Floats | None, shares: Floats) -> tuple[float, float]:
    """Where rows are few, a band can be wide enough to flatten the curve, so not all of it is shown."""
    low, high = min(values.min(), 0), max(values.max(), 0)
    if band is not None:
        room = max(np.ptp(values), (band[1] - band[0]) @ shares)
        low, high = np.clip(band.min(), low - room, low), np.clip(band.max(), high, high + room)
    return float(low), float(high)


def _bar_points(axis: Axis, values: Floats) -> Ints:
    """Many categories are sorted by their effect. A few, and special codes, keep their own order."""
    points = np.arange(knot_count(axis), len(values))
    if len(points) > MAX_BARS:
        largest = points[np.argsort(-np.abs(values[points]), kind="stable")[: MAX_BARS // 2]]
        others = np.setdiff1d(points, largest)
        points = np.union1d(largest, commonest(np.array(axis.density), others, MAX_BARS - len(largest)))
    if axis.kind == "categorical" and len(points) > MAX_UNSORTED_BARS:
        return points[np.argsort(-values[points], kind="stable")]
    return points


def commonest(shares: Floats, points: Ints, count: int) -> Ints:
    """The `count` of `points` that have the most training rows, in their order on the axis."""
    return np.sort(points[np.argsort(-shares[points], kind="stable")[:count]])


def _histogram(axis: Axis) -> Histogram:
    """A bar at each knot or, if there are many, in equal bins."""
    knots, shares = knots_of(axis), np.array(axis.density[: knot_count(axis)])
    if len(knots) <= BINS:
        return Histogram(knots, 0.8 * float(min(np.diff(knots)[~is_jump(knots)], default=1)), shares)
    edges, width = np.linspace(knots[0], knots[-1], BINS + 1, retstep=True)
    # Knots are quantiles, so a share far above the usual is of rows that have that very value, such as 0. Those stay
    # at the knot. The rest lie around it, and are spread halfway to its neighbours, but no further than half a bin.
    spread = np.minimum(shares, 2 * np.median(shares))
    reach = np.minimum(np.diff(knots), width) / 2
    starts, ends = knots - np.r_[0, reach], knots + np.r_[reach, 0]
    is_point = ends == starts
    spread[is_point] = 0
    below = np.clip((edges[:, None] - starts) / np.where(is_point, 1, ends - starts), 0, 1) @ spread
    in_bins = np.diff(below) + np.histogram(knots, edges, weights=shares - spread)[0]
    return Histogram(edges[:-1] + width / 2, float(width), in_bins)


def interaction_chart(shape: ShapeValues, max_ticks: int = 6) -> InteractionChart:
    order = _axis_order(shape.axes)
    *fixed, x, y = (cell_layout(shape.axes[place], max_ticks) for place in order)
    values = np.array(shape.contributions, float).transpose(order)
    counts = None if shape.counts is None else np.array(shape.counts).transpose(order)
    notes = _reading_notes(shape) if values.any() else [ZERO_NOTE]
    if counts is None and values.any():
        notes.append(UNKNOWN_ROWS_NOTE)
    elif counts is not None and not counts.all():
        values[counts == 0] = np.nan
        notes.append(EMPTY_NOTE)
    limit = float(np.abs(np.nan_to_num(values)).max())
    is_log = multiplies(shape.scale)
    if limit:
        notes += _extreme_notes([*fixed, x, y], values, is_log)
    return InteractionChart(contribution_label(shape), x, y, fixed, values, counts, limit, notes, is_log)


def _extreme_notes(layouts: list[CellLayout], values: Floats, is_log: bool) -> list[str]:
    """A colour is no figure, and neither paper nor a keyboard can hover."""
    notes = []
    for name, index in (("Highest", np.nanargmax(values)), ("Lowest", np.nanargmin(values))):
        cell = np.unravel_index(index, values.shape)
        places = [_place(layout, int(point)) for layout, point in zip(layouts, cell, strict=True)]
        notes.append(f"{name}: {effect(float(values[cell]), is_log)}, where {' and '.join(places)}.")
    return notes


def _place(layout: CellLayout, point: int) -> str:
    label = layout.labels[point]
    return f"{layout.feature} is {in_words(label) if point < layout.knot_count else label}"


def _axis_order(axes: list[Axis]) -> list[int]:
    """The fixed features, and then the two with the most points. Of those, the one with more names runs down."""
    by_size = sorted(range(len(axes)), key=lambda place: -len(axes[place].values))
    mapped = sorted(sorted(by_size[:2]), key=lambda place: len(axes[place].values) * (axes[place].kind != "numeric"))
    return sorted(by_size[2:]) + mapped
