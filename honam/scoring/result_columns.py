"""A batch of answers held column by column, which is how kernels make them and data frames want them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.schema.values import category_text
from honam.scoring.reasons import MOST_REASONS, REASON_FIELDS, ReasonTable


class Contributions(NamedTuple):
    baseline: Floats
    """[rows], as are `offset` and `remainder`."""
    offset: Floats
    remainder: Floats
    features: Floats
    """[rows, features]"""
    term_names: Sequence[tuple[str, ...]]
    term_indices: Ints
    """[rows, listed]: indices into `term_names`."""
    term_values: Floats
    """[rows, listed]"""


class ResultColumns(NamedTuple):
    """`fields` holds a list or an array for each plain field of a `Result`, such as `id` and `score`."""

    fields: dict[str, Any]
    class_keys: Sequence[str] = ()
    probabilities: Floats | None = None
    feature_names: Sequence[str] = ()
    contributions: Contributions | None = None
    attributions: Floats | None = None
    reasons: ReasonTable | None = None

    @property
    def rows(self) -> int:
        return len(self.fields["score"])

    def to_records(self) -> list[dict[str, Any]]:
        """One JSON-ready dict a row."""
        columns = {name: cells if type(cells) is list else cells.tolist() for name, cells in self.fields.items()}
        if self.probabilities is not None:
            columns["probabilities"] = _keyed(self.class_keys, self.probabilities)
        if parts := self.contributions:
            names = parts.term_names
            columns["baseline"], columns["offset"] = parts.baseline.tolist(), parts.offset.tolist()
            columns["features"] = _keyed(self.feature_names, parts.features)
            columns["interactions"] = [
                [{"features": names[index], "contribution": value} for index, value in zip(*row, strict=True)]
                for row in zip(parts.term_indices.tolist(), parts.term_values.tolist(), strict=True)
            ]
            columns["remainder"] = parts.remainder.tolist()
        if self.attributions is not None:
            columns["attributions"] = _keyed(self.feature_names, self.attributions)
            columns["reasons"] = [None] * len(self.attributions)
        if self.reasons is not None:
            columns["reasons"] = [
                [dict(zip(REASON_FIELDS, reason, strict=True)) for reason in row if reason[0] is not None]
                for row in self.reasons.tolist()
            ]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def to_flat(self) -> dict[str, Any]:
        """One column for each field, class, feature and listed interaction."""
        flat = dict(self.fields)
        if self.probabilities is not None:
            flat |= _prefixed("probability", self.class_keys, self.probabilities)
        if parts := self.contributions:
            flat |= {"baseline": parts.baseline, "offset": parts.offset}
            flat |= _prefixed("feature", self.feature_names, parts.features)
            labels = np.array([" × ".join(names) for names in parts.term_names], object)
            for rank in range(parts.term_indices.shape[1]):
                flat[f"interaction.{rank + 1}"] = labels[parts.term_indices[:, rank]]
                flat[f"interaction.{rank + 1}.contribution"] = parts.term_values[:, rank]
            flat["remainder"] = parts.remainder
        if self.attributions is not None:
            flat |= _prefixed("attribution", self.feature_names, self.attributions)
        for rank, reasons in enumerate(() if self.reasons is None else self.reasons.transpose(1, 2, 0), 1):
            feature, value, shortfall, code, text = reasons
            fields = {"": feature, ".value": list(map(category_text, value)), ".shortfall": shortfall.astype(float)}
            flat |= {f"reason.{rank}{end}": cells for end, cells in (fields | {".code": code, ".text": text}).items()}
        return flat

    @classmethod
    def from_records(cls, records: list[dict[str, Any]]) -> "ResultColumns":
        first = records[0] if records else {"prediction": None, "score": None}

        def matrix(field: str) -> Floats | None:
            return np.array([list(record[field].values()) for record in records], float) if field in first else None

        gathered = {"probabilities", "baseline", "offset", "features", "interactions", "remainder", "attributions"}
        features = matrix("features")
        return cls(
            fields={name: [record[name] for record in records] for name in first if name not in {*gathered, "reasons"}},
            class_keys=list(first.get("probabilities") or ()),
            probabilities=matrix("probabilities"),
            feature_names=list(first.get("features") or first.get("attributions") or ()),
            contributions=None if features is None else _contributions(records, features),
            attributions=matrix("attributions"),
            reasons=None if first.get("reasons") is None else _reasons(records),
        )


class ResultRecords(NamedTuple):
    """The same answers held row by row, which is how one row is made and how the service sends them."""

    records: list[dict[str, Any]]

    @property
    def rows(self) -> int:
        return len(self.records)

    def to_records(self) -> list[dict[str, Any]]:
        return self.records

    def to_flat(self) -> dict[str, Any]:
        return ResultColumns.from_records(self.records).to_flat()


def _contributions(records: list[dict[str, Any]], features: Floats) -> Contributions:
    terms: dict[tuple[str, ...], int] = {}
    listed = [record["interactions"] for record in records]
    indices = [[terms.setdefault(tuple(term["features"]), len(terms)) for term in row] for row in listed]
    values = [[term["contribution"] for term in row] for row in listed]
    baseline, offset, remainder = np.array([[r["baseline"], r["offset"], r["remainder"]] for r in records], float).T
    return Contributions(baseline, offset, remainder, features, list(terms), np.array(indices, int), np.array(values))


def _reasons(records: list[dict[str, Any]]) -> ReasonTable:
    ranks = min(MOST_REASONS, len(records[0]["attributions"]))
    table = np.full((len(records), ranks, len(REASON_FIELDS)), None, object)
    for row, record in enumerate(records):
        for rank, reason in enumerate(record["reasons"]):
            table[row, rank] = [reason[field] for field in REASON_FIELDS]
    return table


def _keyed(keys: Sequence[str], matrix: Floats) -> list[dict[str, float]]:
    return [dict(zip(keys, row, strict=True)) for row in matrix.tolist()]


def _prefixed(prefix: str, keys: Sequence[str], matrix: Floats) -> dict[str, Floats]:
    return {f"{prefix}.{key}": column for key, column in zip(keys, matrix.T, strict=True)}
