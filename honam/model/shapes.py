"""The term of one feature or of a pair, over all its values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError
from honam.kinds.interface import ScoreFunction
from honam.schema.columns import Column, Kind
from honam.schema.target import Label, Scale, Target

MAX_PAIR_LEVELS = 48

Role = Literal["value", "pooled", "special", "gap"]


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
class Shape:
    """One centred term over all its features' values.

    Attributes:
        model: The version, if the model came from a registry.
        scale: The units of the contributions: `target`, `log`, `log-odds` or `logit`.
        explained_class: The class whose score the term adds to. None for a regression.
        axes: One for each feature.
        contributions: One for each point of the first axis; for a pair, a list over the second.
        spread: The standard deviation over the bagged estimators, in the same layout. None for a single model.
    """

    model: str | None
    scale: Scale
    explained_class: Label | None
    axes: list[Axis]
    contributions: list[float | list[float]]
    spread: list[float | list[float]] | None


def shape(
    function: ScoreFunction, names: Sequence[str], *, density: Floats, target: Target, output: int, model_id: str | None
) -> Shape:
    """The term of the named features, with its axes in the order that they were named."""
    schema = function.schema
    features = [schema.index(name) for name in names]
    if len(features) not in (1, 2) or len(set(features)) < len(features):
        raise InputError("invalid_option", "A shape is of one feature, or of two different ones.")
    max_levels = MAX_PAIR_LEVELS if len(features) == 2 else len(density)
    axes, rows_of = [], {}
    for feature in features:
        axis, rows_of[feature] = _axis(schema.columns[feature], density[schema.rows_of(feature)], max_levels)
        axes.append(axis)
    term = tuple(sorted(features))
    rows, as_named = [rows_of[feature] for feature in term], [term.index(feature) for feature in features]
    spread = function.term_spread(term, rows)
    return Shape(
        model=model_id,
        scale=target.scale,
        explained_class=target.classes[output if target.outputs > 1 else 1] if target.classes else None,
        axes=axes,
        contributions=function.term_values(term, rows)[output].transpose(as_named).tolist(),
        spread=None if spread is None else spread[output].transpose(as_named).tolist(),
    )


def _axis(column: Column, density: Floats, max_levels: int) -> tuple[Axis, Ints]:
    """The axis, and each point's row in the feature's table."""
    levels: Sequence[Label] = column.categories if column.kind == "categorical" else column.knots or (False, True)
    points: list[tuple[Label | None, Role]] = [(level, "value") for level in levels]
    if column.pooled:
        points.append((None, "pooled"))
    points += [(code, "special") for code in column.special_codes]
    if column.has_gaps:
        points.append((None, "gap"))
    kept, shares = np.arange(len(levels)), density[: len(levels)]
    if len(levels) > max_levels and column.kind == "numeric":
        kept = np.linspace(0, len(levels) - 1, max_levels).round().astype(np.int64)
        shares = np.add.reduceat(shares, np.append(0, (kept[1:] + kept[:-1] + 1) // 2))
    elif len(levels) > max_levels:
        kept = np.sort(np.argsort(-shares, kind="stable")[:max_levels])
        shares = shares[kept]
    rest = np.arange(len(levels), len(points))
    rows = np.append(kept, rest)
    values, roles = [points[row][0] for row in rows], [points[row][1] for row in rows]
    return Axis(column.name, column.kind, values, roles, [*shares.tolist(), *density[rest].tolist()]), rows
