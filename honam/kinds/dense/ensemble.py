"""The bagged estimators that a HONAM was merged from. They give its spread, and take no part in a score."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from honam.arrays import Floats, Ints, Tensors
from honam.kinds.dense.cpu import DenseCpuKernel
from honam.kinds.dense.layout import build_kernel_tables
from honam.kinds.dense.terms import centred_term
from honam.kinds.interface import MaskMethod
from honam.kinds.terms import Term
from honam.kinds.validation import checked_tensor, require
from honam.schema.inputs import Schema


def tables_without(
    schema: Schema, vectors: Floats, weights: Floats, features: Collection[int], method: MaskMethod
) -> tuple[Floats, Floats]:
    """Vectors as [table rows, channels] and weights as [outputs, order + 1, channels], after a mask."""
    weights = weights.copy()
    if method == "mean":
        # e_t with a constant μ among its arguments is e_t + μ · e_{t−1} of the others.
        for feature in sorted(features):
            weights[:, :-1] += vectors[schema.average_rows[feature]] * weights[:, 1:]
    return vectors[schema.rows_without(features)], weights


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The estimators' channels side by side. An estimator's score is the sum over its own."""

    schema: Schema
    vectors: Floats
    """[table rows, channels], float32."""
    weights: Floats
    """[outputs, order + 1, channels]"""
    owners: Ints
    """[channels]: the estimator that each belongs to."""

    @classmethod
    def from_tensors(cls, schema: Schema, outputs: int, order: int, tensors: Tensors) -> Self:
        vectors = checked_tensor(tensors, "member_vectors", np.float32, int(schema.starts[-1]), None)
        weights = checked_tensor(tensors, "member_weights", np.float64, outputs, order + 1, vectors.shape[1])
        owners = cast(Ints, checked_tensor(tensors, "member_owners", np.int64, vectors.shape[1]))
        require(len(np.unique(owners)) > 1, "its ensemble has fewer than two estimators")
        return cls(schema, vectors, weights, owners)

    def tensors(self) -> Tensors:
        tensors: Tensors = {"vectors": self.vectors, "weights": self.weights, "owners": self.owners}
        return {f"member_{name}": np.ascontiguousarray(tensor) for name, tensor in tensors.items()}

    def without(self, features: Collection[int], method: MaskMethod) -> Self:
        tables = tables_without(self.schema, self.vectors, self.weights, features, method)
        return type(self)(self.schema.without(features), *tables, self.owners)

    def scores(self, positions: Floats) -> Floats:
        """[estimators, rows, outputs]"""
        return np.stack([kernel.scores(positions) for kernel in self.kernels])

    def term_values(self, term: Term, rows: Sequence[Ints]) -> Floats:
        """[estimators, outputs, *grid]: `ScoreFunction.term_values` for each."""
        return np.stack([centred_term(self.schema, *tables, term, rows) for tables in self._estimator_tables()])

    def _estimator_tables(self) -> Iterator[tuple[Floats, Floats]]:
        for estimator in np.unique(self.owners):
            channels = self.owners == estimator
            yield self.vectors[:, channels], self.weights[..., channels]

    @cached_property
    def kernels(self) -> list[DenseCpuKernel]:
        """One for each estimator, for scores and attributions."""
        kernels, no_interactions = [], np.empty((0, 1), np.int64)
        for vectors, weights in self._estimator_tables():
            means = vectors[self.schema.average_rows].astype(np.float64)
            kernels.append(
                DenseCpuKernel(build_kernel_tables(vectors, weights, means, self.schema.starts, no_interactions))
            )
        return kernels

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.schema, self.vectors, self.weights, self.owners)
