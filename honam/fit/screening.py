"""Warns of what is probably a mistake: constants, ids, target leakage, absent codes, and too many or rare values."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from math import ceil

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.errors import DataWarning, InputError, quoted
from honam.fit.problem import Problem
from honam.schema.categories import categorical_column
from honam.schema.columns import Column
from honam.schema.frames import count_texts, read_series
from honam.schema.inputs import Schema
from honam.schema.number_reader import NumberReader
from honam.schema.precision import widen_scalar
from honam.schema.target import Target

MIN_CATEGORY_ROWS = 3  # or people, where they are known. Rarer text, whatever its weight, is not held in a model
MIN_ROWS = 50  # with fewer, any column can look like an id or a leak by chance
NEARLY_PERFECT = 0.98  # the share of the target's variance that one column explains
LEAK_ROWS = 20_000


def screen_columns(columns: tuple[Column, ...], frame: pd.DataFrame, wanted: Collection[str]) -> Schema:
    """Text ids are left out unless `wanted`, since nothing can be learned from values that do not recur."""
    kept, left_out = [], []
    for column in columns:
        rare_share = column.pooled_count / len(frame)
        if rare_share > 0.5 and len(frame) >= MIN_ROWS and column.name not in wanted:
            _warn(column, "looks like an id or free text, so it is left out. Name it in --categorical to keep it")
            left_out.append(column.name)
            continue
        if column.is_continuous and _looks_like_row_number(column, frame):
            _warn(column, "looks like an id: its values are distinct and nearly consecutive. Consider --drop")
        kept.append(column)
    if not kept:
        raise InputError("no_features", "No column is left to learn from.")
    return Schema(tuple(kept), left_out=tuple(left_out))


def screen_personal_columns(columns: Iterable[Column], frame: pd.DataFrame) -> None:
    """Warn where counting people, rather than rows, has pooled most of a column: its effect is then mostly lost."""
    for column in (column for column in columns if column.pooled_count):
        counts, named = count_texts(frame[column.name], column.name), set(column.categories)
        pooled_rows = sum(rows for text, rows in counts.items() if rows >= MIN_CATEGORY_ROWS and text not in named)
        if pooled_rows > len(frame) / 2:
            finding = f"has categories that fewer than {MIN_CATEGORY_ROWS} groups hold, in {pooled_rows:,} rows"
            _warn(column, f"{finding}. They could identify a person, so they lose their names and share one effect")


def _looks_like_row_number(column: Column, frame: pd.DataFrame) -> bool:
    if len(frame) < MIN_ROWS or not len(frame) - 1 <= column.knots[-1] - column.knots[0] < 2 * len(frame):
        return False
    numbers = read_series(frame[column.name], column.name, NumberReader(column.unit))
    return bool((numbers == numbers.round()).all()) and len(np.unique(numbers)) == len(numbers)


def limit_categories(column: Column, frame: pd.DataFrame, limit: int) -> Column:
    """Pool all but the `limit` commonest categories, with a warning if there are more."""
    if len(column.categories) <= limit:
        return column
    counts = count_texts(frame[column.name], column.name)
    by_frequency = sorted(column.categories, key=lambda text: (-counts[text], text))
    limited = categorical_column(column.name, counts, by_frequency[:limit], has_gaps=column.has_gaps)
    pooled_rows = counts.total() - sum(counts[text] for text in limited.categories)
    _warn(
        column,
        f"has {len(counts):,} categories, past the limit of {limit:,}. "
        f"The rarest {limited.pooled_count:,}, in {pooled_rows:,} of {len(frame):,} rows, share one effect",
    )
    return limited


def screen_codes(columns: Sequence[Column], codes: Iterable[float]) -> None:
    """Warn of special codes that occur in none of the columns that they were given for."""
    seen = {code for column in columns for code in column.special_codes}
    if absent := sorted(set(map(widen_scalar, codes)) - seen):
        place = quoted(columns[0].name) if len(columns) == 1 else "any numeric column"
        message = (
            f"The special code(s) {quoted(absent)} never occur in {place} in training, so no effect is learned for "
            "them. Check how they are written."
        )
        warnings.warn(message, DataWarning, stacklevel=2)


def screen_labels(target: Target, outcomes: Floats, people: Ints | None = None) -> None:
    """Warn of rare text labels. Unlike a feature's they cannot be pooled, since each can be the prediction."""
    if len(outcomes) < MIN_ROWS or not any(isinstance(label, str) for label in target.classes):
        return
    unit, holders = ("rows", np.arange(len(outcomes))) if people is None else ("groups", people)
    counts = [len(np.unique(holders[outcomes == index])) for index in range(len(target.classes))]
    if rare := sum(count < MIN_CATEGORY_ROWS for count in counts):
        message = (
            f"The target {quoted(target.name)} has {rare:,} label(s) in fewer than {MIN_CATEGORY_ROWS} training "
            f"{unit}. The model holds and shows every label, so merge any that could identify a person."
        )
        warnings.warn(message, DataWarning, stacklevel=2)


def screen_problem(problem: Problem) -> None:
    """Warn of constant features, and of any that alone predict the target almost perfectly."""
    step = ceil(problem.rows / LEAK_ROWS)
    outcomes = problem.outcomes[::step]
    is_label = problem.loss.has_labels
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
