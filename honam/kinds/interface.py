"""What a kind of model must supply. The scorer, shapes and importances use nothing else.

Inputs arrive as positions: the index of a row in the model's table, plus the fraction of the way to the next row.
`Schema` says which table rows belong to which feature.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from honam.arrays import Floats, Ints, Tensors
from honam.kernels.locate import Grid, locate
from honam.kernels.ranking import largest_terms, listed_sums
from honam.kinds.evaluation import HIGHEST, Evaluation, Wanted
from honam.kinds.row_kernel import RowKernel
from honam.kinds.terms import Term
from honam.schema.inputs import Schema

Decomposition = Literal["centred", "raw"]
MaskMethod = Literal["mean", "zero"]

CHUNK_TERMS = 2**21  # bounds the memory that one call spends on terms


class TermCells(NamedTuple):
    """The grid that a term is stored on. Each list has an entry for each of its features."""

    rows: list[Ints]
    """[cells]: a row of the feature's own part of the table that lies on each cell."""
    cell_positions: list[Floats]
    """[the feature's table rows]: each one's cell, plus the fraction of the way to the next."""
    counts: Ints
    """[*cells]: how many training rows lie nearest each."""


class Kernel(ABC):
    """Computes one model's scores and terms on one device.

    `positions` is always [rows, features], and `outputs` is [rows]: the output to explain for each row.
    """

    backend: str
    """Named in audit records."""
    baseline: Floats
    """[outputs]: the score less all its terms."""
    interaction_count: int

    @abstractmethod
    def scores(self, positions: Floats) -> Floats:
        """[rows, outputs], without any offset."""

    @abstractmethod
    def contributions(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        """Main effects as [rows, features], and the function's `interactions` as [rows, interactions]."""

    @abstractmethod
    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        """Shapley values, as [rows, features]."""

    def top_terms(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        """Main effects, and the index and value of each row's `count` largest interactions, both [rows, count]."""
        step = max(1, CHUNK_TERMS // max(1, self.interaction_count))
        if len(positions) <= step:
            return self._top_terms_of_chunk(positions, outputs, count)
        chunks = [slice(first, first + step) for first in range(0, len(positions), step)]
        parts = [self._top_terms_of_chunk(positions[chunk], outputs[chunk], count) for chunk in chunks]
        mains, indices, values = zip(*parts, strict=True)
        return np.concatenate(mains), np.concatenate(indices), np.concatenate(values)

    def _top_terms_of_chunk(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        mains, interactions = self.contributions(positions, outputs)
        indices, values = largest_terms(interactions, count)
        return mains, indices, values

    def evaluate(self, grid: Grid, values: Floats, wanted: Wanted) -> Evaluation:
        """From values as [slots, rows] to all that is wanted. This takes a step at a time, which a kind may fuse."""
        positions, flags = self._locate(grid, values)
        scores = self.scores(positions)
        outputs = scores.argmax(axis=1) if wanted.output == HIGHEST else np.full(len(scores), wanted.output)
        empty = Evaluation.to_fill(0, len(grid.layout), scores.shape[1], wanted)
        evaluation = empty._replace(flags=flags, scores=scores, outputs=outputs)
        if wanted.positions:
            evaluation = evaluation._replace(positions=self._on_host(positions))
        if wanted.listed is not None:
            mains, indices, terms = self.top_terms(positions, outputs, wanted.listed)
            sums = listed_sums(mains, terms)
            evaluation = evaluation._replace(mains=mains, indices=indices, interactions=terms, listed_sums=sums)
        if wanted.attributions:
            evaluation = evaluation._replace(attributions=self.attributions(positions, outputs))
        return evaluation

    def row_kernel(self, grid: Grid) -> RowKernel | None:
        """One compiled call from a single row's values to its terms. With None, one row is scored as a batch."""
        return None

    def _locate(self, grid: Grid, values: Floats) -> tuple[Floats, Ints]:
        """Positions and flags. The positions may stay on the device; `_on_host` fetches them."""
        return locate(grid, values)

    def _on_host(self, positions: Floats) -> Floats:
        return positions


class ScoreFunction(ABC):
    """A trained function from positions to scores, which is a constant plus a sum of terms.

    Terms are centred: each averages to zero over the training distribution of any one of its features.
    """

    kind: ClassVar[str]
    """Its name in model files and in the registry."""
    schema: Schema
    order: int
    """The most features that a term can hold."""
    interactions: Ints
    """[interactions, order]: the features of each interaction that kernels compute, ascending and padded with −1."""
    is_complete: bool
    """False if there are too many interactions to compute, so that `interactions` holds only the strongest."""
    is_explainable: bool = True
    """False for a function that can only score, such as a NIT of too high an order."""
    has_draws: bool = False
    """Whether its `estimator_scores` vary as much as the true score might, and so give an interval."""

    @property
    @abstractmethod
    def terms(self) -> tuple[Term, ...]:
        """Every term that is not zero: main effects first, and then by size and in schema order."""

    @abstractmethod
    def term_values(self, term: Term, rows: Sequence[Ints]) -> Floats:
        """A centred term on a grid, as [outputs, *grid]. It is zeros if the features do not form a term.

        Args:
            term: Feature indices, ascending.
            rows: For each of those features, the rows of its own part of the table that make its axis of the grid.
        """

    @abstractmethod
    def kernel(self, device: str, decomposition: Decomposition) -> Kernel:
        """A kernel for `cpu` or a torch device. A kind with no GPU kernel may give its CPU one."""

    @abstractmethod
    def without(self, features: Collection[int], method: MaskMethod) -> Self:
        """The function with these features masked, on `schema.without(features)`."""

    @abstractmethod
    def tensors(self) -> Tensors:
        """What the model file stores."""

    @classmethod
    @abstractmethod
    def from_tensors(cls, schema: Schema, outputs: int, tensors: Tensors) -> Self:
        """Rebuild from a file, refusing shapes or indices that do not fit, as kernels do not check bounds."""

    @property
    def used_features(self) -> list[int]:
        """Those that can change a score."""
        return [index for index, name in enumerate(self.schema.names) if name not in self.schema.optional]

    @property
    def size(self) -> int | None:
        """How many numbers a reader must look at. None for a kind that has no tables."""
        return None

    @property
    def title(self) -> str:
        """Its kind's name, for people."""
        return {"compact": "Compact HONAM", "honam": "Dense HONAM", "nit": "NIT"}.get(self.kind, self.kind)

    @property
    def work_per_row(self) -> int:
        """How many terms it computes to explain one row."""
        return len(self.schema.columns) + len(self.interactions)

    def term_cells(self, term: Term) -> TermCells | None:
        """For a kind that stores this term as a table, its grid, which shapes then use. Otherwise None."""
        return None

    def is_edited(self, term: Term) -> bool:
        """Whether an edit has changed the term, so that what training found of its uncertainty no longer holds."""
        return False

    def estimator_scores(self, positions: Floats) -> Floats | None:
        """The scores of a bagged ensemble's estimators, as [estimators, rows, outputs]. None for a single model."""
        return None

    def term_spread(self, term: Term, rows: Sequence[Ints]) -> Floats | None:
        """The standard deviation of `term_values` over those estimators. None for a single model or an edited term."""
        return None


@runtime_checkable
class SumOfTables(Protocol):
    """A kind that can read a few of its terms on a grid much sooner than it could score the grid's rows."""

    def terms_on_grid(self, row: Floats, axes: Mapping[int, Floats]) -> Floats:
        """[*grid, outputs]: the sum of the terms that hold every one of some features.

        Args:
            row: [features], the positions of the other features.
            axes: By ascending feature index, the positions that make its axis of the grid.
        """
