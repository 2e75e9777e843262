"""Compresses an ensemble's hundreds of channels into the few dozen that serving needs."""

from math import ceil

import numpy as np

from honam.arrays import Floats
from honam.fit.problem import Problem
from honam.kernels.simd import LANES
from honam.kinds.dense.cpu import DenseCpuKernel
from honam.kinds.dense.layout import build_kernel_tables

MAX_LOST_VARIANCE = 1e-4  # of the score, at most
SAMPLE_ROWS = 2000


def compress_channels(problem: Problem, table: Floats, head: Floats) -> tuple[Floats, Floats]:
    """Return an almost equal model with fewer channels, of which the first `outputs` are the main effects.

    In and out, `table` is centred and [table rows, channels], and `head` is [outputs, order + 1, channels].
    """
    outputs = problem.outputs
    table, interacts = table.astype(np.float64), np.count_nonzero(head[:, 2:], axis=(0, 1)) > 0
    main_head = np.zeros((*head.shape[:2], outputs))
    main_head[:, 0], main_head[:, 1] = np.diag(head[:, 0].sum(axis=1)), np.eye(outputs)
    parts: list[tuple[Floats, Floats]] = [(table @ head[:, 1].T, main_head)]
    # Higher orders, and the pairs of several outputs at once, have no such rotation.
    only_pairs = interacts & (np.count_nonzero(head[:, 3:], axis=(0, 1)) == 0) & (outputs == 1)
    if only_pairs.any():
        pairs, eigenvalues = _principal_pairs(problem.density, table[:, only_pairs], head[0, 2, only_pairs])
        sample = problem.positions[:: ceil(problem.rows / SAMPLE_ROWS)].copy()
        count = _channels_needed(
            pairs, eigenvalues, sample, MAX_LOST_VARIANCE * _scores(problem, table, head, sample).var()
        )
        pair_head = np.zeros((*head.shape[:2], count))
        pair_head[0, 2] = eigenvalues[:count]
        parts.append((pairs[:, :count], pair_head))
    rest = interacts & ~only_pairs
    parts.append((table[:, rest], head[..., rest] * (np.arange(head.shape[1]) > 1)[:, None]))
    return np.hstack([part for part, _ in parts]), np.concatenate([part for _, part in parts], axis=-1)


def _principal_pairs(density: Floats, table: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Every pair's term is an entry of table · diag(weights) · tableᵀ. These are its eigenvectors, strongest first."""
    variances, axes = np.linalg.eigh(table.T @ (density[:, None] * table))
    is_real = variances > 1e-12 * variances.max()
    sizes, axes = np.sqrt(variances[is_real]), axes[:, is_real]
    eigenvalues, rotation = np.linalg.eigh((axes * sizes).T * weights @ (axes * sizes))
    order = np.argsort(-np.abs(eigenvalues), kind="stable")
    return table @ (axes / sizes @ rotation[:, order]), eigenvalues[order]


def _channels_needed(pairs: Floats, eigenvalues: Floats, positions: Floats, allowed_error: float) -> int:
    """The fewest channels, in multiples of LANES, whose mean squared error on these rows is within `allowed_error`."""
    sums, squares = np.zeros((2, len(positions), len(eigenvalues)))
    for column in positions.T:
        low = column.astype(np.int64)
        vectors = pairs[low] + (column - low)[:, None] * (pairs[np.ceil(column).astype(np.int64)] - pairs[low])
        sums += vectors
        squares += vectors**2
    by_channel = eigenvalues * (sums**2 - squares) / 2
    for count in range(LANES, len(eigenvalues), LANES):
        if np.mean(by_channel[:, count:].sum(axis=1) ** 2) <= allowed_error:
            return count
    return len(eigenvalues)


def _scores(problem: Problem, table: Floats, head: Floats, positions: Floats) -> Floats:
    centres, no_terms = np.zeros((positions.shape[1], table.shape[1])), np.empty((0, 1), np.int64)
    tables = build_kernel_tables(table.astype(np.float32), head, centres, problem.schema.starts, no_terms)
    return DenseCpuKernel(tables).scores(positions)
