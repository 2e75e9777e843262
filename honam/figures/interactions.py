"""An interaction: one heat map for a pair, and panels of them for three or four features."""

import math
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from honam.arrays import Bools, Floats, Ints
from honam.figures.cell_layout import CellLayout, cell_layout
from honam.figures.style import (
    COLOUR_MAP,
    GREY,
    ZERO_NOTE,
    commonest,
    contribution_label,
    knot_count,
    label_text,
    point_labels,
)
from honam.model.shapes import Axis, Shape

FADED_ALPHA = 0.25
FADED_NOTE = "Faded, hatched cells have no training rows."
MAX_TRIPLE_PANELS, TRIPLE_COLUMNS = 20, 4
MAX_QUAD_PANELS = 5  # across, and down
MAX_UPRIGHT_CHARACTERS = 7  # for each tick that a side has room for, past which its labels are slanted


def interaction_figure(shape: Shape) -> Figure:
    values = np.array(shape.contributions, float)
    is_empty = np.zeros(values.shape, bool) if shape.counts is None else np.array(shape.counts) == 0
    # The scale comes from cells that have rows, so that an extreme in an empty corner cannot wash the rest out.
    limit = np.abs(values[~is_empty]).max(initial=0) or 1.0
    colours = ScalarMappable(Normalize(-limit, limit), COLOUR_MAP)
    figure = Figure(layout="constrained")
    notes = []
    if len(shape.axes) == 2:
        _draw_pair(figure, shape, values, is_empty, colours)
    else:
        notes += _draw_panels(figure, shape, values, is_empty, colours)
    figure.colorbar(
        colours,
        ax=figure.axes,
        label=contribution_label(shape),
        extend="both" if np.abs(values).max() > limit else "neither",
        aspect=30,
        pad=0.02,
    )
    if is_empty.any():
        notes.append(FADED_NOTE)
    if not values.any():
        notes.append(ZERO_NOTE)
    if notes:
        figure.supxlabel("\n".join(notes), fontsize="small")
    return figure


def _draw_pair(figure: Figure, shape: Shape, values: Floats, is_empty: Bools, colours: ScalarMappable) -> None:
    """A heat map, with each feature's training density in a margin."""
    x_axis, y_axis = shape.axes
    max_ticks = 8
    x, y = cell_layout(x_axis, max_ticks), cell_layout(y_axis, max_ticks)
    figure.set_size_inches(8, 6)
    (above, corner), (axes, beside) = figure.subplots(
        2, 2, sharex="col", sharey="row", width_ratios=[9, 1], height_ratios=[1, 8]
    )
    above.stairs(x_axis.density / np.diff(x.edges), x.edges, fill=True, color=GREY)
    beside.stairs(y_axis.density / np.diff(y.edges), y.edges, fill=True, color=GREY, orientation="horizontal")
    for margin in (above, beside, corner):
        margin.set_axis_off()
    _draw_cells(axes, x, y, values=values, is_empty=is_empty, colours=colours)
    _label_x(axes, x, max_ticks)
    _label_y(axes, y)


def _draw_panels(figure: Figure, shape: Shape, values: Floats, is_empty: Bools, colours: ScalarMappable) -> list[str]:
    """Heat maps over the two features with the most points, with the others fixed. Returns notes on what is omitted."""
    by_size = sorted(range(values.ndim), key=lambda place: -values.shape[place])
    mapped, fixed = sorted(by_size[:2]), sorted(by_size[2:])
    values, is_empty = values.transpose(fixed + mapped), is_empty.transpose(fixed + mapped)
    fixed_axes = [shape.axes[place] for place in fixed]
    shown = [_panel_points(axis, MAX_TRIPLE_PANELS if len(fixed) == 1 else MAX_QUAD_PANELS) for axis in fixed_axes]
    panels = list(product(*shown))
    columns = min(len(panels), TRIPLE_COLUMNS) if len(fixed) == 1 else len(shown[1])
    rows = math.ceil(len(panels) / columns)

    max_ticks = 6 if columns <= 2 else 4
    x, y = (cell_layout(shape.axes[place], max_ticks) for place in mapped)
    figure.set_size_inches(max(8, 2 + 2 * columns), max(4, 1.2 + 2 * rows))
    labels = [point_labels(axis, max_length=14) for axis in fixed_axes]
    for index, points in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        _draw_cells(axes, x, y, values=values[points], is_empty=is_empty[points], colours=colours)
        title = [
            f"{label_text(axis.feature, 20)} = {own_labels[point]}"
            for axis, own_labels, point in zip(fixed_axes, labels, points, strict=True)
        ]
        axes.set_title("\n".join(title), fontsize="small")
        if index + columns >= len(panels):
            _label_x(axes, x, max_ticks)
        if index % columns == 0:
            _label_y(axes, y)
    return [
        f"Panels show {len(points)} of the {len(axis.values)} values of {label_text(axis.feature)}."
        for axis, points in zip(fixed_axes, shown, strict=True)
        if len(points) < len(axis.values)
    ]


def _panel_points(axis: Axis, limit: int) -> Ints:
    """Up to `limit` points: evenly ranked knots, and the commonest of the others."""
    knots = knot_count(axis)
    others = commonest(axis, np.arange(knots, len(axis.values)), limit - min(knots, limit // 2 + 1))
    spaced = np.linspace(0, knots - 1, min(knots, limit - len(others))).round().astype(np.int64)
    return np.append(spaced, others)


def _draw_cells(
    axes: Axes, x: CellLayout, y: CellLayout, *, values: Floats, is_empty: Bools, colours: ScalarMappable
) -> None:
    """`values` and `is_empty` are [x points, y points]."""
    if is_empty.any():
        # Hatching shows through the faded cells, which could otherwise pass for cells near zero.
        backdrop = Rectangle((0, 0), 1, 1, transform=axes.transAxes, zorder=0)
        backdrop.set(facecolor="0.9", edgecolor="0.65", hatch="////", linewidth=0)
        axes.add_artist(backdrop)
    alpha: Any = np.where(is_empty, FADED_ALPHA, 1.0).T  # Matplotlib takes an array, though its annotations say not
    low, high = colours.get_clim()
    axes.pcolormesh(x.edges, y.edges, values.T, cmap=colours.cmap, vmin=low, vmax=high, alpha=alpha, rasterized=True)
    if x.divider is not None:
        axes.axvline(x.divider, color="black", linewidth=0.8)
    if y.divider is not None:
        axes.axhline(y.divider, color="black", linewidth=0.8)
    axes.set(xlim=x.edges[[0, -1]], ylim=y.edges[[0, -1]], xticks=[], yticks=[])


def _label_x(axes: Axes, x: CellLayout, max_ticks: int) -> None:
    characters = len(x.ticks) * max(map(len, x.tick_labels), default=0)
    if x.divider is not None or characters > MAX_UPRIGHT_CHARACTERS * max_ticks:
        axes.set_xticks(x.ticks, x.tick_labels, rotation=45, ha="right", rotation_mode="anchor", fontsize="small")
    else:
        axes.set_xticks(x.ticks, x.tick_labels, fontsize="small")
    axes.set_xlabel(x.title)


def _label_y(axes: Axes, y: CellLayout) -> None:
    axes.set_yticks(y.ticks, y.tick_labels, fontsize="small")
    axes.set_ylabel(y.title)
