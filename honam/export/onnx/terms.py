"""From positions to each term's value, by multilinear interpolation in its table."""

from collections.abc import Sequence
from itertools import groupby
from math import prod

import numpy as np
from onnx import TensorProto

from honam.arrays import Floats
from honam.export.onnx.graph import Graph, Tensor
from honam.export.onnx.inputs import Inputs
from honam.kinds.compact.function import CompactFunction


def add_terms(graph: Graph, function: CompactFunction, inputs: Inputs) -> list[Tensor]:
    """The terms in their order, as one tensor of [rows, terms, outputs] for each size of term."""
    values = []
    for size, group in groupby(function.tables.values(), key=lambda table: len(table.features)):
        tables, coordinates = list(group), []
        for dimension in range(size):
            places = [inputs.features.index(table.features[dimension]) for table in tables]
            positions = graph.op("Gather", inputs.positions, places, axis=1)
            if any(table.axes[dimension].size < table.axes[dimension].column.size for table in tables):
                cell_positions = [table.axes[dimension].cell_positions[:, None] for table in tables]
                positions = graph.op("Squeeze", _interpolate(graph, cell_positions, [positions]), [2])
            coordinates.append(positions)
        values.append(_interpolate(graph, [table.values for table in tables], coordinates))
    return values


def _interpolate(graph: Graph, arrays: Sequence[Floats], coordinates: Sequence[Tensor]) -> Tensor:
    """[rows, arrays, width], from arrays of [*cells, width], and each dimension's coordinates as [rows, arrays]."""
    dimensions, width = len(coordinates), arrays[0].shape[-1]
    sizes = np.array([prod(array.shape[:-1]) for array in arrays], np.int64)
    strides = np.array([[prod(array.shape[d + 1 : -1]) for array in arrays] for d in range(dimensions)], np.int64)
    # The cell past a coordinate is read even where its weight is 0. From a wide array, that can be past all the rest.
    padding = np.zeros((strides.sum(axis=0).max(), width))
    cells = graph.constant(np.concatenate([*(array.reshape(-1, width) for array in arrays), padding]))

    lowest_corner, fractions = graph.constant(np.cumsum(sizes) - sizes), []
    for coordinate, stride in zip(coordinates, strides, strict=True):
        low = graph.op("Cast", coordinate, to=TensorProto.INT64)
        lowest_corner = graph.op("Add", lowest_corner, graph.op("Mul", low, stride))
        fraction = graph.op("Sub", coordinate, graph.op("Cast", low, to=TensorProto.DOUBLE))
        fractions.append(graph.op("Unsqueeze", fraction, [2]))

    def along(dimension: int, corner: Tensor) -> Tensor:
        if dimension == dimensions:
            return graph.op("Gather", cells, corner)
        below = along(dimension + 1, corner)
        above = along(dimension + 1, graph.op("Add", corner, strides[dimension]))
        return graph.op("Add", below, graph.op("Mul", fractions[dimension], graph.op("Sub", above, below)))

    return along(0, lowest_corner)
