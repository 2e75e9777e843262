"""One term as an explicit table, with an axis for each of its features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from honam.arrays import Floats, Ints
from honam.kinds.terms import Term
from honam.schema.columns import Column

MAX_TERM_SIZE = 4


@dataclass(frozen=True, eq=False)
class TableAxis:
    """A feature's cells in one table.

    They are the chosen `levels`, then one cell that any other categories share, and then the feature's special codes,
    its missing value and its average. A number between two chosen knots is interpolated linearly.
    """

    column: Column
    levels: Ints
    """Ascending indices into the column's knots or categories. Knots must include the first and the last."""

    @property
    def has_shared_cell(self) -> bool:
        return not self.column.is_continuous and len(self.levels) < self.column.levels

    @property
    def size(self) -> int:
        return len(self.levels) + self.has_shared_cell + self.column.size - self.column.levels

    @cached_property
    def cell_positions(self) -> Floats:
        """[the feature's table rows]: each one's cell, plus the fraction of the way to the next."""
        column, count = self.column, len(self.levels)
        if column.is_continuous:
            knots = np.array(column.knots)
            of_levels = np.interp(knots, knots[self.levels], np.arange(count))
        else:
            of_levels = np.full(column.levels, float(count))
        of_levels[self.levels] = np.arange(count)
        return np.append(of_levels, np.arange(count + self.has_shared_cell, self.size))

    @property
    def stored(self) -> "TableAxis":
        """The axis as a model file holds it. Only one that is being fitted can differ."""
        return self

    @cached_property
    def rows(self) -> Ints:
        """[cells]: one of the feature's table rows that lies exactly on each."""
        shared = np.setdiff1d(np.arange(self.column.levels), self.levels)[-1:]
        levels = np.append(self.levels, shared) if self.has_shared_cell else self.levels
        return np.append(levels, np.arange(self.column.levels, self.column.size))


@dataclass(frozen=True, eq=False)
class Table:
    """A centred term. Along each axis, the last cell is the feature's average, and so holds zeros."""

    features: Term
    axes: tuple[TableAxis, ...]
    values: Floats
    """[*cells, outputs]"""
    counts: Ints
    """[*cells]: how many training rows lie nearest each."""
    estimator_values: Floats
    """[*cells, estimators, outputs], float32: the tables that `values` is the mean of. They give its uncertainty."""
    is_edited: bool = False
    """An edited term is no longer an estimate, so its shape has no spread and no interval."""

    @cached_property
    def size(self) -> int:
        """How many numbers a reader must look at. A cell that only holds the average is none."""
        size: int = self.values.shape[-1]
        for dimension, axis in enumerate(self.axes):
            ordered = len(axis.levels) if axis.column.type.is_ordered else 0
            read = self.values.take(range(axis.size - (1 if axis.column.has_gaps else 2)), dimension)
            firsts = [group[0] for group in gather_alike(read, dimension, ordered)]
            size *= sum(cell < ordered or bool(read.take(cell, dimension).any()) for cell in firsts)
        return size

    def renumbered(self, new_index: dict[int, int]) -> "Table":
        return replace(self, features=tuple(new_index[feature] for feature in self.features))

    def interpolate(self, array: Floats, rows: list[Ints]) -> Floats:
        """`values` or `estimator_values`, with each axis read at some of its feature's table rows."""
        return self.at_cells(array, [axis.cell_positions[own] for axis, own in zip(self.axes, rows, strict=True)])

    def at_positions(self, positions: list[Floats]) -> Floats:
        """`values` as [*grid, outputs], with each axis read at positions within its feature."""
        cells = [
            np.interp(own, np.arange(axis.column.size), axis.cell_positions)
            for axis, own in zip(self.axes, positions, strict=True)
        ]
        return self.at_cells(self.values, cells)

    @staticmethod
    def at_cells(array: Floats, cells: Sequence[Floats]) -> Floats:
        """Each axis read at some cells, plus the fraction of the way to the next."""
        for dimension, positions in enumerate(cells):
            low = positions.astype(np.int64)
            below, above = array.take(low, dimension), array.take(np.ceil(positions).astype(np.int64), dimension)
            fraction = (positions - low).reshape(-1, *[1] * (array.ndim - dimension - 1))
            array = below + fraction * (above - below)
        return array


def gather_alike(values: Floats, dimension: int, ordered: int) -> list[list[int]]:
    """One axis's cells, gathered where they hold the same numbers. Of the first `ordered`, only neighbours are."""
    keys = [(cell + 0.0).tobytes() for cell in np.moveaxis(values, dimension, 0)]  # turns -0.0 into 0.0
    groups: dict[bytes, list[int]] = {}
    for cell in range(ordered, len(keys)):
        groups.setdefault(keys[cell], []).append(cell)
    return [list(run) for _, run in groupby(range(ordered), key=keys.__getitem__)] + list(groups.values())
