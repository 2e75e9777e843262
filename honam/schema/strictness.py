"""Refuses the rows that a model has no grounds to score."""

from collections.abc import Collection

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import ErrorDict, InputError, quoted
from honam.kernels.locate import CLAMPED, UNEXPECTED_MISSING, UNSEEN_CATEGORY
from honam.schema.input_warnings import FLAGS
from honam.schema.inputs import Schema

ADVICE = "Correct the input. To score it on an assumption instead, turn `strict` off."


class Strictness:
    """`used` are the features that are in a term. Nothing that is sent for another can change a score."""

    def __init__(self, schema: Schema, used: Collection[int]) -> None:
        self._columns = schema.columns
        self._is_used = np.isin(np.arange(len(schema.columns)), list(used))
        self._lowest, self._highest = np.array([column.accepted_range for column in schema.columns]).T

    def check(self, values: Floats, flags: Ints) -> None:
        """From values as [inputs, rows] and flags as [rows, features]. The error has each row's first cause."""
        sent = values[: len(self._columns)].T
        is_far = (flags == CLAMPED) & ((sent < self._lowest) | (sent > self._highest))
        is_refused = (is_far | (flags == UNEXPECTED_MISSING) | (flags == UNSEEN_CATEGORY)) & self._is_used
        rows = np.flatnonzero(is_refused.any(axis=1))
        if not len(rows):
            return
        firsts = zip(rows.tolist(), is_refused[rows].argmax(axis=1).tolist(), strict=True)
        refusals = [self._refusal(row, feature, flags[row, feature], sent[row, feature]) for row, feature in firsts]
        first, others = refusals[0], f" {len(rows) - 1:,} more row(s) are refused." if len(rows) > 1 else ""
        error = InputError(first["code"], f"{first['message']}{others} {ADVICE}", first["row"], first["feature"])
        error.rows = refusals
        raise error

    def _refusal(self, row: int, feature: int, flag: int, value: float) -> ErrorDict:
        name, text = self._columns[feature].name, FLAGS[flag]
        problem = f"{value:g} is far outside the training range" if flag == CLAMPED else text.problem
        return {"code": text.code, "message": f"Row {row}, {quoted(name)}: {problem}.", "row": row, "feature": name}
