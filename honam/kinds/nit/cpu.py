"""A NIT's kernel, which serves every device from the CPU."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from honam.arrays import Floats, Ints
from honam.kinds.interface import Kernel
from honam.kinds.nit.blocks import Block, require_explainable
from honam.kinds.terms import Term, subsets


class NitKernel(Kernel):
    """Centred terms split each block by functional ANOVA. Raw terms are the blocks' own outputs."""

    backend = "cpu"

    def __init__(self, blocks: Sequence[Block], bias: Floats, interactions: list[Term], is_raw: bool) -> None:
        self._blocks, self._bias, self._is_raw = blocks, bias, is_raw
        self._interactions, self.interaction_count = interactions, len(interactions)

    @cached_property
    def baseline(self) -> Floats:  # type: ignore[override]
        constants = (block.marginalised_to(()) for block in self._blocks if not (self._is_raw and block.inputs))
        return sum((block.values(np.empty((1, 0)))[0] for block in constants), self._bias)

    @cached_property
    def _parts(self) -> list[dict[Term, Block]]:
        require_explainable(max(len(block.inputs) for block in self._blocks))
        if self._is_raw:
            return [{block.features: block} for block in self._blocks]
        return [{subset: block.marginalised_to(subset) for subset in subsets(block.features)} for block in self._blocks]

    def scores(self, positions: Floats) -> Floats:
        return sum((block.values(positions) for block in self._blocks), np.tile(self._bias, (len(positions), 1)))

    def contributions(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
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

    def _each_term(self, positions: Floats, outputs: Ints) -> Iterator[tuple[Term, Floats]]:
        rows = np.arange(len(positions))
        for parts in self._parts:
            terms: dict[Term, Floats] = {}
            for subset, part in parts.items():
                smaller = sum(terms[inner] for inner in subsets(subset) if inner in terms)
                terms[subset] = part.values(positions)[rows, outputs] - smaller
            yield from ((subset, value) for subset, value in terms.items() if subset)
