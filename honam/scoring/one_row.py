"""The commonest request, one clean row, answered without the per-batch work. Tests hold it equal to the batch path."""

from collections.abc import Sequence
from typing import Any

from honam.kinds.interface import Kernel
from honam.kinds.row_kernel import RowKernel
from honam.schema.encoder import Encoder
from honam.schema.target import Target
from honam.scoring.json_types import ResultDict


class OneRowScorer:
    def __init__(
        self,
        row_kernel: RowKernel,
        *,
        baseline: float,
        encoder: Encoder,
        target: Target,
        interaction_names: Sequence[tuple[str, ...]],
    ) -> None:
        self._row_kernel, self._baseline = row_kernel, baseline
        self._encoder, self._target = encoder, target
        self._feature_names, self._interaction_names = encoder.schema.names, interaction_names

    def score(self, row: Any, count: int, lists_all: bool) -> ResultDict | None:
        """With the `count` largest interactions. None if the row needs a warning or an error, as a batch gives."""
        values = self._encoder.clean_values(row)
        terms = None if values is None else self._row_kernel.explain(values, count)
        if terms is None:
            return None
        score, negative, positive = terms.score, terms.negative_probability, terms.positive_probability
        target, names = self._target, self._interaction_names
        result: ResultDict
        if target.threshold is None:
            result = {"prediction": score, "score": score}
        elif target.classes:
            result = {
                "prediction": target.classes[1 if positive >= target.threshold else 0],
                "explained_class": target.classes[1],
                "score": score,
                "probabilities": {target.class_keys[0]: negative, target.class_keys[1]: positive},
            }
        else:
            result = {"prediction": score, "reaches_threshold": score >= target.threshold, "score": score}
        result["baseline"] = self._baseline
        result["offset"] = 0.0
        result["features"] = dict(zip(self._feature_names, terms.mains, strict=True))
        result["interactions"] = [
            {"features": names[int(index)], "contribution": value}
            for index, value in zip(terms.interaction_indices, terms.interaction_values, strict=True)
        ]
        result["remainder"] = 0.0 if lists_all else terms.remainder
        return result


def make_one_row_scorer(
    kernel: Kernel, encoder: Encoder, target: Target, interaction_names: Sequence[tuple[str, ...]]
) -> OneRowScorer | None:
    """None where the kernel has no one-row form, or the model has several outputs, a log link or an offset."""
    row_kernel = kernel.row_kernel(encoder.grid)
    if row_kernel is None or target.scale not in ("target", "log-odds") or encoder.schema.offset:
        return None
    baseline = float(kernel.baseline[0])
    return OneRowScorer(
        row_kernel, baseline=baseline, encoder=encoder, target=target, interaction_names=interaction_names
    )
