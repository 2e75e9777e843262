"""Finds the rows that two tables share, to tell which of them a model may have been fitted on.

A registry keeps no training rows, but a version's held-out rows are known not to be among them, and its
model knows how they were spread over each feature.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.kernels.locate import density_of
from honam.model.model import Model
from honam.reports.holdout import Holdout

MIN_SHARED_ROWS = 100
MAX_CHANCE_SHARE = 0.05
MOST = 0.9
MIN_EXPECTED_ROWS = 3  # so that finding none has a chance of 5%
MIN_OVERLAP_ROWS = 20
MAX_SPLIT_SHARE = 0.3  # a job holds out a fifth
MIN_DISTINCT_SHARES = 10  # fewer could agree by chance, or by design, as in a balanced experiment


def held_out_by_both(model: Model, own: Holdout, other: Holdout) -> Ints | None:
    """The positions in `other` of the rows that are also in `own`, which is the model's held-out set.

    None if they are too few, or if rows repeat so often that equal values do not show them to be the same rows.
    """
    own_prints, other_prints = _fingerprints(model, own, other)
    if np.array_equal(np.sort(own_prints), np.sort(other_prints)):
        return np.arange(len(other))
    shared = np.flatnonzero(np.isin(other_prints, own_prints))
    by_chance = len(other) * _repeated_share(own_prints)
    return shared if len(shared) >= MIN_SHARED_ROWS and by_chance <= MAX_CHANCE_SHARE * len(shared) else None


def is_from_another_table(model: Model, own: Holdout, other: Holdout, training_rows: int | None) -> bool:
    """Whether `other` shares no rows with the table that `own` was held out from at random.

    If a tenth of it did, `own` would hold several of its rows. Outcomes are left aside, as they may have been updated.
    """
    if not training_rows or len(other) / 10 * len(own) / (len(own) + training_rows) < MIN_EXPECTED_ROWS:
        return False
    own_prints, other_prints = _fingerprints(model, own, replace(other, outcomes=np.full(len(other), np.nan)))
    return not np.isin(other_prints, own_prints).any()


def are_training_rows(model: Model, own: Holdout | None, other: Holdout) -> bool:
    """Whether `other` is the model's training rows in any order, alone or with its held-out rows, `own`.

    Only those rows give every feature its training density to the last digit.
    """
    has_outcome = ~np.isnan(other.outcomes)
    rows = other.take(np.flatnonzero(has_outcome)) if has_outcome.any() else other
    schema, (totals, weight) = model.schema, _totals(model, rows)
    is_comparable = np.zeros(len(totals), bool)
    for feature in range(len(schema.columns)):
        table_rows = schema.rows_of(feature)
        is_sent = totals[table_rows][:-1].any()
        is_comparable[table_rows] = is_sent and not model.function.is_edited((feature,))  # whose density is estimated
    expected = model.density[is_comparable]
    if len(np.unique(expected.round(9))) < MIN_DISTINCT_SHARES:
        return False
    own_totals, own_weight = _totals(model, own) if own else (0.0, 0.0)
    return any(
        size > 0 and np.allclose(sums[is_comparable] / size, expected, rtol=0, atol=1e-8)
        for sums, size in ((totals, weight), (totals - own_totals, weight - own_weight))
    )


def _totals(model: Model, rows: Holdout) -> tuple[Floats, float]:
    """The rows' weight at each of the model's table rows, and in all."""
    weights = np.ones(len(rows)) if rows.weights is None else np.asarray(rows.weights, float)
    if not weights.any():
        return np.zeros(len(model.density)), 0.0
    positions, total = model.scorer.encoder.encode(rows.rows).positions, float(weights.sum())
    return total * density_of(positions, weights, len(model.density)), total


def may_hold_training_rows(model: Model, own: Holdout, other: Holdout, file_rows: int | None) -> bool:
    """Whether `other` seems to include much of the table that the model's held-out rows were split from.

    `file_rows` is that table's length, if it is known.
    """
    own_prints, other_prints = _fingerprints(model, own, other)
    is_held_out, repeated = np.isin(other_prints, own_prints), _repeated_share(own_prints)
    if is_held_out.all():
        return False
    if np.isin(own_prints, other_prints).mean() >= MOST and (len(other) == file_rows or repeated < 0.5):
        return True
    # A part of that table shares fewer, but far more than repeated rows would give by chance.
    return bool(is_held_out.sum() >= MIN_OVERLAP_ROWS and is_held_out.mean() > 2 * repeated + MAX_CHANCE_SHARE)


def is_diluted_as_in_training(model: Model, own: Holdout, other: Holdout) -> bool:
    """Whether no more of `other` is held-out rows than in a file that they were split from."""
    own_prints, other_prints = _fingerprints(model, own, other)
    return bool(np.isin(other_prints, own_prints).mean() <= MAX_SPLIT_SHARE)


def _repeated_share(fingerprints: Ints) -> float:
    """How likely a new row from the same source is to equal one of these by chance, by the Good-Turing estimate."""
    return float(pd.Series(fingerprints).duplicated(keep=False).mean())


def _fingerprints(model: Model, *tables: Holdout) -> list[Ints]:
    """[rows] for each table: a hash of the inputs that they all hold, as the model reads them, and of any outcome."""
    encoded = [model.scorer.encoder.encode(table.rows).positions for table in tables]
    not_sent = [(positions == model.schema.average_rows).all(axis=0) for positions in encoded]
    frames = [pd.DataFrame(positions[:, ~np.any(not_sent, axis=0)]) for positions in encoded]
    if not any(np.isnan(table.outcomes).all() for table in tables):
        frames = [
            frame.assign(outcome=np.asarray(table.outcomes, float)) for frame, table in zip(frames, tables, strict=True)
        ]
    return [pd.util.hash_pandas_object(frame.assign(constant=0), index=False).to_numpy() for frame in frames]
