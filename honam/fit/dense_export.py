"""Turns what a recipe learned into the table that is stored and served."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.problem import Problem
from honam.fit.shortlist import strongest_interactions
from honam.kinds.dense.ensemble import Ensemble
from honam.kinds.dense.function import DenseFunction


def dense_function(problem: Problem, table: Floats, weights: Floats, ensemble: Ensemble | None = None) -> DenseFunction:
    """From a table as [table rows, channels] and weights as [outputs, order + 1, channels], on the problem's scale."""
    table, weights = _with_averages(problem, table), _in_target_units(problem, weights, np.zeros(1, np.int64))
    function = DenseFunction(problem.schema, table, weights, ensemble=ensemble)
    if function.is_complete:
        return function
    return DenseFunction(problem.schema, table, weights, strongest_interactions(function, problem), ensemble)


def ensemble_of(problem: Problem, table: Floats, weights: Floats, estimator_of: Ints) -> Ensemble:
    """The same for estimators side by side, with `estimator_of` as [channels]."""
    weights = _in_target_units(problem, weights, np.unique(estimator_of, return_index=True)[1])
    return Ensemble(problem.schema, _with_averages(problem, table), weights, estimator_of.astype(np.int64))


def _with_averages(problem: Problem, table: Floats) -> Floats:
    schema, table = problem.schema, table.astype(np.float64)
    table[schema.average_rows] = np.add.reduceat(problem.density[:, None] * table, schema.starts[:-1])
    return table.astype(np.float32)


def _in_target_units(problem: Problem, weights: Floats, shifted_channels: Ints) -> Floats:
    weights = weights.astype(np.float64) * problem.scale
    weights[:, 0, shifted_channels] += problem.shift
    if problem.outputs > 1:
        weights -= weights.mean(axis=0)  # softmax ignores what the classes share, so explanations must not show it
    return weights
