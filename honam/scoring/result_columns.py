"""A batch of results, held by column as kernels make them, or by row as JSON has them."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

from honam.arrays import Floats, Ints
from honam.schema.json_rows import RowMaker, dicts_of
from honam.schema.sent_cells import SentCells
from honam.schema.values import category_text
from honam.scoring.json_types import ResultDict
from honam.scoring.reasons import NO_REASON, ReasonTable, ReasonText
from honam.scoring.results import Result
from honam.scoring.wordings import DEFAULT_REASONS


class CodedColumn(NamedTuple):
    """A column of a few distinct values, which become Python objects only for the rows that are read."""

    values: Sequence[Any]
    codes: Ints
    """[rows]: indices into `values`."""

    def tolist(self) -> list[Any]:
        return list(map(self.values.__getitem__, self.codes.tolist()))


Column = list[Any] | NDArray[Any] | CodedColumn
"""[rows]"""
CellWriter = Callable[[list[Any]], Sequence[str | None]]


def _category_texts(cells: list[Any]) -> list[str | None]:
    return list(map(category_text, cells))


class ScalarColumns(NamedTuple):
    """The fields of a `Result` that hold one value, in the order that they are shown. None where one is left out."""

    id: Column | None = None
    prediction: Column | None = None
    reaches_threshold: Column | None = None
    explained_class: Column | None = None
    score: Column | None = None
    spread: Column | None = None
    audit_id: Column | None = None
    model: Column | None = None
    threshold: Column | None = None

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

    def interaction_lists(self, nested: RowMaker) -> list[list[Any]]:
        rows, listed = self.interaction_indices.shape
        names = CodedColumn(self.interaction_names, self.interaction_indices.ravel()).tolist()
        terms = nested({"features": names, "contribution": self.interaction_values.ravel().tolist()}, len(names))
        return [list(islice(terms, listed)) for _ in range(rows)]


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
    interval: Floats | None = None
    """[rows, 2]"""
    horizon_keys: Sequence[str] = ()
    risks: Floats | None = None
    """[rows, horizons]"""

    @property
    def rows(self) -> int:
        return 0 if self.scalars.score is None else len(self.scalars.score)

    def select(self, rows: slice) -> "ResultColumns":
        def part(column: Any) -> Any:
            if isinstance(column, CodedColumn):
                return column._replace(codes=column.codes[rows])
            return None if column is None else column[rows]

        terms = self.contributions
        if terms:
            by_row = [name for name in terms._fields if name != "interaction_names"]
            terms = terms._replace(**{name: part(getattr(terms, name)) for name in by_row})
        return self._replace(
            scalars=ScalarColumns(*map(part, self.scalars)),
            probabilities=part(self.probabilities),
            risks=part(self.risks),
            interval=part(self.interval),
            contributions=terms,
            attributions=part(self.attributions),
            reasons=self.reasons and self.reasons.select(rows),
        )

    def with_audit_ids(self, audit_ids: list[str | None]) -> "ResultColumns":
        return self._replace(scalars=self.scalars._replace(audit_id=audit_ids))

    def to_records(self, nested: RowMaker = dicts_of) -> list[ResultDict]:
        """`nested` makes the objects within a result."""

        def by_row(keys: Sequence[str], matrix: Floats) -> list[Any]:
            return list(nested(dict(zip(keys, matrix.T.tolist(), strict=True)), len(matrix)))

        columns = {name: _as_list(column) for name, column in self.scalars.present().items()}
        if self.interval is not None:
            columns["interval"] = self.interval.tolist()
        if self.probabilities is not None:
            columns["probabilities"] = by_row(self.class_keys, self.probabilities)
        if self.risks is not None:
            columns["risks"] = by_row(self.horizon_keys, self.risks)
        if terms := self.contributions:
            columns["baseline"] = terms.baseline.tolist()
            columns["offset"] = terms.offset.tolist()
            columns["features"] = by_row(self.feature_names, terms.features)
            columns["interactions"] = terms.interaction_lists(nested)
            columns["remainder"] = terms.remainder.tolist()
        if self.attributions is not None:
            columns["attributions"] = by_row(self.feature_names, self.attributions)
            columns["reasons"] = [None] * len(self.attributions)
        if self.reasons is not None:
            columns["reasons"] = self.reasons.to_lists(nested)
        if "audit_id" in columns:
            columns["audit_id"] = columns.pop("audit_id")  # it comes last in JSON
        return cast("list[ResultDict]", list(dicts_of(columns, self.rows)))

    def to_results(self) -> list[Result]:
        return msgspec.convert(self.to_records(), list[Result])

    def to_frame_columns(self, texts_of: CellWriter = _category_texts) -> dict[str, Column]:
        """One column for each field, class, feature, listed interaction and reason, whose values `texts_of` writes."""
        columns = self.scalars.present()
        if self.interval is not None:
            columns |= _prefixed("interval", ("low", "high"), self.interval)
        if self.probabilities is not None:
            columns |= _prefixed("probability", self.class_keys, self.probabilities)
        if self.risks is not None:
            columns |= _prefixed("risk", self.horizon_keys, self.risks)
        if terms := self.contributions:
            columns |= {"baseline": terms.baseline, "offset": terms.offset}
            columns |= _prefixed("feature", self.feature_names, terms.features)
            labels = [" × ".join(names) for names in terms.interaction_names]
            for rank in range(terms.interaction_indices.shape[1]):
                columns[f"interaction.{rank + 1}"] = CodedColumn(labels, terms.interaction_indices[:, rank])
                columns[f"interaction.{rank + 1}.contribution"] = terms.interaction_values[:, rank]
            columns["remainder"] = terms.remainder
        if self.attributions is not None:
            columns |= _prefixed("attribution", self.feature_names, self.attributions)
        if self.reasons is not None:
            columns |= _reason_columns(self.reasons, texts_of)
        return columns


class ResultRecords(NamedTuple):
    records: list[ResultDict]

    @property
    def rows(self) -> int:
        return len(self.records)

    def select(self, rows: slice) -> "ResultRecords":
        return ResultRecords(self.records[rows])

    def with_audit_ids(self, audit_ids: list[str | None]) -> "ResultRecords":
        pairs = zip(self.records, audit_ids, strict=True)
        return ResultRecords([{**record, "audit_id": audit_id} for record, audit_id in pairs])

    def to_records(self) -> list[ResultDict]:
        return self.records

    def to_results(self) -> list[Result]:
        return msgspec.convert(self.records, list[Result])

    def to_columns(self, max_reasons: int | None) -> ResultColumns:
        if not self.records:
            return ResultColumns(ScalarColumns(prediction=[], score=[]))
        first = self.records[0]
        scalars = {name: self._column(name) for name in ScalarColumns._fields if name in first}
        return ResultColumns(
            scalars=ScalarColumns(**scalars),
            class_keys=list(first.get("probabilities") or ()),
            probabilities=self._matrix("probabilities") if "probabilities" in first else None,
            horizon_keys=list(first.get("risks") or ()),
            risks=self._matrix("risks") if "risks" in first else None,
            interval=np.array(self._column("interval"), float) if "interval" in first else None,
            feature_names=list(first.get("features") or first.get("attributions") or ()),
            contributions=self._contributions() if "features" in first else None,
            attributions=self._matrix("attributions") if "attributions" in first else None,
            reasons=None if first.get("reasons") is None else self._reasons(max_reasons),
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

    def _reasons(self, max_reasons: int | None) -> ReasonTable:
        ranks = max_reasons or min(DEFAULT_REASONS, len(self.records[0]["attributions"]))
        label_of: dict[ReasonText, int] = {}
        labels, shortfalls = np.full((self.rows, ranks), NO_REASON), np.zeros((self.rows, ranks))
        cells = SentCells(np.zeros((self.rows, ranks), int), [None])
        for row, reasons in enumerate(self._column("reasons")):
            for rank, reason in enumerate(reasons):
                text = ReasonText(reason["feature"], reason["code"], reason["text"])
                labels[row, rank], shortfalls[row, rank] = label_of.setdefault(text, len(label_of)), reason["shortfall"]
                cells.codes[row, rank] = len(cells.values)
                cells.values.append(reason["value"])
        return ReasonTable(list(label_of), labels, shortfalls, cells)


def _reason_columns(reasons: ReasonTable, texts_of: CellWriter) -> dict[str, Column]:
    # Each list ends in None, which is what the index `NO_REASON` gives.
    features, codes, texts = ([*(text[field] for text in reasons.texts), None] for field in range(3))
    values = [*texts_of(reasons.cells.values), None]
    columns: dict[str, Column] = {}
    for rank, labels in enumerate(reasons.labels.T):
        name, is_filled = f"reason.{rank + 1}", labels != NO_REASON
        columns[name] = CodedColumn(features, labels)
        columns[f"{name}.value"] = CodedColumn(values, np.where(is_filled, reasons.cells.codes[:, rank], NO_REASON))
        columns[f"{name}.shortfall"] = np.where(is_filled, reasons.shortfalls[:, rank], np.nan)
        columns[f"{name}.code"] = CodedColumn(codes, labels)
        columns[f"{name}.text"] = CodedColumn(texts, labels)
    return columns


def _as_list(column: Column) -> list[Any]:
    return column if isinstance(column, list) else column.tolist()


def _prefixed(prefix: str, keys: Sequence[str], matrix: Floats) -> dict[str, Column]:
    return {f"{prefix}.{key}": column for key, column in zip(keys, matrix.T, strict=True)}
