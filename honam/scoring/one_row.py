"""The commonest request, one row, answered without the per-batch work. Tests hold it equal to the batch path."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from honam.arrays import Floats
from honam.kinds.row_kernel import RowKernel, RowTerms
from honam.schema.binding import Binding
from honam.schema.encoder import Encoder, RowValues
from honam.schema.input_warnings import InputWarnings
from honam.schema.target import Target
from honam.scoring.json_types import ReasonDict, ResultDict
from honam.scoring.one_result import OneResult
from honam.scoring.options import ScoringOptions, explained_output, has_reasons
from honam.scoring.reasons import ReasonRanker


class OneRowScorer:
    """For centred terms, with no `uncertainty`.

    Args:
        baseline: [outputs]
        is_complete: Whether `interaction_names` are all that the model has.

    Attributes:
        no_warnings: What `score` gives for a row that needs none.
    """

    def __init__(
        self,
        row_kernel: RowKernel,
        *,
        baseline: Floats,
        encoder: Encoder,
        target: Target,
        reason_ranker: ReasonRanker,
        interaction_names: Sequence[tuple[str, ...]],
        is_complete: bool,
    ) -> None:
        self._row_kernel, self._baselines, self._reason_ranker = row_kernel, baseline.tolist(), reason_ranker
        self._encoder, self._target, self._has_offset = encoder, target, encoder.schema.offset is not None
        self._feature_names, self._is_in_kernel = encoder.schema.names, target.link.is_in_row_kernel
        self._interaction_names = interaction_names
        self._no_features: dict[str, Any] = dict.fromkeys(self._feature_names)  # a copy has no need to grow
        self._count_of_all = len(interaction_names) if is_complete else None
        self._default_output = explained_output(target, None)
        self._no_flags = np.zeros((1, len(self._feature_names)), np.int8)
        self.no_warnings = InputWarnings(self._feature_names, self._no_flags, flag_count=0, extra_keys={})

    def score(self, row: Mapping[Any, Any], count: int, options: ScoringOptions) -> tuple[OneResult, InputWarnings]:
        """With the `count` largest interactions."""
        values, binding, is_unusual = self._encoder.read_row(row)
        offset = self._encoder.offsets(values[:, None]).item() if self._has_offset else 0.0
        output = self._default_output
        if options.explained_class is not None:
            output = explained_output(self._target, options.explained_class)
        terms = self._row_kernel.explain(values, offset, output, count, options.attributions)

        warnings = self.no_warnings
        if terms.flag_count or is_unusual:
            read = RowValues(values[:, None], {0: binding.extra} if binding.extra else {}, is_records=True)
            warnings = self._encoder.warnings(read, terms.details()[:1].astype(np.int8), strict=options.strict)
        elif binding.extra:
            warnings = InputWarnings(self._feature_names, self._no_flags, 0, {0: binding.extra})

        result = self._decision(terms, options.contributions)
        if self._target.horizons:
            risks = self._target.risks(np.array([[terms.score]]))[0].tolist()
            result["risks"] = dict(zip(self._target.risk_links, risks, strict=True))
        if options.contributions:
            baseline = self._baselines[terms.output]
            result["baseline"] = baseline
            result["offset"] = offset
            result["features"] = features = self._no_features.copy()
            features.update(zip(self._feature_names, terms.mains))  # noqa: B905  # the keyword is slow
            result["interactions"] = []
            lists_all = count == self._count_of_all
            result["remainder"] = 0.0 if lists_all else terms.score - baseline - offset - terms.listed_sum
        if options.attributions:
            result["attributions"] = dict(zip(self._feature_names, terms.details()[2].tolist(), strict=True))
            result["reasons"] = self._reasons(row, binding, values, terms, options)
        names = [self._interaction_names[index] for index in terms.indices] if count else []
        return OneResult(result, names, terms.interactions), warnings

    def _decision(self, terms: RowTerms, names_class: bool) -> ResultDict:
        target, score = self._target, terms.score
        if not target.classes:
            prediction = score if self._is_in_kernel else target.inverse_link(np.array([[score]])).item()
            if target.threshold is None:
                return {"prediction": prediction, "score": score}
            return {"prediction": prediction, "reaches_threshold": prediction >= target.threshold, "score": score}
        probabilities, classes = terms.probabilities, target.classes
        if not self._is_in_kernel:
            probabilities = target.probabilities(np.array([[score]]))[0].tolist()
        keys = target.class_keys
        if target.threshold is None:
            predicted, explained = classes[probabilities.index(max(probabilities))], classes[terms.output]
            by_class = dict(zip(keys, probabilities))  # noqa: B905
        else:
            predicted, explained = classes[probabilities[1] >= target.threshold], classes[1]
            by_class = {keys[0]: probabilities[0], keys[1]: probabilities[1]}
        if names_class:
            return {"prediction": predicted, "explained_class": explained, "score": score, "probabilities": by_class}
        return {"prediction": predicted, "score": score, "probabilities": by_class}

    def _reasons(
        self, row: Mapping[Any, Any], binding: Binding, values: Floats, terms: RowTerms, options: ScoringOptions
    ) -> list[ReasonDict] | None:
        if not has_reasons(self._target, options):
            return None
        if terms.output != (favourable := self._target.favourable_output):
            terms = self._row_kernel.explain(values, 0.0, favourable, count=0, wants_attributions=True)
        details, cell = terms.details(), partial(self._encoder.cell, row, binding, values)
        return self._reason_ranker.rank_row(details[2], options.reference, values, positions=details[1], cell=cell)
