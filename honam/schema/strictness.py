"""Refuses the rows that a model has no grounds to score."""

from collections.abc import Collection, Sequence

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import ErrorDict, InputError, quoted
from honam.kernels.locate import CLAMPED, UNEXPECTED_MISSING, UNSEEN_CATEGORY
from honam.schema.columns import Column
from honam.schema.input_warnings import FLAGS, UNSEEN_CODE
from honam.schema.inputs import Schema
from honam.schema.values import UNSEEN

ADVICE = "Correct the input. To score it on an assumption instead, turn strict scoring off."


class Strictness:
    """`used` are the features that are in a term. Nothing that is sent for a column that reaches none is checked."""

    def __init__(self, schema: Schema, used: Collection[int]) -> None:
        self._columns, self._features = schema.slot_columns, len(schema.columns)
        # Inputs come first, since a fault in one is the cause of any in its formulas.
        self._checked = sorted(schema.behind(used), key=lambda slot: (slot in schema.formulas, slot))
        self._lowest, self._highest = np.array([column.accepted_range for column in self._columns]).T
        self._needs_value = np.array([column.formula is None and not column.has_gaps for column in self._columns])

    def check(self, values: Floats, flags: Ints) -> None:
        """From values as [slots, rows] and flags as [rows, features]. The error has each row's first cause."""
        sent = values[: len(self._columns)].T
        if len(self._columns) > self._features:
            flags = np.hstack([flags, _source_flags(sent[:, self._features :], self._columns[self._features :])])
        is_far = (flags == CLAMPED) & ((sent < self._lowest) | (sent > self._highest))
        is_missing = (flags == UNEXPECTED_MISSING) & self._needs_value
        is_refused = (is_far | is_missing | (flags == UNSEEN_CATEGORY) | (flags == UNSEEN_CODE))[:, self._checked]
        rows = np.flatnonzero(is_refused.any(axis=1))
        if not len(rows):
            return
        firsts = zip(rows.tolist(), np.take(self._checked, is_refused[rows].argmax(axis=1)).tolist(), strict=True)
        refusals = [self._refusal(row, slot, flags[row, slot], sent[row, slot]) for row, slot in firsts]
        first, others = refusals[0], f" {len(rows) - 1:,} more row(s) are refused." if len(rows) > 1 else ""
        error = InputError(first["code"], f"{first['message']}{others} {ADVICE}", first["row"], first["feature"])
        error.rows = refusals
        raise error

    def _refusal(self, row: int, slot: int, flag: int, value: float) -> ErrorDict:
        name, text = self._columns[slot].name, FLAGS[flag]
        problem = f"{value:.12g} is far outside the training range" if flag == CLAMPED else text.problem
        return {"code": text.code, "message": f"Row {row}, {quoted(name)}: {problem}.", "row": row, "feature": name}


def _source_flags(values: Floats, sources: Sequence[Column]) -> Ints:
    """[rows, sources], which no knot search has flagged. Any amount is `CLAMPED`, and is left to its range."""
    is_code = np.column_stack([np.isin(own, each.special_codes) for own, each in zip(values.T, sources, strict=True)])
    causes = [np.isnan(values), values == UNSEEN, ~is_code]
    unseen = np.array([UNSEEN_CODE if each.unseen_codes else UNSEEN_CATEGORY for each in sources])
    return np.select(causes, [UNEXPECTED_MISSING, unseen, CLAMPED]).astype(np.int8)
