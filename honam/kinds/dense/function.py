"""The dense HONAM: score = Σ_channels Σ_t w_t · e_t(r_1 … r_m), with each r_i read from the table."""

from collections.abc import Collection, Sequence
from typing import Any, Self, cast

import numpy as np

from honam.arrays import Floats, Ints, Tensors
from honam.errors import LimitError
from honam.kinds.dense.cpu import DenseCpuKernel
from honam.kinds.dense.ensemble import Ensemble, tables_without
from honam.kinds.dense.layout import KernelTables, build_kernel_tables
from honam.kinds.dense.terms import centred_term
from honam.kinds.interface import Decomposition, Kernel, MaskMethod, ScoreFunction
from honam.kinds.terms import MAX_RANKED, Term, as_array, count_interactions, every_interaction, interactions_without
from honam.kinds.validation import check_feature_sets, checked_tensor, read_only, require
from honam.schema.inputs import Schema

MAX_ORDER = 8
MAX_LISTED_TERMS = 1_000_000


class DenseFunction(ScoreFunction):
    """Each feature has a vector at each table row, and e_t is the elementary symmetric polynomial of degree t.

    Args:
        vectors: [table rows, channels]. Each feature's average row is its training mean.
        weights: [outputs, order + 1, channels]. Order 0 is the channel's share of the bias.
        shortlist: [interactions, order], the ones to rank if there are too many to rank all.
        ensemble: the bagged estimators that it was merged from, if any.
    """

    kind = "honam"

    def __init__(
        self,
        schema: Schema,
        vectors: Floats,
        weights: Floats,
        shortlist: Ints | None = None,
        ensemble: Ensemble | None = None,
    ) -> None:
        self.schema, self.order = schema, weights.shape[1] - 1
        self.vectors, self.weights = read_only(vectors, np.float32), read_only(weights, np.float64)
        self.ensemble = ensemble
        self.means = read_only(self.vectors[schema.average_rows], np.float64)
        in_use = self.vectors[:, self.weights[:, 2:].any(axis=(0, 1))].any(axis=1)
        self.interacting = np.flatnonzero(np.logical_or.reduceat(in_use, schema.starts[:-1]))
        self.is_complete = count_interactions(len(self.interacting), self.order) <= MAX_RANKED
        if self.is_complete:
            self.interactions = as_array(every_interaction(self.interacting, self.order), self.order)
        else:
            self.interactions = np.empty((0, self.order), np.int64) if shortlist is None else shortlist

    @classmethod
    def from_tensors(cls, schema: Schema, outputs: int, tensors: Tensors) -> Self:
        vectors = checked_tensor(tensors, "vectors", np.float32, int(schema.starts[-1]), None)
        weights = checked_tensor(tensors, "weights", np.float64, outputs, None, vectors.shape[1])
        require(1 <= weights.shape[1] - 1 <= MAX_ORDER, f"its order is not from 1 to {MAX_ORDER}")
        shortlist = cast(Ints, checked_tensor(tensors, "shortlist", np.int64, None, weights.shape[1] - 1))
        check_feature_sets(shortlist, len(schema.columns), smallest=2)
        has_ensemble = "member_vectors" in tensors
        ensemble = Ensemble.from_tensors(schema, outputs, weights.shape[1] - 1, tensors) if has_ensemble else None
        return cls(schema, vectors, weights, shortlist, ensemble)

    def tensors(self) -> Tensors:
        shortlist = self.interactions[:0] if self.is_complete else self.interactions
        ensemble = self.ensemble.tensors() if self.ensemble else {}
        return {"vectors": self.vectors, "weights": self.weights, "shortlist": shortlist} | ensemble

    @property
    def terms(self) -> tuple[Term, ...]:
        if (count := count_interactions(len(self.interacting), self.order)) > MAX_LISTED_TERMS:
            message = f"This model has {count:,} interactions, past the limit of {MAX_LISTED_TERMS:,} for a list."
            raise LimitError("limit_exceeded", message)
        has_effect = np.logical_or.reduceat(self.kernel_tables().mains.any(axis=0), self.schema.starts[:-1])
        mains = [(feature,) for feature in np.flatnonzero(has_effect).tolist()]
        return (*mains, *every_interaction(self.interacting, self.order))

    def term_values(self, term: Term, rows: Sequence[Ints]) -> Floats:
        return centred_term(self.schema, self.vectors, self.weights, term, rows)

    def term_spread(self, term: Term, rows: Sequence[Ints]) -> Floats | None:
        return self.ensemble.term_values(term, rows).std(axis=0) if self.ensemble else None

    def kernel_tables(self, decomposition: Decomposition = "centred") -> KernelTables:
        centres = self.means if decomposition == "centred" else np.zeros_like(self.means)
        return build_kernel_tables(self.vectors, self.weights, centres, self.schema.starts, self.interactions)

    def kernel(self, device: str, decomposition: Decomposition) -> Kernel:
        if device == "cpu":
            return DenseCpuKernel(self.kernel_tables(decomposition))
        from honam.kinds.dense.gpu import DenseTorchKernel

        return DenseTorchKernel(self.kernel_tables(decomposition), device)

    def without(self, features: Collection[int], method: MaskMethod) -> Self:
        vectors, weights = tables_without(self.schema, self.vectors, self.weights, features, method)
        shortlist = interactions_without(self.interactions, features)
        ensemble = self.ensemble and self.ensemble.without(features, method)
        return type(self)(self.schema.without(features), vectors, weights, shortlist, ensemble)

    def estimator_scores(self, positions: Floats) -> Floats | None:
        return self.ensemble.scores(positions) if self.ensemble else None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.schema, self.vectors, self.weights, self.interactions, self.ensemble)
