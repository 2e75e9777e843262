"""Works a formula out in any `Arithmetic`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

from honam.formulas import calendar
from honam.formulas.arithmetic import Arithmetic, Operation, Value
from honam.formulas.syntax import Call, Formula, Name, Node, Number

DATE_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "days_between": calendar.days_between,
    "months_between": calendar.months_between,
    "years_between": calendar.years_between,
    "month": calendar.month,
    "weekday": calendar.weekday,
    "hour": calendar.hour,
}
MAY_OVERFLOW = ("+", "-", "*", "/", "abs", "log")


def evaluate(formula: Formula, arithmetic: Arithmetic, inputs: Mapping[str, Any]) -> Any:
    """From each input's `amount`, a result that is finite or else missing."""

    def value(node: Node) -> Value:
        if isinstance(node, Name):
            return Value(arithmetic, inputs[node.name])
        if isinstance(node, Number):
            return Value(arithmetic, arithmetic.number(node.value))
        first, *others = node.arguments
        if node.function in DATE_FUNCTIONS:
            return DATE_FUNCTIONS[node.function](*map(value, node.arguments))
        operation = cast(Operation, node.function)
        # An infinity must become missing before anything could hide it, as dividing by it or `min` would.
        left = value(first) if operation in MAY_OVERFLOW else finite(first)
        return left.apply(operation, *map(value if operation in ("+", "-", "*") else finite, others))

    def finite(node: Node) -> Value:
        may_overflow = isinstance(node, Call) and node.function in MAY_OVERFLOW
        return value(node).apply("finite") if may_overflow else value(node)

    return finite(formula.tree).own


def amount(arithmetic: Arithmetic, number: Any, codes: Iterable[float]) -> Any:
    """A column's number as formulas read it. A special code is no amount, so it is missing, as is an infinity."""
    value = Value(arithmetic, number).apply("finite")
    for code in codes:
        value = value.apply("nullif", code)
    return value.reused().own
