"""An epoch of the paper's recipe on the CPU, with the gradients written out.

The paper's batches are so small that autograd spends most of a step on bookkeeping. This is the same step, with each
feature's network run only on the knots that the batch touches.
"""

from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.interaction_step import accumulate, scores_to_slopes
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.compiler import compiled

LINEAR, EXU, EXPDIVE = range(3)
LEAK, ZERO, ONE, TINY = np.float32(0.01), np.float32(0), np.float32(1), np.float32(1e-15)
MOMENTUM, SMOOTHING, EPSILON = 0.9, 0.999, np.float32(1e-8)  # torch's defaults for Adam


class Layout(NamedTuple):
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
    maps: Floats
    """CrossNet's [order, channels, channels], or none for a HONAM."""


@compiled
def _activate(values: Floats, bias: Floats) -> Floats:
    for point in range(len(values)):
        for unit in range(values.shape[1]):
            value = values[point, unit] + bias[0, unit]
            values[point, unit] = value if value > 0 else LEAK * value
    return values


@compiled
def _deactivate(slopes: Floats, activations: Floats, bias_gradient: Floats) -> Floats:
    for point in range(len(slopes)):
        for unit in range(slopes.shape[1]):
            slopes[point, unit] *= ONE if activations[point, unit] > 0 else LEAK
        for unit in range(slopes.shape[1]):
            bias_gradient[0, unit] += slopes[point, unit]
    return slopes


@compiled
def _first_layer(layout: Layout, inputs: Floats, weight: Floats, bias: Floats) -> Floats:
    if layout.unit == LINEAR:
        return _activate(np.dot(inputs, weight), bias)
    slopes = np.exp(weight) if layout.unit == EXU else np.exp(weight) - np.exp(-weight)
    hidden: Floats = np.minimum(np.maximum(np.dot(inputs - bias[0, 0], slopes), ZERO), np.float32(layout.cap))
    return hidden


@compiled
def _first_layer_back(
    layout: Layout, inputs: Floats, hidden: Floats, slopes: Floats, network: int, now: Parameters, gradient: Parameters
) -> None:
    if layout.unit == LINEAR:
        np.dot(inputs.T, _deactivate(slopes, hidden, gradient.bias1[network]), gradient.weight1[network])
        return
    slopes *= (hidden > 0) & (hidden < np.float32(layout.cap))
    rising = np.exp(now.weight1[network])
    falling = ONE / rising if layout.unit == EXPDIVE else ZERO * rising
    gradient.weight1[network] = np.dot((inputs - now.bias1[network, 0, 0]).T, slopes) * (rising + falling)
    gradient.bias1[network, 0, 0] = -np.dot(slopes, (rising - falling)[0]).sum()


@compiled
def _add_rows(target: Floats, target_rows: Ints, source: Floats, source_rows: Ints, scale: float) -> None:
    for place in range(len(target_rows)):
        into, row = target[target_rows[place]], source[source_rows[place]]
        for channel in range(len(row)):
            into[channel] += np.float32(scale) * row[channel]


@compiled
def _cross(data: TrainingArrays, batch: Ints, tables: Floats, now: Parameters, gradient: Parameters) -> None:
    """HONAM*'s head: from the table in `tables[0]` to its gradient in `tables[1]`."""
    order, width = len(now.maps), tables.shape[2]
    summed = np.zeros((len(batch), width), np.float32)
    for place, row in enumerate(batch):
        for low, above in zip(data.lows[row], data.fractions[row]):  # noqa: B905, as Numba's zip takes no keyword
            for channel in range(width):
                summed[place, channel] += (ONE - above) * tables[0, low, channel] + above * tables[0, low + 1, channel]
    crossed, slopes = [np.dot(summed, now.maps[0])], np.zeros((len(batch), data.outputs), np.float32)
    for degree in range(1, order):
        crossed.append(np.dot(crossed[0] * crossed[-1], now.maps[degree]))
    for degree in range(order):
        slopes += np.dot(crossed[degree], now.head[degree:-1:order].copy().T)
    for place, row in enumerate(batch):
        slopes[place] += now.head[-1, : data.outputs]
        weight = data.weights[row] / len(batch)
        scores_to_slopes(slopes[place], data.outcomes[row], data.offsets[row], weight, data.loss, data.power)
    gradient.head[-1, : data.outputs] = slopes.sum(axis=0)
    to_first, to_lower = np.zeros_like(summed), np.zeros_like(summed)
    for degree in range(order - 1, -1, -1):
        gradient.head[degree:-1:order] = np.dot(slopes.T, crossed[degree])
        to_lower += np.dot(slopes, now.head[degree:-1:order].copy())
        if degree:
            np.dot((crossed[0] * crossed[degree - 1]).T, to_lower, gradient.maps[degree])
            to_product = np.dot(to_lower, now.maps[degree].T)
            to_first += to_product * crossed[degree - 1]
            to_lower = to_product * crossed[0]
    np.dot(summed.T, to_first + to_lower, gradient.maps[0])
    to_sum = np.dot(to_first + to_lower, now.maps[0].T)
    for place, row in enumerate(batch):
        for low, above in zip(data.lows[row], data.fractions[row]):  # noqa: B905
            for channel in range(width):
                tables[1, low, channel] += (ONE - above) * to_sum[place, channel]
            for channel in range(width):
                tables[1, low + 1, channel] += above * to_sum[place, channel]


@compiled
def _gradient(
    layout: Layout, data: TrainingArrays, batch: Ints, tables: Floats, now: Parameters, gradient: Parameters
) -> None:
    is_touched = np.zeros(len(layout.inputs), np.bool_)
    for row in batch:
        for feature in range(data.lows.shape[1]):
            is_touched[data.lows[row, feature]] = True
            is_touched[data.lows[row, feature] + (data.fractions[row, feature] > 0)] = True
    touched = np.flatnonzero(is_touched)
    edges, scale, passes = np.searchsorted(touched, layout.starts), layout.joint**-0.5, []
    for row in touched:
        for channel in range(tables.shape[2]):
            tables[0, row, channel], tables[1, row, channel] = now.codes[layout.code_of[row], channel], 0
    for network in range(len(now.weight1)):
        rows = touched[edges[network // layout.joint] : edges[network // layout.joint + 1]]
        inputs = layout.inputs[rows].reshape(-1, 1)
        first = _first_layer(layout, inputs, now.weight1[network], now.bias1[network])
        second = _activate(np.dot(first, now.weight2[network]), now.bias2[network])
        third = _activate(np.dot(second, now.weight3[network]), now.bias3[network])
        _add_rows(tables[0], rows, third, np.arange(len(rows)), scale)
        passes.append((rows, inputs, first, second, third))
    if len(now.maps):
        _cross(data, batch, tables, now, gradient)
    else:
        accumulate(data, batch, tables[0], now.head, tables[1], gradient.head)
    coded = touched[layout.code_of[touched] > 0]
    _add_rows(gradient.codes, layout.code_of[coded], tables[1], coded, 1.0)
    for network, (rows, inputs, first, second, third) in enumerate(passes):
        slopes = np.zeros_like(third)
        _add_rows(slopes, np.arange(len(rows)), tables[1], rows, scale)
        np.dot(second.T, _deactivate(slopes, third, gradient.bias3[network]), gradient.weight3[network])
        slopes = _deactivate(np.dot(slopes, now.weight3[network].T), second, gradient.bias2[network])
        np.dot(first.T, slopes, gradient.weight2[network])
        _first_layer_back(layout, inputs, first, np.dot(slopes, now.weight2[network].T), network, now, gradient)


@compiled
def _adam(values: Floats, gradient: Floats, momentum: Floats, squares: Floats, rate: float, step: int) -> None:
    """It clears the gradient. TINY keeps idle moments from decaying into denormal numbers, which are slow."""
    size, unbias = np.float32(rate / (1 - MOMENTUM**step)), np.float32((1 - SMOOTHING**step) ** -0.5)
    for index in range(len(values)):
        slope, gradient[index] = gradient[index] + TINY, 0
        momentum[index] += np.float32(1 - MOMENTUM) * (slope - momentum[index])
        squares[index] += np.float32(1 - SMOOTHING) * (slope * slope - squares[index])
        values[index] -= size * momentum[index] / (np.sqrt(squares[index]) * unbias + EPSILON)


@compiled
def train(
    layout: Layout, data: TrainingArrays, rows: Ints, edges: Ints, steps_done: int, rate: float, state: Floats,
    tables: Floats, now: Parameters, gradient: Parameters,
) -> None:  # fmt: skip
    """`edges` cuts `rows` into batches. `state` is the flat parameters, their gradient and Adam's two moments."""
    for step in range(len(edges) - 1):
        _gradient(layout, data, rows[edges[step] : edges[step + 1]], tables, now, gradient)
        _adam(state[0], state[1], state[2], state[3], rate, steps_done + step + 1)
