"""From the graph's inputs to positions in each feature's table rows, by the rules of `honam.kernels.locate`.

The features are the columns of one matrix, so the number of nodes hardly grows with theirs.
"""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from honam.export.onnx.categories import read_category
from honam.export.onnx.formulas import FormulaArithmetic, read_date
from honam.export.onnx.graph import Graph, Tensor
from honam.export.table_rows import Accepted, accepted_values, code_rows_with_aliases, row_for_missing
from honam.formulas.evaluation import amount, evaluate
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


def add_inputs(graph: Graph, schema: Schema, features: list[int], *, strict: bool) -> Inputs:
    """Declare every input. Only `features` are read, and what their formulas read."""
    for column in schema.input_columns:
        graph.input(column.name, TensorProto.STRING if column.type.is_text else TensorProto.DOUBLE)
    slots = features + sorted(schema.behind(features).difference(features))
    read = [schema.slot_columns[slot] for slot in slots]
    accepted = [accepted_values(column, strict=strict) for column in read]
    numbers = {
        column.name: _read(graph, column, own) for column, own in zip(read, accepted, strict=True) if not column.formula
    }
    arithmetic, special = FormulaArithmetic(graph), {column.name: column.codes for column in read}
    for formula in (schema.formulas[feature] for feature in features if feature in schema.formulas):
        amounts = {name: amount(arithmetic, numbers[name], special[name]) for name in formula.inputs}
        numbers[formula.name] = evaluate(formula, arithmetic, amounts)
    values = graph.op("Concat", *(graph.op("Unsqueeze", numbers[column.name], [1]) for column in read), axis=1)
    is_refused = _is_refused(graph, read, accepted, values)
    nan_or_zero = graph.op("ReduceSum", graph.op("Where", is_refused, np.nan, 0.0), [1], keepdims=0)
    columns = read[: len(features)]
    if len(read) > len(features):
        values, is_refused = (graph.op("Slice", each, [0], [len(features)], [1]) for each in (values, is_refused))

    # The number of a category or a Boolean is its table row already.
    is_numeric = [column.is_continuous for column in columns]
    positions = graph.op("Where", is_numeric, _search_knots(graph, columns, values), values)
    for codes in zip_longest(*(code_rows_with_aliases(column).items() for column in columns), fillvalue=(np.nan, 0)):
        own_codes, rows = np.array(codes, float).T
        positions = graph.op("Where", graph.op("Equal", values, own_codes), rows, positions)
    # A refused value needs some position too, or its lookup would fall outside the table and fail the whole batch.
    is_unusable = graph.op("Or", graph.is_nan(values), is_refused)
    positions = graph.op("Where", is_unusable, [float(row_for_missing(column)) for column in columns], positions)

    offsets = graph.op("Add", nan_or_zero, _offsets(graph, schema.offset)) if schema.offset else nan_or_zero
    return Inputs(features, positions, offsets)


def _read(graph: Graph, column: Column, accepted: Accepted) -> Tensor:
    """[rows]: a number or a table row, with NaN for a missing value, and infinity for text that is refused."""
    if column.type.is_date:
        return read_date(graph, Tensor(column.name))
    return read_category(graph, column, accepted) if column.type.is_text else Tensor(column.name)


def _is_refused(graph: Graph, columns: Sequence[Column], accepted: Sequence[Accepted], values: Tensor) -> Tensor:
    """[rows, features]. Infinity is outside every range."""

    def is_among(numbers: Iterable[Sequence[float]]) -> Tensor:
        found = graph.constant(False)
        for one_of_each in zip_longest(*numbers, fillvalue=np.nan):
            found = graph.op("Or", found, graph.op("Equal", values, np.array(one_of_each, float)))
        return found

    is_missing = graph.is_nan(values)
    is_in_range = graph.op(
        "And",
        graph.op("GreaterOrEqual", values, [own.low for own in accepted]),
        graph.op("LessOrEqual", values, [own.high for own in accepted]),
    )
    is_flag = np.array([column.type.is_flag for column in columns])
    listed = [[0.0, 1.0] if flag else own.codes for flag, own in zip(is_flag, accepted, strict=True)]
    is_accepted = graph.op("Or", graph.op("And", is_in_range, ~is_flag), is_among(listed))
    is_accepted = graph.op("Or", is_accepted, graph.op("And", is_missing, [own.missing for own in accepted]))
    return graph.op("Or", graph.op("Not", is_accepted), is_among(own.refused_codes for own in accepted))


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
