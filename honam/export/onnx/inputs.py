"""From the graph's inputs to positions in each feature's table rows, by the rules of `honam.kernels.locate`.

The features are the columns of one matrix, so the number of nodes hardly grows with theirs.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from honam.export.onnx.graph import ML_DOMAIN, Graph, Tensor
from honam.export.table_rows import category_rows, code_rows_with_aliases, row_for_missing
from honam.kinds.compact.bands import is_jump
from honam.schema.columns import Column
from honam.schema.inputs import Offset, Schema


class Inputs(NamedTuple):
    features: list[int]
    """The features that are read, as indices into the schema."""
    positions: Tensor
    """[rows, features]: a table row, counted from the feature's first, plus the fraction of the way to the next."""
    offsets: Tensor
    """[rows]: what the offset adds to the score. NaN where the row is refused, and finite elsewhere."""


def add_inputs(graph: Graph, schema: Schema, features: list[int]) -> Inputs:
    """Declare every input. Those that are not among `features` are optional, and are not read."""
    for feature, column in enumerate(schema.columns):
        element_type = TensorProto.STRING if column.type.is_text else TensorProto.DOUBLE
        graph.input(column.name, element_type, is_optional=feature not in features)
    columns = [schema.columns[feature] for feature in features]
    values = graph.op("Concat", *(graph.op("Unsqueeze", _numbers(graph, column), [1]) for column in columns), axis=1)
    is_invalid = _is_invalid(graph, columns, values)

    # The number of a category or a Boolean is its table row already.
    is_numeric = [column.is_continuous for column in columns]
    positions = graph.op("Where", is_numeric, _search_knots(graph, columns, values), values)
    for codes in zip_longest(*(code_rows_with_aliases(column).items() for column in columns), fillvalue=(np.nan, 0)):
        numbers, rows = np.array(codes, float).T
        positions = graph.op("Where", graph.op("Equal", values, numbers), rows, positions)
    # An invalid value needs some position too, or its lookup would fall outside the table and fail the whole batch.
    is_unusable = graph.op("Or", graph.is_nan(values), is_invalid)
    positions = graph.op("Where", is_unusable, [float(row_for_missing(column)) for column in columns], positions)

    nan_or_zero = graph.op("ReduceSum", graph.op("Where", is_invalid, np.nan, 0.0), [1], keepdims=0)
    offsets = graph.op("Add", nan_or_zero, _offsets(graph, schema.offset)) if schema.offset else nan_or_zero
    return Inputs(features, positions, offsets)


def _numbers(graph: Graph, column: Column) -> Tensor:
    """[rows]: the input itself, or for a category its table row."""
    if not column.type.is_text:
        return Tensor(column.name)
    rows = category_rows(column) | {"": row_for_missing(column)}
    encoded = graph.op(
        "LabelEncoder",
        Tensor(column.name),
        domain=ML_DOMAIN,
        keys_strings=list(rows),
        values_int64s=list(rows.values()),
        default_int64=column.unknown_row,
    )
    return graph.op("Cast", encoded, to=TensorProto.DOUBLE)


def _is_invalid(graph: Graph, columns: Sequence[Column], values: Tensor) -> Tensor:
    """[rows, features]: true for infinity, and for a Boolean that is not 0, 1 or missing."""
    is_zero_or_one = graph.op("Or", graph.op("Equal", values, 0.0), graph.op("Equal", values, 1.0))
    is_other_number = graph.op("Not", graph.op("Or", is_zero_or_one, graph.is_nan(values)))
    is_bad_boolean = graph.op("And", [column.type.is_flag for column in columns], is_other_number)
    return graph.op("Or", _is_infinite(graph, values), is_bad_boolean)


def _is_infinite(graph: Graph, values: Tensor) -> Tensor:
    return graph.op("Equal", graph.op("Abs", values), np.inf)


def _search_knots(graph: Graph, columns: Sequence[Column], values: Tensor) -> Tensor:
    """[rows, features]: a binary search of every feature's knots at once. A number outside them is held at the edge."""
    knots = [np.array(column.knots or (0.0,)) for column in columns]
    spans = np.array([len(own) for own in knots], np.int64)
    starts = np.cumsum(spans) - spans
    all_knots = graph.constant(np.concatenate(knots))
    # No number lies inside a jump or past the last knot, so any width will do there.
    widths = np.concatenate([np.append(np.where(is_jump(own), 1.0, np.diff(own)), 1.0) for own in knots])

    values = graph.op("Min", graph.op("Max", values, [own[0] for own in knots]), [own[-1] for own in knots])
    low = graph.constant(starts)
    while spans.max() > 1:
        middle = graph.op("Add", low, spans // 2)
        low = graph.op("Where", graph.op("Less", values, graph.op("Gather", all_knots, middle)), low, middle)
        spans = spans - spans // 2
    distances = graph.op("Sub", values, graph.op("Gather", all_knots, low))
    fractions = graph.op("Div", distances, graph.op("Gather", widths, low))
    return graph.op("Add", graph.op("Cast", graph.op("Sub", low, starts), to=TensorProto.DOUBLE), fractions)


def _offsets(graph: Graph, offset: Offset) -> Tensor:
    """[rows]: NaN where the value is missing or infinite, or is an exposure that is not positive."""
    values = graph.input(offset.name, TensorProto.DOUBLE)
    if offset.is_exposure:
        values = graph.op("Log", values)
    return graph.op("Where", _is_infinite(graph, values), np.nan, values)
