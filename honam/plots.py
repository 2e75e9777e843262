"""Matplotlib figures of one result or of one shape, from a `Model` or a `Client` alike."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from honam.display.formats import number, signed, typeset
from honam.display.style import BLUE, COLOUR_MAP, GREY, ORANGE, label_text, label_texts
from honam.display.svg import shape_figure
from honam.errors import InputError
from honam.model.shapes import Shape
from honam.scoring.results import Result

__all__ = ["pair_heat_map", "shape_plot", "waterfall"]

ROUNDING = 1e-9  # of the terms' total size: a remainder below this is arithmetic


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
    labels = label_texts((" × ".join(names) for names, _ in shown), 60)
    steps = [contribution for _, contribution in shown]
    baseline = result.baseline or 0.0
    if len(shown) < len(contributions) or result.remainder:
        labels.append("all other terms")
        steps.append(result.score - baseline - sum(steps))
    figure, axes = _new_figure(width=8, height=1.4 + 0.32 * len(steps))
    starts = baseline + np.cumsum(steps) - steps
    colours = [ORANGE if step > 0 else BLUE for step in steps]
    bars = axes.barh(range(len(steps)), steps, left=starts, color=colours, tick_label=labels)
    axes.bar_label(bars, [typeset(signed(step)) for step in steps], padding=3, fontsize=8)
    for name, value, style in (("baseline", baseline, ":"), ("score", result.score, "--")):
        axes.axvline(value, color=GREY, linestyle=style, label=f"{name} {typeset(number(value))}", zorder=0)
    axes.set_xlabel(_for_class("Score", result))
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
    # With no remainder, every term is listed, so the other pairs are zero rather than unknown.
    unlisted = 0.0 if abs(result.remainder or 0.0) <= ROUNDING * sum(weights.values()) else np.nan
    cells = [[terms.get((a,) if a == b else (a, b), terms.get((b, a), unlisted)) for b in names] for a in names]
    figure, axes = _new_figure(3.5 + 0.3 * len(names), 2.5 + 0.3 * len(names))
    image = axes.imshow(cells, cmap=COLOUR_MAP, norm=CenteredNorm())
    figure.colorbar(image, label=_for_class("Contribution", result))
    axes.set_xticks(range(len(names)), label_texts(names), rotation=60, ha="right")
    axes.set_yticks(range(len(names)), label_texts(names))
    return figure


def shape_plot(shape: Shape) -> Figure:
    """Draw a term over its features' values, and show where the training rows lie.

    One feature gives a curve or bars, with its 95% interval, or its spread if it has no interval. A pair gives a heat
    map. Three or four features give panels of heat maps on one colour scale: the two features with the most points
    are on the axes, and the others are fixed in each panel. Cells that have no training rows are hatched.

    Args:
        shape: From `Model.shape` or `Client.shape`.

    Returns:
        A Matplotlib figure.
    """
    return shape_figure(shape)


def _for_class(label: str, result: Result) -> str:
    return label if result.explained_class is None else f"{label} for the class {label_text(result.explained_class)}"


def _terms(result: Result) -> dict[tuple[str, ...], float]:
    if result.features is None:
        raise InputError("invalid_option", "This result was asked for without contributions, so it has none to plot.")
    main_effects: dict[tuple[str, ...], float] = {(name,): value for name, value in result.features.items()}
    return main_effects | {term.features: term.contribution for term in result.interactions or ()}


def _new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots()
