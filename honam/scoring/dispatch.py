"""Sends each batch to the CPU's kernel or the GPU's, and keeps the answer the same either way."""

import logging
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.errors import InputError, UnavailableError, quoted
from honam.kernels.devices import describe_failure
from honam.kernels.locate import Grid
from honam.kinds.evaluation import Evaluation, Wanted
from honam.kinds.interface import Decomposition, Kernel, ScoreFunction
from honam.schema.target import Target

TOLERANCE = 1e-5
"""Of the terms' magnitude: how far two devices' sums, or a sum and its score, may differ."""

log = logging.getLogger(__name__)


class Placement(NamedTuple):
    """Where a model's batches are scored."""

    device: str = "cpu"
    min_rows: int = 0
    """Smaller batches stay on the CPU."""
    cpu_fallback: bool = False
    """Whether the CPU takes over if the device fails. Otherwise that is an error."""


class Dispatcher:
    """Builds each kernel on first use.

    Attributes:
        placement: As it stands now. It becomes the CPU if the device fails and may be done without.
    """

    def __init__(self, function: ScoreFunction, target: Target, grid: Grid, placement: Placement) -> None:
        self._function, self._target, self._grid, self.placement = function, target, grid, placement
        self._kernels: dict[tuple[str, str], Kernel] = {}

    def kernel(self, device: str, decomposition: Decomposition) -> Kernel:
        if (device, decomposition) not in self._kernels:
            if decomposition not in ("centred", "raw"):
                message = f"The decomposition must be 'centred' or 'raw', got {quoted(decomposition)}."
                raise InputError("invalid_option", message)
            self._kernels[device, decomposition] = self._function.kernel(device, decomposition)
        return self._kernels[device, decomposition]

    def device_for(self, rows: int) -> str:
        placement = self.placement
        return placement.device if rows >= placement.min_rows else "cpu"

    def evaluate(
        self, values: Floats, offsets: Floats, wanted: Wanted, decomposition: Decomposition = "centred"
    ) -> tuple[Evaluation, str]:
        """From values as [slots, rows] and offsets as [rows]: the results, and the back end that computed them."""
        cpu, device = self.kernel("cpu", decomposition), self.device_for(len(offsets))
        if device == "cpu":
            return cpu.evaluate(self._grid, values, wanted), cpu.backend
        try:
            kernel = self.kernel(device, decomposition)
            evaluation = kernel.evaluate(self._grid, values, wanted)
        except Exception as error:  # torch, Triton and the driver have no base class in common
            self._give_up_device(error)
            return cpu.evaluate(self._grid, values, wanted), cpu.backend
        # The CPU decides rows at the threshold, so that no device changes a decision.
        close = np.flatnonzero(self._target.is_borderline(evaluation.scores + offsets[:, None], TOLERANCE))
        if len(close):
            evaluation.put(close, cpu.evaluate(self._grid, values.take(close, axis=1), wanted))
        return evaluation, kernel.backend

    def _give_up_device(self, error: Exception) -> None:
        cause = f"The GPU failed to score a batch: {describe_failure(error)}"
        if not self.placement.cpu_fallback:
            raise UnavailableError("device_failed", f"{cause} Choose the device 'auto' or 'cpu' to go on.") from error
        log.warning("%s This model is scored on the CPU from now on.", cause)
        self.placement = self.placement._replace(device="cpu")
