"""Chooses the interactions to rank, for a model that has too many to compute for every row."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.problem import Problem
from honam.kinds.dense.cpu import DenseCpuKernel
from honam.kinds.dense.function import DenseFunction
from honam.kinds.dense.layout import build_kernel_tables, term_coefficients
from honam.kinds.terms import MAX_RANKED, as_array

SAMPLE_ROWS = 256
CANDIDATES = 2 * MAX_RANKED  # of each size


def strongest_interactions(function: DenseFunction, problem: Problem) -> Ints:
    """A beam search on each term's estimated variance finds candidates, and training rows then rank them exactly."""
    schema = function.schema
    centred = function.vectors - np.repeat(function.means, np.diff(schema.starts), axis=0)
    variances = np.add.reduceat(problem.density[:, None] * centred**2, schema.starts[:-1])
    beam: Ints = function.interacting[:, None]
    found = []
    for size in range(2, function.order + 1):
        typical = term_coefficients(function.weights, function.means, np.arange(size)[None])
        beam = _extend(beam, function.interacting, variances, (typical**2).sum(axis=(0, 1)))
        found += beam.tolist()
    candidates = as_array(found, function.order)
    kernel = DenseCpuKernel(
        build_kernel_tables(function.vectors, function.weights, function.means, schema.starts, candidates)
    )
    sample = np.linspace(0, problem.rows - 1, min(SAMPLE_ROWS, problem.rows)).astype(int)
    _, terms = kernel.contributions(problem.positions[sample], np.arange(len(sample)) % problem.outputs)
    return candidates[np.sort(np.argsort(-np.abs(terms).mean(axis=0), kind="stable")[:MAX_RANKED])]


def _extend(beam: Ints, features: Ints, variances: Floats, squared_weights: Floats) -> Ints:
    """[terms, size] to the strongest [terms, size + 1] that hold one of them."""
    products = squared_weights * variances[beam[:, 0]]
    for feature in beam.T[1:]:
        products *= variances[feature]
    estimates = products @ variances[features].T
    estimates[np.arange(len(beam))[:, None], np.searchsorted(features, beam)] = -1
    # A term can be reached from each of its parts, so take enough to leave CANDIDATES once repeats are gone.
    count = min(CANDIDATES * (beam.shape[1] + 1), int((estimates >= 0).sum()))
    best = np.argpartition(-estimates, max(0, count - 1), axis=None)[:count]
    terms, added = np.divmod(best[np.argsort(-estimates.flat[best], kind="stable")], len(features))
    extended, first_seen = np.unique(
        np.sort(np.column_stack([beam[terms], features[added]])), axis=0, return_index=True
    )
    strongest: Ints = extended[np.sort(np.argsort(first_seen)[:CANDIDATES])]
    return strongest
