"""Finds what is probably a mistake: constants, ids, target leakage, absent codes, and too many or rare values."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.errors import DataWarning, InputError, quoted
from honam.fit.ids import holds_ids
from honam.fit.problem import Problem
from honam.schema.categories import categorical_column
from honam.schema.columns import Column
from honam.schema.distributions import Normal
from honam.schema.encoder import Encoder
from honam.schema.frames import count_texts
from honam.schema.precision import widen_scalar
from honam.schema.target import Target

MIN_CATEGORY_ROWS = 3  # or people, where they are known. Rarer text, whatever its weight, is not held in a model
MIN_ROWS = 50  # with fewer, any column can look like an id or a leak by chance
NEARLY_PERFECT = 0.98  # the share of the target's variance that one column explains
NEARLY_PERFECT_FOR_LABELS = 0.9  # what is left of a copy of the labels with one in forty wrong
COPIED_SHARE, COPIED_VALUES = 0.2, 20  # fewer rows or values could equal the duration by chance
LEAK_ROWS = 20_000


def screen_ids(columns: Iterable[Column], frame: pd.DataFrame, targets: Floats) -> list[str]:
    """The columns that hold ids, from which nothing can be learned. `targets` is from `as_targets`."""
    ids = []
    for column in columns:
        if column.is_continuous and holds_ids(column, frame, targets):
            _warn(column, "looks like an id, so it is left out. Name it in --numeric or --categorical to keep it")
            ids.append(column.name)
        elif column.pooled_count > len(frame) / 2 and len(frame) >= MIN_ROWS:
            _warn(column, "looks like an id or free text, so it is left out. Name it in --categorical to keep it")
            ids.append(column.name)
    return ids


def as_targets(outcomes: Floats, are_labels: bool) -> Floats:
    """[rows, outputs]: one-hot labels, or the ranks of amounts, so that a long tail hides no relation."""
    if are_labels:
        return np.asarray(outcomes[:, None] == np.unique(outcomes), float)
    return pd.Series(outcomes).rank().to_numpy()[:, None]


def screen_personal_columns(columns: Iterable[Column], frame: pd.DataFrame) -> None:
    """Warn where counting people, rather than rows, has pooled most of a column: its effect is then mostly lost."""
    for column in (column for column in columns if column.pooled_count):
        counts, named = count_texts(frame[column.name], column.name), set(column.categories)
        pooled_rows = sum(rows for text, rows in counts.items() if rows >= MIN_CATEGORY_ROWS and text not in named)
        if pooled_rows > len(frame) / 2:
            finding = f"has categories that fewer than {MIN_CATEGORY_ROWS} groups hold, in {pooled_rows:,} rows"
            _warn(column, f"{finding}. They could identify a person, so they lose their names and share one effect")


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


def screen_constants(problem: Problem) -> None:
    schema = problem.schema
    varies = [np.count_nonzero(problem.density[schema.rows_of(index)]) > 1 for index in range(len(schema.columns))]
    if not any(varies):
        message = f"There is nothing to learn from: every row is the same in {quoted(schema.names)}."
        raise InputError("no_features", message)
    for column, has_values in zip(schema.columns, varies, strict=True):
        if not has_values:
            _warn(column, "has one value in every row, so nothing can be learned from it")


def leaking_features(problem: Problem) -> list[str]:
    """Those that alone predict the target almost perfectly."""
    if problem.rows < MIN_ROWS:
        return []
    # Shuffled, since in a file that is sorted by its target any row's neighbour would predict it.
    rows = np.random.default_rng(0).permutation(problem.rows)[:LEAK_ROWS]
    outcomes = problem.outcomes[rows]
    targets = as_targets(outcomes, problem.loss.has_labels)
    limit = NEARLY_PERFECT_FOR_LABELS if problem.loss.has_labels else NEARLY_PERFECT
    values = targets if problem.loss.has_labels else outcomes[:, None]
    return [
        name
        for name, positions in zip(problem.schema.names, problem.positions[rows].T, strict=True)
        if max(_leave_one_out_r2(positions, values), _neighbour_r2(positions, targets)) > limit
    ]


def leaking_durations(problem: Problem, frame: pd.DataFrame, outcomes: Floats) -> list[str]:
    """The features that give away when the event came, or that are often the duration, as another event's time is."""
    schema, events = problem.schema, outcomes > 0  # a date of entry can rightly predict a censored row's duration
    timed = replace(problem, positions=problem.positions[events], outcomes=outcomes[events], loss=Normal())
    copies = []
    for column, values in zip(schema.columns, Encoder(schema).read(frame[list(schema.inputs)]).values, strict=False):
        same = values[values == np.abs(outcomes)]
        if column.is_continuous and len(same) > COPIED_SHARE * len(values) and len(np.unique(same)) >= COPIED_VALUES:
            copies.append(column.name)
    return leaking_features(timed) + copies


def warn_of_leaks(features: list[str]) -> None:
    for name in features:
        finding = "predicts the target almost perfectly. Check that it is known before the outcome is"
        warnings.warn(f"Column {quoted(name)} {finding}.", DataWarning, stacklevel=2)


def _neighbour_r2(positions: Floats, targets: Floats) -> float:
    """R² from the differences between adjacent rows (Rice, 1984). It sees a cutoff that lies between two knots."""
    steps = np.diff(targets[np.argsort(positions, kind="stable")], axis=0)
    variance = targets.var(axis=0).sum()
    return float(1 - (steps**2).sum(axis=1).mean() / (2 * variance)) if variance else 0.0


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
