"""Draws an interaction's chart: one heat map for a pair, and panels of them for three or four features."""

import math
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from honam.arrays import Floats, Ints
from honam.display.cell_layout import CellLayout
from honam.display.charts import InteractionChart, commonest
from honam.display.style import COLOUR_MAP, GREY, add_notes, label_text, label_texts, literal, wrapped

MAX_TRIPLE_PANELS, TRIPLE_COLUMNS = 20, 4
MAX_QUAD_PANELS = 5  # across, and down
MAX_UPRIGHT_CHARACTERS = 6  # in a label, past which a side's labels are turned
TICK_ROOM = 0.21  # inches


def interaction_figure(chart: InteractionChart) -> Figure:
    figure, notes = Figure(layout="constrained"), chart.notes
    colours = ScalarMappable(Normalize(-chart.limit, chart.limit), COLOUR_MAP)
    if not chart.limit:
        figure.set_size_inches(8, 1.5)
        figure.suptitle("\n".join(label_text(layout.feature) for layout in (*chart.fixed, chart.x, chart.y)))
    else:
        if chart.fixed:
            notes = notes + _draw_panels(figure, chart, colours)
        else:
            _draw_pair(figure, chart, colours)
        figure.colorbar(colours, ax=figure.axes, label=wrapped(chart.value_title, 40), aspect=30, pad=0.02)
    add_notes(figure, notes)
    return figure


def _side(layout: CellLayout, least: float) -> float:
    """The inches that a side needs for its labels."""
    return max(least, TICK_ROOM * layout.label_rows)


def _draw_pair(figure: Figure, chart: InteractionChart, colours: ScalarMappable) -> None:
    """A heat map, with each feature's training density in a margin."""
    x, y = chart.x, chart.y
    width, height = _side(x, 5), _side(y, 3.6)
    figure.set_size_inches(width + 3, height + 2.4)
    (above, corner), (axes, beside) = figure.subplots(
        2, 2, sharex="col", sharey="row", width_ratios=[width, 0.5], height_ratios=[0.5, height]
    )
    above.stairs(x.shares / np.diff(x.edges), x.edges, fill=True, color=GREY)
    beside.stairs(y.shares / np.diff(y.edges), y.edges, fill=True, color=GREY, orientation="horizontal")
    for margin in (above, beside, corner):
        margin.set_axis_off()
    _draw_cells(axes, chart, chart.values, colours)
    _label_x(axes, x, is_narrow=False)
    _label_y(axes, y)


def _draw_panels(figure: Figure, chart: InteractionChart, colours: ScalarMappable) -> list[str]:
    """Heat maps with the other features fixed. Returns notes on what is omitted."""
    fixed = chart.fixed
    shown = [_panel_points(layout, MAX_TRIPLE_PANELS if len(fixed) == 1 else MAX_QUAD_PANELS) for layout in fixed]
    panels = list(product(*shown))
    columns = min(len(panels), TRIPLE_COLUMNS) if len(fixed) == 1 else len(shown[1])
    rows = math.ceil(len(panels) / columns)
    figure.set_size_inches(
        max(8, 2.5 + _side(chart.x, 1.9) * columns), max(4, 1.8 + (_side(chart.y, 1.5) + 0.4) * rows)
    )
    labels = [label_texts(layout.labels, 16) for layout in fixed]
    for index, points in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        _draw_cells(axes, chart, chart.values[points], colours)
        title = [
            f"{label_text(layout.feature, 20)} = {own_labels[point]}"
            for layout, own_labels, point in zip(fixed, labels, points, strict=True)
        ]
        axes.set_title("\n".join(title), fontsize="small")
        if index + columns >= len(panels):
            _label_x(axes, chart.x, is_narrow=columns > 2)
        if index % columns == 0:
            _label_y(axes, chart.y)
    return [
        f"Panels show {len(points)} of the {len(layout.labels)} values of {layout.feature}."
        for layout, points in zip(fixed, shown, strict=True)
        if len(points) < len(layout.labels)
    ]


def _panel_points(layout: CellLayout, limit: int) -> Ints:
    """Up to `limit` points: evenly ranked knots, and the commonest of the others."""
    knots = layout.knot_count
    others = commonest(layout.shares, np.arange(knots, len(layout.labels)), limit - min(knots, limit // 2 + 1))
    spaced = np.linspace(0, knots - 1, min(knots, limit - len(others))).round().astype(np.int64)
    return np.append(spaced, others)


def _draw_cells(axes: Axes, chart: InteractionChart, values: Floats, colours: ScalarMappable) -> None:
    """`values` is [x points, y points]."""
    x, y = chart.x, chart.y
    if np.isnan(values).any():
        # Hatching shows through the empty cells, which could otherwise pass for cells near zero.
        backdrop = Rectangle((0, 0), 1, 1, transform=axes.transAxes, zorder=0)
        backdrop.set(facecolor="0.9", edgecolor="0.65", hatch="////", linewidth=0)
        axes.add_artist(backdrop)
    axes.pcolormesh(x.edges, y.edges, values.T, cmap=colours.cmap, vmin=-chart.limit, vmax=chart.limit, rasterized=True)
    if x.divider is not None:
        axes.axvline(x.divider, color="black", linewidth=0.8)
    if y.divider is not None:
        axes.axhline(y.divider, color="black", linewidth=0.8)
    axes.set(xlim=x.edges[[0, -1]], ylim=y.edges[[0, -1]], xticks=[], yticks=[])


def _label_x(axes: Axes, x: CellLayout, *, is_narrow: bool) -> None:
    is_crowded = is_narrow or x.label_rows > 8 or max(map(len, x.tick_labels), default=0) > MAX_UPRIGHT_CHARACTERS
    axes.set_xticks(x.ticks, [*map(literal, x.tick_labels)], rotation=90 if is_crowded else 0, fontsize="small")
    axes.set_xlabel(wrapped(x.title, 24 if is_narrow else 50))


def _label_y(axes: Axes, y: CellLayout) -> None:
    axes.set_yticks(y.ticks, [*map(literal, y.tick_labels)], fontsize="small")
    axes.set_ylabel(wrapped(y.title, 28))
