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
from honam.scoring.scorer import Scorer

PAIR_LEVELS = 48

Role = Literal["value", "pooled", "special", "gap"]


@dataclass(frozen=True)
class Axis:
    """A feature's points: its values, and then any pooled categories, special codes and gap."""

    feature: str
    kind: Kind
    values: list[Label | None]
    roles: list[Role]
    density: list[float]
    """The share of the training rows at each point."""


@dataclass(frozen=True)
class Shape:
    model: str | None
    scale: Scale
    explained_class: Label | None
    axes: list[Axis]
    contributions: list[float | list[float]]
    """One for each point of the first axis; for a pair, a list over the second."""
    spread: list[float | list[float]] | None
    """The standard deviation over an ensemble's members, in the same layout."""


def shape(
    function: ScoreFunction,
    scorer: Scorer,
    density: Floats,
    target: Target,
    names: Sequence[str],
    output: int,
    model_id: str | None,
) -> Shape:
    schema = function.schema
    features = [schema.index(name) for name in names]
    if len(features) not in (1, 2) or len(set(features)) < len(features):
        raise InputError("invalid_option", "A shape is of one feature, or of two different ones.")
    most = PAIR_LEVELS if len(features) == 2 else len(density)
    axes, rows = zip(*(_axis(schema.columns[i], density[schema.rows_of(i)], most) for i in features), strict=True)
    # With every other feature averaged out, a term is the score less its value at each of its own averages.
    points = [np.append(schema.starts[i] + own, schema.average_rows[i]) for i, own in zip(features, rows, strict=True)]
    grid = np.stack(np.meshgrid(*points, indexing="ij"), axis=-1)
    positions = np.tile(schema.average_rows.astype(np.float64), (grid[..., 0].size, 1))
    positions[:, features] = grid.reshape(len(positions), -1)

    def term(scores: Floats) -> Floats:
        values = scores[:, output].reshape(grid.shape[:-1])
        for axis in range(values.ndim):
            values = np.delete(values, -1, axis) - np.take(values, [-1], axis)
        return values

    contributions, spread = term(scorer.kernel().scores(positions)), None
    if (members := function.estimator_scores(positions)) is not None:
        spread = np.std([term(scores) for scores in members], axis=0).tolist()
    explained = target.classes[output if target.outputs > 1 else 1] if target.classes else None
    return Shape(model_id, target.scale, explained, list(axes), contributions.tolist(), spread)


def _axis(column: Column, density: Floats, most_levels: int) -> tuple[Axis, Ints]:
    """The axis, and each point's row in the feature's table."""
    levels: Sequence[Label] = column.categories if column.kind == "categorical" else column.knots or (False, True)
    points: list[tuple[Label | None, Role]] = [(level, "value") for level in levels]
    points += [(None, "pooled")] * bool(column.pooled)
    points += [(code, "special") for code in column.special_codes]
    points += [(None, "gap")] * column.has_gaps
    kept, shares = np.arange(len(levels)), density[: len(levels)]
    if len(levels) > most_levels and column.kind == "numeric":
        kept = np.linspace(0, len(levels) - 1, most_levels).round().astype(np.int64)
        shares = np.add.reduceat(shares, np.append(0, (kept[1:] + kept[:-1] + 1) // 2))
    elif len(levels) > most_levels:
        kept = np.sort(np.argsort(-shares, kind="stable")[:most_levels])
        shares = shares[kept]
    rest = np.arange(len(levels), len(points))
    rows = np.append(kept, rest)
    values, roles = [points[row][0] for row in rows], [points[row][1] for row in rows]
    return Axis(column.name, column.kind, values, roles, [*shares.tolist(), *density[rest].tolist()]), rows
