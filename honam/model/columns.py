"""A batch of answers held column by column, which is how kernels make them and data frames want them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from honam.arrays import Floats, Ints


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
        return flat

    @classmethod
    def from_records(cls, records: list[dict[str, Any]]) -> "ResultColumns":
        first = records[0] if records else {"prediction": None, "score": None}

        def matrix(field: str) -> Floats | None:
            return np.array([list(record[field].values()) for record in records], float) if field in first else None

        gathered = {"probabilities", "baseline", "offset", "features", "interactions", "remainder", "attributions"}
        features = matrix("features")
        return cls(
            fields={name: [record[name] for record in records] for name in first if name not in gathered},
            class_keys=list(first.get("probabilities") or ()),
            probabilities=matrix("probabilities"),
            feature_names=list(first.get("features") or first.get("attributions") or ()),
            contributions=None if features is None else _contributions(records, features),
            attributions=matrix("attributions"),
        )


def _contributions(records: list[dict[str, Any]], features: Floats) -> Contributions:
    terms: dict[tuple[str, ...], int] = {}
    listed = [record["interactions"] for record in records]
    indices = [[terms.setdefault(tuple(term["features"]), len(terms)) for term in row] for row in listed]
    values = [[term["contribution"] for term in row] for row in listed]
    baseline, offset, remainder = np.array([[r["baseline"], r["offset"], r["remainder"]] for r in records], float).T
    return Contributions(baseline, offset, remainder, features, list(terms), np.array(indices, int), np.array(values))


def _keyed(keys: Sequence[str], matrix: Floats) -> list[dict[str, float]]:
    return [dict(zip(keys, row, strict=True)) for row in matrix.tolist()]


def _prefixed(prefix: str, keys: Sequence[str], matrix: Floats) -> dict[str, Floats]:
    return {f"{prefix}.{key}": column for key, column in zip(keys, matrix.T, strict=True)}
