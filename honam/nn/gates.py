"""Hard-concrete gates, which can be exactly 0 and still be learned by gradient descent."""

import torch
from torch import Tensor, nn

TEMPERATURE = 2 / 3


class Gates(nn.Module):
    """A [rows, columns] matrix of gates. Setting `frozen` fixes their values."""

    frozen: Tensor | None

    def __init__(self, rows: int, columns: int, generator: torch.Generator) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.randn(rows, columns, generator=generator) / 100)
        self.register_buffer("frozen", None)
        self._generator = generator

    def forward(self) -> Tensor:
        """[rows, columns], in [0, 1]: drawn at random in training, until frozen."""
        if self.frozen is not None:
            return self.frozen
        if not self.training:
            return _stretched(self.logits)
        noise = torch.rand(self.logits.shape, generator=self._generator).logit(eps=1e-6).to(self.logits.device)
        return _stretched((noise + self.logits) / TEMPERATURE)

    def is_open(self) -> Tensor:
        """[rows, columns]: whether each gate lets anything through in evaluation."""
        return (_stretched(self.logits.detach()) if self.frozen is None else self.frozen) > 0


def _stretched(logits: Tensor) -> Tensor:
    return (1.2 * logits.sigmoid() - 0.1).clamp(0, 1)
