"""Computes a model's formulas in one compiled loop, which serves one row and a batch alike."""

from collections.abc import Mapping, Sequence

import numpy as np

from honam.arrays import Floats, Ints
from honam.formulas.arithmetic import Operation
from honam.formulas.evaluation import amount, evaluate
from honam.formulas.syntax import Formula
from honam.kernels.compiler import compiled, compiled_for_one_row, inlined, over_rows
from honam.kernels.locate import ABSENT

NUMBER, LOAD, STORE, IF_ABSENT = range(4)
ADD, SUBTRACT, MULTIPLY, DIVIDE, MIN, MAX, COALESCE, NULLIF, ABS, LOG, FLOOR, FINITE = range(4, 16)
CODES: dict[Operation, int] = {
    "+": ADD,
    "-": SUBTRACT,
    "*": MULTIPLY,
    "/": DIVIDE,
    "min": MIN,
    "max": MAX,
    "coalesce": COALESCE,
    "nullif": NULLIF,
    "abs": ABS,
    "log": LOG,
    "floor": FLOOR,
    "finite": FINITE,
}


class FormulaKernel:
    """Holds the formulas as a list of steps. As an `Arithmetic`, its value is the index of the step that gives it.

    Args:
        slots: The name of each of a row's values. A formula reads its inputs' slots, and fills its own.
        codes: The special codes of each input.
    """

    def __init__(self, formulas: Sequence[Formula], slots: Sequence[str], codes: Mapping[str, Sequence[float]]) -> None:
        self._indices: dict[tuple[int, int, int], int] = {}
        self._numbers: dict[float, int] = {}
        for formula in formulas:
            cells = {name: self._step(LOAD, slots.index(name)) for name in formula.inputs}
            result = evaluate(formula, self, {name: amount(self, cell, codes[name]) for name, cell in cells.items()})
            for cell in cells.values():
                result = self._step(IF_ABSENT, cell, result)
            self._step(STORE, slots.index(formula.name), result)
        self._program = np.array(list(self._indices), np.int64), np.array(list(self._numbers), np.float64)

    def number(self, value: float) -> int:
        return self._step(NUMBER, self._numbers.setdefault(value, len(self._numbers)))

    def apply(self, operation: Operation, *operands: int) -> int:
        return operands[0] if operation == "reuse" else self._step(CODES[operation], *operands)

    def fill(self, values: Floats) -> None:
        """Compute the derived features in `values`, which is [slots, rows]."""
        over_rows(_fill_rows, values.shape[1], *self._program, values)

    def fill_row(self, values: Floats) -> None:
        """The same for [slots]."""
        _fill_row(*self._program, values)

    def _step(self, code: int, left: int, right: int = 0) -> int:
        """A step that two formulas share is made once."""
        return self._indices.setdefault((code, left, right), len(self._indices))


@inlined
def _apply(code: int, left: float, right: float) -> float:
    if code == ADD:
        return left + right
    if code == SUBTRACT:
        return left - right
    if code == MULTIPLY:
        return left * right
    if code == DIVIDE:
        return left / right
    if code == FLOOR:
        return float(np.floor(left))
    if code == FINITE:
        return left if np.isfinite(left) else np.nan
    if code == IF_ABSENT:
        return left if left == ABSENT else right
    if code == MIN:
        return left if left < right or np.isnan(left) else right
    if code == MAX:
        return left if left > right or np.isnan(left) else right
    if code == COALESCE:
        return right if np.isnan(left) else left
    if code == NULLIF:
        return np.nan if left == right else left
    return abs(left) if code == ABS else float(np.log(left))


@compiled
def _fill_rows(first: int, stop: int, steps: Ints, numbers: Floats, values: Floats) -> None:
    results = np.zeros(len(steps))
    for row in range(first, stop):
        for step in range(len(steps)):
            code, left, right = steps[step, 0], steps[step, 1], steps[step, 2]
            if code == NUMBER:
                results[step] = numbers[left]
            elif code == LOAD:
                results[step] = values[left, row]
            elif code == STORE:
                values[left, row] = results[right] + 0.0  # turns -0.0 into 0.0
            else:
                results[step] = _apply(code, results[left], results[right])


@compiled_for_one_row
def _fill_row(steps: Ints, numbers: Floats, values: Floats) -> None:
    _fill_rows(0, 1, steps, numbers, values.reshape(-1, 1))
