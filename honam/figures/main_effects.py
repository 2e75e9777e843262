"""A main effect: a curve over the knots, and beside it bars for the values that have no order."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from honam.arrays import Floats
from honam.figures.style import BLUE, GREY, ZERO_NOTE, commonest, contribution_label, knots_of, label_text, point_labels
from honam.kinds.compact.bands import is_jump
from honam.model.shapes import Shape

BINS = 30
MAX_BARS = 30
CURVE_WIDTH = 6  # in bars
MAX_UPRIGHT_CHARACTERS = 9  # in each unit of that width, past which the bars' labels are slanted
BAND_ALPHA = 0.2


def main_effect_figure(shape: Shape) -> Figure:
    """The term is above, and the share of the training rows below."""
    (axis,) = shape.axes
    values, density, knots = np.array(shape.contributions), np.array(axis.density), knots_of(axis)
    band, band_name = _band(shape)
    unordered = np.arange(len(knots), len(values))
    bars = commonest(axis, unordered, MAX_BARS)
    widths = []
    if len(knots):
        widths.append(CURVE_WIDTH)
    if len(bars):
        widths.append(min(len(bars), CURVE_WIDTH))
    figure = Figure((7.5, 4.4), layout="constrained")
    grid = figure.subplots(2, len(widths), sharex="col", squeeze=False, width_ratios=widths, height_ratios=[4, 1])

    if len(knots):
        top, bottom = grid[:, 0]
        top.plot(knots, values[: len(knots)], color=BLUE)
        if band is not None:
            top.fill_between(knots, *band[:, : len(knots)], color=BLUE, alpha=BAND_ALPHA, linewidth=0)
        _draw_density(bottom, knots, density[: len(knots)])
        bottom.locator_params(axis="x", integer=bool((knots % 1 == 0).all()))
    if len(bars):
        top, bottom = grid[:, -1]
        positions, all_labels = range(len(bars)), point_labels(axis)
        top.bar(positions, values[bars], yerr=None if band is None else np.abs(band - values)[:, bars], color=BLUE)
        bottom.bar(positions, density[bars], color=GREY)
        labels = [all_labels[bar] for bar in bars]
        room = MAX_UPRIGHT_CHARACTERS * CURVE_WIDTH * widths[-1] / sum(widths)
        if len(bars) > 1 and max(map(len, labels)) * len(bars) > room:
            bottom.set_xticks(positions, labels, rotation=45, ha="right", rotation_mode="anchor", fontsize="small")
        else:
            bottom.set_xticks(positions, labels)
        top.sharey(grid[0, 0])
        bottom.sharey(grid[1, 0])

    for top in grid[0]:
        top.axhline(0, color=GREY, linewidth=0.8)
    name = label_text(axis.feature)
    if len(bars) < len(unordered):
        name += f" (the {len(bars)} commonest of {len(unordered):,})"
    grid[0, 0].set_ylabel(textwrap.fill(contribution_label(shape), 24, break_on_hyphens=False))
    grid[1, 0].set(xlabel=name, ylabel="Rows")
    if band is not None:
        low, high = _view(values, band, density)
        if band.min() < low or band.max() > high:
            bottom_limit, top_limit = grid[0, 0].get_ylim()
            grid[0, 0].set_ylim(max(low, bottom_limit), min(high, top_limit))
            band_name += ", cut off where it is widest"
        key = Patch(color=BLUE, alpha=BAND_ALPHA, linewidth=0) if len(knots) else _whisker_key()
        figure.legend([key], [band_name], loc="outside upper right", frameon=False, fontsize="small")
    if not values.any():
        figure.supxlabel(ZERO_NOTE, fontsize="small")
    return figure


def _band(shape: Shape) -> tuple[Floats | None, str]:
    """The lower and upper limits to draw, as [2, points], and what they are."""
    if shape.interval is not None:
        return np.transpose(shape.interval), "95% interval"
    if shape.spread is None:
        return None, ""
    values, spread = np.array(shape.contributions), np.array(shape.spread)
    return np.stack([values - spread, values + spread]), "Spread: ±1 standard deviation over the bagged estimators"


def _view(values: Floats, band: Floats, density: Floats) -> tuple[float, float]:
    """The most of the vertical axis to show. Where rows are few, a band can be wide enough to flatten the curve."""
    mean_width = (band[1] - band[0]) @ density
    room = max(np.ptp(values), mean_width)
    return values.min() - room, values.max() + room


def _whisker_key() -> Line2D:
    return Line2D([], [], color="black", linestyle="", marker="|", markersize=12, markeredgewidth=1.5)


def _draw_density(axes: Axes, knots: Floats, density: Floats) -> None:
    """A bar at each knot, or a histogram if there are many."""
    if len(knots) <= BINS:
        axes.bar(
            knots, density, width=0.8 * min(np.diff(knots)[~is_jump(knots)], default=1), color=GREY, edgecolor=GREY
        )
        return
    # Knots lie unevenly, so each one's share is spread halfway to its neighbours.
    knot_edges = np.r_[knots[0], (knots[1:] + knots[:-1]) / 2, knots[-1]]
    bin_edges = np.linspace(knots[0], knots[-1], BINS + 1)
    cumulative = np.interp(bin_edges, knot_edges, np.cumsum([0, *density]))
    axes.stairs(np.diff(cumulative), bin_edges, fill=True, color=GREY)
