"""An estimator's whole training step on the CPU: build the table, score, back-propagate and update, in float32.

`parameters` is [units + outputs × order + 1, channels]: the networks' coefficients, then the output weights, and last
the bias in the first `outputs` channels. `TorchTrainer` does the same sums by autograd.
"""

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.default.basis import Basis
from honam.fit.interaction_step import accumulate_gradients
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.compiler import compiled
from honam.kernels.simd import LANES, fma, load, maximum, splat, sqrt, store

BETA1, BETA2, EPSILON = 0.9, 0.99, 1e-6
EMA_RATE = 0.02
ZERO, TINY = np.float32(0), np.float32(1e-12)


@compiled
def build_table(basis: Basis, parameters: Floats, table: Floats) -> None:
    """Fill `table`, [table rows, channels], with the basis times its coefficients, centred for each feature."""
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
def build_table_backward(basis: Basis, table_gradient: Floats, gradient: Floats) -> None:
    """Add the gradient through `build_table` to `gradient`, and zero `table_gradient`."""
    width = gradient.shape[1]
    pointers, units, heights, means = basis.pointers, basis.units, basis.heights, basis.means
    for feature in range(len(basis.row_starts) - 1):
        for lane in range(0, width, LANES):
            summed = splat(ZERO)
            for row in range(basis.row_starts[feature], basis.row_starts[feature + 1]):
                grad = load(table_gradient, row * width + lane)
                store(table_gradient, row * width + lane, splat(ZERO))
                summed = summed - grad
                for entry in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
                    at = units[entry] * width + lane
                    store(gradient, at, fma(splat(heights[entry]), grad, load(gradient, at)))
            for unit in range(basis.unit_starts[feature], basis.unit_starts[feature + 1]):
                at = unit * width + lane
                store(gradient, at, fma(splat(means[unit]), summed, load(gradient, at)))


@compiled
def _adam_step(state: Floats, learning_rates: Floats, penalties: Floats, lower_bounds: Floats, step: int) -> None:
    """Adam with an L2 penalty, and a running average of the parameters. It clears the gradient."""
    parameters, gradient, exp_avg, exp_avg_sq, average = state[0], state[1], state[2], state[3], state[4]
    width = parameters.shape[1]
    correction = splat(np.float32(np.sqrt(1 - BETA2**step) / (1 - BETA1**step)))
    ema_rate = splat(np.float32(max(1 / step, EMA_RATE)))
    for row in range(len(parameters)):
        lower_bound = splat(lower_bounds[row])
        for at in range(row * width, (row + 1) * width, LANES):
            value = load(parameters, at)
            # TINY keeps idle entries from decaying into denormal numbers, which are many times slower.
            grad = fma(load(penalties, at), value, load(gradient, at)) + splat(TINY)
            first_moment = fma(splat(np.float32(1 - BETA1)), grad - load(exp_avg, at), load(exp_avg, at))
            second_moment = fma(splat(np.float32(1 - BETA2)), grad * grad - load(exp_avg_sq, at), load(exp_avg_sq, at))
            change = (
                load(learning_rates, at)
                * correction
                * first_moment
                / (sqrt(second_moment) + splat(np.float32(EPSILON)))
            )
            value = maximum(value - change, lower_bound)
            store(gradient, at, splat(ZERO))
            store(exp_avg, at, first_moment)
            store(exp_avg_sq, at, second_moment)
            store(parameters, at, value)
            store(average, at, fma(ema_rate, value + splat(TINY) - load(average, at), load(average, at)))


@compiled
def train(
    basis: Basis, data: TrainingArrays, batches: Ints, steps_done: int, state: Floats, tables: Floats,
    learning_rates: Floats, penalties: Floats, lower_bounds: Floats,
) -> None:  # fmt: skip
    """One step for each of `batches`, [steps, rows].

    `state` is the parameters, their gradient, Adam's two moments and the average.
    `tables` is the table and its gradient.
    """
    units = len(basis.means)
    for step in range(len(batches)):
        build_table(basis, state[0], tables[0])
        accumulate_gradients(data, batches[step], tables[0], state[0][units:], tables[1], state[1][units:])
        build_table_backward(basis, tables[1], state[1])
        _adam_step(state, learning_rates, penalties, lower_bounds, steps_done + step + 1)
