"""The compact HONAM: score = baseline + one table lookup for each term."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from honam.arrays import Floats, Ints, Tensors
from honam.kernels.devices import has_triton
from honam.kinds.compact.cpu import CompactCpuKernel
from honam.kinds.compact.layout import build_kernel_tables
from honam.kinds.compact.storage import (
    directions_from_tensors,
    directions_to_tensors,
    tables_from_tensors,
    tables_to_tensors,
)
from honam.kinds.compact.tables import Table
from honam.kinds.interface import Decomposition, Kernel, MaskMethod, ScoreFunction, TermCells
from honam.kinds.terms import Term, as_array, sorted_terms
from honam.kinds.validation import checked_tensor, read_only, require
from honam.schema.inputs import Schema

DRAWS = 32


class CompactFunction(ScoreFunction):
    """Its tables are stored centred, so the `raw` decomposition and the `zero` mask equal the default ones.

    Args:
        order: The most features that a term was allowed.
        baseline: [outputs]
        estimator_baselines: [estimators, outputs]
        directions: 1 or −1 for each feature that training made the score monotone in. Edits must keep it so.
        has_draws: Whether its estimators are bootstrap draws. In a file of format 2 they are the bagged ones.
    """

    kind, is_complete = "compact", True

    def __init__(
        self,
        schema: Schema,
        order: int,
        baseline: Floats,
        estimator_baselines: Floats,
        tables: Iterable[Table],
        directions: Mapping[int, int] | None = None,
        has_draws: bool = False,
    ) -> None:
        self.has_draws = has_draws
        self.schema, self.order, self.directions = schema, order, dict(directions or {})
        self.baseline = read_only(baseline, np.float64)
        self.estimator_baselines = read_only(estimator_baselines, np.float64)
        by_term = {table.features: table for table in tables}
        self.tables = {term: by_term[term] for term in sorted_terms(by_term)}
        for table in self.tables.values():
            for array in (table.values, table.estimator_values, table.counts, *(axis.levels for axis in table.axes)):
                array.flags.writeable = False
        self.interactions = as_array((term for term in self.tables if len(term) > 1), order)

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(self.tables)

    @property
    def size(self) -> int:
        return sum(table.size for table in self.tables.values())

    @property
    def used_features(self) -> list[int]:
        return sorted({feature for term in self.tables for feature in term})

    def term_values(self, term: Term, rows: Sequence[Ints]) -> Floats:
        if term not in self.tables:
            return np.zeros((len(self.baseline), *map(len, rows)))
        table = self.tables[term]
        return np.moveaxis(table.interpolate(table.values, list(rows)), -1, 0)

    def terms_on_grid(self, row: Floats, axes: Mapping[int, Floats]) -> Floats:
        total = np.zeros((*map(len, axes.values()), len(self.baseline)))
        for term, table in self.tables.items():
            if all(feature in term for feature in axes):
                positions = [axes.get(feature, row[[feature]]) - self.schema.starts[feature] for feature in term]
                total += table.at_positions(positions).reshape(total.shape)
        return total

    def is_edited(self, term: Term) -> bool:
        return term in self.tables and self.tables[term].is_edited

    def term_spread(self, term: Term, rows: Sequence[Ints]) -> Floats | None:
        if self.is_edited(term):
            return None
        if term not in self.tables:
            return np.zeros((len(self.baseline), *map(len, rows)))
        table = self.tables[term]
        spread: Floats = table.interpolate(table.estimator_values, list(rows)).std(axis=-2)
        return np.moveaxis(spread, -1, 0)

    def term_cells(self, term: Term) -> TermCells | None:
        if term not in self.tables:
            return None
        table = self.tables[term]
        return TermCells(
            rows=[axis.rows for axis in table.axes],
            cell_positions=[axis.cell_positions for axis in table.axes],
            counts=table.counts,
        )

    def kernel(self, device: str, decomposition: Decomposition) -> Kernel:
        tables = list(self.tables.values())
        kernel_tables = build_kernel_tables(self.schema, self.baseline, tables, [table.values for table in tables])
        if device == "cpu":
            return CompactCpuKernel(kernel_tables)
        from honam.kinds.compact.fused_gpu import CompactTritonKernel
        from honam.kinds.compact.gpu import CompactTorchKernel

        kernel = CompactTritonKernel if has_triton(device) else CompactTorchKernel
        return kernel(kernel_tables, len(self.schema.columns), device)

    def estimator_scores(self, positions: Floats) -> Floats:
        scores = self._estimators_kernel.scores(positions)
        return scores.reshape(len(positions), *self.estimator_baselines.shape).transpose(1, 0, 2)

    @cached_property
    def _estimators_kernel(self) -> Kernel:
        """One kernel that has every estimator's outputs as its own."""
        tables = list(self.tables.values())
        values = [table.estimator_values.reshape(*table.counts.shape, -1) for table in tables]
        return CompactCpuKernel(build_kernel_tables(self.schema, self.estimator_baselines.ravel(), tables, values))

    def without(self, features: Collection[int], method: MaskMethod) -> Self:
        kept = [feature for feature in range(len(self.schema.columns)) if feature not in features]
        new_index = {feature: index for index, feature in enumerate(kept)}
        tables = [table.renumbered(new_index) for term, table in self.tables.items() if set(term).isdisjoint(features)]
        directions = {new_index[feature]: sign for feature, sign in self.directions.items() if feature in new_index}
        schema = self.schema.without(features)
        return type(self)(
            schema, self.order, self.baseline, self.estimator_baselines, tables, directions, self.has_draws
        )

    def shifted(self, amount: float) -> Self:
        """With this added to every score."""
        baselines = self.baseline + amount, self.estimator_baselines + amount
        return type(self)(self.schema, self.order, *baselines, self.tables.values(), self.directions, self.has_draws)

    def tensors(self) -> Tensors:
        estimators, outputs = self.estimator_baselines.shape
        tables = tables_to_tensors(list(self.tables.values()), order=self.order, estimators=estimators, outputs=outputs)
        baselines = {"baseline": self.baseline, "estimator_baselines": self.estimator_baselines}
        marks: Tensors = {"has_draws": np.ones(1, np.int64)} if self.has_draws else {}
        return tables | baselines | marks | directions_to_tensors(self.schema, self.directions)

    @classmethod
    def from_tensors(cls, schema: Schema, outputs: int, tensors: Tensors) -> Self:
        baseline = checked_tensor(tensors, "baseline", np.float64, outputs)
        estimator_baselines = checked_tensor(tensors, "estimator_baselines", np.float64, None, outputs)
        require(len(estimator_baselines) > 1, "its ensemble has fewer than two estimators")
        tables = tables_from_tensors(schema, tensors, estimators=len(estimator_baselines), outputs=outputs)
        directions = directions_from_tensors(schema, tensors)
        order = tensors["terms"].shape[1]
        return cls(schema, order, baseline, estimator_baselines, tables, directions, "has_draws" in tensors)

    def __reduce__(self) -> tuple[Any, ...]:
        baselines, tables = (self.baseline, self.estimator_baselines), list(self.tables.values())
        return type(self), (self.schema, self.order, *baselines, tables, self.directions, self.has_draws)
