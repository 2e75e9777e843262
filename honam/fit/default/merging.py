"""Merges bags into one model. The score is a sum over channels, so an ensemble is their concatenation."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.default.bag import Bag
from honam.fit.default.compression import compress_channels
from honam.fit.default.constraints import Constraints
from honam.fit.default.fused_step import TINY, build_table
from honam.fit.dense_export import dense_function, ensemble_of
from honam.fit.problem import Problem
from honam.kinds.dense.function import DenseFunction
from honam.kinds.dense.layout import symmetric_sums

PRUNED_VARIANCE = 1e-4  # of an estimator's score: the weakest channels that together stay under this are dropped


def merge_bags(
    problem: Problem, bags: list[Bag], weights: Floats, constraints: Constraints, order: int | None
) -> DenseFunction:
    """Merge bags with their [bags] `weights`. An `order` of None is the highest among the bags that have weight."""
    used = [(bag, weight) for bag, weight in zip(bags, weights, strict=True) if weight]
    order, count = order or max(bag.order for bag, _ in used), len(bags[0].parameters)
    tables, heads, estimator_of = [], [], []
    for estimator in range(count):
        parts = [_channels(problem, bag, estimator, order) for bag, _ in used]
        table = np.hstack([table for table, _ in parts])
        head = np.concatenate([head * weight for (_, head), (_, weight) in zip(parts, used, strict=True)], axis=-1)
        kept = _channels_to_keep(problem, table, head)
        tables.append(table[:, kept])
        heads.append(head[..., kept])
        estimator_of += [estimator] * len(kept)
    table, head = np.hstack(tables), np.concatenate(heads, axis=-1)
    compressed, compressed_head = compress_channels(problem, table, head / count)
    for feature, direction in constraints.directions.items():
        # The coefficients make it monotone already, but for float32's rounding.
        levels = compressed[problem.schema.rows_of(feature)][: problem.schema.columns[feature].levels, 0]
        levels[:] = direction * np.maximum.accumulate(direction * levels)
    return dense_function(
        problem, compressed, compressed_head, ensemble_of(problem, table, head, np.array(estimator_of))
    )


def _channels(problem: Problem, bag: Bag, estimator: int, order: int) -> tuple[Floats, Floats]:
    """One estimator's table as [table rows, channels], and its weights as [outputs, order + 1, channels]."""
    parameters, outputs = bag.parameters[estimator], problem.outputs
    # The fused step leaves tiny values in entries that never train, and they would show as interactions.
    parameters = np.where(np.abs(parameters) > 1e3 * TINY, parameters, 0)
    table = np.empty((len(problem.density), parameters.shape[1]), np.float32)
    build_table(bag.basis, parameters, table)
    head = np.zeros((outputs, order + 1, parameters.shape[1]))
    head[:, 1 : bag.order + 1] = parameters[len(bag.basis.means) : -1].reshape(outputs, bag.order, -1)
    head[:, 0, :outputs] = np.diag(parameters[-1, :outputs])
    return table, head


def _channels_to_keep(problem: Problem, table: Floats, head: Floats) -> Ints:
    """Indices of the main-effect channels, and of the others that carry variance.

    The tables are centred, so for independent features a channel's variance is Σ_t w_t² · e_t(their variances).
    """
    variances = np.add.reduceat(problem.density[:, None] * table**2, problem.schema.starts[:-1])
    strengths = np.einsum("otc,tc->c", head[:, 1:] ** 2, symmetric_sums(variances, head.shape[1] - 1)[1:])
    weakest_first = np.argsort(strengths)
    is_kept = np.count_nonzero(head[:, 1], axis=0) > 0
    is_kept[weakest_first[strengths[weakest_first].cumsum() > PRUNED_VARIANCE * strengths.sum()]] = True
    return np.flatnonzero(is_kept)
