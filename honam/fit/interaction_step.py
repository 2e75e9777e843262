"""The forward and backward pass from a table to the loss, fused, in float32.

`table` is [table rows, channels]. `head` is [outputs × order + 1, channels]: the output weights, and last the bias in
the first `outputs` channels.
"""

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.compiler import compiled, inlined
from honam.kernels.simd import LANES, fma, load, splat, store, total

MAX_FUSED_ORDER = 4  # e_1 … e_4 stay in registers
ZERO, ONE = np.float32(0), np.float32(1)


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
def _softmax_gradient_in_place(scores: Floats, outcome: float, weight: float) -> None:
    """Overwrite one row's [outputs] scores with the gradient of its weighted loss with respect to them."""
    largest, summed = scores.max(), ZERO
    for output in range(len(scores)):
        scores[output] = np.exp(scores[output] - largest)
        summed += scores[output]
    for output in range(len(scores)):
        scores[output] = weight * (scores[output] / summed - (output == outcome))


@compiled
def accumulate_gradients(
    data: TrainingArrays, batch: Ints, table: Floats, head: Floats, table_gradient: Floats, head_gradient: Floats
) -> None:
    """Add the gradients of the mean loss over `batch`, [rows], to arrays shaped like `table` and `head`."""
    lows, fractions, outcomes, offsets, weights = data.lows, data.fractions, data.outcomes, data.offsets, data.weights
    width, outputs = table.shape[1], data.outputs
    order = (len(head) - 1) // outputs
    vectors = np.empty((lows.shape[1], width), np.float32)
    sums, grads = np.empty((MAX_FUSED_ORDER + 1, width), np.float32), np.empty(outputs, np.float32)
    share = np.float32(1 / len(batch))
    for row in batch:
        _forward(lows, fractions, row, table, head, vectors, sums, grads)
        if outputs > 1:
            _softmax_gradient_in_place(grads, outcomes[row], weights[row] * share)
        else:
            grads[0] = weights[row] * share * data.gradient(grads[0] + offsets[row], outcomes[row], data.power)
        for output in range(outputs):
            head_gradient[outputs * order, output] += grads[output]
        for lane in range(0, width, LANES):
            # ∂score/∂r is the polynomial a0 − a1·r + a2·r² − a3·r³ in the feature's own vector r.
            a0 = a1 = a2 = a3 = splat(ZERO)
            for degree in range(order):
                weight = splat(ZERO)
                for output in range(outputs):
                    at, grad = (output * order + degree) * width + lane, splat(grads[output])
                    weight = fma(grad, load(head, at), weight)
                    store(
                        head_gradient, at, fma(grad, load(sums, (degree + 1) * width + lane), load(head_gradient, at))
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
                grad = fma(fma(fma(a3, negated, a2), negated, a1), negated, a0)
                at, above = lows[row, feature] * width + lane, splat(fractions[row, feature]) * grad
                store(table_gradient, at, load(table_gradient, at) + (grad - above))
                store(table_gradient, at + width, load(table_gradient, at + width) + above)


@compiled
def score(data: TrainingArrays, rows: Ints, table: Floats, head: Floats) -> Floats:
    """Score the numbered `rows`, as [rows, outputs], without offsets."""
    scores, width = np.empty((len(rows), data.outputs), np.float32), table.shape[1]
    vectors, sums = (
        np.empty((data.lows.shape[1], width), np.float32),
        np.empty((MAX_FUSED_ORDER + 1, width), np.float32),
    )
    for index in range(len(rows)):
        _forward(data.lows, data.fractions, rows[index], table, head, vectors, sums, scores[index])
    return scores
