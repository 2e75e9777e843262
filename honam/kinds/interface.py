"""The one interface behind a `Model`. Each kind of model is a score function."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import ClassVar, Literal, Self

import numpy as np

from honam.arrays import Floats, Ints, Tensors
from honam.kernels.locate import Grid, locate
from honam.kernels.ranking import INSERTION_LIMIT, _insert_largest
from honam.model.results import Decomposition
from honam.schema.columns import Schema

MaskMethod = Literal["mean", "zero"]

CHUNK_TERMS = 2**21  # bounds the memory that one call spends on terms


class Kernel(ABC):
    """`positions` is always [rows, features], and `outputs` is [rows]: which output to explain for each row."""

    backend: str
    baseline: Floats
    """[outputs]"""
    interaction_count: int

    def locate(self, grid: Grid, values: Floats) -> tuple[Floats, Ints, int]:
        """As `locate`. The positions may stay on the kernel's device; `on_host` fetches them."""
        return locate(grid, values)

    def on_host(self, positions: Floats) -> Floats:
        return positions

    @abstractmethod
    def scores(self, positions: Floats) -> Floats:
        """[rows, outputs]"""

    @abstractmethod
    def terms(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        """Main effects as [rows, features], and the ranked interactions as [rows, interactions]."""

    @abstractmethod
    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        """Shapley values, as [rows, features]."""

    def strongest(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        """Main effects, and the index and value of the `count` largest interactions, both [rows, count]."""
        step = max(1, CHUNK_TERMS // max(1, self.interaction_count))
        if len(positions) <= step:
            return self._strongest(positions, outputs, count)
        starts = range(0, len(positions), step)
        parts = [self._strongest(positions[at : at + step], outputs[at : at + step], count) for at in starts]
        mains, indices, values = zip(*parts, strict=True)
        return np.concatenate(mains), np.concatenate(indices), np.concatenate(values)

    def _strongest(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        mains, interactions = self.terms(positions, outputs)
        if count <= INSERTION_LIMIT:
            return mains, *_insert_largest(interactions, count)
        indices = np.argsort(-np.abs(interactions), axis=1, kind="stable")[:, :count]
        return mains, indices, np.take_along_axis(interactions, indices, axis=1)


class ScoreFunction(ABC):
    """Maps table positions to scores. At a feature's average row, it averages that feature out."""

    kind: ClassVar[str]
    schema: Schema
    order: int
    interactions: Ints
    """[interactions, order]: the features of each ranked interaction, ascending and padded with −1."""
    is_complete: bool
    """Whether `interactions` holds every one that the function has."""

    @classmethod
    @abstractmethod
    def from_tensors(cls, schema: Schema, outputs: int, tensors: Tensors) -> Self:
        """Rebuild from a file, refusing shapes or indices that do not fit."""

    @abstractmethod
    def tensors(self) -> Tensors: ...

    @abstractmethod
    def kernel(self, device: str, decomposition: Decomposition) -> Kernel: ...

    @abstractmethod
    def without(self, features: Collection[int], method: MaskMethod) -> Self: ...

    @property
    def work_per_row(self) -> int:
        """How many terms it computes to explain one row."""
        return len(self.schema.columns) + len(self.interactions)

    def estimator_scores(self, positions: Floats) -> Floats | None:
        """An ensemble's scores as [members, rows, outputs], or None for a single model."""
        return None
