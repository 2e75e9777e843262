"""Draws a main effect's chart: its curve over a histogram of the rows, and below those its bars."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from honam.display.charts import Histogram, MainEffectChart, Points
from honam.display.formats import effect, percent
from honam.display.style import BLUE, GREY, ORANGE, add_notes, label_text, label_texts, wrapped

WIDTH, CURVE_HEIGHT, HISTOGRAM_HEIGHT, BAR_HEIGHT, TEXT_HEIGHT = 7.5, 2.6, 0.65, 0.25, 0.7  # inches
BAND_ALPHA = 0.2


def main_effect_figure(chart: MainEffectChart) -> Figure:
    heights = [CURVE_HEIGHT, HISTOGRAM_HEIGHT] if chart.curve else []
    if chart.bars:
        heights.append(BAR_HEIGHT * (len(chart.bars.labels) + 0.5))
    figure = Figure(
        (WIDTH, sum(heights) + TEXT_HEIGHT * (1 + bool(chart.curve) + bool(chart.bars))), layout="constrained"
    )
    panels = list(figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]) if heights else []
    if chart.curve and chart.histogram:
        _draw_curve(panels[0], chart, chart.curve)
        _draw_histogram(panels[1], chart, chart.histogram)
        panels[0].sharex(panels[1])
    if chart.bars:
        _draw_bars(panels[-1], chart, chart.bars)
    if chart.band_name:
        whisker = Line2D([], [], color="black", linewidth=1)
        key = Patch(color=BLUE, alpha=BAND_ALPHA, linewidth=0) if chart.curve else whisker
        figure.legend([key], [chart.band_name], loc="outside upper right", frameon=False, fontsize="small")
    if not heights:
        figure.suptitle(label_text(chart.feature))
    add_notes(figure, chart.notes)
    return figure


def _limits(chart: MainEffectChart) -> tuple[float, float]:
    low, high = chart.view
    margin = 0.04 * (high - low)
    return low - margin, high + margin


def _draw_curve(axes: Axes, chart: MainEffectChart, curve: Points) -> None:
    axes.plot(chart.knots, curve.values, color=BLUE, marker="o" if len(chart.knots) == 1 else "")
    if curve.band is not None:
        axes.fill_between(chart.knots, *curve.band, color=BLUE, alpha=BAND_ALPHA, linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(ylim=_limits(chart), ylabel=wrapped(chart.value_title, 24))
    axes.tick_params(labelbottom=False)


def _draw_histogram(axes: Axes, chart: MainEffectChart, histogram: Histogram) -> None:
    axes.bar(histogram.centres, histogram.shares, width=histogram.width, color=GREY, edgecolor=GREY, linewidth=0.5)
    axes.set(xlabel=label_text(chart.feature), ylabel="Rows")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.locator_params(axis="x", nbins=7, integer=bool((chart.knots % 1 == 0).all()))


def _draw_bars(axes: Axes, chart: MainEffectChart, bars: Points) -> None:
    """They run across, so that every label can be read however many there are."""
    places = np.arange(len(bars.labels))
    colours = [ORANGE if value > 0 else BLUE for value in bars.values]
    whiskers = None if bars.band is None else np.abs(bars.band - bars.values)
    axes.barh(places, bars.values, xerr=whiskers, color=colours, height=0.7, error_kw={"linewidth": 1})
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(places, label_texts(bars.labels, 28), fontsize="small")
    axes.set(xlim=_limits(chart), ylim=(len(places) - 0.4, -0.6), xlabel=wrapped(chart.value_title, 50))
    axes.locator_params(axis="x", nbins=5)
    if not chart.curve:
        axes.set_title(label_text(chart.feature), fontsize="medium")
    pairs = zip(bars.values, bars.shares, strict=True)
    figures = [f"{effect(value, chart.multiplies)}  ({percent(share)} of rows)" for value, share in pairs]
    beside = axes.secondary_yaxis("right")
    beside.set_ticks(places, figures, fontsize="small")
    beside.tick_params(length=0)
