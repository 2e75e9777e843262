"""Scores rows with any kind of model: encode, score, decide, and split the score into its terms."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.kernels.ranking import INSERTION_LIMIT, remainders
from honam.kinds.interface import Kernel, ScoreFunction
from honam.kinds.terms import as_tuples
from honam.model.results import Decomposition, Ranking, RowId
from honam.schema.conversion import PlainRows, Rows, as_rows
from honam.schema.encoder import Encoded, Encoder
from honam.schema.input_warnings import InputWarnings
from honam.schema.json_rows import json_ids
from honam.schema.target import Label, Target
from honam.scoring.one_row import make_one_row_scorer
from honam.scoring.options import ScoringOptions, TopInteractions
from honam.scoring.predictions import Predictions
from honam.scoring.reasons import ReasonRanker, ReasonTable
from honam.scoring.result_columns import Contributions, ResultColumns, ResultRecords, ScalarColumns

TOLERANCE = 1e-5
"""Of the terms' magnitude: how far two devices' sums, or a sum and its score, may differ."""


class ScoredRows(NamedTuple):
    """The predictions, with what an audit record or a batch job needs to know of how they were made."""

    predictions: Predictions
    input_warnings: InputWarnings
    backend: str


class Scorer:
    """Batches of `gpu_min_rows` or more go to `device`, and the rest to the CPU."""

    def __init__(
        self, function: ScoreFunction, target: Target, reason_ranker: ReasonRanker, *, device: str, gpu_min_rows: int
    ) -> None:
        self.encoder = Encoder(function.schema)
        self._function, self._target, self.reason_ranker = function, target, reason_ranker
        self._device, self._gpu_min_rows = device, gpu_min_rows
        self._feature_names = names = function.schema.names
        self._interaction_names = [tuple(names[i] for i in term) for term in as_tuples(function.interactions)]
        self._labels = np.array(target.classes, object)
        self._ranking: Ranking = "complete" if function.is_complete else "shortlist"
        self._kernels = {(each, "centred"): function.kernel(each, "centred") for each in {"cpu", device}}
        self.cpu_kernel = self._kernels["cpu", "centred"]
        self._one_row = make_one_row_scorer(self.kernel(rows=1), self.encoder, target, self._interaction_names)
        self._clean_row = InputWarnings(names, np.zeros((1, len(names)), np.int8), flag_count=0, extra_keys={})

    def kernel(self, decomposition: Decomposition = "centred", rows: int = 0) -> Kernel:
        """The kernel that scores a batch of so many rows."""
        device = self._device if rows >= self._gpu_min_rows else "cpu"
        if (device, decomposition) not in self._kernels:
            if decomposition != "raw":
                message = f"The decomposition must be 'centred' or 'raw', got {quoted(decomposition)}."
                raise InputError("invalid_option", message)
            self._kernels[device, decomposition] = self._function.kernel(device, decomposition)
        return self._kernels[device, decomposition]

    def encode(self, rows: Rows, strict: bool = False) -> Encoded:
        """With the positions on the device that will score them."""
        plain = as_rows(rows)
        return self.encoder.encode(plain, strict=strict, locate=self.kernel(rows=len(plain)).locate)

    def scores(self, encoded: Encoded) -> Floats:
        """[rows, outputs], with the offset. The CPU decides rows at the threshold, so that no device changes one."""
        kernel, cpu = self.kernel(rows=len(encoded.offsets)), self.cpu_kernel
        scores = kernel.scores(encoded.positions)
        if self._function.schema.offset:
            scores += encoded.offsets[:, None]
        if kernel is not cpu and (close := np.flatnonzero(self._target.is_borderline(scores, TOLERANCE))).size:
            scores[close] = cpu.scores(kernel.on_host(encoded.positions[close])) + encoded.offsets[close, None]
        return scores

    def listed_count(self, top_interactions: TopInteractions) -> int:
        """How many interactions each result will list."""
        if top_interactions == "all":
            return len(self._interaction_names)
        if not isinstance(top_interactions, int) or top_interactions < 0:
            message = f"top_interactions must be a count or 'all', got {quoted(top_interactions)}."
            raise InputError("invalid_option", message)
        return min(top_interactions, len(self._interaction_names))

    def answer(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> Predictions:
        """As `score_rows`, for a caller that wants only the predictions."""
        predictions = self._score_one_row(model_id, rows, ids, options)
        return self._score_batch(model_id, rows, ids, options).predictions if predictions is None else predictions

    def score_rows(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> ScoredRows:
        predictions = self._score_one_row(model_id, rows, ids, options)
        if predictions is None:
            return self._score_batch(model_id, rows, ids, options)
        return ScoredRows(predictions, self._clean_row, backend="cpu")

    def _score_one_row(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> Predictions | None:
        """None unless this is a plain request for one clean row."""
        if not (self._one_row and type(rows) is list and len(rows) == 1 and options.wants_only_contributions()):
            return None
        count = self.listed_count(options.top_interactions)
        result = self._one_row.score(rows[0], count, self._lists_all(count)) if count <= INSERTION_LIMIT else None
        if result is None:
            return None
        if ids is not None:
            result = {"id": checked_ids(ids, 1)[0], **result}
        return Predictions(
            model=model_id,
            scale=self._target.scale,
            threshold=self._target.threshold,
            decomposition="centred",
            ranking=self._ranking,
            warnings=[],
            warnings_omitted=0,
            _results=ResultRecords([result]),
        )

    def _score_batch(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> ScoredRows:
        rows = as_rows(rows)
        encoded = self.encode(rows, options.strict)
        kernel = self.kernel(options.decomposition, len(encoded.offsets))
        columns = self._result_columns(kernel, rows, encoded, ids, options)
        warnings, warnings_omitted = encoded.warnings.for_response()
        predictions = Predictions(
            model=model_id,
            scale=self._target.scale,
            threshold=self._target.threshold,
            decomposition=options.decomposition,
            ranking=self._ranking,
            warnings=warnings,
            warnings_omitted=warnings_omitted,
            _results=columns,
            _index=None if isinstance(rows, list) else rows.index,
            reference=None if columns.reasons is None else options.reference,
            max_reasons=None if columns.reasons is None else self.reason_ranker.max_reasons,
        )
        return ScoredRows(predictions, encoded.warnings, kernel.backend)

    def _result_columns(
        self, kernel: Kernel, rows: PlainRows, encoded: Encoded, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> ResultColumns:
        target, all_scores = self._target, self.scores(encoded)
        count = len(all_scores)
        probabilities = predicted_classes = reaches_threshold = explained_classes = None
        if target.classes:
            probabilities = target.probabilities(all_scores)
            predicted_classes = target.decide(probabilities)
            predicted = self._labels[predicted_classes]
        else:
            predicted = target.inverse_link(all_scores)
            reaches_threshold = None if target.threshold is None else predicted >= target.threshold

        outputs = self.explained_outputs(count, predicted_classes, options.explained_class)
        is_multiclass = target.task == "multiclass"
        scores = all_scores[np.arange(count), outputs] if is_multiclass else all_scores[:, 0]
        if target.classes and options.contributions:
            explained_classes = self._labels[outputs] if is_multiclass else [target.classes[1]] * count
        scalars = ScalarColumns(
            id=None if ids is None else checked_ids(ids, count),
            prediction=predicted,
            reaches_threshold=reaches_threshold,
            explained_class=explained_classes,
            score=scores,
            spread=self._spread(kernel.on_host(encoded.positions), outputs) if options.uncertainty else None,
        )
        attributions = kernel.attributions(encoded.positions, outputs) if options.attributions else None
        return ResultColumns(
            scalars=scalars,
            class_keys=target.class_keys,
            probabilities=probabilities,
            feature_names=self._feature_names,
            attributions=attributions,
            reasons=None if attributions is None else self._reasons(rows, encoded, attributions, options),
            contributions=(
                self._contributions(kernel, encoded, outputs, scores, options) if options.contributions else None
            ),
        )

    def explained_outputs(self, rows: int, predicted_classes: Ints | None, wanted: Label | None) -> Ints:
        """[rows]: the output to explain, which for a multiclass model is the `wanted` class or the predicted one."""
        target = self._target
        if target.task == "multiclass" and predicted_classes is not None:
            return predicted_classes if wanted is None else np.full(rows, target.class_index(wanted))
        if wanted is not None and not (target.classes and target.class_index(wanted) == 1):
            explains = f"its positive class, {quoted(target.classes[1])}" if target.classes else "a number"
            raise InputError("invalid_option", f"Only a multiclass model takes a class; this one explains {explains}.")
        return np.zeros(rows, np.int64)

    def _reasons(
        self, rows: PlainRows, encoded: Encoded, attributions: Floats, options: ScoringOptions
    ) -> ReasonTable | None:
        target = self._target
        if target.favourable is None:
            if options.reference != "all":
                raise InputError("reference_unavailable", "This model has no favourable outcome, and so no reasons.")
            return None
        if options.decomposition != "centred" or target.outputs > 1:
            # Reasons always come from centred terms and the favourable class, whatever was asked to be explained.
            outputs = np.full(len(attributions), target.favourable_output)
            attributions = self.kernel(rows=len(outputs)).attributions(encoded.positions, outputs)
        positions = self.kernel(rows=len(attributions)).on_host(encoded.positions)
        cells = partial(self.encoder.cells, rows)
        return self.reason_ranker.rank(
            attributions, options.reference, values=encoded.values, positions=positions, cells=cells
        )

    def _spread(self, positions: Floats, outputs: Ints) -> Floats:
        estimator_scores = self._function.estimator_scores(positions)
        if estimator_scores is None:
            raise InputError("invalid_option", "Only an ensemble, as the default recipe makes, has an uncertainty.")
        return np.asarray(estimator_scores[:, np.arange(len(outputs)), outputs].std(axis=0))

    def _contributions(
        self, kernel: Kernel, encoded: Encoded, outputs: Ints, scores: Floats, options: ScoringOptions
    ) -> Contributions:
        count = self.listed_count(options.top_interactions)
        mains, indices, values = kernel.top_terms(encoded.positions, outputs, count)
        baseline = kernel.baseline[outputs]
        if self._lists_all(count):
            remainder: Floats = np.zeros(len(scores))
        else:
            remainder = remainders(scores - baseline - encoded.offsets, mains, values)
        return Contributions(
            baseline=baseline,
            offset=encoded.offsets,
            remainder=remainder,
            features=mains,
            interaction_names=self._interaction_names,
            interaction_indices=indices,
            interaction_values=values,
        )

    def _lists_all(self, count: int) -> bool:
        return self._function.is_complete and count == len(self._interaction_names)


def checked_ids(ids: Sequence[RowId], rows: int) -> list[RowId]:
    if len(ids) != rows:
        raise InputError("invalid_ids", f"There are {len(ids)} ids for {rows} rows.")
    return [int(item) if isinstance(item, int) else str(item) for item in json_ids(ids)]
