"""Answers a batch of rows: encode, score, decide, and split the score into its parts."""

from collections.abc import Sequence, Sized
from functools import partial
from typing import Any

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.kernels.ranking import INSERTION_LIMIT, remainders
from honam.kinds.dense.cpu import DenseCpuKernel
from honam.kinds.interface import Kernel, ScoreFunction
from honam.kinds.terms import as_tuples
from honam.model.results import Decomposition, Ranking, RowId
from honam.schema.encoder import Encoded, Encoder, Rows
from honam.schema.target import Label, Target
from honam.scoring.one_row import OneRow
from honam.scoring.options import ScoringOptions, TopInteractions
from honam.scoring.predictions import Predictions
from honam.scoring.reasons import ReasonRanker, ReasonTable
from honam.scoring.result_columns import Contributions, ResultColumns, ResultRecords

TOLERANCE = 1e-5
"""Of the terms' magnitude: how far two devices' sums, or a sum and its score, may differ."""
# The defaults but for `top_interactions` and `strict`, which changes nothing for a clean row.
ONE_ROW_OPTIONS = [options[:2] + options[3:] for options in (ScoringOptions(), ScoringOptions(strict=True))]


class Scorer:
    """Batches of `gpu_min_rows` or more go to the device, and the rest to the CPU."""

    def __init__(
        self, function: ScoreFunction, target: Target, reasoner: ReasonRanker, device: str, gpu_min_rows: int
    ) -> None:
        self.encoder = Encoder(function.schema)
        self._function, self._target, self._reasoner = function, target, reasoner
        self._device, self._gpu_min_rows = device, gpu_min_rows
        self._names = function.schema.names
        self._term_names = [tuple(self._names[i] for i in members) for members in as_tuples(function.interactions)]
        self._labels = np.array(target.classes, object)
        self._ranking: Ranking = "complete" if function.is_complete else "shortlist"
        self._kernels = {(place, "centred"): function.kernel(place, "centred") for place in {"cpu", device}}
        self._one_row, alone = None, self.kernel(rows=1)
        if isinstance(alone, DenseCpuKernel) and target.scale in ("target", "log-odds") and not function.schema.offset:
            self._one_row = OneRow(alone, self.encoder, target, self._term_names)

    def kernel(self, decomposition: Decomposition = "centred", rows: int = 0) -> Kernel:
        key = self._device if rows >= self._gpu_min_rows else "cpu", decomposition
        if key not in self._kernels:
            if decomposition != "raw":
                message = f"The decomposition must be 'centred' or 'raw', got {quoted(decomposition)}."
                raise InputError("invalid_option", message)
            self._kernels[key] = self._function.kernel(*key)
        return self._kernels[key]

    def encode(self, rows: Rows, strict: bool = False) -> Encoded:
        """With the positions on the device that will score them."""
        return self.encoder.encode(rows, strict, self.kernel(rows=len(rows) if isinstance(rows, Sized) else 0).locate)

    def scores(self, encoded: Encoded) -> Floats:
        """[rows, outputs], with the offset. The CPU decides rows at the threshold, so that no device changes one."""
        kernel, cpu = self.kernel(rows=len(encoded.offsets)), self._kernels["cpu", "centred"]
        scores = kernel.scores(encoded.positions)
        if self._function.schema.offset:
            scores += encoded.offsets[:, None]
        if kernel is not cpu and (close := np.flatnonzero(self._target.is_borderline(scores, TOLERANCE))).size:
            scores[close] = cpu.scores(kernel.on_host(encoded.positions[close])) + encoded.offsets[close, None]
        return scores

    def listed_count(self, top_interactions: TopInteractions) -> int:
        if top_interactions == "all":
            return len(self._term_names)
        if not isinstance(top_interactions, int) or top_interactions < 0:
            message = f"top_interactions must be a count or 'all', got {quoted(top_interactions)}."
            raise InputError("invalid_option", message)
        return min(top_interactions, len(self._term_names))

    def answer(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> Predictions:
        target = self._target
        if self._one_row and type(rows) is list and len(rows) == 1 and options[:2] + options[3:] in ONE_ROW_OPTIONS:
            listed = self.listed_count(options.top_interactions)
            lists_all = self._function.is_complete and listed == len(self._term_names)
            if listed <= INSERTION_LIMIT and (result := self._one_row.result(rows[0], listed, lists_all)):
                records = ResultRecords([result if ids is None else {"id": checked_ids(ids, 1)[0], **result}])
                return Predictions(model_id, target.scale, target.threshold, "centred", self._ranking, [], 0, records)
        return self._answer_batch(model_id, rows, ids, options)

    def _answer_batch(
        self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: ScoringOptions
    ) -> Predictions:
        target, encoded = self._target, self.encode(rows, options.strict)
        kernel, scores = self.kernel(options.decomposition, len(encoded.offsets)), self.scores(encoded)
        fields: dict[str, Any] = {} if ids is None else {"id": checked_ids(ids, len(scores))}
        probabilities = target.probabilities(scores) if target.classes else None
        decided = None if probabilities is None else target.decide(probabilities)
        outputs = self.explained_outputs(len(scores), decided, options.explained_class)
        fields["prediction"] = target.inverse_link(scores) if decided is None else self._labels[decided]
        if decided is None and target.threshold is not None:
            fields["reaches_threshold"] = fields["prediction"] >= target.threshold
        is_multiclass = target.task == "multiclass"
        score = scores[np.arange(len(scores)), outputs] if is_multiclass else scores[:, 0]
        if target.classes and options.contributions:
            fields["explained_class"] = self._labels[outputs] if is_multiclass else [target.classes[1]] * len(scores)
        fields["score"] = score
        if options.uncertainty:
            fields["spread"] = self._spread(kernel.on_host(encoded.positions), outputs)
        attributions = kernel.attributions(encoded.positions, outputs) if options.attributions else None
        reasons = None if attributions is None else self._reasons(rows, encoded, attributions, options)
        columns = ResultColumns(
            fields,
            target.class_keys,
            probabilities,
            self._names,
            self._contributions(kernel, encoded, outputs, score, options) if options.contributions else None,
            attributions,
            reasons,
        )
        return Predictions(
            model_id,
            target.scale,
            target.threshold,
            options.decomposition,
            self._ranking,
            encoded.warnings,
            encoded.warnings_omitted,
            columns,
            None if isinstance(rows, list | tuple) else rows.index,
            None if reasons is None else options.reference,
        )

    def _reasons(
        self, rows: Rows, encoded: Encoded, attributions: Floats, options: ScoringOptions
    ) -> ReasonTable | None:
        target = self._target
        if target.favourable is None:
            if options.reference != "all":
                raise InputError("reference_unavailable", "This model has no favourable outcome, and so no reasons.")
            return None
        if options.decomposition != "centred" or target.outputs > 1:
            outputs = np.full(len(attributions), target.favourable_output)
            attributions = self.kernel(rows=len(outputs)).attributions(encoded.positions, outputs)
        return self._reasoner.rank(attributions, options.reference, partial(self.encoder.cells, rows))

    def explained_outputs(self, rows: int, decided: Ints | None, wanted: Label | None) -> Ints:
        target = self._target
        if target.task == "multiclass" and decided is not None:
            return decided if wanted is None else np.full(rows, target.class_index(wanted))
        if wanted is not None and not (target.classes and target.class_index(wanted) == 1):
            explains = f"its positive class, {quoted(target.classes[1])}" if target.classes else "a number"
            raise InputError("invalid_option", f"Only a multiclass model takes a class; this one explains {explains}.")
        return np.zeros(rows, np.int64)

    def _spread(self, positions: Floats, outputs: Ints) -> Floats:
        members = self._function.estimator_scores(positions)
        if members is None:
            raise InputError("invalid_option", "Only an ensemble, as the default recipe makes, has an uncertainty.")
        return np.asarray(members[:, np.arange(len(outputs)), outputs].std(axis=0))

    def _contributions(
        self, kernel: Kernel, encoded: Encoded, outputs: Ints, score: Floats, options: ScoringOptions
    ) -> Contributions:
        count = self.listed_count(options.top_interactions)
        mains, indices, values = kernel.strongest(encoded.positions, outputs, count)
        baseline = kernel.baseline[outputs]
        if self._function.is_complete and count == len(self._term_names):
            remainder: Floats = np.zeros(len(score))
        else:
            remainder = remainders(score - baseline - encoded.offsets, mains, values)
        return Contributions(baseline, encoded.offsets, remainder, mains, self._term_names, indices, values)


def checked_ids(ids: Sequence[RowId], rows: int) -> list[RowId]:
    if len(ids) != rows:
        raise InputError("invalid_ids", f"There are {len(ids)} ids for {rows} rows.")
    return [int(item) if isinstance(item, int | np.integer) else str(item) for item in ids]
