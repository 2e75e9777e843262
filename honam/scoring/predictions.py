"""What `predict` and `explain` return, from a `Model` and from a `Client` alike."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from honam.model.results import Decomposition, Ranking, Reference, Result
from honam.schema.encoder import InputWarning
from honam.schema.target import Scale
from honam.scoring.result_columns import ResultColumns, ResultRecords

if TYPE_CHECKING:
    import pandas as pd


_RESULTS = list[Result]


@dataclass
class Predictions:
    model: str | None
    """The version that answered, if the model came from a registry."""
    scale: Scale
    threshold: float | None
    decomposition: Decomposition
    ranking: Ranking
    warnings: list[InputWarning]
    warnings_omitted: int
    _columns: ResultColumns | ResultRecords = field(repr=False, compare=False)
    _index: Any = field(default=None, repr=False, compare=False)
    reference: Reference | None = None
    """Whom the reasons compare a row with, if there are reasons."""

    @cached_property
    def results(self) -> list[Result]:
        return msgspec.convert(self._columns.to_records(), _RESULTS)

    def __len__(self) -> int:
        return self._columns.rows

    def to_frame(self) -> "pd.DataFrame":
        """One row a result, on the index of the frame that was scored."""
        import pandas as pd

        return pd.DataFrame(self._columns.to_flat(), index=self._index)

    def to_dict(self) -> dict[str, Any]:
        """The HTTP response's body."""
        return {
            "model": self.model,
            "scale": self.scale,
            "threshold": self.threshold,
            "decomposition": self.decomposition,
            "ranking": self.ranking,
            "reference": self.reference,
            "warnings": [dict(vars(warning)) for warning in self.warnings],
            "warnings_omitted": self.warnings_omitted,
            "results": self._columns.to_records(),
        }

    @classmethod
    def from_dict(cls, body: dict[str, Any], index: Any = None) -> "Predictions":
        return cls(
            body["model"],
            body["scale"],
            body["threshold"],
            body["decomposition"],
            body["ranking"],
            msgspec.convert(body["warnings"], list[InputWarning]),
            body["warnings_omitted"],
            ResultRecords(body["results"]),
            index,
            body["reference"],
        )
