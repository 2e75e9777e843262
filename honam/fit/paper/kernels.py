"""An epoch of the paper's recipe on the CPU, with the gradients written out.

The paper's batches are so small that autograd spends most of a step on bookkeeping. This is the same step, with each
feature's network run only on the knots that the batch touches.
"""

from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.interaction_step import accumulate_gradients
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.compiler import compiled

LINEAR, EXU, EXPDIVE = range(3)
LEAK, ZERO, ONE, TINY = np.float32(0.01), np.float32(0), np.float32(1), np.float32(1e-15)
BETA1, BETA2, EPSILON = 0.9, 0.999, np.float32(1e-8)  # torch's defaults for Adam


class NetworkLayout(NamedTuple):
    """What `Perceptrons` holds besides its parameters. `unit` is LINEAR, EXU or EXPDIVE."""

    inputs: Floats
    starts: Ints
    code_of: Ints
    unit: int
    cap: float
    joint: int


class Parameters(NamedTuple):
    """Views into one flat array. The first six are [networks, inputs, outputs], as in `Perceptrons`."""

    weight1: Floats
    bias1: Floats
    weight2: Floats
    bias2: Floats
    weight3: Floats
    bias3: Floats
    codes: Floats
    """[coded rows + 1, channels]"""
    head: Floats
    """[outputs × order + 1, channels], with the bias in the last row."""


@compiled
def _leaky_relu(values: Floats, bias: Floats) -> Floats:
    """Add the [1, units] bias to [points, units] and apply LeakyReLU, in place."""
    for point in range(len(values)):
        for unit in range(values.shape[1]):
            value = values[point, unit] + bias[0, unit]
            values[point, unit] = value if value > 0 else LEAK * value
    return values


@compiled
def _leaky_relu_backward(grads: Floats, activations: Floats, bias_gradient: Floats) -> Floats:
    """Turn [points, units] `grads` into the pre-activations', in place, and add to the bias's gradient."""
    for point in range(len(grads)):
        for unit in range(grads.shape[1]):
            grads[point, unit] *= ONE if activations[point, unit] > 0 else LEAK
        for unit in range(grads.shape[1]):
            bias_gradient[0, unit] += grads[point, unit]
    return grads


@compiled
def _first_layer(layout: NetworkLayout, inputs: Floats, weight: Floats, bias: Floats) -> Floats:
    """[points, 1] to [points, units]."""
    if layout.unit == LINEAR:
        return _leaky_relu(np.dot(inputs, weight), bias)
    slopes = np.exp(weight) if layout.unit == EXU else np.exp(weight) - np.exp(-weight)
    hidden: Floats = np.minimum(np.maximum(np.dot(inputs - bias[0, 0], slopes), ZERO), np.float32(layout.cap))
    return hidden


@compiled
def _first_layer_backward(
    layout: NetworkLayout,
    inputs: Floats,
    hidden: Floats,
    grads: Floats,
    network: int,
    parameters: Parameters,
    gradient: Parameters,
) -> None:
    if layout.unit == LINEAR:
        np.dot(inputs.T, _leaky_relu_backward(grads, hidden, gradient.bias1[network]), gradient.weight1[network])
        return
    grads *= (hidden > 0) & (hidden < np.float32(layout.cap))
    rising = np.exp(parameters.weight1[network])
    falling = ONE / rising if layout.unit == EXPDIVE else ZERO * rising
    gradient.weight1[network] = np.dot((inputs - parameters.bias1[network, 0, 0]).T, grads) * (rising + falling)
    gradient.bias1[network, 0, 0] = -np.dot(grads, (rising - falling)[0]).sum()


@compiled
def _add_rows(target: Floats, target_rows: Ints, source: Floats, source_rows: Ints, scale: float) -> None:
    for index in range(len(target_rows)):
        into, row = target[target_rows[index]], source[source_rows[index]]
        for channel in range(len(row)):
            into[channel] += np.float32(scale) * row[channel]


@compiled
def _gradient(
    layout: NetworkLayout,
    data: TrainingArrays,
    batch: Ints,
    tables: Floats,
    parameters: Parameters,
    gradient: Parameters,
) -> None:
    """Fill `gradient` for one batch. `tables` is scratch space for the table and its gradient."""
    is_touched = np.zeros(len(layout.inputs), np.bool_)
    for row in batch:
        for feature in range(data.lows.shape[1]):
            is_touched[data.lows[row, feature]] = True
            is_touched[data.lows[row, feature] + (data.fractions[row, feature] > 0)] = True
    touched = np.flatnonzero(is_touched)
    edges, scale, passes = np.searchsorted(touched, layout.starts), layout.joint**-0.5, []
    for row in touched:
        for channel in range(tables.shape[2]):
            tables[0, row, channel], tables[1, row, channel] = parameters.codes[layout.code_of[row], channel], 0
    for network in range(len(parameters.weight1)):
        rows = touched[edges[network // layout.joint] : edges[network // layout.joint + 1]]
        inputs = layout.inputs[rows].reshape(-1, 1)
        first = _first_layer(layout, inputs, parameters.weight1[network], parameters.bias1[network])
        second = _leaky_relu(np.dot(first, parameters.weight2[network]), parameters.bias2[network])
        third = _leaky_relu(np.dot(second, parameters.weight3[network]), parameters.bias3[network])
        _add_rows(tables[0], rows, third, np.arange(len(rows)), scale)
        passes.append((rows, inputs, first, second, third))
    accumulate_gradients(data, batch, tables[0], parameters.head, tables[1], gradient.head)
    coded = touched[layout.code_of[touched] > 0]
    _add_rows(gradient.codes, layout.code_of[coded], tables[1], coded, 1.0)
    for network, (rows, inputs, first, second, third) in enumerate(passes):
        grads = np.zeros_like(third)
        _add_rows(grads, np.arange(len(rows)), tables[1], rows, scale)
        np.dot(second.T, _leaky_relu_backward(grads, third, gradient.bias3[network]), gradient.weight3[network])
        grads = _leaky_relu_backward(np.dot(grads, parameters.weight3[network].T), second, gradient.bias2[network])
        np.dot(first.T, grads, gradient.weight2[network])
        _first_layer_backward(
            layout, inputs, first, np.dot(grads, parameters.weight2[network].T), network, parameters, gradient
        )


@compiled
def _adam(
    values: Floats, gradient: Floats, exp_avg: Floats, exp_avg_sq: Floats, learning_rate: float, step: int
) -> None:
    """One Adam step, which zeroes the gradient. TINY keeps idle moments from becoming denormal, which is slow."""
    step_size, bias_correction = np.float32(learning_rate / (1 - BETA1**step)), np.float32((1 - BETA2**step) ** -0.5)
    for index in range(len(values)):
        grad, gradient[index] = gradient[index] + TINY, 0
        exp_avg[index] += np.float32(1 - BETA1) * (grad - exp_avg[index])
        exp_avg_sq[index] += np.float32(1 - BETA2) * (grad * grad - exp_avg_sq[index])
        values[index] -= step_size * exp_avg[index] / (np.sqrt(exp_avg_sq[index]) * bias_correction + EPSILON)


@compiled
def train(
    layout: NetworkLayout, data: TrainingArrays, rows: Ints, edges: Ints, steps_done: int, learning_rate: float,
    state: Floats, tables: Floats, parameters: Parameters, gradient: Parameters,
) -> None:  # fmt: skip
    """`edges` cuts `rows` into batches. `state` is the flat parameters, their gradient and Adam's two moments."""
    for step in range(len(edges) - 1):
        _gradient(layout, data, rows[edges[step] : edges[step + 1]], tables, parameters, gradient)
        _adam(state[0], state[1], state[2], state[3], learning_rate, steps_done + step + 1)
