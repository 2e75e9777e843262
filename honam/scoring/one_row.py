"""The commonest request, one clean row, answered without the per-batch work. Tests hold it equal to the batch path."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from honam.kinds.dense.cpu import DenseCpuKernel
from honam.kinds.dense.one_row import explain_row
from honam.schema.encoder import Encoder
from honam.schema.target import Target


class OneRow:
    """For a model of one output with no offset, on the `target` or `log-odds` scale."""

    def __init__(
        self, kernel: DenseCpuKernel, encoder: Encoder, target: Target, term_names: Sequence[tuple[str, ...]]
    ) -> None:
        self._encoder, self._target, self._term_names = encoder, target, term_names
        self._names, self._baseline = encoder.schema.names, float(kernel.baseline[0])
        self._tables = (self._baseline, *encoder.grid, *kernel.for_scores, *kernel.for_strongest[1:])

    def result(self, row: Any, count: int, lists_all: bool) -> dict[str, Any] | None:
        """None if the row needs a warning or an error, which the batch path gives."""
        if (values := self._encoder.clean_values(row)) is None:
            return None
        target, terms_at = self._target, 4 + len(values)
        buffer = np.empty(terms_at + 2 * count)
        if not explain_row(values, count, *self._tables, buffer):
            return None
        figures, names = buffer.tolist(), self._term_names
        score = figures[0]
        result: dict[str, Any]
        if target.classes and target.threshold is not None:
            result = {
                "prediction": target.classes[figures[3] >= target.threshold],
                "explained_class": target.classes[1],
                "score": score,
                "probabilities": {target.class_keys[0]: figures[2], target.class_keys[1]: figures[3]},
            }
        elif target.threshold is None:
            result = {"prediction": score, "score": score}
        else:
            result = {"prediction": score, "reaches_threshold": score >= target.threshold, "score": score}
        result["baseline"], result["offset"] = self._baseline, 0.0
        result["features"] = dict(zip(self._names, figures[4:terms_at], strict=False))
        result["interactions"] = [
            {"features": names[int(figures[at + count])], "contribution": figures[at]}
            for at in range(terms_at, terms_at + count)
        ]
        result["remainder"] = 0.0 if lists_all else figures[1]
        return result
