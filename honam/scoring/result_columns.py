"""A batch of results, held by column as kernels make them, or by row as JSON has them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from honam.arrays import Floats, Ints
from honam.schema.values import category_text
from honam.scoring.json_types import ResultDict
from honam.scoring.reasons import REASON_FIELDS, ReasonTable
from honam.scoring.wordings import DEFAULT_REASONS

Column = list[Any] | NDArray[Any]
"""[rows]"""


class ScalarColumns(NamedTuple):
    """The fields of a `Result` that hold one value, in the order that they are shown. None where one is left out."""

    id: Column | None = None
    prediction: Column | None = None
    reaches_threshold: Column | None = None
    explained_class: Column | None = None
    score: Column | None = None
    spread: Column | None = None
    audit_id: Column | None = None

    def present(self) -> dict[str, Column]:
        return {name: column for name, column in zip(self._fields, self, strict=True) if column is not None}


class Contributions(NamedTuple):
    baseline: Floats
    """[rows], as are `offset` and `remainder`."""
    offset: Floats
    remainder: Floats
    features: Floats
    """[rows, features]"""
    interaction_names: Sequence[tuple[str, ...]]
    interaction_indices: Ints
    """[rows, listed]: indices into `interaction_names`."""
    interaction_values: Floats
    """[rows, listed]"""


class ResultColumns(NamedTuple):
    scalars: ScalarColumns
    class_keys: Sequence[str] = ()
    probabilities: Floats | None = None
    """[rows, classes]"""
    feature_names: Sequence[str] = ()
    contributions: Contributions | None = None
    attributions: Floats | None = None
    """[rows, features]"""
    reasons: ReasonTable | None = None

    @property
    def rows(self) -> int:
        return 0 if self.scalars.score is None else len(self.scalars.score)

    def head(self, count: int) -> "ResultColumns":
        """The first `count` rows."""

        def first(column: Any) -> Any:
            return None if column is None else column[:count]

        terms = self.contributions
        if terms:
            by_row = [name for name in terms._fields if name != "interaction_names"]
            terms = terms._replace(**{name: first(getattr(terms, name)) for name in by_row})
        return self._replace(
            scalars=ScalarColumns(*map(first, self.scalars)),
            probabilities=first(self.probabilities),
            contributions=terms,
            attributions=first(self.attributions),
            reasons=first(self.reasons),
        )

    def to_records(self) -> list[ResultDict]:
        columns = {name: _as_list(column) for name, column in self.scalars.present().items()}
        if self.probabilities is not None:
            columns["probabilities"] = _rows_as_dicts(self.class_keys, self.probabilities)
        if terms := self.contributions:
            names = terms.interaction_names
            columns["baseline"] = terms.baseline.tolist()
            columns["offset"] = terms.offset.tolist()
            columns["features"] = _rows_as_dicts(self.feature_names, terms.features)
            columns["interactions"] = [
                [{"features": names[index], "contribution": value} for index, value in zip(*row, strict=True)]
                for row in zip(terms.interaction_indices.tolist(), terms.interaction_values.tolist(), strict=True)
            ]
            columns["remainder"] = terms.remainder.tolist()
        if self.attributions is not None:
            columns["attributions"] = _rows_as_dicts(self.feature_names, self.attributions)
            columns["reasons"] = [None] * len(self.attributions)
        if self.reasons is not None:
            columns["reasons"] = [
                [dict(zip(REASON_FIELDS, reason, strict=True)) for reason in row if reason[0] is not None]
                for row in self.reasons.tolist()
            ]
        records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return cast("list[ResultDict]", records)

    def to_frame_columns(self) -> dict[str, Column]:
        """One column for each field, class, feature, listed interaction and reason."""
        columns = self.scalars.present()
        if self.probabilities is not None:
            columns |= _prefixed("probability", self.class_keys, self.probabilities)
        if terms := self.contributions:
            columns |= {"baseline": terms.baseline, "offset": terms.offset}
            columns |= _prefixed("feature", self.feature_names, terms.features)
            labels = np.array([" × ".join(names) for names in terms.interaction_names], object)
            for rank in range(terms.interaction_indices.shape[1]):
                columns[f"interaction.{rank + 1}"] = labels[terms.interaction_indices[:, rank]]
                columns[f"interaction.{rank + 1}.contribution"] = terms.interaction_values[:, rank]
            columns["remainder"] = terms.remainder
        if self.attributions is not None:
            columns |= _prefixed("attribution", self.feature_names, self.attributions)
        if self.reasons is not None:
            for rank, (feature, value, shortfall, code, text) in enumerate(self.reasons.transpose(1, 2, 0), 1):
                columns[f"reason.{rank}"] = feature
                columns[f"reason.{rank}.value"] = list(map(category_text, value))
                columns[f"reason.{rank}.shortfall"] = shortfall.astype(float)
                columns[f"reason.{rank}.code"] = code
                columns[f"reason.{rank}.text"] = text
        return columns


class ResultRecords(NamedTuple):
    records: list[ResultDict]
    max_reasons: int | None = None

    @property
    def rows(self) -> int:
        return len(self.records)

    def head(self, count: int) -> "ResultRecords":
        """The first `count` rows."""
        return self._replace(records=self.records[:count])

    def to_records(self) -> list[ResultDict]:
        return self.records

    def to_frame_columns(self) -> dict[str, Column]:
        return self._to_columns().to_frame_columns()

    def _to_columns(self) -> ResultColumns:
        if not self.records:
            return ResultColumns(ScalarColumns(prediction=[], score=[]))
        first = self.records[0]
        scalars = {name: self._column(name) for name in ScalarColumns._fields if name in first}
        return ResultColumns(
            scalars=ScalarColumns(**scalars),
            class_keys=list(first.get("probabilities") or ()),
            probabilities=self._matrix("probabilities") if "probabilities" in first else None,
            feature_names=list(first.get("features") or first.get("attributions") or ()),
            contributions=self._contributions() if "features" in first else None,
            attributions=self._matrix("attributions") if "attributions" in first else None,
            reasons=None if first.get("reasons") is None else self._reasons(),
        )

    def _column(self, field: str) -> list[Any]:
        return [record.get(field) for record in self.records]

    def _matrix(self, field: str) -> Floats:
        return np.array([list(by_key.values()) for by_key in self._column(field)], float)

    def _contributions(self) -> Contributions:
        index_of: dict[tuple[str, ...], int] = {}
        listed = [record["interactions"] for record in self.records]
        indices = [[index_of.setdefault(tuple(term["features"]), len(index_of)) for term in row] for row in listed]
        return Contributions(
            baseline=np.array(self._column("baseline"), float),
            offset=np.array(self._column("offset"), float),
            remainder=np.array(self._column("remainder"), float),
            features=self._matrix("features"),
            interaction_names=list(index_of),
            interaction_indices=np.array(indices, int),
            interaction_values=np.array([[term["contribution"] for term in row] for row in listed]),
        )

    def _reasons(self) -> ReasonTable:
        ranks = self.max_reasons or min(DEFAULT_REASONS, len(self.records[0]["attributions"]))
        table = np.full((self.rows, ranks, len(REASON_FIELDS)), None, object)
        for row, reasons in enumerate(self._column("reasons")):
            for rank, reason in enumerate(reasons):
                table[row, rank] = [reason[field] for field in REASON_FIELDS]
        return table


def _as_list(column: Column) -> list[Any]:
    return column if isinstance(column, list) else column.tolist()


def _rows_as_dicts(keys: Sequence[str], matrix: Floats) -> list[dict[str, float]]:
    return [dict(zip(keys, row, strict=True)) for row in matrix.tolist()]


def _prefixed(prefix: str, keys: Sequence[str], matrix: Floats) -> dict[str, Column]:
    return {f"{prefix}.{key}": column for key, column in zip(keys, matrix.T, strict=True)}
