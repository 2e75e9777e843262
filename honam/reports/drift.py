"""How far recorded requests have moved from the training rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.locate import CLAMPED, UNEXPECTED_MISSING, UNSEEN_CATEGORY, density_of
from honam.model.model import Model
from honam.reports.findings import Drift, FeatureDrift, Shift
from honam.schema.columns import Column
from honam.scoring.reference_stats import score_shares

MIN_RECORDS = 100
RELIABLE_RECORDS = 1000
NUMERIC_BINS = 10
CATEGORY_BINS = 20
MIN_SHARE = 1e-4  # keeps the logarithm of an empty bin finite


def drift(model: Model, rows: Sequence[Mapping[str, Any]]) -> Drift:
    """The population stability index of the score and of each feature, from training to these rows."""
    if len(rows) < MIN_RECORDS:
        note = f"Drift needs {MIN_RECORDS} recorded decisions of this version, and there are {len(rows)}."
        return Drift(model=model.id, records=len(rows), score_psi=None, score_shift=None, features=[], notes=[note])
    schema = model.schema
    encoded = model.scorer.encoder.encode(list(rows))
    features = []
    for index, column in enumerate(schema.columns):
        positions, flags = encoded.positions[:, index] - schema.starts[index], encoded.flags[:, index]
        # An optional feature that was not sent is at its average row with no flag. It is judged on the other rows.
        was_sent = (positions < column.size - 1) | (flags > 0)
        if was_sent.sum() >= MIN_RECORDS:
            observed = density_of(positions[was_sent, None], np.ones(was_sent.sum()), column.size)
            features.append(_feature_drift(column, model.density[schema.rows_of(index)], observed, flags[was_sent]))
    notes = []
    score_psi = None
    edges, expected = model.population.score_edges, model.population.score_shares
    if edges is None or expected is None:
        notes.append("This version was made without rows, so it has no scores to compare with.")
    else:
        score_psi = max(map(population_stability_index, expected, score_shares(edges, model.scorer.scores(encoded))))
    if len(rows) < RELIABLE_RECORDS:
        notes.append(
            f"With {len(rows)} records, chance alone gives a PSI of about {(NUMERIC_BINS - 1) / len(rows):.2f}."
        )
    features.sort(key=lambda feature: -feature.psi)
    return Drift(
        model=model.id,
        records=len(rows),
        score_psi=score_psi,
        score_shift=None if score_psi is None else _shift(score_psi),
        features=features,
        notes=notes,
    )


def population_stability_index(expected: Floats, observed: Floats) -> float:
    expected, observed = np.maximum(expected, MIN_SHARE), np.maximum(observed, MIN_SHARE)
    return float(((observed - expected) * np.log(observed / expected)).sum())


def _shift(psi: float) -> Shift:
    if psi < 0.1:
        return "stable"
    return "moderate" if psi < 0.25 else "major"


def _feature_drift(column: Column, expected: Floats, observed: Floats, flags: Ints) -> FeatureDrift:
    bins = _bins(column, expected[: column.levels])
    psi = population_stability_index(
        np.bincount(bins, expected).astype(float), np.bincount(bins, observed).astype(float)
    )
    # A feature that was never missing in training flags a missing value, instead of using its table row for one.
    missing_rate = float(observed[column.missing_row]) + float((flags == UNEXPECTED_MISSING).mean())
    return FeatureDrift(
        feature=column.name,
        psi=psi,
        shift=_shift(psi),
        gap_rate=missing_rate,
        training_gap_rate=float(expected[column.missing_row]),
        unseen_rate=float((flags == UNSEEN_CATEGORY).mean()),
        out_of_range_rate=float((flags == CLAMPED).mean()),
    )


def _bins(column: Column, shares: Floats) -> Ints:
    """[the feature's table rows]: training deciles or the commonest categories, then a bin for each special row."""
    if column.kind == "numeric":
        bins = ((shares.cumsum() - shares / 2) / (shares.sum() or 1) * NUMERIC_BINS).astype(np.int64)
    else:
        bins = np.minimum(np.argsort(np.argsort(-shares, kind="stable")), CATEGORY_BINS - 1)
    return np.append(bins, CATEGORY_BINS + np.arange(column.size - column.levels))
