"""Matplotlib figures of one result or of one shape, from a `Model` or a `Client` alike."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from honam.errors import InputError
from honam.model.results import Result
from honam.model.shapes import Axis, Shape

__all__ = ["pair_heat_map", "shape_plot", "waterfall"]

RAISES, LOWERS, NEUTRAL = "#D55E00", "#0072B2", "0.6"  # safe for colour blindness
COLOUR_MAP = "RdBu_r"
MOST_TICKS, BINS = 12, 30


def waterfall(result: Result, terms: int = 12) -> Figure:
    """The largest terms, from the baseline to the score."""
    named = _terms(result) | ({("offset",): result.offset} if result.offset else {})
    shown = sorted(named.items(), key=lambda term: -abs(term[1]))[:terms]
    labels, steps = [" × ".join(map(_plain, names)) for names, _ in shown], [value for _, value in shown]
    baseline = result.baseline or 0.0
    if len(shown) < len(named) or result.remainder:
        labels, steps = [*labels, "all other terms"], [*steps, result.score - baseline - sum(steps)]
    figure, axes = _canvas(8, 1.4 + 0.32 * len(steps))
    starts, colours = baseline + np.cumsum(steps) - steps, [RAISES if step > 0 else LOWERS for step in steps]
    bars = axes.barh(range(len(steps)), steps, left=starts, color=colours, tick_label=labels)
    axes.bar_label(
        bars, [f"{step:+.3g}" if abs(step) < 1000 else f"{step:+,.0f}" for step in steps], padding=3, fontsize=8
    )
    for name, value, style in (("baseline", baseline, ":"), ("score", result.score, "--")):
        axes.axvline(value, color=NEUTRAL, linestyle=style, label=f"{name} {value:,.6g}", zorder=0)
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def pair_heat_map(result: Result, features: int = 20) -> Figure:
    """Main effects on the diagonal and pairs off it. Ask for `top_interactions="all"`, or unlisted pairs stay blank."""
    terms = {names: value for names, value in _terms(result).items() if len(names) <= 2}
    weights = {
        name: sum(abs(value) for names, value in terms.items() if name in names) for name in result.features or ()
    }
    names = sorted(weights, key=lambda name: -weights[name])[:features]
    cells = [[terms.get((a,) if a == b else (a, b), terms.get((b, a), np.nan)) for b in names] for a in names]
    figure, axes = _canvas(3.5 + 0.3 * len(names), 2.5 + 0.3 * len(names))
    figure.colorbar(axes.imshow(cells, cmap=COLOUR_MAP, norm=CenteredNorm()), label="Contribution")
    axes.set_xticks(range(len(names)), map(_plain, names), rotation=60, ha="right")
    axes.set_yticks(range(len(names)), map(_plain, names))
    return figure


def shape_plot(shape: Shape) -> Figure:
    """One feature's curve or bars, or a pair's surface, with the training density."""
    return _single_shape(shape) if len(shape.axes) == 1 else _pair_shape(shape)


def _single_shape(shape: Shape) -> Figure:
    (axis,), values = shape.axes, np.array(shape.contributions)
    spread = np.array(shape.spread or np.zeros(len(values)))
    curve = axis.roles.count("value") if axis.kind == "numeric" else 0
    widths = [width for width in (6 * bool(curve), min(len(values) - curve, 6)) if width]
    figure = Figure((7.5, 4.2), layout="constrained")
    grid = figure.subplots(2, len(widths), sharex="col", squeeze=False, width_ratios=widths, height_ratios=[4, 1])
    if curve:
        knots, (top, bottom) = np.array(axis.values[:curve]), grid[:, 0]
        top.plot(knots, values[:curve], color=LOWERS)
        top.fill_between(
            knots, (values - spread)[:curve], (values + spread)[:curve], color=LOWERS, alpha=0.2, linewidth=0
        )
        if curve > BINS:
            # Knots lie unevenly, so each one's share is spread halfway to its neighbours.
            ends = np.r_[knots[0], (knots[1:] + knots[:-1]) / 2, knots[-1]]
            edges = np.linspace(knots[0], knots[-1], BINS + 1)
            below = np.interp(edges, ends, np.cumsum([0, *axis.density[:curve]]))
            bottom.stairs(np.diff(below), edges, fill=True, color=NEUTRAL)
        else:
            bottom.bar(knots, axis.density[:curve], 0.8 * min(np.diff(knots), default=1), color=NEUTRAL, ec=NEUTRAL)
    if curve < len(values):
        places, (top, bottom) = range(len(values) - curve), grid[:, -1]
        top.bar(places, values[curve:], yerr=spread[curve:] if shape.spread else None, color=LOWERS)
        bottom.bar(places, axis.density[curve:], color=NEUTRAL)
        bottom.set_xticks(places, _labels(axis)[curve:], rotation=45 if len(places) > 5 else 0)
        top.sharey(grid[0, 0])
    for top in grid[0]:
        top.axhline(0, color=NEUTRAL, linewidth=0.8)
    grid[0, 0].set_ylabel(textwrap.fill(_contribution_label(shape), 24, break_on_hyphens=False))
    grid[1, 0].set(xlabel=_plain(axis.feature), ylabel="Rows")
    return figure


def _pair_shape(shape: Shape) -> Figure:
    across, up = shape.axes
    figure = Figure((8, 6), layout="constrained")
    (above, corner), (axes, beside) = figure.subplots(2, 2, width_ratios=[7, 1], height_ratios=[1, 6])
    image = axes.imshow(
        np.array(shape.contributions).T, cmap=COLOUR_MAP, norm=CenteredNorm(), origin="lower", aspect="auto"
    )
    figure.colorbar(image, ax=beside, label=_contribution_label(shape), fraction=0.3)
    above.bar(range(len(across.values)), across.density, width=1, color=NEUTRAL)
    beside.barh(range(len(up.values)), up.density, height=1, color=NEUTRAL)
    above.set_xlim(axes.get_xlim())
    beside.set_ylim(axes.get_ylim())
    for margin in (above, beside, corner):
        margin.set_axis_off()
    for scale, axis, rotation in ((axes.xaxis, across, 45), (axes.yaxis, up, 0)):
        step = -(-len(axis.values) // MOST_TICKS) if axis.kind == "numeric" else 1
        ticks = [place for place, role in enumerate(axis.roles) if place % step == 0 or role != "value"]
        scale.set_ticks(ticks, [_labels(axis)[place] for place in ticks], rotation=rotation)
        scale.set_label_text(_plain(axis.feature))
    return figure


def _terms(result: Result) -> dict[tuple[str, ...], float]:
    if result.features is None:
        raise InputError("invalid_option", "This result was asked for without contributions, so it has none to plot.")
    mains: dict[tuple[str, ...], float] = {(name,): value for name, value in result.features.items()}
    return mains | {term.features: term.contribution for term in result.interactions or ()}


def _labels(axis: Axis) -> list[str]:
    unnamed = {"gap": "missing", "pooled": "rare ones"}
    return [unnamed.get(role) or _plain(value) for value, role in zip(axis.values, axis.roles, strict=True)]


def _contribution_label(shape: Shape) -> str:
    units = "the prediction" if shape.scale == "target" else f"the {shape.scale}"
    return f"Contribution to {units}" + (
        "" if shape.explained_class is None else f" of {_plain(shape.explained_class)}"
    )


def _plain(value: Any) -> str:
    """Matplotlib would typeset the text between two dollar signs as mathematics."""
    text = f"{value:g}" if isinstance(value, float) else "".join(c if c.isprintable() else "?" for c in str(value))
    return (text if len(text) <= 40 else text[:39] + "…").replace("$", r"\$")


def _canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots()
