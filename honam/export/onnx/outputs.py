"""From the terms to the score, the probabilities and the decision, by the rules of `Target`."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto

from honam.arrays import Floats
from honam.export.onnx.graph import Graph, Tensor
from honam.schema.links import LARGEST_LOG, Operator
from honam.schema.target import Target


class OnnxArithmetic:
    """The `Arithmetic` of a link's inverse, on tensors of [rows]."""

    def __init__(self, graph: Graph) -> None:
        self._op = graph.op

    def apply(self, left: Tensor | float, sign: Operator, right: Tensor) -> Tensor:
        return self._op({"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}[sign], left, right)

    def exp(self, power: Tensor) -> Tensor:
        return self._op("Exp", self._op("Where", self._op("Greater", power, LARGEST_LOG), LARGEST_LOG, power))

    def logistic(self, score: Tensor) -> tuple[Tensor, Tensor]:
        both = self._op("Softmax", self._op("Mul", self._op("Unsqueeze", score, [1]), [0.0, 1.0]), axis=1)
        return self._op("Gather", both, 0, axis=1), self._op("Gather", both, 1, axis=1)


def add_outputs(
    graph: Graph, target: Target, baseline: Floats, terms: list[Tensor], offsets: Tensor, count: int
) -> None:
    """Declare every output.

    Args:
        baseline: [outputs]
        terms: Each is [rows, some terms, outputs], and together they hold `count` terms.
        offsets: [rows], with NaN for a row that is refused.
    """
    is_refused = graph.is_nan(offsets)
    nan_or_zero = graph.op("Unsqueeze", graph.op("Where", is_refused, np.nan, 0.0), [1, 2])
    # [rows, 1 + terms, outputs]: the baseline, and then the terms.
    pieces = [graph.op("Add", nan_or_zero, piece) for piece in (graph.constant(baseline), *terms)]
    parts = graph.op("Concat", *pieces, axis=1)
    scores = graph.op("Add", graph.op("ReduceSum", parts, [1], keepdims=0), graph.op("Unsqueeze", offsets, [1]))

    if target.task == "multiclass":
        # As in the service, the score and its parts are those of the predicted class.
        decisions = graph.op("ArgMax", scores, axis=1, keepdims=0)
        is_predicted = graph.op("Equal", graph.op("Unsqueeze", decisions, [1]), np.arange(target.outputs))
        scores_of_class = graph.op("Where", is_predicted, scores, 0.0)
        parts = graph.op("Where", graph.op("Unsqueeze", is_predicted, [1]), parts, 0.0)
        graph.output("score", graph.op("ReduceSum", scores_of_class, [1], keepdims=0))
        _add_classes(graph, target, graph.op("Softmax", scores, axis=1), decisions, is_refused)
        graph.output("logits", scores, TensorProto.DOUBLE, target.outputs)
    else:
        score = graph.op("Squeeze", scores, [1])
        graph.output("score", score)
        if target.task == "binary":
            _add_two_classes(graph, target, score, is_refused)
        else:
            _add_amount(graph, target, score)

    parts = graph.op("ReduceSum", parts, [2], keepdims=0)
    graph.output("baseline", graph.op("Gather", parts, 0, axis=1))
    graph.output("offset", offsets)
    graph.output("terms", graph.op("Slice", parts, [1], [1 + count], [1]), TensorProto.DOUBLE, count)


def _add_two_classes(graph: Graph, target: Target, score: Tensor, is_refused: Tensor) -> None:
    both = target.link.both_classes(OnnxArithmetic(graph), score)
    is_positive = graph.op("GreaterOrEqual", both[1], np.array(target.threshold))
    _add_classes(
        graph, target, _as_columns(graph, both), graph.op("Cast", is_positive, to=TensorProto.INT64), is_refused
    )
    if risks := [link.inverse(OnnxArithmetic(graph), score) for link in target.risk_links.values()]:
        graph.output("risks", _as_columns(graph, risks), TensorProto.DOUBLE, len(risks))


def _as_columns(graph: Graph, columns: Sequence[Tensor]) -> Tensor:
    """Tensors of [rows] to one of [rows, columns]."""
    return graph.op("Concat", *(graph.op("Unsqueeze", each, [1]) for each in columns), axis=1)


def _add_classes(graph: Graph, target: Target, probabilities: Tensor, decisions: Tensor, is_refused: Tensor) -> None:
    count, labels = len(target.classes), np.array([*target.class_keys, ""], object)
    prediction = graph.op("Gather", labels, graph.op("Where", is_refused, count, decisions))
    graph.output("prediction", prediction, TensorProto.STRING)
    # A runtime's softmax need not pass NaN on.
    probabilities = graph.op("Where", graph.op("Unsqueeze", is_refused, [1]), np.nan, probabilities)
    graph.output("probabilities", probabilities, TensorProto.DOUBLE, count)


def _add_amount(graph: Graph, target: Target, score: Tensor) -> None:
    prediction = target.link.inverse(OnnxArithmetic(graph), score)
    graph.output("prediction", prediction)
    if target.threshold is not None:
        graph.output("reaches_threshold", graph.op("GreaterOrEqual", prediction, target.threshold), TensorProto.BOOL)
