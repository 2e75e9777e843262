"""The paper's feature networks: a small perceptron for each feature."""

import torch
from torch import Tensor, nn

from honam.nn.honam import FeatureNetworks, interpolate
from honam.nn.layers import ExpDive, ExU, Linears, linear_stack

WIDTHS = (32, 64, 32)


class Perceptrons(FeatureNetworks):
    """One multilayer perceptron for each feature, evaluated as a batch.

    Args:
        inputs: [table rows], what the networks see at each.
        starts: [features + 1], each feature's first table row.
        coded: [table rows], true for missing values and special codes, which get a learned vector.
        unit: The first layer: linear, exu or expdive.
        cap: The upper bound of ReLU-n, after an ExU or ExpDive layer.
        joint: How many networks learn each feature together.
        generator: Draws the initial weights.
    """

    inputs: Tensor
    padded_rows: Tensor
    places: Tensor
    code_of: Tensor

    def __init__(
        self,
        inputs: Tensor,
        starts: Tensor,
        coded: Tensor,
        unit: str,
        cap: float,
        joint: int,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.joint, count = joint, (len(starts) - 1) * joint
        first: nn.Module
        if unit == "linear":
            first = nn.Sequential(Linears(count, 1, WIDTHS[0], generator), nn.LeakyReLU(inplace=True))
        else:
            first = (ExU if unit == "exu" else ExpDive)(count, WIDTHS[0], cap, generator)
        later = [
            part for layer in linear_stack(count, WIDTHS, generator) for part in (layer, nn.LeakyReLU(inplace=True))
        ]
        self.layers = nn.Sequential(first, *later)
        self.codes = nn.Parameter(torch.zeros(int(coded.sum()) + 1, WIDTHS[-1])) if coded.any() else None
        rows = starts[:-1, None] + torch.arange(int(starts.diff().max()))
        self.register_buffer("inputs", inputs)
        self.register_buffer("padded_rows", torch.minimum(rows, starts[1:, None] - 1))
        self.register_buffer("places", (rows < starts[1:, None]).flatten().nonzero()[:, 0])
        self.register_buffer("code_of", coded.cumsum(0) * coded)

    def table(self) -> Tensor:
        return self._at(self.padded_rows).flatten(0, 1).index_select(0, self.places)

    def forward(self, positions: Tensor) -> Tensor:
        """A small batch evaluates only the knots that it touches."""
        low = positions.T.floor()
        fraction = (positions.T - low).float()[..., None]
        is_between = bool(fraction.any())
        points = 2 * len(positions) if is_between else len(positions)
        if points >= self.padded_rows.shape[1]:
            return interpolate(self.table(), positions)
        if not is_between:
            return self._at(low.long()).transpose(0, 1)
        below, above = self._at(torch.cat([low, positions.T.ceil()], dim=1).long()).chunk(2, dim=1)
        return below.lerp(above, fraction).transpose(0, 1)

    def _at(self, rows: Tensor) -> Tensor:
        """Table rows as [features, points] to [features, points, channels]."""
        vectors: Tensor = self.layers(self.inputs[rows].repeat_interleave(self.joint, dim=0)[..., None])
        if self.joint > 1:
            vectors = vectors.unflatten(0, (-1, self.joint)).sum(dim=1) / self.joint**0.5
        if self.codes is not None:
            vectors = vectors + nn.functional.embedding(self.code_of[rows], self.codes, padding_idx=0)
        return vectors
