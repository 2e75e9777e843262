"""Feeds a version's recorded decisions and their outcomes to the performance report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.errors import quoted
from honam.model.model import Model
from honam.records.bands import Bands, parse_bands
from honam.records.entries import AuditFilter, AuditRecord, damage_notes
from honam.records.findings import Performance
from honam.reports.performance.report import Months, PerformanceReport
from honam.reports.rows.groups import group_rows
from honam.reports.rows.reviewed import Reviewed
from honam.reports.rows.sample import Sample, Scored, chosen_class
from honam.reports.statistics.jackknife import FOLDS
from honam.schema.row_reader import cut_to_limit
from honam.schema.target import Label
from honam.schema.values import normalise_text
from honam.storage.audit_reading import decode_inputs, read_json
from honam.storage.database import Database
from honam.storage.decision_scores import DecisionScores, decisions_by_month

MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS = 25_000, 1_000_000
SMALLEST_PROBABILITY = 1e-300


def recorded_performance(
    database: Database,
    reviewed: Reviewed,
    window: AuditFilter,
    bands: Bands | str | None,
    explained_class: Label | None = None,
) -> Performance:
    model, holdout = reviewed.model, reviewed.holdout
    class_index = chosen_class(model, explained_class)
    own_bands = {model.features[model.schema.index(name)]: edges for name, edges in parse_bands(bands).items()}
    report = PerformanceReport(model, holdout, reviewed.version.metrics, is_own_data=False, is_weighted=False)
    reservoir = _Reservoir(min(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS // len(model.features)))
    rng, damaged = np.random.default_rng(0), set[str]()

    def scored(month: str, pages: Iterable[DecisionScores]) -> Iterator[Scored]:
        for page in pages:
            reservoir.offer(month, page, rng.random(len(page.sequences)))
            scores, offsets = _scores_and_offsets(database, model, page, damaged)
            folds = rng.permutation(len(scores) + FOLDS)[: len(scores)] % FOLDS
            rows = Scored(model, scores, offsets, page.outcomes, np.ones(len(scores)), folds, page.people)
            yield rows.take(~np.isnan(scores[:, 0]))  # less any record that is damaged, or was pruned meanwhile

    for month, pages in decisions_by_month(database, {**window, "model": model.id, "names": None}):
        report.add(month, scored(month, pages))
    features = {normalise_text(name): name for name in model.features}
    protected = [features[key] for key in map(normalise_text, reviewed.version.protected) if key in features]
    every_band = {**(holdout.bands if holdout else {}), **own_bands}
    grouped = list(dict.fromkeys([*protected, *own_bands]))
    sample, months = _read_sample(database, model, reservoir, grouped, every_band, damaged)
    found = report.finish(replace(sample, class_index=class_index), months)

    unrecorded = [name for name in reviewed.version.protected if normalise_text(name) not in features]
    cautions = _cautions(found, len(sample) + len(damaged), unrecorded, reviewed, has_class=class_index is not None)
    notes = [*damage_notes(damaged), *reviewed.decision_notes, *found.notes, *cautions]
    fairness = replace(found.fairness, notes=[]) if unrecorded and not sample.protected else found.fairness
    return replace(found, notes=notes, fairness=fairness)


def _cautions(
    found: Performance, sampled: int, unrecorded: list[str], reviewed: Reviewed, *, has_class: bool
) -> Iterator[str]:
    if sampled < found.decisions:
        tables = "the tables by feature, horizon and risk" if found.time_to_event else "the features' tables"
        subjects = "Fairness, calibration" if has_class else "Fairness"
        yield f"{subjects} and {tables} are from a random {sampled:,} of the decisions. The rest is from all."
    if unrecorded:
        yield (
            f"Only a model's inputs are recorded, so fairness by {', '.join(map(quoted, unrecorded))} needs a file "
            "of your own that holds it."
        )
    if reviewed.holdout and reviewed.holdout.weights is not None:
        yield "Decisions have no sample weights. The figures at training use them, and alarms do not."


class _Reservoir:
    """A uniform sample of the decisions that have an outcome, and another of those that have none."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.drawn = pd.DataFrame(columns=["sequence", "outcome", "draw", "month", "person"])
        self._offered = {True: 0, False: 0}

    def offer(self, month: str, page: DecisionScores, draws: Floats) -> None:
        new = pd.DataFrame({"sequence": page.sequences, "outcome": page.outcomes, "draw": draws, "month": month})
        new["person"] = page.people
        self._offered[True] += int(new["outcome"].notna().sum())
        self._offered[False] += int(new["outcome"].isna().sum())
        pool = (pd.concat([self.drawn, new], ignore_index=True) if len(self.drawn) else new).sort_values("draw")
        self.drawn = pool.groupby(pool["outcome"].notna()).head(self._size)

    def weights(self, outcomes: Floats) -> Floats:
        """[rows]: how many decisions each stands for."""
        with_outcome, without = (max(1.0, self._offered[kind] / self._size) for kind in (True, False))
        return np.where(np.isnan(outcomes), without, with_outcome)


def _scores_and_offsets(
    database: Database, model: Model, page: DecisionScores, damaged: set[str]
) -> tuple[Floats, Floats]:
    """[decisions, outputs] and [decisions], as they were recorded. Where the columns cannot say, the record is read."""
    scores = np.full((len(page.scores), model.target.outputs), np.nan)
    offsets = np.nan_to_num(page.offsets)
    is_in_columns = ~np.isnan(page.scores) & (model.target.outputs == 1)
    if model.schema.offset:
        is_in_columns &= ~np.isnan(page.offsets)
    scores[is_in_columns, 0] = page.scores[is_in_columns]
    places = {int(page.sequences[place]): place for place in np.flatnonzero(~is_in_columns)}
    for texts in read_json(database, list(places), damaged):
        rows = [places[sequence] for sequence in texts]
        records = [msgspec.json.decode(text, type=AuditRecord) for text in texts.values()]
        scores[rows] = [_recorded_scores(model, record) for record in records]
        if model.schema.offset:
            offsets[rows] = model.scorer.encoder.encode([cut_to_limit(record.inputs) for record in records]).offsets
    return scores, offsets


def _recorded_scores(model: Model, record: AuditRecord) -> Sequence[float]:
    if model.target.outputs == 1:
        return [record.result["score"]]
    # Logits matter only up to a constant, so the logarithms of the probabilities serve.
    probabilities = [record.result["probabilities"][key] for key in model.target.class_keys]
    return list(np.log(np.maximum(probabilities, SMALLEST_PROBABILITY)))


def _read_sample(
    database: Database, model: Model, reservoir: _Reservoir, protected: list[str], bands: Bands, damaged: set[str]
) -> tuple[Sample, Months]:
    """The drawn decisions with their inputs, and each one's month."""
    encoder, indices = model.scorer.encoder, [model.features.index(name) for name in protected]
    sequences: list[int] = []
    # Each list starts with no rows, so that it can be joined even if no decision was drawn.
    positions: list[Floats] = [np.zeros((0, len(model.features)))]
    scores: list[Floats] = [np.zeros((0, model.target.outputs))]
    offsets: list[Floats] = [np.zeros(0)]
    cells = [np.zeros((0, len(protected)), object)]
    for texts in read_json(database, sorted(reservoir.drawn["sequence"].tolist()), damaged):
        inputs: list[Mapping[Any, Any]] = [decode_inputs(text) for text in texts.values()]
        encoded = encoder.encode(inputs)
        sequences += texts
        positions.append(encoded.positions)
        scores.append(model.scorer.scores(encoded))
        offsets.append(encoded.offsets)
        wanted = np.tile(np.array(indices, np.int64), (len(inputs), 1))
        cells.append(encoder.cells(inputs, encoded.values, wanted).to_array())
    drawn = reservoir.drawn.set_index("sequence").loc[sequences]
    outcomes, values = (
        drawn["outcome"].to_numpy(np.float64),
        pd.DataFrame(np.concatenate(cells), columns=protected, dtype=object),
    )
    sample = Sample(
        model=model,
        scores=np.concatenate(scores),
        offsets=np.concatenate(offsets),
        outcomes=outcomes,
        weights=reservoir.weights(outcomes),
        folds=np.zeros(len(drawn), np.int64),
        people=drawn["person"].to_numpy(np.int64),
        positions=np.concatenate(positions),
        protected={name: group_rows(values[name], bands.get(name)) for name in protected if len(drawn)},
    )
    return sample, drawn["month"].to_numpy(str)
