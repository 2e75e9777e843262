"""Trains a torch network by Adam, and keeps its best validation epoch."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from honam.arrays import Ints
from honam.errors import InputError
from honam.fit.deadline import Deadline
from honam.fit.problem import Problem, Progress

VALIDATION_FOLDS = 5
SCORING_ROWS = 4096

Epoch = Callable[[tuple[Tensor, ...]], None]
"""Takes one step for each batch of row numbers."""


class Trainer:
    """Holds a fifth of the rows back for validation. A network maps [rows, features] positions to [rows, outputs]."""

    def __init__(
        self, problem: Problem, seed: int, device: str, validation: Ints | None = None, seconds: float | None = None
    ) -> None:
        self.deadline = Deadline(seconds)
        self.problem, self.device, self.generator = problem, device, torch.Generator().manual_seed(seed)
        if validation is None:
            validation = np.flatnonzero(problem.folds(VALIDATION_FOLDS, np.random.default_rng(seed)) == 0)
        self._validation = torch.tensor(validation, device=device)
        self._training = torch.tensor(np.delete(np.arange(problem.rows), validation))
        self._positions = torch.tensor(problem.positions, device=device)
        arrays = problem.outcomes, problem.offsets[:, None], problem.weights
        self._outcomes, self._offsets, self._weights = (
            torch.tensor(a, dtype=torch.float32, device=device) for a in arrays
        )

    @property
    def training_rows(self) -> int:
        return len(self._training)

    def batches(self, size: int) -> tuple[Tensor, ...]:
        """One shuffled epoch of training row numbers, in batches of at least `size`."""
        shuffled = self._training[torch.randperm(len(self._training), generator=self.generator)]
        return shuffled.to(self.device).tensor_split(max(1, len(shuffled) // size))

    def adam(self, network: nn.Module, learning_rate: float, l2: float = 0) -> Epoch:
        """Move the network to the device, and return its epoch under Adam."""
        return self.make_epoch(
            network, torch.optim.Adam(network.to(self.device).parameters(), learning_rate, weight_decay=l2, fused=True)
        )

    def make_epoch(
        self, network: nn.Module, optimiser: torch.optim.Optimizer, penalty: Callable[[], Tensor] | None = None
    ) -> Epoch:
        """Return an epoch that trains by autograd, with `penalty()` added to each batch's loss."""

        def epoch(batches: tuple[Tensor, ...]) -> None:
            network.train()
            for batch in batches:
                loss = self._losses(network, batch).mean()
                if penalty:
                    loss = loss + penalty()
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()

        return epoch

    @torch.no_grad()
    def validation_loss(self, network: nn.Module) -> float:
        network.eval()
        return float(torch.cat([self._losses(network, part) for part in self._validation.split(SCORING_ROWS)]).mean())

    def fit(
        self, network: nn.Module, run_epoch: Epoch, batch_size: int, epochs: int, patience: int, progress: Progress
    ) -> dict[str, float]:
        """Train with early stopping. Restore the best epoch's parameters, and return its number and loss."""
        best_loss, best_epoch, best_state = np.inf, 0, None
        for epoch in range(1, epochs + 1):
            run_epoch(self.batches(batch_size))
            if (loss := self.validation_loss(network)) < best_loss:
                best_loss, best_epoch, best_state = loss, epoch, deepcopy(network.state_dict())
            progress(epoch / min(epochs, best_epoch + patience))
            if epoch == epochs or epoch - best_epoch >= patience or self.deadline.has_passed:
                break
        if best_state is None:
            raise InputError("diverged", "Training diverged. Try a lower order, or the default recipe.")
        network.load_state_dict(best_state)
        network.cpu().eval()
        return {"best_epoch": best_epoch, "validation_loss": best_loss}

    def _losses(self, network: nn.Module, rows: Tensor) -> Tensor:
        scores = network(self._positions[rows]) + self._offsets[rows]
        return self._weights[rows] * self.problem.loss.per_row(scores, self._outcomes[rows])
