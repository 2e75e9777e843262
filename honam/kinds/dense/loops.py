"""The dense HONAM's compiled loops. Tables are float32 and arithmetic is float64; `KernelTables` gives the shapes.

Each `…_rows` function fills rows `first` to `stop` of its last arguments, so that threads can share a batch.
"""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined
from honam.kernels.ranking import insert_term
from honam.kernels.simd import LANES, fma, load, splat, store, total, widen

SAFE_BOUND = 1 + 1e-12  # so that rounding cannot make a bound too small


@inlined
def _neighbours(position: float) -> tuple[int, int, float]:
    low = int(position)
    return low, low + (position > low), position - low


@inlined
def _interpolate(table: Floats, output: int, position: float) -> float:
    low, high, fraction = _neighbours(position)
    value: float = table[output, low] + fraction * (table[output, high] - table[output, low])
    return value


@inlined
def _centre_row(positions: Floats, row: int, vectors: Floats, centres: Floats, centred: Floats) -> None:
    width = vectors.shape[1]
    for feature in range(positions.shape[1]):
        low, high, fraction = _neighbours(positions[row, feature])
        for lane in range(0, width, LANES):
            below, above = widen(load(vectors, low * width + lane)), widen(load(vectors, high * width + lane))
            at = feature * width + lane
            store(centred, at, fma(splat(fraction), above - below, below) - load(centres, at))


@inlined
def _term(
    centred: Floats, term_features: Ints, coefficients: Floats, coefficient_of: Ints, output: int, term: int
) -> float:
    width = coefficients.shape[2]
    coefficient = (output * coefficients.shape[1] + coefficient_of[term]) * width
    one, two = term_features[term, 0] * width, term_features[term, 1] * width
    is_pair = term_features.shape[1] == 2 or term_features[term, 2] < 0
    value = splat(0.0)
    for lane in range(0, width, LANES):
        product = load(centred, one + lane) * load(centred, two + lane)
        for place in range(2, 2 if is_pair else term_features.shape[1]):
            if term_features[term, place] >= 0:
                product = product * load(centred, term_features[term, place] * width + lane)
        value = fma(product, load(coefficients, coefficient + lane), value)
    return float(total(value))


@compiled
def score_rows(
    first: int, stop: int, positions: Floats, vectors: Floats, weights: Floats, linear: Floats, constant: Floats,
    scores: Floats,
) -> None:  # fmt: skip
    outputs, higher, width = weights.shape
    sums = np.empty((higher + 1) * width)
    for row in range(first, stop):
        sums[:] = 0
        for feature in range(positions.shape[1]):
            low, high, fraction = _neighbours(positions[row, feature])
            for lane in range(0, width, LANES):
                below, above = widen(load(vectors, low * width + lane)), widen(load(vectors, high * width + lane))
                vector = fma(splat(fraction), above - below, below)
                lower = splat(1.0)
                for degree in range(higher + 1):
                    before = load(sums, degree * width + lane)
                    store(sums, degree * width + lane, fma(vector, lower, before))
                    lower = before
        for output in range(outputs):
            interactions = splat(0.0)
            for at in range(0, higher * width, LANES):
                interactions = fma(load(weights, output * higher * width + at), load(sums, width + at), interactions)
            score = constant[output] + total(interactions)
            for feature in range(positions.shape[1]):
                score += _interpolate(linear, output, positions[row, feature])
            scores[row, output] = score


@compiled
def terms_of_rows(
    first: int, stop: int, positions: Floats, outputs: Ints, vectors: Floats, centres: Floats, main_table: Floats,
    term_features: Ints, coefficients: Floats, coefficient_of: Ints, mains: Floats, interactions: Floats,
) -> None:  # fmt: skip
    features, width = centres.shape
    centred = np.empty(features * width)
    for row in range(first, stop):
        output = outputs[row]
        _centre_row(positions, row, vectors, centres, centred)
        for feature in range(features):
            mains[row, feature] = _interpolate(main_table, output, positions[row, feature])
        for term in range(len(term_features)):
            interactions[row, term] = _term(centred, term_features, coefficients, coefficient_of, output, term)


@compiled
def top_terms_of_rows(
    first: int, stop: int, positions: Floats, outputs: Ints, vectors: Floats, centres: Floats, main_table: Floats,
    term_features: Ints, coefficients: Floats, coefficient_of: Ints, scales: Floats, mains: Floats, indices: Ints,
    values: Floats,
) -> None:  # fmt: skip
    """A term is skipped where Cauchy-Schwarz shows that it cannot beat those that are held."""
    features, width = centres.shape
    centred, norms, lengths = np.empty(features * width), np.empty(features), np.ones(features + 1)
    for row in range(first, stop):
        output, floor = outputs[row], -1.0
        _centre_row(positions, row, vectors, centres, centred)
        for feature in range(features):
            mains[row, feature] = _interpolate(main_table, output, positions[row, feature])
            scaled, plain = splat(0.0), splat(0.0)
            for lane in range(0, width, LANES):
                own = load(centred, feature * width + lane)
                scaled, plain = fma(own * own, load(scales, lane), scaled), fma(own, own, plain)
            norms[feature], lengths[feature] = np.sqrt(total(scaled)) * SAFE_BOUND, np.sqrt(total(plain))
        if values.shape[1] == 0:
            continue
        for term in range(len(term_features)):
            bound = norms[np.uint64(term_features[term, 0])] * norms[np.uint64(term_features[term, 1])]
            for place in range(2, term_features.shape[1]):
                bound *= lengths[term_features[term, place]]  # the padding, −1, finds the 1 at the end
            if bound > floor:
                value = _term(centred, term_features, coefficients, coefficient_of, output, term)
                if abs(value) > floor:
                    floor = insert_term(indices, values, row, term, value)


@compiled
def attributions_of_rows(
    first: int, stop: int, positions: Floats, outputs: Ints, vectors: Floats, centres: Floats, weights: Floats,
    linear: Floats, quadrature: Floats, attributions: Floats,
) -> None:  # fmt: skip
    """φ_i = ∫ c_i · ∂score/∂r_i along the line from the centres to the row, which is a polynomial."""
    features, width = centres.shape
    higher = weights.shape[1]
    centred, sums = np.empty(features * width), np.empty(higher * width)
    for row in range(first, stop):
        output = outputs[row]
        _centre_row(positions, row, vectors, centres, centred)
        for feature in range(features):
            attributions[row, feature] = _interpolate(linear, output, positions[row, feature])
        for node in range(len(quadrature)):
            along = splat(quadrature[node, 0])
            sums[:] = 0
            for start in range(0, features * width, max(width, 1)):
                for lane in range(0, width, LANES):
                    point, lower = fma(along, load(centred, start + lane), load(centres, start + lane)), splat(1.0)
                    for degree in range(higher):
                        before = load(sums, degree * width + lane)
                        store(sums, degree * width + lane, fma(point, lower, before))
                        lower = before
            for feature in range(features):
                share = splat(0.0)
                for lane in range(0, width, LANES):
                    own = load(centred, feature * width + lane)
                    point = fma(along, own, load(centres, feature * width + lane))
                    others, derivative = splat(1.0), splat(0.0)
                    for degree in range(higher):
                        others = load(sums, degree * width + lane) - point * others
                        derivative = fma(load(weights, (output * higher + degree) * width + lane), others, derivative)
                    share = fma(own, derivative, share)
                attributions[row, feature] += quadrature[node, 1] * total(share)
