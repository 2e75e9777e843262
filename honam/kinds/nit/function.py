"""A NIT as a score function: a sum of small networks, each of which sees a few features."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod
from statistics import fmean
from typing import Self, TypedDict, cast

import numpy as np

from honam.arrays import Floats, Ints, Tensors
from honam.kinds.interface import Decomposition, Kernel, MaskMethod, ScoreFunction
from honam.kinds.nit.blocks import MAX_EXPLAINED_ORDER, MAX_POINTS, Block, BlockInput, require_explainable
from honam.kinds.nit.cpu import NitKernel
from honam.kinds.terms import Term, as_array, as_tuples, sorted_terms, subsets
from honam.kinds.validation import check_feature_sets, checked_tensor, read_only, require
from honam.schema.inputs import Schema

QUANTILES = {1: 32, 2: 32, 3: 12, 4: 8}  # for each feature, by order; a row's explanation costs their power
MIN_QUANTILES = 4


def background_of(schema: Schema, density: Floats, order: int) -> Floats:
    """[table rows]: the training density, moved onto a few quantiles of each feature that has more values than that."""
    count, background = QUANTILES.get(order, MIN_QUANTILES), density.copy()
    for rows in map(schema.rows_of, range(len(schema.columns))):
        if np.count_nonzero(density[rows]) > count:
            nodes = np.searchsorted(density[rows].cumsum(), (np.arange(count) + 0.5) / count)
            background[rows] = np.bincount(nodes, minlength=rows.stop - rows.start) / count
    return background


class OrderStatistics(TypedDict):
    max: int
    mean: float
    min: int
    feature_sets: list[list[str]]


class NitFunction(ScoreFunction):
    """A constant plus the sum of the blocks' outputs.

    Args:
        bias: [outputs]
        background: [table rows], the shares that every average is taken over.
    """

    kind, is_complete = "nit", True

    def __init__(self, schema: Schema, blocks: Sequence[Block], bias: Floats, background: Floats) -> None:
        self.schema, self.blocks = schema, tuple(blocks)
        self.bias, self.background = read_only(bias, np.float64), read_only(background, np.float64)
        self.order = max(1, *(len(block.inputs) for block in blocks))
        self.is_explainable = self.order <= MAX_EXPLAINED_ORDER
        explained = blocks if self.is_explainable else ()
        terms = {subset for block in explained for subset in subsets(block.features) if len(subset) > 1}
        self.interactions = as_array(sorted_terms(terms), self.order)

    @classmethod
    def of_networks(
        cls,
        schema: Schema,
        block_features: Sequence[tuple[int, ...]],
        tables: Sequence[Floats],
        weights: Sequence[Floats],
        biases: Sequence[Floats],
        bias: Floats,
        background: Floats,
    ) -> Self:
        """`tables` has one for each feature of each block. `weights` and `biases` have [blocks, …] for each layer."""
        remaining, blocks = iter(tables), []
        for index, features in enumerate(block_features):
            inputs = tuple(
                BlockInput(
                    feature,
                    int(schema.starts[feature]),
                    read_only(next(remaining), np.float64),
                    background[schema.rows_of(feature)],
                )
                for feature in features
            )
            first, *later = (read_only(layer[index], np.float64) for layer in biases)
            blocks.append(
                Block(inputs, first[None], np.ones(1), [read_only(w[index], np.float64) for w in weights], later)
            )
        return cls(schema, blocks, bias, background)

    @cached_property
    def work_per_row(self) -> int:
        """The networks are run once for each combination of a row's own values and the quantiles."""
        return sum(
            len(block.points) * prod(1 + int(np.count_nonzero(block_input.shares)) for block_input in block.inputs)
            for block in self.blocks
        )

    @property
    def terms(self) -> tuple[Term, ...]:
        require_explainable(self.order)
        return sorted_terms({term for block in self.blocks for term in subsets(block.features) if term})

    def term_values(self, term: Term, rows: Sequence[Ints]) -> Floats:
        values = np.zeros((*map(len, rows), len(self.bias)))
        for block in self.blocks:
            if set(term) <= set(block.features):
                values += block.term_values(term, rows)
        return np.moveaxis(values, -1, 0)

    def order_statistics(self) -> OrderStatistics:
        """Of the blocks' feature sets, leaving out empty blocks and repeats."""
        sets = sorted({block.features for block in self.blocks if block.inputs})
        orders = [len(features) for features in sets] or [0]
        named = [[self.schema.names[feature] for feature in features] for features in sets]
        return {"max": max(orders), "mean": fmean(orders), "min": min(orders), "feature_sets": named}

    def kernel(self, device: str, decomposition: Decomposition) -> Kernel:
        return NitKernel(self.blocks, self.bias, as_tuples(self.interactions), decomposition == "raw")

    def without(self, features: Collection[int], method: MaskMethod) -> Self:
        schema, blocks = self.schema.without(features), []
        for block in self.blocks:
            inputs = [block_input for block_input in block.inputs if block_input.feature not in features]
            averaged = (
                block.marginalised_to([block_input.feature for block_input in inputs]) if method == "mean" else block
            )
            numbers = [schema.names.index(self.schema.names[block_input.feature]) for block_input in inputs]
            moved = (
                replace(block_input, feature=n, start=int(schema.starts[n]))
                for block_input, n in zip(inputs, numbers, strict=True)
            )
            blocks.append(replace(averaged, inputs=tuple(moved)))
        return type(self)(schema, blocks, self.bias, self.background[self.schema.rows_without(features)])

    def tensors(self) -> Tensors:
        require_explainable(self.order)
        blocks = self.blocks
        tables = [block_input.table for block in blocks for block_input in block.inputs]
        layers = {
            f"weights.{n}": np.stack(layer) for n, layer in enumerate(zip(*(b.weights for b in blocks), strict=True))
        }
        layers |= {
            f"biases.{n}": np.stack(layer) for n, layer in enumerate(zip(*(b.biases for b in blocks), strict=True))
        }
        return layers | {
            "members": as_array((block.features for block in blocks), self.order),
            "tables": np.concatenate([blocks[0].points[:0], *tables]),
            "points": np.concatenate([block.points for block in blocks]),
            "point_shares": np.concatenate([block.shares for block in blocks]),
            "point_counts": np.array([len(block.points) for block in blocks], np.int64),
            "bias": self.bias,
            "background": self.background,
        }

    @classmethod
    def from_tensors(cls, schema: Schema, outputs: int, tensors: Tensors) -> Self:
        block_features = cast(Ints, checked_tensor(tensors, "members", np.int64, None, None))
        check_feature_sets(block_features, len(schema.columns), smallest=0)
        require(
            len(block_features) > 0 and block_features.shape[1] <= MAX_EXPLAINED_ORDER,
            "it has no blocks, or too high an order",
        )
        counts = checked_tensor(tensors, "point_counts", np.int64, len(block_features))
        require(bool(((counts > 0) & (counts <= MAX_POINTS)).all()), "a block has no points, or too many")
        points = checked_tensor(tensors, "points", np.float64, int(counts.sum()), None)
        shares = checked_tensor(tensors, "point_shares", np.float64, len(points))
        sizes = np.diff(schema.starts)[block_features[block_features >= 0]]
        tables = checked_tensor(tensors, "tables", np.float64, int(sizes.sum()), points.shape[1])
        background = checked_tensor(tensors, "background", np.float64, int(schema.starts[-1]))
        nodes = np.add.reduceat(background != 0, schema.starts[:-1], dtype=int)
        require(bool(((nodes > 0) & (nodes <= max(QUANTILES.values()))).all()), "its background does not fit")
        weights, biases = _layers(tensors, len(block_features), points.shape[1], outputs)
        bias, edges = checked_tensor(tensors, "bias", np.float64, outputs), counts.cumsum()[:-1].astype(int)
        first = np.zeros((len(block_features), points.shape[1]))
        split = np.split(tables, sizes.cumsum()[:-1])
        bare = cls.of_networks(schema, as_tuples(block_features), split, weights, [first, *biases], bias, background)
        stored = zip(bare.blocks, np.split(points, edges), np.split(shares, edges), strict=True)
        return cls(schema, [replace(block, points=p, shares=s) for block, p, s in stored], bias, background)


def _layers(tensors: Tensors, blocks: int, width: int, outputs: int) -> tuple[list[Floats], list[Floats]]:
    weights: list[Floats] = []
    biases: list[Floats] = []
    while f"biases.{len(biases)}" in tensors:
        require(width > 0, "a layer has no units")
        weights.append(checked_tensor(tensors, f"weights.{len(weights)}", np.float64, blocks, width, None))
        width = weights[-1].shape[2]
        biases.append(checked_tensor(tensors, f"biases.{len(biases)}", np.float64, blocks, width))
    require(width > 0, "a layer has no units")
    return [*weights, checked_tensor(tensors, f"weights.{len(weights)}", np.float64, blocks, width, outputs)], biases
