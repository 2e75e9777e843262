"""The compact HONAM's fused GPU kernel: launches the Triton program, and copies rows to and from it."""

import logging
from collections import deque
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from honam.arrays import Floats, Ints
from honam.kernels.devices import describe_failure
from honam.kernels.locate import Grid
from honam.kernels.ranking import INSERTION_LIMIT
from honam.kinds.compact.gpu import CompactTorchKernel
from honam.kinds.compact.layout import FIRST_AXIS, SIZE, KernelTables
from honam.kinds.evaluation import Evaluation, Wanted

BLOCK = 128  # one row for each thread of Triton's four warps
CHUNK_TERMS = 2**22  # rows × terms in one launch: 32 MiB to an array, and far below what a 32-bit index reaches
STREAMS = 2

log = logging.getLogger(__name__)


class _Chunk(NamedTuple):
    """Rows that are on their way through the device."""

    rows: slice
    results: list[Tensor]
    """On the host, and complete once `done` has passed."""
    done: Any


class CompactTritonKernel(CompactTorchKernel):
    """Chunks alternate between two streams, so that one's copies overlap the other's work.

    The copies go through pinned memory, without which they could not overlap. torch keeps both pinned and device
    memory for reuse, so allocating them for each chunk costs little, and no two threads share a buffer.
    """

    def __init__(self, tables: KernelTables, features: int, device: str) -> None:
        super().__init__(tables, features, device)
        self._eager_backend, self.backend = self.backend, f"triton-{device}"
        self._runtime = torch.get_device_module(self._device)
        self._streams = [self._runtime.Stream() for _ in range(STREAMS)]
        self._is_pinned = self._device.type == "cuda"  # Triton's interpreter runs the same code on the CPU
        own = tables.baseline, tables.mains, tables.axes, tables.cell_positions, tables.terms, tables.cells
        self._program_tables = [self._to_device(array) for array in (*own, *_shares(tables, features))]
        self._strides_of_outputs = tables.mains.shape[1], tables.cells.shape[1]
        self._program_grid: list[Tensor] = []
        self._uploading_grid = Lock()
        self._has_run = False

    def evaluate(self, grid: Grid, values: Floats, wanted: Wanted) -> Evaluation:
        if self.backend != self._eager_backend and (wanted.listed or 0) <= INSERTION_LIMIT:
            try:
                evaluation = self._evaluate_fused(grid, values, wanted)
            except Exception as error:
                if self._has_run or isinstance(error, torch.OutOfMemoryError):
                    raise
                # Triton needs a C compiler, a folder to write to, and a newer card than torch does.
                log.warning("Eager torch is used, since Triton cannot run here: %s", describe_failure(error))
                self.backend = self._eager_backend
            else:
                self._has_run |= len(evaluation.scores) > 0
                return evaluation
        return super().evaluate(grid, values, wanted)

    def _evaluate_fused(self, grid: Grid, values: Floats, wanted: Wanted) -> Evaluation:
        features, rows = len(grid.layout), values.shape[1]
        evaluation = Evaluation.to_fill(rows, features, len(self.baseline), wanted)
        step = max(1, CHUNK_TERMS // (features + self.interaction_count + len(self.baseline)) // BLOCK) * BLOCK
        under_way: deque[_Chunk] = deque()
        for number, first in enumerate(range(0, rows, step)):
            if len(under_way) == STREAMS:
                _collect(under_way.popleft(), evaluation)
            chunk = slice(first, min(first + step, rows))
            with self._runtime.stream(self._streams[number % STREAMS]):
                results = self.launch(grid, self.upload(values[:features, chunk]), wanted)
                on_host = [self._host_tensor(each.shape, each.dtype).copy_(each, non_blocking=True) for each in results]
                done = self._runtime.Event()
                done.record()
            under_way.append(_Chunk(chunk, on_host, done))
        while under_way:
            _collect(under_way.popleft(), evaluation)
        return evaluation

    def upload(self, values: Floats) -> Tensor:
        """Starts to copy [features, rows] to the device, with rows of missing values to fill the last block."""
        features, rows = values.shape
        staged = self._host_tensor((features, -(-rows // BLOCK) * BLOCK), torch.float64)
        staged.numpy()[:, :rows], staged.numpy()[:, rows:] = values, np.nan
        return staged.to(self._device, non_blocking=True)

    def launch(self, grid: Grid, values: Tensor, wanted: Wanted) -> list[Tensor]:
        """Starts the program on what `upload` gave, and returns an `Evaluation`'s arrays, still on the device."""
        from honam.kinds.compact.triton_program import evaluate_rows

        with self._uploading_grid:  # a second copy would free the first, which another stream may be reading
            self._program_grid = self._program_grid or [self._to_device(array) for array in grid]
        features, rows = values.shape
        outputs, terms = len(self.baseline), self.interaction_count
        results = [
            values.new_empty((rows * len(array), *array.shape[1:]), dtype=torch.from_numpy(array).dtype)
            for array in Evaluation.to_fill(1, features, outputs, wanted)
        ]
        has_terms = wanted.listed is not None or wanted.attributions
        scratch = torch.empty_like(values), values.new_empty((terms * has_terms, rows))
        evaluate_rows[(rows // BLOCK,)](
            values, *self._program_grid, *self._program_tables, *results, *scratch,
            rows, features, terms, outputs, *self._strides_of_outputs, wanted.listed or 0, wanted.output,
            WANTS_POSITIONS=wanted.positions, WANTS_TERMS=wanted.listed is not None,
            WANTS_ATTRIBUTIONS=wanted.attributions, BLOCK=BLOCK,
        )  # fmt: skip
        return results

    def _host_tensor(self, shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
        return torch.empty(shape, dtype=dtype, pin_memory=self._is_pinned)


def _collect(chunk: _Chunk, evaluation: Evaluation) -> None:
    chunk.done.synchronize()
    count = chunk.rows.stop - chunk.rows.start
    evaluation.put(chunk.rows, Evaluation(*(result.numpy()[:count] for result in chunk.results)))


def _shares(tables: KernelTables, features: int) -> tuple[Ints, Ints]:
    """The program's `first_shares` and `shares`."""
    holders: list[list[int]] = [[] for _ in range(features)]
    for number, term in enumerate(tables.terms):
        for axis in term[FIRST_AXIS : FIRST_AXIS + term[SIZE]]:
            holders[tables.axes[axis, 0]].append(number)
    first_shares = np.cumsum([0, *map(len, holders)], dtype=np.int64)
    return first_shares, np.array([number for own in holders for number in own], np.int64)
