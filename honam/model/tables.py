"""A HONAM as a table: score = Σ_channels Σ_t w_t · e_t(r_1 … r_m), with each r_i read from the table."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from honam.arrays import Floats, Ints, Tensors
from honam.kernels.base import Kernel
from honam.kernels.cpu import CpuKernel
from honam.kernels.tables import KernelTables, lay_out
from honam.model.function import (
    MaskMethod,
    ScoreFunction,
    check_feature_sets,
    checked,
    read_only,
    require,
)
from honam.model.results import Decomposition
from honam.model.terms import MAX_RANKED, count_interactions, every_interaction, interactions_without
from honam.schema.columns import Schema

MAX_ORDER = 8


class TableFunction(ScoreFunction):
    """
    Args:
        vectors: [table rows, channels]. Each feature's average row is its training mean.
        weights: [outputs, order + 1, channels]. Order 0 is the channel's share of the bias.
        shortlist: [interactions, order], the ones to rank if there are too many to rank all.
        shares: [members, channels], each ensemble member's weight on its own channels and 0 elsewhere.
    """

    kind = "honam"

    def __init__(
        self,
        schema: Schema,
        vectors: Floats,
        weights: Floats,
        shortlist: Ints | None = None,
        shares: Floats | None = None,
    ) -> None:
        self.schema, self.order = schema, weights.shape[1] - 1
        self.vectors, self.weights = read_only(vectors, np.float32), read_only(weights, np.float64)
        self.shares = read_only(np.ones((1, vectors.shape[1])) if shares is None else shares, np.float64)
        self.means = read_only(self.vectors[schema.average_rows], np.float64)
        in_use = self.vectors[:, self.weights[:, 2:].any(axis=(0, 1))].any(axis=1)
        self.interacting = np.flatnonzero(np.logical_or.reduceat(in_use, schema.starts[:-1]))
        self.is_complete = count_interactions(len(self.interacting), self.order) <= MAX_RANKED
        if self.is_complete:
            self.interactions = every_interaction(self.interacting, self.order)
        else:
            self.interactions = np.empty((0, self.order), np.int64) if shortlist is None else shortlist

    @classmethod
    def from_tensors(cls, schema: Schema, outputs: int, tensors: Tensors) -> Self:
        vectors = checked(tensors, "vectors", np.float32, int(schema.starts[-1]), None)
        weights = checked(tensors, "weights", np.float64, outputs, None, vectors.shape[1])
        require(1 <= weights.shape[1] - 1 <= MAX_ORDER, f"its order is not from 1 to {MAX_ORDER}")
        shortlist = cast(Ints, checked(tensors, "shortlist", np.int64, None, weights.shape[1] - 1))
        check_feature_sets(shortlist, len(schema.columns), smallest=2)
        shares = checked(tensors, "shares", np.float64, None, vectors.shape[1])
        require(shares.size > 0 and bool((shares.max(axis=1) > 0).all()), "a member has no weight")
        return cls(schema, vectors, weights, shortlist, shares)

    def tensors(self) -> Tensors:
        shortlist = self.interactions[: 0 if self.is_complete else None]
        return {"vectors": self.vectors, "weights": self.weights, "shortlist": shortlist, "shares": self.shares}

    def kernel_tables(self, decomposition: Decomposition = "centred") -> KernelTables:
        centres = self.means if decomposition == "centred" else np.zeros_like(self.means)
        return lay_out(self.vectors, self.weights, centres, self.schema.starts, self.interactions)

    def kernel(self, device: str, decomposition: Decomposition) -> Kernel:
        if device == "cpu":
            return CpuKernel(self.kernel_tables(decomposition))
        from honam.kernels.gpu import TorchKernel

        return TorchKernel(self.kernel_tables(decomposition), device)

    def without(self, features: Collection[int], method: MaskMethod) -> Self:
        weights = self.weights.copy()
        if method == "mean":
            # e_t with a constant μ among its arguments is e_t + μ · e_{t−1} of the others.
            for feature in sorted(features):
                weights[:, :-1] += self.means[feature] * weights[:, 1:]
        vectors = self.vectors[self.schema.rows_without(features)]
        shortlist = interactions_without(self.interactions, features)
        return type(self)(self.schema.without(features), vectors, weights, shortlist, self.shares)

    def member_scores(self, positions: Floats) -> tuple[Floats, Floats] | None:
        if len(self.shares) == 1:
            return None
        return np.stack([kernel.scores(positions) for kernel in self._member_kernels]), self.shares.max(axis=1)

    @cached_property
    def _member_kernels(self) -> list[Kernel]:
        kernels: list[Kernel] = []
        for share in self.shares:
            own = np.flatnonzero(share)
            weights, no_terms = self.weights[..., own] / share[own], self.interactions[:0]
            tables = lay_out(self.vectors[:, own], weights, self.means[:, own], self.schema.starts, no_terms)
            kernels.append(CpuKernel(tables))
        return kernels

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.schema, self.vectors, self.weights, self.interactions, self.shares)
