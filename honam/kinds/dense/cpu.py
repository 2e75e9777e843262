"""A HONAM's sums on the CPU. Tables are float32 and arithmetic is float64; `KernelTables` gives the shapes."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined, over_rows
from honam.kernels.ranking import INSERTION_LIMIT, insert
from honam.kernels.simd import LANES, fma, load, splat, store, total, widen
from honam.kinds.dense.layout import KernelTables
from honam.kinds.interface import Kernel

SAFE_BOUND = 1 + 1e-12  # so that rounding cannot make a bound too small


class DenseCpuKernel(Kernel):
    backend = "cpu"

    def __init__(self, tables: KernelTables) -> None:
        self.baseline, self.interaction_count = tables.baseline, len(tables.members)
        t = tables
        self.for_scores = t.vectors, t.weights, t.linear, t.constant
        self._for_terms = t.vectors, t.centres, t.mains, t.members, t.coefficients, t.coefficient_of
        self.for_strongest = *self._for_terms, np.abs(t.coefficients).max(axis=(0, 1))
        self._for_attributions = t.vectors, t.centres, t.weights, t.linear, t.quadrature

    def scores(self, positions: Floats) -> Floats:
        scores = np.empty((len(positions), len(self.baseline)))
        over_rows(score_rows, len(positions), positions, *self.for_scores, scores)
        return scores

    def terms(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        mains, interactions = np.empty(positions.shape), np.empty((len(positions), self.interaction_count))
        over_rows(_terms, len(positions), positions, outputs, *self._for_terms, mains, interactions)
        return mains, interactions

    def strongest(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        if count > INSERTION_LIMIT:
            return super().strongest(positions, outputs, count)
        shape = len(positions), count
        found = np.empty(positions.shape), np.empty(shape, np.int64), np.empty(shape)
        over_rows(strongest_of_rows, len(positions), positions, outputs, *self.for_strongest, *found)
        return found

    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        attributions = np.empty(positions.shape)
        over_rows(_attributions, len(positions), positions, outputs, *self._for_attributions, attributions)
        return attributions


@inlined
def _split(position: float) -> tuple[int, int, float]:
    low = int(position)
    return low, low + (position > low), position - low


@inlined
def _between(table: Floats, output: int, position: float) -> float:
    low, high, fraction = _split(position)
    value: float = table[output, low] + fraction * (table[output, high] - table[output, low])
    return value


@inlined
def _centre_row(positions: Floats, row: int, vectors: Floats, centres: Floats, centred: Floats) -> None:
    width = vectors.shape[1]
    for feature in range(positions.shape[1]):
        low, high, fraction = _split(positions[row, feature])
        for lane in range(0, width, LANES):
            below, above = widen(load(vectors, low * width + lane)), widen(load(vectors, high * width + lane))
            at = feature * width + lane
            store(centred, at, fma(splat(fraction), above - below, below) - load(centres, at))


@inlined
def _term(centred: Floats, members: Ints, coefficients: Floats, coefficient_of: Ints, output: int, term: int) -> float:
    width = coefficients.shape[2]
    coefficient = (output * coefficients.shape[1] + coefficient_of[term]) * width
    one, two = members[term, 0] * width, members[term, 1] * width
    is_pair = members.shape[1] == 2 or members[term, 2] < 0
    value = splat(0.0)
    for lane in range(0, width, LANES):
        product = load(centred, one + lane) * load(centred, two + lane)
        for place in range(2, 2 if is_pair else members.shape[1]):
            if members[term, place] >= 0:
                product = product * load(centred, members[term, place] * width + lane)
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
            low, high, fraction = _split(positions[row, feature])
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
                score += _between(linear, output, positions[row, feature])
            scores[row, output] = score


@compiled
def _terms(
    first: int, stop: int, positions: Floats, outputs: Ints, vectors: Floats, centres: Floats, main_table: Floats,
    members: Ints, coefficients: Floats, coefficient_of: Ints, mains: Floats, interactions: Floats,
) -> None:  # fmt: skip
    features, width = centres.shape
    centred = np.empty(features * width)
    for row in range(first, stop):
        output = outputs[row]
        _centre_row(positions, row, vectors, centres, centred)
        for feature in range(features):
            mains[row, feature] = _between(main_table, output, positions[row, feature])
        for term in range(len(members)):
            interactions[row, term] = _term(centred, members, coefficients, coefficient_of, output, term)


@compiled
def strongest_of_rows(
    first: int, stop: int, positions: Floats, outputs: Ints, vectors: Floats, centres: Floats, main_table: Floats,
    members: Ints, coefficients: Floats, coefficient_of: Ints, scales: Floats, mains: Floats, indices: Ints,
    values: Floats,
) -> None:  # fmt: skip
    """A term is skipped where Cauchy-Schwarz shows that it cannot beat those that are held."""
    features, width = centres.shape
    centred, norms, lengths = np.empty(features * width), np.empty(features), np.ones(features + 1)
    for row in range(first, stop):
        output, floor = outputs[row], -1.0
        _centre_row(positions, row, vectors, centres, centred)
        for feature in range(features):
            mains[row, feature] = _between(main_table, output, positions[row, feature])
            scaled, plain = splat(0.0), splat(0.0)
            for lane in range(0, width, LANES):
                own = load(centred, feature * width + lane)
                scaled, plain = fma(own * own, load(scales, lane), scaled), fma(own, own, plain)
            norms[feature], lengths[feature] = np.sqrt(total(scaled)) * SAFE_BOUND, np.sqrt(total(plain))
        for term in range(len(members) if values.shape[1] else 0):
            bound = norms[np.uint64(members[term, 0])] * norms[np.uint64(members[term, 1])]
            for place in range(2, members.shape[1]):
                bound *= lengths[members[term, place]]  # the padding, −1, finds the 1 at the end
            if bound > floor:
                value = _term(centred, members, coefficients, coefficient_of, output, term)
                if abs(value) > floor:
                    floor = insert(indices, values, row, term, value)


@compiled
def _attributions(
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
            attributions[row, feature] = _between(linear, output, positions[row, feature])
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
                    others, slope = splat(1.0), splat(0.0)
                    for degree in range(higher):
                        others = load(sums, degree * width + lane) - point * others
                        slope = fma(load(weights, (output * higher + degree) * width + lane), others, slope)
                    share = fma(own, slope, share)
                attributions[row, feature] += quadrature[node, 1] * total(share)
