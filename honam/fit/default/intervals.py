"""95% intervals for main effects.

A fitted curve is shrunk, most of all where rows are few, so its own variance understates its error. The residuals are
therefore regressed on a coarse and nearly unpenalised basis, which estimates that bias and has an honest standard
error. The interval spans the corrected curve's, and is stretched if need be to hold the fitted curve too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from honam.arrays import Floats
from honam.fit.compact.design import design_term
from honam.fit.compact.sample import DistillationSample
from honam.kinds.interface import ScoreFunction
from honam.schema.columns import Column

Z = 1.959964
# The bias has a normal prior, which bounds the interval where the rows say nothing, as of features that are collinear.
PRIOR_NOISE_VARIANCES, MAX_PRIOR_VARIANCE = 2.0, 1.0
MIN_SEGMENTS, MAX_SEGMENTS = 3, 12
MAX_JOINT_COLUMNS, MAX_JOINT_LEVELS = 1000, 200


@dataclass(frozen=True)
class _Residuals:
    """One output's, each as [rows] and with the sample weights applied."""

    gradients: Floats
    curvatures: Floats
    model_variances: Floats
    """Of the gradients, if the loss describes the noise."""
    clusters: sparse.csr_array
    """[independent groups, rows]: the out-of-fold gradients, which show the noise whatever its form."""
    dispersion: float

    @property
    def ridge(self) -> float:
        """The noise's variance over the prior's, which is what a normal prior adds to the Hessian."""
        return self.dispersion / min(PRIOR_NOISE_VARIANCES * self.dispersion, MAX_PRIOR_VARIANCE)


def main_effect_intervals(sample: DistillationSample, function: ScoreFunction, served: ScoreFunction) -> Floats:
    """[2, outputs, table rows]: the lower and upper limits, in the score's units.

    `function` is the bagged model at its full size, whose curves have no corners for the coarse basis to miss.
    """
    problem, schema = sample.problem, function.schema
    bases = [
        _basis(column, problem.density[schema.rows_of(i)], len(sample.rows)) for i, column in enumerate(schema.columns)
    ]
    designs = [design_term(problem, (i,), sample.positions).interpolation @ basis for i, basis in enumerate(bases)]
    residuals = _residuals(sample, function)
    biases, variances = np.zeros((2, problem.outputs, schema.starts[-1]))
    for block in _blocks(schema.names, schema.optional, bases, len(sample.rows)):
        design = sparse.hstack([designs[feature] for feature in block], format="csr")
        for output, own in enumerate(residuals):
            if design.shape[1] > MAX_JOINT_LEVELS and len(block) == 1:
                estimates = [_regress_on_levels(design, own)]
            else:
                centred = [bases[i].toarray() - problem.density[schema.rows_of(i)] @ bases[i] for i in block]
                estimates = _regress_jointly(design, centred, own)
            for feature, estimate in zip(block, estimates, strict=True):
                biases[output, schema.rows_of(feature)], variances[output, schema.rows_of(feature)] = estimate
    if (classes := problem.outputs) > 1:
        # Each class was treated as a count of its own, and a score is its logarithm less the mean over the classes.
        biases, variances = (
            biases - biases.mean(axis=0),
            (1 - 2 / classes) * variances + variances.mean(axis=0) / classes,
        )
    corrected, margins = (
        _curves(function) + problem.scale * biases,
        Z * problem.scale * np.sqrt(np.maximum(variances, 0)),
    )
    curves = _curves(served)
    return np.stack([np.minimum(corrected - margins, curves), np.maximum(corrected + margins, curves)])


def _curves(function: ScoreFunction) -> Floats:
    """[outputs, table rows]"""
    columns = enumerate(function.schema.columns)
    return np.hstack([function.term_values((feature,), [np.arange(column.size)]) for feature, column in columns])


def _basis(column: Column, density: Floats, rows: int) -> sparse.csr_array:
    """[the feature's table rows, functions]. Knots go by value as well as by rank, so thin stretches get their own."""
    segments = int(np.clip(round(rows ** (1 / 3) / 2), MIN_SEGMENTS, MAX_SEGMENTS))
    if not column.is_continuous or column.levels <= 2 * segments:
        return sparse.eye_array(column.size, column.size - 1, format="csr")
    knots, cumulative = np.array(column.knots), density[: column.levels].cumsum()
    by_rank = np.searchsorted(cumulative, np.linspace(0, cumulative[-1], segments + 1)[1:-1])
    by_value = np.searchsorted(knots, np.linspace(knots[0], knots[-1], segments + 1)[1:-1])
    nodes = knots[np.unique([0, *by_rank, *by_value, column.levels - 1])]
    hats = np.column_stack([np.interp(knots, nodes, unit) for unit in np.eye(len(nodes))])
    others = column.size - column.levels
    return sparse.csr_array(linalg.block_diag(hats, np.eye(others, others - 1)))


def _blocks(
    names: tuple[str, ...], unselected: tuple[str, ...], bases: list[sparse.csr_array], rows: int
) -> Iterator[list[int]]:
    """Features are regressed together while the rows allow, so that correlated ones widen each other's intervals."""
    block: list[int] = []
    columns = 0
    for feature, (name, basis) in enumerate(zip(names, bases, strict=True)):
        if name in unselected or basis.shape[1] > MAX_JOINT_LEVELS:
            yield [feature]
            continue
        if block and columns + basis.shape[1] > min(MAX_JOINT_COLUMNS, rows / 2):
            yield block
            block, columns = [], 0
        block.append(feature)
        columns += basis.shape[1]
    if block:
        yield block


def _residuals(sample: DistillationSample, function: ScoreFunction) -> list[_Residuals]:
    problem, count = sample.problem, len(sample.rows)
    estimator_scores = function.estimator_scores(sample.positions)
    assert estimator_scores is not None
    scores = sample.on_problem_scale(estimator_scores)
    gradients, curvatures = sample.derivatives(scores.mean(axis=1))
    unseen_gradients, unseen_curvatures = sample.derivatives(sample.out_of_fold(scores))
    if problem.outputs > 1:
        curvatures = problem.loss.expected(scores.mean(axis=1))
    weights = problem.weights[sample.rows]
    dispersion = 1.0
    if not problem.loss.has_labels:
        dispersion = float(weights @ unseen_gradients[:, 0] ** 2 / (weights @ unseen_curvatures[:, 0])) + 1e-12
    groups = np.arange(count) if problem.groups is None else problem.groups[sample.rows]
    return [
        _Residuals(
            gradients=weights * gradients[:, output],
            curvatures=weights * curvatures[:, output],
            model_variances=dispersion * weights**2 * curvatures[:, output],
            clusters=sparse.csr_array((weights * unseen_gradients[:, output], (groups, np.arange(count)))),
            dispersion=dispersion,
        )
        for output in range(problem.outputs)
    ]


def _regress_jointly(
    design: sparse.csr_array, centred_bases: list[Floats], residuals: _Residuals
) -> list[tuple[Floats, Floats]]:
    """Each feature's bias and variance at its table rows. The variance is the sandwich or the model's, if larger."""
    identity = np.eye(design.shape[1])
    inverse = np.linalg.inv(_gram(design, residuals.curvatures) + residuals.ridge * identity)
    coefficients = inverse @ (design.T @ -residuals.gradients)
    cluster_sums = residuals.clusters @ design
    covariances = [
        inverse @ (middle + residuals.dispersion * residuals.ridge * identity) @ inverse
        for middle in (_gram(design, residuals.model_variances), (cluster_sums.T @ cluster_sums).toarray())
    ]
    estimates, first = [], 0
    for basis in centred_bases:
        own = slice(first, first + basis.shape[1])
        variances = [(basis @ covariance[own, own] * basis).sum(axis=1) for covariance in covariances]
        estimates.append((basis @ coefficients[own], np.maximum(*variances)))
        first = own.stop
    return estimates


def _regress_on_levels(design: sparse.csr_array, residuals: _Residuals) -> tuple[Floats, Floats]:
    """The same for one category of many levels, whose regression is diagonal. Its average row comes last."""
    curvatures = design.T @ residuals.curvatures + residuals.ridge
    middle = np.maximum(design.T @ residuals.model_variances, (residuals.clusters @ design).power(2).sum(axis=0))
    variances = (middle + residuals.dispersion * residuals.ridge) / curvatures**2
    return np.append(design.T @ -residuals.gradients / curvatures, 0), np.append(variances, 0)


def _gram(design: sparse.csr_array, weights: Floats) -> Floats:
    return np.asarray((design.T @ (design * weights[:, None])).toarray())
