"""Turns what a recipe learned into the table that is stored and served."""

import numpy as np

from honam.arrays import Floats
from honam.fit.problem import Problem
from honam.fit.shortlist import strongest_interactions
from honam.model.tables import TableFunction


def table_function(problem: Problem, table: Floats, weights: Floats, shares: Floats | None = None) -> TableFunction:
    """From a table as [table rows, channels] and weights as [outputs, order + 1, channels], on the problem's scale."""
    schema, table = problem.schema, table.astype(np.float64)
    table[schema.average_rows] = np.add.reduceat(problem.density[:, None] * table, schema.starts[:-1])
    weights = weights * problem.scale
    shares = np.ones((1, table.shape[1])) if shares is None else shares
    # Each member takes its part of the shift, on its first channel, so that its own score is in the target's units.
    weights[:, 0, shares.argmax(axis=1)] += problem.shift * shares.max(axis=1)
    if problem.outputs > 1:
        weights -= weights.mean(axis=0)  # softmax ignores what the classes share, so explanations must not show it
    function = TableFunction(schema, table, weights, shares=shares)
    if function.is_complete:
        return function
    return TableFunction(schema, table, weights, strongest_interactions(function, problem), shares)
