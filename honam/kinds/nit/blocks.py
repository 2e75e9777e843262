"""A NIT's sums, in NumPy: small networks, averaged over a few stored quantiles of the features that are left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError
from honam.kinds.interface import Kernel

CHUNK_POINTS = 4096  # stays in cache
MAX_POINTS = 2**20
MAX_EXPLAINED_ORDER = 4


@dataclass(frozen=True)
class Slot:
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
    slots: tuple[Slot, ...]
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
        return tuple(slot.feature for slot in self.slots)

    def keeping(self, features: Sequence[int]) -> "Block":
        """This block with its other features averaged out."""
        points, shares = self.points, self.shares
        for slot in self.slots:
            if slot.feature not in features:
                nodes = np.flatnonzero(slot.shares)
                if len(points) * len(nodes) > MAX_POINTS:
                    raise InputError("order_too_high", "Too many features of one block would have to be averaged out.")
                points = (points[:, None] + slot.table[nodes]).reshape(-1, points.shape[1])
                shares = np.outer(shares, slot.shares[nodes]).ravel()
        return replace(self, slots=tuple(s for s in self.slots if s.feature in features), points=points, shares=shares)

    def values(self, positions: Floats) -> Floats:
        """[rows, features] to [rows, outputs]. A feature at its average row is averaged out."""
        own = positions[:, self.features]
        is_given = own < [slot.start + len(slot.table) - 1 for slot in self.slots]
        if is_given.all():
            return self._mean_over_points(own)
        values = np.empty((len(positions), self.weights[-1].shape[1]))
        for pattern in np.unique(is_given, axis=0):
            rows = (is_given == pattern).all(axis=1)
            values[rows] = self.keeping(np.compress(pattern, self.features).tolist()).values(positions[rows])
        return values

    def _mean_over_points(self, own: Floats) -> Floats:
        spread = np.zeros(len(own), np.int64) if not self.slots else np.arange(len(own))
        if not self.slots:
            own = own[:1]
        elif len(self.points) * len(own) > CHUNK_POINTS and len(self.points) > 1:
            own, spread = np.unique(own, axis=0, return_inverse=True)
        sums = sum((slot.at(column) for slot, column in zip(self.slots, own.T, strict=True)), np.zeros((len(own), 1)))
        values, step = np.empty((len(own), self.weights[-1].shape[1])), max(1, CHUNK_POINTS // len(self.points))
        for first in range(0, len(own), step):
            hidden = np.maximum(sums[first : first + step, None] + self.points, 0).reshape(-1, self.points.shape[1])
            for weight, bias in zip(self.weights, self.biases, strict=False):
                hidden = np.maximum(hidden @ weight + bias, 0)
            values[first : first + step] = (
                self.shares @ hidden.reshape(-1, len(self.points), hidden.shape[1]) @ self.weights[-1]
            )
        return values[spread.ravel()]


def subsets(features: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Smallest first, from the empty one to the whole."""
    return (subset for size in range(len(features) + 1) for subset in combinations(features, size))


def require_explainable(order: int) -> None:
    if order > MAX_EXPLAINED_ORDER:
        message = (
            f"A NIT is explained, saved and served up to order {MAX_EXPLAINED_ORDER}, as the cost grows exponentially; "
            f"this one has order {order}."
        )
        raise InputError("order_too_high", message)


class NitKernel(Kernel):
    """Centred terms split each block by functional ANOVA. Raw terms are the blocks' own outputs."""

    backend = "cpu"

    def __init__(
        self, blocks: Sequence[Block], bias: Floats, interactions: list[tuple[int, ...]], is_raw: bool
    ) -> None:
        self._blocks, self._bias, self._is_raw = blocks, bias, is_raw
        self._interactions, self.interaction_count = interactions, len(interactions)

    @cached_property
    def baseline(self) -> Floats:  # type: ignore[override]
        constants = (block.keeping(()) for block in self._blocks if not (self._is_raw and block.slots))
        return sum((block.values(np.empty((1, 0)))[0] for block in constants), self._bias)

    @cached_property
    def _parts(self) -> list[dict[tuple[int, ...], Block]]:
        require_explainable(max(len(block.slots) for block in self._blocks))
        if self._is_raw:
            return [{block.features: block} for block in self._blocks]
        return [{subset: block.keeping(subset) for subset in subsets(block.features)} for block in self._blocks]

    def scores(self, positions: Floats) -> Floats:
        return sum((block.values(positions) for block in self._blocks), np.tile(self._bias, (len(positions), 1)))

    def terms(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        features = positions.shape[1]
        columns = {term: index for index, term in enumerate([(i,) for i in range(features)] + self._interactions)}
        values = np.zeros((len(positions), len(columns)))
        for subset, value in self._each_term(positions, outputs):
            values[:, columns[subset]] += value
        return values[:, :features].copy(), values[:, features:].copy()

    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        attributions = np.zeros(positions.shape)
        for subset, value in self._each_term(positions, outputs):
            attributions[:, subset] += value[:, None] / len(subset)
        return attributions

    def _each_term(self, positions: Floats, outputs: Ints) -> Iterator[tuple[tuple[int, ...], Floats]]:
        rows = np.arange(len(positions))
        for parts in self._parts:
            terms: dict[tuple[int, ...], Floats] = {}
            for subset, part in parts.items():
                smaller = sum(terms[inner] for inner in subsets(subset) if inner in terms)
                terms[subset] = part.values(positions)[rows, outputs] - smaller
            yield from ((subset, value) for subset, value in terms.items() if subset)
