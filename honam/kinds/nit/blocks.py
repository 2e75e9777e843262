"""A NIT's blocks, in NumPy: small networks, averaged over a few stored quantiles of the features that are left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError
from honam.kinds.terms import Term

CHUNK_POINTS = 4096  # stays in cache
MAX_POINTS = 2**20
MAX_EXPLAINED_ORDER = 4


@dataclass(frozen=True)
class BlockInput:
    """One feature's part in one block."""

    feature: int
    start: int
    """The feature's first row in the model's table."""
    table: Floats
    """[the feature's rows, width]: what it adds to the first layer. The last row stands for the average."""
    shares: Floats
    """[the feature's rows]: its background, which is 0 but for a few quantiles."""

    def at(self, positions: Floats) -> Floats:
        """[rows] to [rows, width]."""
        local = positions - self.start
        low = local.astype(np.int64)
        return self.table[low] + (local - low)[:, None] * (
            self.table[np.ceil(local).astype(np.int64)] - self.table[low]
        )


@dataclass(frozen=True)
class Block:
    inputs: tuple[BlockInput, ...]
    points: Floats
    """[points, width]: the first layer's bias, plus each combination of quantiles of the features averaged out."""
    shares: Floats
    """[points]"""
    weights: Sequence[Floats]
    """[inputs, outputs] for each layer after the first."""
    biases: Sequence[Floats]
    """For each of those but the last."""

    @property
    def features(self) -> tuple[int, ...]:
        return tuple(block_input.feature for block_input in self.inputs)

    def marginalised_to(self, features: Sequence[int]) -> "Block":
        """This block with its other features averaged out."""
        points, shares = self.points, self.shares
        for block_input in self.inputs:
            if block_input.feature not in features:
                nodes = np.flatnonzero(block_input.shares)
                if len(points) * len(nodes) > MAX_POINTS:
                    raise InputError("order_too_high", "Too many features of one block would have to be averaged out.")
                points = (points[:, None] + block_input.table[nodes]).reshape(-1, points.shape[1])
                shares = np.outer(shares, block_input.shares[nodes]).ravel()
        return replace(
            self, inputs=tuple(s for s in self.inputs if s.feature in features), points=points, shares=shares
        )

    def values(self, positions: Floats) -> Floats:
        """[rows, features] to [rows, outputs]. A feature at its average row is averaged out."""
        own = positions[:, self.features]
        is_given = own < [block_input.start + len(block_input.table) - 1 for block_input in self.inputs]
        if is_given.all():
            return self._mean_over_points(own)
        values = np.empty((len(positions), self.weights[-1].shape[1]))
        for pattern in np.unique(is_given, axis=0):
            rows = (is_given == pattern).all(axis=1)
            values[rows] = self.marginalised_to(np.compress(pattern, self.features).tolist()).values(positions[rows])
        return values

    def term_values(self, term: Term, rows: Sequence[Ints]) -> Floats:
        """[*grid, outputs]: this block's part of a centred term, all of whose features it must see."""
        block = self.marginalised_to(term)
        # Each axis gets the feature's average row at its end. Subtracting that along every axis centres the term.
        axes = [each.start + np.append(own, len(each.table) - 1) for each, own in zip(block.inputs, rows, strict=True)]
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        positions = np.zeros((grid[..., 0].size, max(term) + 1))
        positions[:, term] = grid.reshape(len(positions), -1)
        values = block.values(positions).reshape(*grid.shape[:-1], -1)
        for axis in range(len(term)):
            values = np.delete(values, -1, axis) - np.take(values, [-1], axis)
        return values

    def _mean_over_points(self, own: Floats) -> Floats:
        # Each distinct row is computed once, and `inverse` puts the results back.
        inverse = np.arange(len(own)) if self.inputs else np.zeros(len(own), np.int64)
        if not self.inputs:
            own = own[:1]
        elif len(self.points) * len(own) > CHUNK_POINTS and len(self.points) > 1:
            own, inverse = np.unique(own, axis=0, return_inverse=True)
        sums = sum(
            (block_input.at(column) for block_input, column in zip(self.inputs, own.T, strict=True)),
            np.zeros((len(own), 1)),
        )
        values, step = np.empty((len(own), self.weights[-1].shape[1])), max(1, CHUNK_POINTS // len(self.points))
        for first in range(0, len(own), step):
            hidden = np.maximum(sums[first : first + step, None] + self.points, 0).reshape(-1, self.points.shape[1])
            for weight, bias in zip(self.weights, self.biases, strict=False):
                hidden = np.maximum(hidden @ weight + bias, 0)
            values[first : first + step] = (
                self.shares @ hidden.reshape(-1, len(self.points), hidden.shape[1]) @ self.weights[-1]
            )
        return values[inverse.ravel()]


def require_explainable(order: int) -> None:
    if order > MAX_EXPLAINED_ORDER:
        message = (
            f"A NIT is explained, saved and served up to order {MAX_EXPLAINED_ORDER}, as the cost grows exponentially; "
            f"this one has order {order}."
        )
        raise InputError("order_too_high", message)
