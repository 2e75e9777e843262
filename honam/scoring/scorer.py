"""Scores rows with any kind of model: encode, score, decide, and split the score into its terms."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.kernels.locate import locate
from honam.kernels.ranking import INSERTION_LIMIT
from honam.kinds.evaluation import Evaluation, Wanted
from honam.kinds.interface import Decomposition, Kernel, ScoreFunction
from honam.kinds.terms import as_tuples
from honam.schema.conversion import PlainRows, Rows, as_rows
from honam.schema.encoder import Encoded, Encoder
from honam.schema.input_warnings import InputWarnings
from honam.schema.json_rows import json_ids
from honam.schema.target import Target
from honam.scoring.dispatch import Dispatcher, Placement
from honam.scoring.one_result import OneResult
from honam.scoring.one_row import OneRowScorer
from honam.scoring.options import ScoringOptions, TopInteractions, explained_output, has_reasons
from honam.scoring.predictions import Predictions
from honam.scoring.reasons import ReasonRanker, ReasonTable
from honam.scoring.result_columns import CodedColumn, Contributions, ResultColumns, ScalarColumns
from honam.scoring.results import Ranking, RowId
from honam.scoring.uncertainty import uncertainty

ONLY_SCORES = Wanted()


class ScoredRows(NamedTuple):
    """The predictions, with what an audit record or a batch job needs to know of how they were made."""

    predictions: Predictions
    input_warnings: InputWarnings
    backend: str


class _Batch(NamedTuple):
    rows: PlainRows
    values: Floats
    """[slots, rows]"""
    offsets: Floats
    """[rows]"""
    evaluation: Evaluation
    """Its scores include the offsets."""
    warnings: InputWarnings
    backend: str


class Scorer:
    def __init__(
        self, function: ScoreFunction, target: Target, reason_ranker: ReasonRanker, placement: Placement
    ) -> None:
        self.encoder = Encoder(function.schema, function.used_features)
        self.dispatcher = Dispatcher(function, target, self.encoder.grid, placement)
        self._function, self._target, self.reason_ranker = function, target, reason_ranker
        self._feature_names = names = function.schema.names
        self._interaction_names = [tuple(names[i] for i in term) for term in as_tuples(function.interactions)]
        self._ranking: Ranking = "complete" if function.is_complete else "shortlist"
        self._one_row = None
        row_kernel = self.kernel().row_kernel(self.encoder.grid)
        if row_kernel and self.dispatcher.device_for(rows=1) == "cpu":
            self._one_row = OneRowScorer(
                row_kernel,
                baseline=self.kernel().baseline,
                encoder=self.encoder,
                target=target,
                reason_ranker=reason_ranker,
                interaction_names=self._interaction_names,
                is_complete=function.is_complete,
            )

    def kernel(self, decomposition: Decomposition = "centred") -> Kernel:
        """The CPU's kernel, for rows that are encoded already."""
        return self.dispatcher.kernel("cpu", decomposition)

    def scores(self, encoded: Encoded) -> Floats:
        """[rows, outputs], with the offset."""
        scores = self.kernel().scores(encoded.positions)
        if self._function.schema.offset:
            scores += encoded.offsets[:, None]
        return scores

    def evaluate(self, rows: Rows, wanted: Wanted = ONLY_SCORES) -> Evaluation:
        """Arrays alone, from whichever device suits the batch. The scores include the offset."""
        return self._evaluate(as_rows(rows), wanted).evaluation

    def listed_count(self, top_interactions: TopInteractions) -> int:
        """How many interactions each result will list."""
        most = len(self._interaction_names)
        if isinstance(top_interactions, int) and top_interactions >= 0:
            return top_interactions if top_interactions < most else most
        if top_interactions == "all":
            return most
        message = f"top_interactions must be a count or 'all', got {quoted(top_interactions)}."
        raise InputError("invalid_option", message)

    def answer(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> Predictions:
        """As `score_rows`, for a caller that wants only the predictions."""
        return (self._score_one_row(model_id, rows, ids, options) or self._score_batch(model_id, rows, ids, options))[0]

    def score_rows(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> ScoredRows:
        if answer := self._score_one_row(model_id, rows, ids, options):
            return ScoredRows(answer[0], answer[1], "cpu")
        return self._score_batch(model_id, rows, ids, options)

    def _score_one_row(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> tuple[Predictions, InputWarnings] | None:
        """None unless the rows are a list of one dict, with options that the one-row kernel covers."""
        if not (self._one_row and type(rows) is list and len(rows) == 1 and type(rows[0]) is dict):
            return None
        count = self.listed_count(options.top_interactions) if options.contributions else 0
        if count > INSERTION_LIMIT or options.uncertainty or options.decomposition != "centred":
            return None
        result, warnings = self._one_row.score(rows[0], count, options)
        if ids is not None:
            result.record = {"id": checked_ids(ids, 1)[0], **result.record}
        gives_reasons = result.record.get("reasons") is not None
        return self._predictions(model_id, result, warnings, options, gives_reasons), warnings

    def _score_batch(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> ScoredRows:
        gives_reasons = options.attributions and has_reasons(self._target, options)
        wanted = Wanted(
            listed=self.listed_count(options.top_interactions) if options.contributions else None,
            attributions=options.attributions,
            positions=gives_reasons,
            output=explained_output(self._target, options.explained_class),
        )
        batch = self._evaluate(as_rows(rows), wanted, options.decomposition, options.strict)
        probabilities = self._target.probabilities(batch.evaluation.scores) if self._target.classes else None
        spread, interval = self._uncertainty(batch) if options.uncertainty else (None, None)
        columns = ResultColumns(
            scalars=self._scalars(batch, probabilities, ids, options)._replace(spread=spread),
            interval=interval,
            class_keys=self._target.class_keys,
            probabilities=probabilities,
            horizon_keys=list(self._target.risk_links),
            risks=self._target.risks(batch.evaluation.scores) if self._target.horizons else None,
            feature_names=self._feature_names,
            contributions=self._contributions(batch, options) if options.contributions else None,
            attributions=batch.evaluation.attributions if options.attributions else None,
            reasons=self._reasons(batch, options) if gives_reasons else None,
        )
        predictions = self._predictions(model_id, columns, batch.warnings, options, gives_reasons)
        predictions._index = None if isinstance(batch.rows, list) else batch.rows.index
        return ScoredRows(predictions, batch.warnings, batch.backend)

    def _predictions(
        self,
        model_id: str | None,
        results: ResultColumns | OneResult,
        warnings: InputWarnings,
        options: ScoringOptions,
        gives_reasons: bool,
    ) -> Predictions:
        target, (listed, omitted) = self._target, warnings.for_response()
        predictions = Predictions(
            model_id, target.scale, target.threshold, options.decomposition, self._ranking, listed, omitted, results
        )
        if gives_reasons:
            predictions.reference, predictions.max_reasons = options.reference, self.reason_ranker.max_reasons
        return predictions

    def _evaluate(
        self, rows: PlainRows, wanted: Wanted, decomposition: Decomposition = "centred", strict: bool = False
    ) -> _Batch:
        read = self.encoder.read(rows)
        offsets = self.encoder.offsets(read.values)
        evaluation, backend = self.dispatcher.evaluate(read.values, offsets, wanted, decomposition)
        if decomposition != "centred":  # how a score is split must not change its last bits
            evaluation.scores[:] = self.dispatcher.evaluate(read.values, offsets, ONLY_SCORES)[0].scores
        if self._function.schema.offset:
            evaluation.scores[:] += offsets[:, None]
        warnings = self.encoder.warnings(read, evaluation.flags, strict=strict)
        return _Batch(rows, read.values, offsets, evaluation, warnings, backend)

    def _scalars(
        self, batch: _Batch, probabilities: Floats | None, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> ScalarColumns:
        target, outputs = self._target, batch.evaluation.outputs
        scalars = ScalarColumns(
            id=None if ids is None else checked_ids(ids, len(outputs)),
            score=_explained(batch.evaluation.scores, outputs),
        )
        if probabilities is None:
            predicted = target.inverse_link(batch.evaluation.scores)
            reaches_threshold = None if target.threshold is None else predicted >= target.threshold
            return scalars._replace(prediction=predicted, reaches_threshold=reaches_threshold)
        # A binary model's one output is its positive class.
        explained = CodedColumn(target.classes[-target.outputs :], outputs) if options.contributions else None
        return scalars._replace(
            prediction=CodedColumn(target.classes, target.decide(probabilities)), explained_class=explained
        )

    def _reasons(self, batch: _Batch, options: ScoringOptions) -> ReasonTable:
        attributions = batch.evaluation.attributions
        if options.decomposition != "centred" or self._target.outputs > 1:
            # Reasons always come from centred terms and the favourable class, whatever was asked to be explained.
            wanted = Wanted(attributions=True, output=self._target.favourable_output)
            attributions = self.dispatcher.evaluate(batch.values, batch.offsets, wanted)[0].attributions
        cells = partial(self.encoder.cells, batch.rows, batch.values)
        return self.reason_ranker.rank(
            attributions, options.reference, values=batch.values, positions=batch.evaluation.positions, cells=cells
        )

    def _uncertainty(self, batch: _Batch) -> tuple[Floats, Floats | None]:
        positions, evaluation = locate(self.encoder.grid, batch.values)[0], batch.evaluation
        return uncertainty(self._function, self._target, positions, evaluation.scores, evaluation.outputs)

    def _contributions(self, batch: _Batch, options: ScoringOptions) -> Contributions:
        evaluation = batch.evaluation
        baseline = self.kernel(options.decomposition).baseline[evaluation.outputs]
        if self._function.is_complete and evaluation.indices.shape[1] == len(self._interaction_names):
            remainder: Floats = np.zeros(len(baseline))
        else:
            scores = _explained(evaluation.scores, evaluation.outputs)
            remainder = scores - baseline - batch.offsets - evaluation.listed_sums
        return Contributions(
            baseline=baseline,
            offset=batch.offsets,
            remainder=remainder,
            features=evaluation.mains,
            interaction_names=self._interaction_names,
            interaction_indices=evaluation.indices,
            interaction_values=evaluation.interactions,
        )


def _explained(scores: Floats, outputs: Ints) -> Floats:
    """[rows, outputs] to [rows]: the score of each row's explained output."""
    return scores[:, 0] if scores.shape[1] == 1 else scores[np.arange(len(scores)), outputs]


def checked_ids(ids: Sequence[RowId], rows: int) -> list[RowId]:
    if len(ids) != rows:
        raise InputError("invalid_ids", f"There are {len(ids)} ids for {rows} rows.")
    if type(ids) is list and all(type(item) is str or type(item) is int for item in ids):
        return ids.copy()
    return [int(item) if isinstance(item, int) else str(item) for item in json_ids(ids)]
