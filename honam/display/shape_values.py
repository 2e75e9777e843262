"""The numbers that a term is drawn from."""

from dataclasses import dataclass
from typing import Literal

from honam.schema.columns import Kind
from honam.schema.target import Label, Scale

Role = Literal["value", "pooled", "special", "gap"]
NestedFloats = list[float | list[float | list[float | list[float]]]]
NestedCounts = list[int | list[int | list[int | list[int]]]]


@dataclass(frozen=True)
class Axis:
    """The points of one feature that a shape is given at.

    Attributes:
        feature: Its name.
        kind: `numeric`, `categorical` or `boolean`.
        values: Its values, and then any pooled categories, special codes and missing value.
        roles: For each point: `value`, `pooled` (the rare categories), `special` (a code) or `gap` (missing).
        density: The share of the training rows at each point.
    """

    feature: str
    kind: Kind
    values: list[Label | None]
    roles: list[Role]
    density: list[float]


@dataclass(frozen=True)
class ShapeValues:
    """The fields of a `Shape`.

    Attributes:
        model: The version, if the model came from a registry.
        scale: The units of the contributions: `target`, `log`, `log-odds` or `logit`.
        explained_class: The class whose score the term adds to. None for a regression.
        axes: One for each feature.
        contributions: Nested lists with a level for each axis: `contributions[i][j]` is at the first axis's point
            `i` and the second's point `j`. All are zero if the features do not form a term.
        spread: The standard deviation over the model's estimators, in the same layout. None for a single model,
            and for an edited term.
        interval: For a main effect, the 95% interval at each point, as `[low, high]`. None for an interaction,
            for an edited curve, and for a model that was fitted without intervals.
        counts: How many training rows lie nearest each cell, in the layout of `contributions`. None unless the term
            is one of a compact model's.
        target: The name of what the model predicts.
        higher_is_favourable: Whether a higher contribution is better for the person. None if the model does not say,
            and for a multiclass model's other classes.
        distribution: For a curve that has few points, a finer axis, whose `density` shows where the rows lie.
    """

    model: str | None
    scale: Scale
    explained_class: Label | None
    axes: list[Axis]
    contributions: NestedFloats
    spread: NestedFloats | None
    interval: list[list[float]] | None = None
    counts: NestedCounts | None = None
    target: str | None = None
    higher_is_favourable: bool | None = None
    distribution: Axis | None = None
