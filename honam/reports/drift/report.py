"""How far recorded requests, or any other rows, have moved from the training rows."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, Literal

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import quoted
from honam.kernels.locate import CLAMPED, UNEXPECTED_MISSING, UNSEEN_CATEGORY, density_of
from honam.model.model import Model
from honam.records.findings import Drift, FeatureDrift
from honam.reports.drift.stability import Stability, stability
from honam.schema.columns import Column
from honam.schema.conversion import Rows
from honam.schema.input_warnings import FLAGS, RARE_CATEGORY, UNSEEN_CODE
from honam.scoring.reference_stats import MAX_REFERENCE_ROWS, SCORE_BINS, score_shares

MIN_RECORDS = 100
RELIABLE_RECORDS = 1000
CHUNK_ROWS = 500
NUMERIC_BINS = 10
CATEGORY_BINS = 20
MIN_RANK_SHIFT = 0.02
FALSE_ALARM_RATE = 0.01  # for a whole report


def drift(model: Model, rows: Iterable[Mapping[str, Any]]) -> Drift:
    """The population stability index of the score and of each feature, from training to these rows."""
    counts, remaining = _Counts(model), iter(rows)
    while chunk := list(islice(remaining, CHUNK_ROWS)):
        counts.add(chunk)
    return _report(model, counts, "recorded decisions of this version")


def drift_of_table(model: Model, table: Rows) -> Drift:
    """The same for rows that are in memory already."""
    counts = _Counts(model)
    counts.add(table)
    return _report(model, counts, "rows")


def _report(model: Model, counts: "_Counts", noun: str) -> Drift:
    records = counts.records
    if records < MIN_RECORDS:
        note = f"Drift needs {MIN_RECORDS} {noun}, and there are {records}."
        return Drift(model=model.id, records=records, score_psi=None, score_shift=None, features=[], notes=[note])

    significance = FALSE_ALARM_RATE / (len(model.features) + 1)
    # Release 1 did not record how many rows its reference had.
    reference = model.population.row_counts
    reference = model.density * MAX_REFERENCE_ROWS if reference is None else reference
    features = []
    for index, column in enumerate(model.schema.columns):
        own_rows = model.schema.rows_of(index)
        observed, flagged = counts.table_rows[own_rows], counts.flags[index]
        # An optional feature that was not sent is at its average row with no flag. It is judged on the other rows.
        if round(observed[:-1].sum() + flagged.sum()) >= MIN_RECORDS:
            features.append(_feature_drift(column, reference[own_rows], observed[:-1], flagged, significance))
    score = _score_stability(model, counts.score_bins)
    notes = []
    if score is None:
        notes.append("This version was made without rows, so it has no scores to compare with.")
    if records < RELIABLE_RECORDS:
        notes.append(
            f"With {records} records, chance alone gives a shift of about {(NUMERIC_BINS - 1) / records:.2f}, and at "
            "times several times that. Only a shift that chance cannot explain is called moderate or major."
        )
    shift = None if score is None else score.shift(significance / model.target.outputs)
    return Drift(
        model=model.id,
        records=records,
        score_psi=None if score is None else score.psi,
        score_shift=shift,
        score_direction=None if shift == "stable" else _score_direction(model, counts.score_bins),
        features=sorted(features, key=lambda feature: -feature.psi),
        notes=notes,
    )


class _Counts:
    """Running counts of recorded rows, so that no more than a chunk of them is held at once."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.records = 0
        self.table_rows = np.zeros(len(model.density))
        """[table rows]: the values that raised no flag."""
        self.flags = np.zeros((len(model.features), max(FLAGS) + 1))
        """[features, flags]: the others."""
        self.score_bins = np.zeros((model.target.outputs, SCORE_BINS))

    def add(self, rows: Rows) -> None:
        encoded = self._model.scorer.encoder.encode(rows)
        count = len(encoded.positions)
        self.records += count
        unflagged = encoded.positions[encoded.flags == 0]
        if len(unflagged):
            shares = density_of(unflagged[:, None], np.ones(len(unflagged)), len(self.table_rows))
            self.table_rows += shares * len(unflagged)
        for flag in FLAGS:
            self.flags[:, flag] += (encoded.flags == flag).sum(axis=0)
        if (edges := self._model.population.score_edges) is not None and count:
            self.score_bins += score_shares(edges, self._model.scorer.scores(encoded)) * count


def _score_stability(model: Model, observed: Floats) -> Stability | None:
    """For the output that moved most. `observed` is [outputs, bins]."""
    shares, rows = model.population.score_shares, model.population.score_rows
    if shares is None:
        return None
    reference = shares * (MAX_REFERENCE_ROWS if rows is None else rows)
    return max(map(stability, reference, observed), key=lambda found: found.psi)


def _score_direction(model: Model, observed: Floats) -> Literal["higher", "lower"] | None:
    shares = model.population.score_shares
    if shares is None or model.target.outputs > 1:
        return None
    return "higher" if _rank_shift(shares[0], observed[0]) > 0 else "lower"


def _feature_drift(
    column: Column, reference: Floats, unflagged: Floats, flagged: Floats, significance: float
) -> FeatureDrift:
    """From counts: `reference` at each of the feature's table rows, `unflagged` at all but the last, and by flag."""
    # What training never saw takes the last row, which is otherwise the average's and holds no training rows.
    unseen = flagged[UNSEEN_CATEGORY] + flagged[RARE_CATEGORY] + flagged[UNSEEN_CODE]
    observed = np.append(unflagged, flagged[CLAMPED] + unseen)
    observed[column.missing_row] += flagged[UNEXPECTED_MISSING]
    bins = _bins(column, reference[: column.levels])
    found = stability(np.bincount(bins, reference).astype(float), np.bincount(bins, observed).astype(float))
    sent, shift = round(observed.sum()), found.shift(significance)
    return FeatureDrift(
        feature=column.name,
        psi=found.psi,
        shift=shift,
        gap_rate=round(observed[column.missing_row]) / sent,
        training_gap_rate=float(reference[column.missing_row] / reference.sum()),
        unseen_rate=float(unseen / sent),
        out_of_range_rate=float(flagged[CLAMPED] / sent),
        direction=None if shift == "stable" else _direction(column, reference, observed),
    )


def _direction(column: Column, reference: Floats, observed: Floats) -> str:
    """From the counts at each of the feature's table rows: whatever moved by the largest share of the rows."""
    gains = observed / observed.sum() - reference / reference.sum()
    levels = column.levels
    # A fall in missing values or in a code is a move too, which no single amount gains from.
    sizes = np.append(gains[:levels], np.abs(gains[levels:]))
    if column.is_continuous:
        sizes[:levels] = -1
    row = int(sizes.argmax())
    if column.is_continuous and observed[:levels].any() and reference[:levels].any():
        expected, found = (counts[:levels] / counts[:levels].sum() for counts in (reference, observed))
        if np.abs(expected.cumsum() - found.cumsum()).max() > sizes[row]:
            rank_shift = _rank_shift(expected, found)
            if abs(rank_shift) < MIN_RANK_SHIFT:
                return "another spread, about the same middle"
            return "higher values" if rank_shift > 0 else "lower values"
    names = [*map(quoted, column.named_values), *["rare categories"] * (levels - len(column.named_values))]
    names += [f"code {code:g}" for code in column.special_codes]
    outside = "unseen codes or values out of range" if column.unseen_codes else "values out of range"
    names += ["missing values", outside if column.is_continuous else "unseen categories"]
    return f"{'more' if gains[row] > 0 else 'fewer'} {names[row]}"


def _rank_shift(reference: Floats, observed: Floats) -> float:
    """From counts in ascending bins: the mean percentile of the observed among the reference, less a half."""
    shares = reference / reference.sum()
    return float((shares.cumsum() - shares / 2) @ observed / observed.sum() - 0.5)


def _bins(column: Column, counts: Floats) -> Ints:
    """[the feature's table rows]: training deciles or the commonest categories, then a bin for each special row."""
    if column.is_continuous:
        bins = ((counts.cumsum() - counts / 2) / (counts.sum() or 1) * NUMERIC_BINS).astype(np.int64)
    else:
        bins = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), CATEGORY_BINS - 1)
    bins = np.append(bins, CATEGORY_BINS + np.arange(column.size - column.levels))
    if column.pooled_count:
        bins[-1] = bins[column.levels - 1]  # where training met rare categories, new ones are to be expected
    return bins
