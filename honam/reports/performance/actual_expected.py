"""Actual against expected outcomes, along each feature or by any column."""

from collections.abc import Mapping

import numpy as np

from honam.arrays import Bools, Floats
from honam.records.bands import band_names
from honam.records.findings import OTHERS_GROUP, FeatureBin, FeatureFit
from honam.reports.rows.groups import Grouping, disclosed_groups
from honam.reports.rows.sample import Sample
from honam.reports.statistics.rates import Z_95, wilson
from honam.reports.statistics.tally import predicted_and_observed
from honam.schema.columns import Column
from honam.schema.target import label_key

NUMERIC_BINS, CATEGORY_BINS = 10, 20
UNKNOWN = "(unseen or not sent)"


def along_features(sample: Sample) -> list[FeatureFit]:
    model, groupings = sample.model, {}
    for index, column in enumerate(model.schema.columns):
        local = sample.positions[:, index] - model.schema.starts[index]
        groupings[column.name] = _bins(column, local, model.density[model.schema.rows_of(index)])
    return actual_and_expected(sample, groupings)


def actual_and_expected(sample: Sample, groupings: Mapping[str, Grouping]) -> list[FeatureFit]:
    """By each column's groups, on the rows that have an outcome. With an exposure, the figures are rates."""
    known, target = sample.has_outcome, sample.model.target
    sample = sample.take(known)
    predicted, observed = predicted_and_observed(target, sample.scores, sample.outcomes, sample.class_index)
    exposures = np.ones(len(sample)) if sample.exposures is None else sample.exposures

    def describe(name: str | None, rows: Bools) -> FeatureBin | None:
        if not (weights := sample.outcome_weights(rows)[rows]).any():  # they were not followed to the horizon
            return None
        exposure = sample.weights[rows] @ exposures[rows]
        actual = float(weights @ observed[rows] / exposure)
        expected = float(sample.weights[rows] @ predicted[rows] / exposure)
        half = Z_95 * float(np.linalg.norm(weights * (observed[rows] - actual * exposures[rows])) / exposure)
        interval = wilson(min(actual, 1.0), weights) if target.classes else (actual - half, actual + half)
        return FeatureBin(bin=name, rows=int(rows.sum()), actual=actual, actual_interval=interval, expected=expected)

    fits = []
    for column, (codes, names) in groupings.items():
        masks, _, outcome_rows = disclosed_groups(codes[known], names, sample.persons)
        bins = [describe(name, rows & outcome_rows) for name, rows in masks.items()]
        fits.append(FeatureFit(column, [each for each in bins if each]))
    return fits


def _bins(column: Column, local: Floats, density: Floats) -> Grouping:
    """Training deciles or the commonest categories, and then a bin for each special row.

    `local` is [rows]: positions from the feature's first table row. `density` is [the feature's table rows].
    """
    shares = density[: column.levels]
    if column.is_continuous:
        deciles = np.searchsorted(np.cumsum(shares), shares.sum() * np.arange(1, NUMERIC_BINS) / NUMERIC_BINS)
        edges = np.unique(deciles.clip(1, None)) if column.levels > 1 else np.zeros(0, np.int64)
        labels = band_names([column.knots[edge] for edge in edges]) if len(edges) else ["any number"]
        level_names = [labels[band] for band in np.searchsorted(edges, np.arange(column.levels), side="right")]
    else:
        values = [label_key(value) for value in column.values]
        commonest = set(np.argsort(-shares[: len(values)], kind="stable")[:CATEGORY_BINS].tolist())
        level_names = [values[level] if level in commonest else OTHERS_GROUP for level in range(column.levels)]
    row_names = [*level_names, *(f"code {code:.10g}" for code in column.special_codes), None, UNKNOWN]
    names = list(dict.fromkeys(row_names))
    return Grouping(np.array([names.index(name) for name in row_names])[local.astype(np.int64)], names)
