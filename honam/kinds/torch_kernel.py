"""What every torch kernel shares: knot search on the device, and batches cut into chunks that fit its memory."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from honam.arrays import Floats, Ints
from honam.kernels.locate import Grid
from honam.kernels.torch_locate import TorchGrid
from honam.kinds.interface import Kernel

CHUNK_ELEMENTS = 2**24  # of the largest temporary, so 128 MiB
LOCATE_TEMPORARIES = 8


class TorchKernel(Kernel):
    """A kind supplies three methods on tensors, which have the shapes that `Kernel` gives for arrays."""

    def __init__(self, device: str) -> None:
        self.backend = f"torch-{device}"
        self._device = torch.device(device)
        self._grid: TorchGrid | None = None

    @abstractmethod
    def _scores(self, positions: Tensor) -> Tensor: ...

    @abstractmethod
    def _contributions(self, positions: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]: ...

    @abstractmethod
    def _attributions(self, positions: Tensor, outputs: Tensor) -> Tensor: ...

    @abstractmethod
    def _elements_per_row(self, with_terms: bool) -> int:
        """The size of the largest temporary, for one row."""

    def _locate(self, grid: Grid, values: Floats) -> tuple[Any, Ints]:
        self._grid = self._grid or TorchGrid(grid, self._device)
        features = len(grid.layout)
        step = max(1, CHUNK_ELEMENTS // (LOCATE_TEMPORARIES * features))
        chunks = (values[:features, first : first + step] for first in range(0, max(1, values.shape[1]), step))
        positions, flags = zip(*(self._grid.locate(self._to_device(chunk)) for chunk in chunks), strict=True)
        return torch.cat(positions), torch.cat(flags).cpu().numpy()

    def _on_host(self, positions: Any) -> Floats:
        return np.ascontiguousarray(torch.as_tensor(positions).cpu().numpy())

    def scores(self, positions: Floats) -> Floats:
        scores: Floats = self._in_chunks(self._scores, positions, with_terms=False)[0]
        return scores

    def contributions(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        mains, interactions = self._in_chunks(self._contributions, positions, outputs, with_terms=True)
        return mains, interactions

    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        attributions: Floats = self._in_chunks(self._attributions, positions, outputs, with_terms=False)[0]
        return attributions

    def _top_terms_of_chunk(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        def select(positions: Tensor, outputs: Tensor) -> tuple[Tensor, ...]:
            mains, interactions = self._contributions(positions, outputs)
            indices = interactions.abs().argsort(dim=1, descending=True, stable=True)[:, :count]
            return mains, indices, interactions.gather(1, indices)

        mains, indices, values = self._in_chunks(select, positions, outputs, with_terms=True)
        return mains, indices, values

    def _to_device(self, array: Floats | Ints | Tensor) -> Tensor:
        return array if isinstance(array, Tensor) else torch.tensor(np.ascontiguousarray(array), device=self._device)

    def _in_chunks(
        self, compute: Callable[..., Tensor | tuple[Tensor, ...]], *arrays: Floats | Ints, with_terms: bool
    ) -> list[Any]:
        """Each of `compute`'s results, for all the rows, on the host."""
        step = max(1, CHUNK_ELEMENTS // self._elements_per_row(with_terms))
        parts = []
        for first in range(0, max(1, len(arrays[0])), step):
            computed = compute(*(self._to_device(array[first : first + step]) for array in arrays))
            results = computed if isinstance(computed, tuple) else (computed,)
            parts.append([result.cpu().numpy() for result in results])
        return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]


def interpolate(table: Tensor, positions: Tensor) -> Tensor:
    """[table rows, width] at [rows, features], to [rows, features, width] in float64."""
    low = positions.floor()
    return table[low.long()].double().lerp(table[positions.ceil().long()].double(), (positions - low)[..., None])


def select_output(values: Tensor, outputs: Tensor) -> Tensor:
    """[rows, terms, outputs] and [rows], to [rows, terms]."""
    return values[torch.arange(len(values), device=values.device), :, outputs]
