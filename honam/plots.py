"""Matplotlib figures of one result or of one shape, from a `Model` or a `Client` alike."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from honam.arrays import Floats
from honam.errors import InputError
from honam.model.results import Result
from honam.model.shapes import Axis, Shape

__all__ = ["pair_heat_map", "shape_plot", "waterfall"]

ORANGE, BLUE, GREY = "#D55E00", "#0072B2", "0.6"  # safe for colour blindness
COLOUR_MAP = "RdBu_r"
MAX_TICKS = 12
BINS = 30
PANEL_WIDTH = 6  # of a curve, in bars


def waterfall(result: Result, terms: int = 12) -> Figure:
    """Draw one row's largest terms as steps from the baseline to the score.

    Args:
        result: One of the `results` of `predict` or `explain`.
        terms: The most terms to draw. The others are summed in one last bar.

    Returns:
        A Matplotlib figure. Save it with `savefig`.

    Raises:
        InputError: If the result was asked for without contributions.

    Examples:
        >>> from honam import HONAMClassifier
        >>> from honam_training.simulated import simulated_credit
        >>> rows = simulated_credit(500)
        >>> labels = rows.pop("outcome")
        >>> model = HONAMClassifier(order=2, random_state=0).fit(rows, labels).model_
        >>> waterfall(model.predict(rows[:1]).results[0], terms=5).savefig("waterfall.png")
    """
    contributions = _terms(result)
    if result.offset:
        contributions[("offset",)] = result.offset
    shown = sorted(contributions.items(), key=lambda term: -abs(term[1]))[:terms]
    labels = [" × ".join(map(_label_text, names)) for names, _ in shown]
    steps = [contribution for _, contribution in shown]
    baseline = result.baseline or 0.0
    if len(shown) < len(contributions) or result.remainder:
        labels.append("all other terms")
        steps.append(result.score - baseline - sum(steps))
    figure, axes = _new_figure(width=8, height=1.4 + 0.32 * len(steps))
    starts = baseline + np.cumsum(steps) - steps
    colours = [ORANGE if step > 0 else BLUE for step in steps]
    bars = axes.barh(range(len(steps)), steps, left=starts, color=colours, tick_label=labels)
    step_labels = [f"{step:+.3g}" if abs(step) < 1000 else f"{step:+,.0f}" for step in steps]
    axes.bar_label(bars, step_labels, padding=3, fontsize=8)
    for name, value, style in (("baseline", baseline, ":"), ("score", result.score, "--")):
        axes.axvline(value, color=GREY, linestyle=style, label=f"{name} {value:,.6g}", zorder=0)
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def pair_heat_map(result: Result, features: int = 20) -> Figure:
    """Draw one row's terms as a matrix, with main effects on the diagonal and pairs off it.

    Args:
        result: One of the `results` of `predict` or `explain`. Ask for `top_interactions="all"`, or the pairs that
            it does not list stay blank.
        features: The most features to draw, those with the largest terms first.

    Returns:
        A Matplotlib figure.

    Raises:
        InputError: If the result was asked for without contributions.
    """
    terms = {names: value for names, value in _terms(result).items() if len(names) <= 2}
    weights = {
        name: sum(abs(value) for names, value in terms.items() if name in names) for name in result.features or ()
    }
    names = sorted(weights, key=lambda name: -weights[name])[:features]
    cells = [[terms.get((a,) if a == b else (a, b), terms.get((b, a), np.nan)) for b in names] for a in names]
    figure, axes = _new_figure(3.5 + 0.3 * len(names), 2.5 + 0.3 * len(names))
    figure.colorbar(axes.imshow(cells, cmap=COLOUR_MAP, norm=CenteredNorm()), label="Contribution")
    axes.set_xticks(range(len(names)), map(_label_text, names), rotation=60, ha="right")
    axes.set_yticks(range(len(names)), map(_label_text, names))
    return figure


def shape_plot(shape: Shape) -> Figure:
    """Draw a term over its features' values, with the share of the training rows at each.

    Args:
        shape: From `Model.shape` or `Client.shape`. One feature gives a curve or bars, and a pair gives a heat map.

    Returns:
        A Matplotlib figure.
    """
    return _single_shape(shape) if len(shape.axes) == 1 else _pair_shape(shape)


def _single_shape(shape: Shape) -> Figure:
    """A curve over the knots, and beside it bars for the values that have no order. The density lies below each."""
    (axis,) = shape.axes
    values = np.array(shape.contributions)
    spread = np.array(shape.spread or np.zeros(len(values)))
    knot_count = axis.roles.count("value") if axis.kind == "numeric" else 0
    bar_count = len(values) - knot_count
    widths = []
    if knot_count:
        widths.append(PANEL_WIDTH)
    if bar_count:
        widths.append(min(bar_count, PANEL_WIDTH))
    figure = Figure((7.5, 4.2), layout="constrained")
    grid = figure.subplots(2, len(widths), sharex="col", squeeze=False, width_ratios=widths, height_ratios=[4, 1])
    if knot_count:
        top, bottom = grid[:, 0]
        knots = np.array(axis.values[:knot_count])
        curve, band = values[:knot_count], spread[:knot_count]
        top.plot(knots, curve, color=BLUE)
        top.fill_between(knots, curve - band, curve + band, color=BLUE, alpha=0.2, linewidth=0)
        _draw_density(bottom, knots, axis.density[:knot_count])
    if bar_count:
        top, bottom = grid[:, -1]
        positions = range(bar_count)
        top.bar(positions, values[knot_count:], yerr=spread[knot_count:] if shape.spread else None, color=BLUE)
        bottom.bar(positions, axis.density[knot_count:], color=GREY)
        bottom.set_xticks(positions, _labels(axis)[knot_count:], rotation=45 if bar_count > 5 else 0)
        top.sharey(grid[0, 0])
    for top in grid[0]:
        top.axhline(0, color=GREY, linewidth=0.8)
    grid[0, 0].set_ylabel(textwrap.fill(_contribution_label(shape), 24, break_on_hyphens=False))
    grid[1, 0].set(xlabel=_label_text(axis.feature), ylabel="Rows")
    return figure


def _draw_density(axes: Axes, knots: Floats, density: Sequence[float]) -> None:
    """A bar at each knot, or a histogram if there are many."""
    if len(knots) <= BINS:
        axes.bar(knots, density, width=0.8 * min(np.diff(knots), default=1), color=GREY, edgecolor=GREY)
        return
    # Knots lie unevenly, so each one's share is spread halfway to its neighbours.
    knot_edges = np.r_[knots[0], (knots[1:] + knots[:-1]) / 2, knots[-1]]
    bin_edges = np.linspace(knots[0], knots[-1], BINS + 1)
    cumulative = np.interp(bin_edges, knot_edges, np.cumsum([0, *density]))
    axes.stairs(np.diff(cumulative), bin_edges, fill=True, color=GREY)


def _pair_shape(shape: Shape) -> Figure:
    x_axis, y_axis = shape.axes
    figure = Figure((8, 6), layout="constrained")
    (above, corner), (axes, beside) = figure.subplots(2, 2, width_ratios=[7, 1], height_ratios=[1, 6])
    image = axes.imshow(
        np.array(shape.contributions).T, cmap=COLOUR_MAP, norm=CenteredNorm(), origin="lower", aspect="auto"
    )
    figure.colorbar(image, ax=beside, label=_contribution_label(shape), fraction=0.3)
    above.bar(range(len(x_axis.values)), x_axis.density, width=1, color=GREY)
    beside.barh(range(len(y_axis.values)), y_axis.density, height=1, color=GREY)
    above.set_xlim(axes.get_xlim())
    beside.set_ylim(axes.get_ylim())
    for margin in (above, beside, corner):
        margin.set_axis_off()
    for ruler, axis, rotation in ((axes.xaxis, x_axis, 45), (axes.yaxis, y_axis, 0)):
        step = math.ceil(len(axis.values) / MAX_TICKS) if axis.kind == "numeric" else 1
        ticks = [position for position, role in enumerate(axis.roles) if position % step == 0 or role != "value"]
        ruler.set_ticks(ticks, [_labels(axis)[position] for position in ticks], rotation=rotation)
        ruler.set_label_text(_label_text(axis.feature))
    return figure


def _terms(result: Result) -> dict[tuple[str, ...], float]:
    if result.features is None:
        raise InputError("invalid_option", "This result was asked for without contributions, so it has none to plot.")
    main_effects: dict[tuple[str, ...], float] = {(name,): value for name, value in result.features.items()}
    return main_effects | {term.features: term.contribution for term in result.interactions or ()}


def _labels(axis: Axis) -> list[str]:
    unnamed = {"gap": "missing", "pooled": "rare ones"}
    return [unnamed.get(role) or _label_text(value) for value, role in zip(axis.values, axis.roles, strict=True)]


def _contribution_label(shape: Shape) -> str:
    units = "the prediction" if shape.scale == "target" else f"the {shape.scale}"
    if shape.explained_class is None:
        return f"Contribution to {units}"
    return f"Contribution to {units} of {_label_text(shape.explained_class)}"


def _label_text(value: Any) -> str:
    """Short, printable text, with dollar signs escaped, as Matplotlib would typeset what lies between two."""
    text = f"{value:g}" if isinstance(value, float) else "".join(c if c.isprintable() else "?" for c in str(value))
    return (text if len(text) <= 40 else text[:39] + "…").replace("$", r"\$")


def _new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots()
