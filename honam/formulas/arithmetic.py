"""The few operations on doubles that every formula comes down to. The kernel, SQL and ONNX each supply them."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

Operation = Literal["+", "-", "*", "/", "min", "max", "coalesce", "nullif", "abs", "log", "floor", "finite", "reuse"]


class Arithmetic(Protocol):
    """A missing operand gives a missing result, except to `coalesce`.

    `nullif` is its first operand, unless that equals the second. `finite` makes an infinity or NaN missing, so a
    division by zero and the logarithm of zero or less may give any of the three. `reuse` returns its operand, which
    will be read more than once.
    """

    def number(self, value: float) -> Any: ...

    def apply(self, operation: Operation, *operands: Any) -> Any: ...


@dataclass(frozen=True)
class Value:
    """One of an `Arithmetic`'s own values, with Python's operators."""

    arithmetic: Arithmetic
    own: Any

    def apply(self, operation: Operation, *others: "Value | float") -> "Value":
        operands = [each.own if isinstance(each, Value) else self.arithmetic.number(each) for each in others]
        return Value(self.arithmetic, self.arithmetic.apply(operation, self.own, *operands))

    def reused(self) -> "Value":
        return self.apply("reuse")

    def __add__(self, other: "Value | float") -> "Value":
        return self.apply("+", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self.apply("-", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self.apply("*", other)

    def __floordiv__(self, divisor: float) -> "Value":
        return self.apply("/", divisor).apply("floor")

    def __mod__(self, divisor: float) -> "Value":
        value = self.reused()
        return value - value // divisor * divisor
