"""Draws of a compact model's tables, which differ from it as much as the truth might.

Each is a wild bootstrap: the tables are fitted again to their own scores, plus the out-of-fold residuals with random
signs. What the tables leave out goes into the draws' baselines. It is their distance from the dense model, and at least
what effects too weak for any fit to find would add.
"""

from dataclasses import replace

import numpy as np

from honam.arrays import Floats
from honam.fit.compact.design import axis_density
from honam.fit.compact.export import centred
from honam.fit.compact.sample import DistillationSample
from honam.fit.compact.student import RIDGE, Student
from honam.kinds.compact.function import DRAWS, CompactFunction
from honam.kinds.compact.tables import Table

ITERATIONS = 12
HIDDEN_VARIANCES = 4.0  # for each feature, in those of the rows' mean: an effect under two standard errors is lost


def with_draws(
    function: CompactFunction, student: Student, dense: DistillationSample, selected: int, seed: int
) -> CompactFunction:
    """The function with draws in place of its estimators.

    Args:
        student: The draws are made on its cells.
        selected: How many features showed any effect.
    """
    problem, rng = dense.problem, np.random.default_rng(seed)
    scores = student.scores().astype(np.float64)
    pulls = student.sample.pulls(dense.out_of_fold(scores))
    intercepts, deviations = _deviations(student, pulls, rng)
    missed = np.average((dense.teacher_scores - scores).mean(axis=1) ** 2, axis=0, weights=dense.weights)
    mean_variance = (pulls**2).sum(axis=0) / student.sample.weights.sum(axis=0) ** 2 * len(pulls) / problem.rows
    # Some of the features that showed no effect have none to hide.
    hidden = HIDDEN_VARIANCES * np.sqrt(selected * len(problem.schema.columns)) * mean_variance
    unit = rng.standard_normal(intercepts.shape)
    intercepts += np.sqrt(np.maximum(missed, hidden)) * (unit - unit.mean(axis=0)) / unit.std(axis=0)

    def about(values: Floats, deviation: Floats) -> Floats:
        deviation = deviation - deviation.mean(axis=-2, keepdims=True)
        if problem.outputs > 1:
            deviation -= deviation.mean(axis=-1, keepdims=True)
        return np.asarray(values[..., None, :] + problem.scale * deviation)

    fitted = {design.term: (design.axes, own) for design, own in zip(student.designs, deviations, strict=True)}
    tables = []
    for term, table in function.tables.items():
        deviation = np.zeros((*table.counts.shape, *intercepts.shape))
        if term in fitted:
            axes, own = fitted[term]
            cells = [axis.cell_positions[stored.rows] for axis, stored in zip(axes, table.axes, strict=True)]
            densities = [axis_density(problem, *pair) for pair in zip(term, table.axes, strict=True)]
            deviation = centred(densities, Table.at_cells(own, cells))
        tables.append(replace(table, estimator_values=about(table.values, deviation).astype(np.float32)))
    baselines = about(function.baseline, intercepts)
    return CompactFunction(
        function.schema, function.order, function.baseline, baselines, tables, function.directions, has_draws=True
    )


def _deviations(student: Student, pulls: Floats, rng: np.random.Generator) -> tuple[Floats, list[Floats]]:
    """As `Student.split` gives them, from the out-of-fold `pulls` as [rows, outputs]."""
    sample, problem = student.sample, student.sample.problem
    groups = sample.rows if problem.groups is None else problem.groups[sample.rows]
    group_of = np.unique(groups, return_inverse=True)[1]
    signs = rng.choice(np.array([-1, 1], np.float32), (group_of.max() + 1, DRAWS))[group_of]
    noise = signs[..., None] * (pulls / sample.weights).astype(np.float32)[:, None]
    drawn = student.of_noise(noise)
    drawn.solve(ITERATIONS)
    # Where there are few rows the ridge holds a cell still, so its prior's variance is added.
    prior = np.sqrt(RIDGE * (pulls**2).sum() / sample.weights.sum()) / drawn.diagonal
    coefficients = drawn.coefficients + prior * rng.standard_normal(prior.shape)
    # The model has learned from every row, and not only from the sample.
    share = np.sqrt(len(sample.rows) / problem.rows)
    return drawn.split(share * drawn.cells(coefficients.astype(np.float32)).astype(np.float64))
