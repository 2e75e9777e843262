"""Formulas in ONNX: their arithmetic, and the dates that they read."""

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from honam.export.onnx.graph import Graph, Tensor
from honam.export.table_rows import LARGEST
from honam.formulas import calendar
from honam.formulas.arithmetic import Operation, Value

OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "abs": "Abs", "log": "Log", "floor": "Floor"}
HOURS, MINUTES = r"([01]\d|2[0-3])", r"[0-5]\d"
ISO_DATE = (
    r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
    rf"([T ]{HOURS}:{MINUTES}(:{MINUTES}(\.\d+)?)?(Z|[-+]{HOURS}(:{MINUTES})?)?)?"
)


class FormulaArithmetic:
    """An `Arithmetic` on tensors of [rows], with NaN for a missing value."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def number(self, value: float) -> Tensor:
        return self._graph.constant(float(value))

    def apply(self, operation: Operation, *operands: Tensor) -> Tensor:
        op, is_nan, left, right = self._graph.op, self._graph.is_nan, operands[0], operands[-1]
        match operation:
            case "min" | "max":  # a runtime's own need not pass NaN on
                is_left = op("Less" if operation == "min" else "Greater", left, right)
                return op("Where", op("Or", is_left, is_nan(left)), left, right)
            case "coalesce":
                return op("Where", is_nan(left), right, left)
            case "nullif":
                return op("Where", op("Equal", left, right), np.nan, left)
            case "finite":
                return op("Where", op("Greater", op("Abs", left), LARGEST), np.nan, left)
            case "reuse":
                return left
            case _:
                return op(OPERATORS[operation], *operands)


def read_date(graph: Graph, text: Tensor) -> Tensor:
    """[rows]: seconds since 1970 from ISO text, with NaN for empty text, and infinity for any other."""

    def split(whole: Tensor, delimiter: str) -> tuple[Tensor, Tensor]:
        """What is before the first delimiter, and what is after it, which is 0 if there is none."""
        has_it = graph.op("RegexFullMatch", whole, pattern=f".*[{delimiter}].*")
        completed = graph.op("StringConcat", whole, graph.op("Where", has_it, _text(""), _text(f"{delimiter}0")))
        parts = graph.op(
            "Reshape", graph.op("StringSplit", completed, outputs=2, delimiter=delimiter, maxsplit=1), [-1, 2]
        )
        return graph.op("Gather", parts, 0, axis=1), graph.op("Gather", parts, 1, axis=1)

    def number(digits: Tensor) -> Value:
        return Value(FormulaArithmetic(graph), graph.op("Cast", digits, to=TensorProto.DOUBLE))

    def seconds(clock: Tensor) -> Value:
        hours, rest = split(clock, ":")
        minutes, rest = split(rest, ":")
        return number(hours) * calendar.HOUR + number(minutes) * calendar.MINUTE + number(split(rest, ".")[0])

    is_iso = graph.op("RegexFullMatch", text, pattern=ISO_DATE)
    year, rest = split(graph.op("Where", is_iso, text, _text("1970-01-01")), "-")
    month, rest = split(rest, "-")
    before_t, after_t = split(rest, "T")
    day, after_space = split(before_t, " ")
    time = graph.op("Where", graph.op("RegexFullMatch", rest, pattern=".*T.*"), after_t, after_space)
    time, _ = split(graph.op("StringConcat", time, _text("Z0")), "Z")
    time, east = split(time, "+")
    time, west = split(time, "-")
    midnight, days_left = calendar.midnight(number(year), number(month), number(day))
    moment = midnight + seconds(time) - seconds(east) + seconds(west)
    is_real = graph.op(
        "And", graph.op("GreaterOrEqual", days_left.own, 0.0), graph.op("Greater", number(year).own, 0.0)
    )
    otherwise = graph.op("Where", graph.op("RegexFullMatch", text, pattern="^$"), np.nan, np.inf)
    return graph.op("Where", graph.op("And", is_iso, is_real), moment.own, otherwise)


def _text(text: str) -> NDArray[np.object_]:
    return np.array(text, object)
