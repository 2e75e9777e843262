"""Answers a batch of rows: encode, score, decide, and split the score into its parts."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.kernels.base import Kernel
from honam.model.columns import Contributions, ResultColumns
from honam.model.function import ScoreFunction
from honam.model.predictions import Predictions
from honam.model.reasons import Reasoner, ReasonTable
from honam.model.results import Decomposition, Reference, RowId
from honam.model.terms import as_tuples
from honam.schema.encoder import Encoded, Encoder, Rows
from honam.schema.target import Label, Target

TopInteractions = int | Literal["all"]


class Options(NamedTuple):
    contributions: bool = True
    attributions: bool = False
    top_interactions: TopInteractions = 10
    decomposition: Decomposition = "centred"
    strict: bool = False
    explained_class: Label | None = None
    uncertainty: bool = False
    reference: Reference = "all"


class Scorer:
    def __init__(self, function: ScoreFunction, target: Target, device: str, reasoner: Reasoner) -> None:
        self.encoder = Encoder(function.schema)
        self._function, self._target, self._device, self._reasoner = function, target, device, reasoner
        self._names = function.schema.names
        self._term_names = [tuple(self._names[i] for i in members) for members in as_tuples(function.interactions)]
        self._labels = np.array(target.classes, object)
        self._kernels: dict[str, Kernel] = {"centred": function.kernel(device, "centred")}

    def kernel(self, decomposition: Decomposition = "centred") -> Kernel:
        if decomposition not in self._kernels:
            if decomposition != "raw":
                message = f"The decomposition must be 'centred' or 'raw', got {quoted(decomposition)}."
                raise InputError("invalid_option", message)
            self._kernels[decomposition] = self._function.kernel(self._device, decomposition)
        return self._kernels[decomposition]

    def scores(self, encoded: Encoded) -> Floats:
        """[rows, outputs], with the offset."""
        scores = self._kernels["centred"].scores(encoded.positions)
        return scores + encoded.offsets[:, None] if self._function.schema.offset else scores

    def listed_count(self, top_interactions: TopInteractions) -> int:
        if top_interactions == "all":
            return len(self._term_names)
        if not isinstance(top_interactions, int) or top_interactions < 0:
            message = f"top_interactions must be a count or 'all', got {quoted(top_interactions)}."
            raise InputError("invalid_option", message)
        return min(top_interactions, len(self._term_names))

    def answer(self, model_id: str | None, rows: Rows, ids: Sequence[RowId] | None, options: Options) -> Predictions:
        target, kernel = self._target, self.kernel(options.decomposition)
        encoded = self.encoder.encode(rows, options.strict)
        scores = self.scores(encoded)
        fields: dict[str, Any] = {} if ids is None else {"id": checked_ids(ids, len(scores))}
        probabilities = target.probabilities(scores) if target.classes else None
        decided = None if probabilities is None else target.decide(probabilities)
        outputs = self.explained_outputs(len(scores), decided, options.explained_class)
        fields["prediction"] = target.amounts(scores) if decided is None else self._labels[decided]
        if decided is None and target.threshold is not None:
            fields["reaches_threshold"] = fields["prediction"] >= target.threshold
        is_multiclass = target.task == "multiclass"
        score = scores[np.arange(len(scores)), outputs] if is_multiclass else scores[:, 0]
        if target.classes and options.contributions:
            fields["explained_class"] = self._labels[outputs] if is_multiclass else [target.classes[1]] * len(scores)
        fields["score"] = score
        if options.uncertainty:
            fields["spread"] = self._spread(encoded.positions, outputs)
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
            "complete" if self._function.is_complete else "shortlist",
            encoded.warnings,
            encoded.warnings_omitted,
            columns,
            None if isinstance(rows, list | tuple) else rows.index,
            None if reasons is None else options.reference,
        )

    def _reasons(self, rows: Rows, encoded: Encoded, attributions: Floats, options: Options) -> ReasonTable | None:
        target = self._target
        if target.favourable is None:
            if options.reference != "all":
                raise InputError("reference_unavailable", "This model has no favourable outcome, and so no reasons.")
            return None
        if options.decomposition != "centred" or target.outputs > 1:
            outputs = np.full(len(attributions), target.favourable_output)
            attributions = self.kernel().attributions(encoded.positions, outputs)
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
        members = self._function.member_scores(positions)
        if members is None:
            raise InputError("invalid_option", "Only an ensemble, as the default recipe makes, has an uncertainty.")
        return np.asarray(members[:, np.arange(len(outputs)), outputs].std(axis=0))

    def _contributions(
        self, kernel: Kernel, encoded: Encoded, outputs: Ints, score: Floats, options: Options
    ) -> Contributions:
        count = self.listed_count(options.top_interactions)
        mains, indices, values = kernel.strongest(encoded.positions, outputs, count)
        baseline = kernel.baseline[outputs]
        if self._function.is_complete and count == len(self._term_names):
            remainder: Floats = np.zeros(len(score))
        else:
            remainder = score - baseline - encoded.offsets - mains.sum(axis=1) - values.sum(axis=1)
        return Contributions(baseline, encoded.offsets, remainder, mains, self._term_names, indices, values)


def checked_ids(ids: Sequence[RowId], rows: int) -> list[RowId]:
    if len(ids) != rows:
        raise InputError("invalid_ids", f"There are {len(ids)} ids for {rows} rows.")
    return [int(item) if isinstance(item, int | np.integer) else str(item) for item in ids]
