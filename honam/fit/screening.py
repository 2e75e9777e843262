"""Warns of columns that are probably a mistake: constants, ids, target leakage and too many categories."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.errors import DataWarning, InputError, quoted
from honam.fit.losses import LOGISTIC, SOFTMAX
from honam.fit.problem import Problem
from honam.schema.columns import Column, Schema
from honam.schema.frames import read_series
from honam.schema.infer import count_texts
from honam.schema.values import read_number

MIN_ROWS = 50  # with fewer, any column can look like an id or a leak by chance
NEARLY_PERFECT = 0.98  # the share of the target's variance that one column explains
LEAK_ROWS = 20_000


def screen_columns(columns: tuple[Column, ...], frame: pd.DataFrame, wanted: Collection[str]) -> Schema:
    """Text ids are left out unless `wanted`, since a model file would otherwise hold every one of them."""
    kept, left_out = [], []
    for column in columns:
        rare_share = len(column.pooled) / len(frame)
        if rare_share > 0.5 and len(frame) >= MIN_ROWS and column.name not in wanted:
            _warn(column, "looks like an id or free text, so it is left out. Name it in --categorical to keep it")
            left_out.append(column.name)
            continue
        if column.kind == "numeric" and _looks_like_row_number(column, frame):
            _warn(column, "looks like an id: its values are distinct and nearly consecutive. Consider --drop")
        kept.append(column)
    if not kept:
        raise InputError("no_features", "No column is left to learn from.")
    return Schema(tuple(kept), left_out=tuple(left_out))


def _looks_like_row_number(column: Column, frame: pd.DataFrame) -> bool:
    if len(frame) < MIN_ROWS or not len(frame) - 1 <= column.knots[-1] - column.knots[0] < 2 * len(frame):
        return False
    numbers = read_series(frame[column.name], column.name, read_number)
    return bool((numbers == numbers.round()).all()) and len(np.unique(numbers)) == len(numbers)


def limit_categories(column: Column, frame: pd.DataFrame, limit: int) -> Column:
    """Pool all but the `limit` commonest categories, with a warning if there are more."""
    if len(column.categories) <= limit:
        return column
    counts = count_texts(frame[column.name], column.name)
    by_frequency = sorted(column.categories, key=lambda text: (-counts[text], text))
    kept, pooled = sorted(by_frequency[:limit]), sorted([*by_frequency[limit:], *column.pooled])
    pooled_rows = sum(counts[text] for text in pooled)
    _warn(
        column,
        f"has {len(counts):,} categories, past the limit of {limit:,}. "
        f"The rarest {len(pooled):,}, in {pooled_rows:,} of {len(frame):,} rows, share one effect",
    )
    return replace(column, categories=tuple(kept), pooled=tuple(pooled))


def screen_problem(problem: Problem) -> None:
    """Warn of constant features, and of any that alone predict the target almost perfectly."""
    step = ceil(problem.rows / LEAK_ROWS)
    outcomes = problem.outcomes[::step]
    is_label = problem.loss.kind in (LOGISTIC, SOFTMAX)
    targets = (outcomes[:, None] == np.unique(outcomes) if is_label else outcomes[:, None]).astype(float)
    schema = problem.schema
    varies = [np.count_nonzero(problem.density[schema.rows_of(index)]) > 1 for index in range(len(schema.columns))]
    if not any(varies):
        message = f"There is nothing to learn from: every row is the same in {quoted(schema.names)}."
        raise InputError("no_features", message)
    for feature, column in enumerate(schema.columns):
        if not varies[feature]:
            _warn(column, "has one value in every row, so nothing can be learned from it")
        elif (
            problem.rows >= MIN_ROWS and _leave_one_out_r2(problem.positions[::step, feature], targets) > NEARLY_PERFECT
        ):
            _warn(column, "predicts the target almost perfectly. Check that it is known before the outcome is")


def _leave_one_out_r2(positions: Floats, targets: Floats) -> float:
    """R² of predicting each row, [rows, outputs], by the others nearest the same table row."""
    _, cells, counts = np.unique(positions.round(), return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(cells, target) for target in targets.T])
    predictions = (sums[cells] - targets) / np.maximum(counts[cells, None] - 1, 1)
    for row in np.flatnonzero(counts[cells] == 1):
        predictions[row] = (sums / counts[:, None])[cells[row] - 1 if cells[row] else 1 % len(counts)]
    variance = targets.var(axis=0).sum()
    return float(1 - ((targets - predictions) ** 2).sum(axis=1).mean() / variance) if variance else 0.0


def _warn(column: Column, finding: str) -> None:
    warnings.warn(f"Column {quoted(column.name)} {finding}.", DataWarning, stacklevel=2)
