"""Builds the dense kernels' tables. Everything that does not depend on the row is summed once, here."""

from dataclasses import dataclass

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.simd import LANES, aligned_zeros


@dataclass(frozen=True)
class KernelTables:
    """`channels` counts only those that interact, padded to whole vectors; the rest are summed into `linear`."""

    vectors: Floats
    """[table rows, channels], float32."""
    centres: Floats
    """[features, channels]: the training means, or zeros for the raw decomposition."""
    weights: Floats
    """[outputs, order − 1, channels], for orders 2 and up."""
    linear: Floats
    """[outputs, table rows]: the order-1 part of the score, less its value at the centres."""
    constant: Floats
    """[outputs]: the score's parts of orders 0 and 1, at the centres."""
    baseline: Floats
    """[outputs]: the whole score at the centres."""
    mains: Floats
    """[outputs, table rows]: the main effects."""
    term_features: Ints
    """[interactions, order]: each one's features, padded with −1."""
    coefficients: Floats
    """[outputs, distinct coefficients, channels]"""
    coefficient_of: Ints
    """[interactions]"""
    quadrature: Floats
    """[nodes, 2]: Gauss-Legendre nodes on (0, 1) and their weights, exact for Shapley values at this order."""


def symmetric_sums(vectors: Floats, order: int) -> Floats:
    """[features, channels] to the elementary symmetric polynomials e_0 … e_order, as [order + 1, channels]."""
    sums = np.zeros((order + 1, vectors.shape[1]))
    sums[0] = 1
    for vector in vectors:
        sums[1:] += vector * sums[:-1]
    return sums


def term_coefficients(weights: Floats, centres: Floats, term_features: Ints) -> Floats:
    """What multiplies the product of each term's centred vectors: Σ_t w_t · e_{t−size}(centres of the others).

    From weights [outputs, order + 1, channels] and term_features [terms, size], to [outputs, terms, channels].
    """
    size = term_features.shape[1]
    rest = np.repeat(symmetric_sums(centres, weights.shape[1] - 1 - size)[None], len(term_features), axis=0)
    for features in term_features.T:
        for degree in range(1, rest.shape[1]):
            rest[:, degree] -= centres[features] * rest[:, degree - 1]
    coefficients: Floats = np.einsum("odc,tdc->otc", weights[:, size:], rest)
    return coefficients


def build_kernel_tables(
    vectors: Floats, weights: Floats, centres: Floats, starts: Ints, term_features: Ints
) -> KernelTables:
    """From vectors [table rows, channels], weights [outputs, order + 1, channels] and centres [features, channels]."""
    outputs, order = weights.shape[0], weights.shape[1] - 1
    sums = symmetric_sums(centres, order)
    main_coefficients = term_coefficients(weights, centres, np.arange(len(centres))[:, None])
    linear, mains = np.empty((outputs, len(vectors))), np.empty((outputs, len(vectors)))
    for feature, centre in enumerate(centres):
        rows = slice(starts[feature], starts[feature + 1])
        centred = (vectors[rows] - centre).T
        linear[:, rows], mains[:, rows] = weights[:, 1] @ centred, main_coefficients[:, feature] @ centred

    interacting = np.flatnonzero(weights[:, 2:].any(axis=(0, 1)))

    def packed(array: Floats) -> Floats:
        padded = aligned_zeros((*array.shape[:-1], -(-len(interacting) // LANES) * LANES), array.dtype)
        padded[..., : len(interacting)] = array[..., interacting]
        return padded

    coefficients, coefficient_of = _shared_coefficients(packed(weights), packed(centres), term_features)
    nodes, node_weights = np.polynomial.legendre.leggauss((order + 1) // 2)
    return KernelTables(
        vectors=packed(vectors),
        centres=packed(centres),
        weights=packed(weights[:, 2:]),
        linear=linear,
        constant=np.einsum("otc,tc->o", weights[:, :2], sums[:2]),
        baseline=np.einsum("otc,tc->o", weights, sums),
        mains=mains,
        term_features=np.array(term_features, np.int64),
        coefficients=coefficients,
        coefficient_of=coefficient_of,
        quadrature=np.column_stack([(nodes + 1) / 2, node_weights / 2]),
    )


def _shared_coefficients(weights: Floats, centres: Floats, term_features: Ints) -> tuple[Floats, Ints]:
    """Terms of the highest order all have the same coefficient, which then stays in cache."""
    sizes = (term_features >= 0).sum(axis=1)
    blocks, coefficient_of = [weights[:, -1:]], np.zeros(len(term_features), np.int64)
    for size in range(2, weights.shape[1] - 1):
        chosen = np.flatnonzero(sizes == size)
        coefficient_of[chosen] = sum(block.shape[1] for block in blocks) + np.arange(len(chosen))
        blocks.append(term_coefficients(weights, centres, term_features[chosen, :size]))
    return np.ascontiguousarray(np.concatenate(blocks, axis=1)), coefficient_of
