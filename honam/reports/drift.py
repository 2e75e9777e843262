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

FEWEST_RECORDS, STEADY_RECORDS = 100, 1000
NUMERIC_BINS, CATEGORY_BINS = 10, 20
LEAST_SHARE = 1e-4  # keeps the logarithm of an empty bin finite


def drift(model: Model, rows: Sequence[Mapping[str, Any]]) -> Drift:
    if len(rows) < FEWEST_RECORDS:
        note = f"Drift needs {FEWEST_RECORDS} recorded decisions of this version, and there are {len(rows)}."
        return Drift(model.id, len(rows), None, None, [], [note])
    schema, encoded, notes = model.schema, model.scorer.encoder.encode(list(rows)), []
    density = density_of(encoded.positions, np.ones(len(rows)), len(model.density))
    features = [
        _feature_drift(column, model.density[schema.rows_of(i)], density[schema.rows_of(i)], encoded.flags[:, i])
        for i, column in enumerate(schema.columns)
    ]
    edges, expected, score_psi = model.population.score_edges, model.population.score_shares, None
    if edges is None or expected is None:
        notes.append("This version was made without rows, so it has no scores to compare with.")
    else:
        score_psi = max(map(stability_index, expected, score_shares(edges, model.scorer.scores(encoded))))
    if len(rows) < STEADY_RECORDS:
        notes.append(
            f"With {len(rows)} records, chance alone gives a PSI of about {(NUMERIC_BINS - 1) / len(rows):.2f}."
        )
    features.sort(key=lambda feature: -feature.psi)
    return Drift(model.id, len(rows), score_psi, None if score_psi is None else _shift(score_psi), features, notes)


def stability_index(expected: Floats, observed: Floats) -> float:
    expected, observed = np.maximum(expected, LEAST_SHARE), np.maximum(observed, LEAST_SHARE)
    return float(((observed - expected) * np.log(observed / expected)).sum())


def _shift(psi: float) -> Shift:
    return "stable" if psi < 0.1 else "moderate" if psi < 0.25 else "major"


def _feature_drift(column: Column, expected: Floats, observed: Floats, flags: Ints) -> FeatureDrift:
    bins = _bins(column, expected[: column.levels])
    psi = stability_index(*(np.bincount(bins, shares).astype(float) for shares in (expected, observed)))
    unexpected, unseen, clamped = (float((flags == f).mean()) for f in (UNEXPECTED_MISSING, UNSEEN_CATEGORY, CLAMPED))
    gaps = float(observed[column.missing_row]) + unexpected
    return FeatureDrift(column.name, psi, _shift(psi), gaps, float(expected[column.missing_row]), unseen, clamped)


def _bins(column: Column, shares: Floats) -> Ints:
    """[the feature's table rows]: training deciles or the commonest categories, then one bin for each coded row."""
    if column.kind == "numeric":
        bins = ((shares.cumsum() - shares / 2) / (shares.sum() or 1) * NUMERIC_BINS).astype(np.int64)
    else:
        bins = np.minimum(np.argsort(np.argsort(-shares, kind="stable")), CATEGORY_BINS - 1)
    return np.append(bins, CATEGORY_BINS + np.arange(column.size - column.levels))
