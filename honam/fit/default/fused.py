"""A member's whole training step on the CPU: build the table, score, back-propagate and update, in float32.

`parameters` is [units + outputs × order + 1, channels]: the networks' coefficients, then the output weights, and last
the bias in the first `outputs` channels. `TorchMember` does the same sums by autograd.
"""

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.default.basis import Basis
from honam.fit.default.steps import AVERAGING, EPSILON, MOMENTUM, SMOOTHING, Data
from honam.fit.losses import LOGISTIC, SCORE_CAP, SOFTMAX, SQUARED
from honam.kernels.compiler import compiled, inlined
from honam.kernels.vectors import LANES, fma, load, maximum, splat, sqrt, store, total

MAX_FUSED_ORDER = 4  # e_1 … e_4 stay in registers
ZERO, ONE = np.float32(0), np.float32(1)
TINY = np.float32(1e-12)


@compiled
def build_table(basis: Basis, parameters: Floats, table: Floats) -> None:
    width = table.shape[1]
    pointers, units, heights, means = basis.pointers, basis.units, basis.heights, basis.means
    for feature in range(len(basis.row_starts) - 1):
        for lane in range(0, width, LANES):
            mean = splat(ZERO)
            for unit in range(basis.unit_starts[feature], basis.unit_starts[feature + 1]):
                mean = fma(splat(means[unit]), load(parameters, unit * width + lane), mean)
            for row in range(basis.row_starts[feature], basis.row_starts[feature + 1]):
                value = splat(ZERO) - mean
                for entry in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
                    value = fma(splat(heights[entry]), load(parameters, units[entry] * width + lane), value)
                store(table, row * width + lane, value)


@compiled
def _pull_back(basis: Basis, table_gradient: Floats, gradient: Floats) -> None:
    """The transpose of `build_table`. It clears `table_gradient` as it goes."""
    width = gradient.shape[1]
    pointers, units, heights, means = basis.pointers, basis.units, basis.heights, basis.means
    for feature in range(len(basis.row_starts) - 1):
        for lane in range(0, width, LANES):
            summed = splat(ZERO)
            for row in range(basis.row_starts[feature], basis.row_starts[feature + 1]):
                slope = load(table_gradient, row * width + lane)
                store(table_gradient, row * width + lane, splat(ZERO))
                summed = summed - slope
                for entry in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
                    at = units[entry] * width + lane
                    store(gradient, at, fma(splat(heights[entry]), slope, load(gradient, at)))
            for unit in range(basis.unit_starts[feature], basis.unit_starts[feature + 1]):
                at = unit * width + lane
                store(gradient, at, fma(splat(means[unit]), summed, load(gradient, at)))


@inlined
def _forward(
    lows: Ints, fractions: Floats, row: int, table: Floats, head: Floats, vectors: Floats, sums: Floats, scores: Floats
) -> None:
    """Fills vectors [features, channels], sums [e_0 … e_4, channels] and scores [outputs] for one row."""
    width, outputs = table.shape[1], len(scores)
    order = (len(head) - 1) // outputs
    for lane in range(0, width, LANES):
        e1 = e2 = e3 = e4 = splat(ZERO)
        for feature in range(lows.shape[1]):
            at = lows[row, feature] * width + lane
            below = load(table, at)
            # The last row of a feature is its average, where no training row lies, so the next row always exists.
            vector = fma(splat(fractions[row, feature]), load(table, at + width) - below, below)
            store(vectors, feature * width + lane, vector)
            e4, e3, e2, e1 = fma(vector, e3, e4), fma(vector, e2, e3), fma(vector, e1, e2), e1 + vector
        store(sums, lane, splat(ONE))
        store(sums, width + lane, e1)
        store(sums, 2 * width + lane, e2)
        store(sums, 3 * width + lane, e3)
        store(sums, 4 * width + lane, e4)
    for output in range(outputs):
        score = splat(ZERO)
        for at in range(0, order * width, LANES):
            score = fma(load(head, output * order * width + at), load(sums, width + at), score)
        scores[output] = total(score) + head[outputs * order, output]


@inlined
def _scores_to_slopes(scores: Floats, outcome: float, offset: float, weight: float, kind: int, power: float) -> None:
    if kind == SOFTMAX:
        largest, summed = scores.max(), ZERO
        for output in range(len(scores)):
            scores[output] = np.exp(scores[output] - largest)
            summed += scores[output]
        for output in range(len(scores)):
            scores[output] = weight * (scores[output] / summed - (output == outcome))
        return
    score = scores[0] + offset
    if kind == SQUARED:
        scores[0] = weight * (score - outcome)
    elif kind == LOGISTIC:
        scores[0] = weight * (ONE / (ONE + np.exp(-score)) - outcome)
    else:
        score = min(max(score, -SCORE_CAP), SCORE_CAP)
        scores[0] = weight * (np.exp((2 - power) * score) - outcome * np.exp((1 - power) * score))


@compiled
def _accumulate(
    data: Data, batch: Ints, table: Floats, head: Floats, table_gradient: Floats, head_gradient: Floats
) -> None:
    lows, fractions, outcomes, offsets, weights = data.lows, data.fractions, data.outcomes, data.offsets, data.weights
    width, outputs = table.shape[1], data.outputs
    order = (len(head) - 1) // outputs
    vectors = np.empty((lows.shape[1], width), np.float32)
    sums, slopes = np.empty((MAX_FUSED_ORDER + 1, width), np.float32), np.empty(outputs, np.float32)
    share = np.float32(1 / len(batch))
    for row in batch:
        _forward(lows, fractions, row, table, head, vectors, sums, slopes)
        _scores_to_slopes(slopes, outcomes[row], offsets[row], weights[row] * share, data.loss, data.power)
        for output in range(outputs):
            head_gradient[outputs * order, output] += slopes[output]
        for lane in range(0, width, LANES):
            # ∂score/∂r is the polynomial a0 − a1·r + a2·r² − a3·r³ in the feature's own vector r.
            a0 = a1 = a2 = a3 = splat(ZERO)
            for degree in range(order):
                weight = splat(ZERO)
                for output in range(outputs):
                    at, slope = (output * order + degree) * width + lane, splat(slopes[output])
                    weight = fma(slope, load(head, at), weight)
                    store(
                        head_gradient, at, fma(slope, load(sums, (degree + 1) * width + lane), load(head_gradient, at))
                    )
                a0 = fma(weight, load(sums, degree * width + lane), a0)
                if degree >= 1:
                    a1 = fma(weight, load(sums, (degree - 1) * width + lane), a1)
                if degree >= 2:
                    a2 = fma(weight, load(sums, (degree - 2) * width + lane), a2)
                if degree >= 3:
                    a3 = a3 + weight
            for feature in range(lows.shape[1]):
                negated = splat(ZERO) - load(vectors, feature * width + lane)
                slope = fma(fma(fma(a3, negated, a2), negated, a1), negated, a0)
                at, above = lows[row, feature] * width + lane, splat(fractions[row, feature]) * slope
                store(table_gradient, at, load(table_gradient, at) + (slope - above))
                store(table_gradient, at + width, load(table_gradient, at + width) + above)


@compiled
def _update(state: Floats, rates: Floats, penalties: Floats, floors: Floats, step: int) -> None:
    """Adam with an L2 penalty, and a running average of the parameters. It clears the gradient."""
    parameters, gradient, momentum, squares, average = state[0], state[1], state[2], state[3], state[4]
    width = parameters.shape[1]
    correction = splat(np.float32(np.sqrt(1 - SMOOTHING**step) / (1 - MOMENTUM**step)))
    recent = splat(np.float32(max(1 / step, AVERAGING)))
    for row in range(len(parameters)):
        floor = splat(floors[row])
        for at in range(row * width, (row + 1) * width, LANES):
            value = load(parameters, at)
            # TINY keeps idle entries from decaying into denormal numbers, which are many times slower.
            slope = fma(load(penalties, at), value, load(gradient, at)) + splat(TINY)
            first = fma(splat(np.float32(1 - MOMENTUM)), slope - load(momentum, at), load(momentum, at))
            second = fma(splat(np.float32(1 - SMOOTHING)), slope * slope - load(squares, at), load(squares, at))
            change = load(rates, at) * correction * first / (sqrt(second) + splat(np.float32(EPSILON)))
            value = maximum(value - change, floor)
            store(gradient, at, splat(ZERO))
            store(momentum, at, first)
            store(squares, at, second)
            store(parameters, at, value)
            store(average, at, fma(recent, value + splat(TINY) - load(average, at), load(average, at)))


@compiled
def train(
    basis: Basis, data: Data, batches: Ints, steps_done: int, state: Floats, tables: Floats, rates: Floats,
    penalties: Floats, floors: Floats,
) -> None:  # fmt: skip
    """One step for each of `batches`, [steps, rows].

    `state` is the parameters, their gradient, Adam's two moments and the average.
    `tables` is the table and its gradient.
    """
    units = len(basis.means)
    for step in range(len(batches)):
        build_table(basis, state[0], tables[0])
        _accumulate(data, batches[step], tables[0], state[0][units:], tables[1], state[1][units:])
        _pull_back(basis, tables[1], state[1])
        _update(state, rates, penalties, floors, steps_done + step + 1)


@compiled
def score(data: Data, rows: Ints, table: Floats, head: Floats) -> Floats:
    """[rows, outputs], without offsets."""
    scores, width = np.empty((len(rows), data.outputs), np.float32), table.shape[1]
    vectors, sums = (
        np.empty((data.lows.shape[1], width), np.float32),
        np.empty((MAX_FUSED_ORDER + 1, width), np.float32),
    )
    for place in range(len(rows)):
        _forward(data.lows, data.fractions, rows[place], table, head, vectors, sums, scores[place])
    return scores
