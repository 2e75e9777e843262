"""Neural Interaction Transparency: networks whose gates limit how many features any one part can see."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from honam.nn.gates import Gates
from honam.nn.layers import linear_stack, uniform

SOFTNESS = 0.05  # c in g / (c + |g|)


class Inputs(nn.Module):
    """Positions to a dense row: a number for a numeric feature, and one-hot for categories, codes and missing values.

    Args:
        columns: [table rows], the input that each one sets.
        values: [table rows], what it sets it to.
        owners: [inputs], each one's feature.
    """

    columns: Tensor
    values: Tensor
    feature_of: Tensor

    def __init__(self, columns: Tensor, values: Tensor, feature_of: Tensor) -> None:
        super().__init__()
        for name, tensor in (("columns", columns), ("values", values), ("feature_of", feature_of)):
            self.register_buffer(name, tensor)

    def forward(self, positions: Tensor) -> Tensor:
        """[rows, features] to [rows, inputs]."""
        low = positions.long()
        values = self.values[low].lerp(self.values[positions.ceil().long()], (positions - low).float())
        return values.new_zeros(len(values), len(self.feature_of)).scatter_(1, self.columns[low], values)


class Blocks(NamedTuple):
    """A frozen network as separate ReLU networks."""

    features: Tensor
    """[blocks, features], true for those that each block sees."""
    weights: list[Tensor]
    """For each layer, [blocks, inputs, outputs]."""
    biases: list[Tensor]
    """For each layer but the last, [blocks, outputs]."""


class GatedNetwork(nn.Module, ABC):
    """`orders` holds each part's soft count of features, as of the last forward pass."""

    orders: Tensor

    def __init__(self, inputs: Inputs, widths: tuple[int, ...], bias: Tensor, generator: torch.Generator) -> None:
        super().__init__()
        self.inputs, self.widths, self.generator = inputs, widths, generator
        self.features, self.bias = int(inputs.feature_of[-1]) + 1, nn.Parameter(bias)

    @abstractmethod
    def initialise(self) -> None:
        """Draw new weights, and keep the gates."""

    @abstractmethod
    def seen(self) -> Tensor:
        """[parts, features]: true where a part's output depends on a feature, in evaluation."""

    @abstractmethod
    def freeze(self, order: int) -> None:
        """Fix each gate at 0 or 1, closing the weakest where a part would see more than `order` features."""

    @abstractmethod
    def blocks(self) -> Blocks:
        """The frozen network as separate ReLU networks."""


class BlockNetwork(GatedNetwork):
    """f(x) = b + Σ_i f_i(x ⊙ G[i]), with one gate for each block and feature."""

    def __init__(
        self, inputs: Inputs, widths: tuple[int, ...], bias: Tensor, generator: torch.Generator, count: int
    ) -> None:
        super().__init__(inputs, widths, bias, generator)
        self.count, self.gates = count, Gates(count, self.features, generator)
        self.initialise()

    def initialise(self) -> None:
        widths = (len(self.inputs.feature_of), *self.widths)
        layers = linear_stack(self.count, widths, self.generator)
        if self.gates.frozen is not None:
            # Scaled for the few features that a block now sees, not for all the inputs.
            gain = (widths[0] / self.gates.frozen.sum(dim=1).clamp(min=1)).sqrt().cpu()[:, None, None]
            layers[0].weight.data *= gain
            layers[0].bias.data *= gain
        self.weights = nn.ParameterList(layer.weight for layer in layers)
        self.biases = nn.ParameterList(layer.bias for layer in layers)
        self.weights.append(
            uniform(self.generator, (self.count * widths[-1]) ** -0.5, self.count, widths[-1], len(self.bias))
        )

    def forward(self, positions: Tensor) -> Tensor:
        """[rows, features] to [rows, outputs]."""
        gates = self.gates()
        self.orders = gates.sum(dim=1)
        first, *middle, last = self.weights
        # Rows go last, as the narrow layers would otherwise waste most of each vector instruction.
        hidden = self.inputs(positions).T.expand(self.count, -1, -1)
        for weight, bias in zip([first * gates[:, self.inputs.feature_of, None], *middle], self.biases, strict=True):
            hidden = torch.baddbmm(bias.mT, weight.mT, hidden).relu_()
        return torch.addmm(self.bias, hidden.flatten(0, 1).T, last.flatten(0, 1))

    def seen(self) -> Tensor:
        return self.gates.is_open()

    def freeze(self, order: int) -> None:
        ranks = self.gates.logits.detach().argsort(dim=1, descending=True).argsort(dim=1)
        self.gates.frozen = (self.seen() & (ranks < order)).float()

    def blocks(self) -> Blocks:
        return Blocks(self.seen(), [w.detach() for w in self.weights], [bias.detach()[:, 0] for bias in self.biases])


class LayeredNetwork(GatedNetwork):
    """One perceptron with a gate on each hidden weight. Its parts are the units of the last hidden layer."""

    def __init__(self, inputs: Inputs, widths: tuple[int, ...], bias: Tensor, generator: torch.Generator) -> None:
        super().__init__(inputs, widths, bias, generator)
        self._gates = [Gates(rows, columns, generator) for rows, columns in pairwise((self.features, *widths))]
        self.gates = nn.ModuleList(self._gates)
        self.initialise()

    def initialise(self) -> None:
        sizes = (len(self.inputs.feature_of), *self.widths, len(self.bias))
        fan_ins = [torch.tensor(float(size)) for size in sizes[:-1]]
        for layer, gates in enumerate(self._gates):
            if gates.frozen is not None:
                fan_ins[layer] = gates.frozen.sum(dim=0).clamp(min=1).cpu()
        self.weights = nn.ParameterList(
            uniform(self.generator, 1, *shape) * (3 / fan_in).sqrt()
            for shape, fan_in in zip(pairwise(sizes), fan_ins, strict=True)
        )
        # Positive, since a unit with one or two inputs that starts dead stays dead.
        self.biases = nn.ParameterList(uniform(self.generator, 0.5, width).abs() for width in self.widths)

    def forward(self, positions: Tensor) -> Tensor:
        """[rows, features] to [rows, outputs]."""
        gates = [layer() for layer in self._gates]
        paths = gates[0]
        for layer in gates[1:]:
            paths = paths @ layer
            paths = paths / paths.max().clamp(min=1e-12)
        self.orders = (paths / (SOFTNESS + paths)).sum(dim=0)
        hidden = self.inputs(positions)
        for weight, bias in zip(self._gated(gates), self.biases, strict=True):
            hidden = torch.addmm(bias, hidden, weight).relu_()
        return torch.addmm(self.bias, hidden, self.weights[-1])

    def _gated(self, gates: list[Tensor]) -> list[Tensor]:
        expanded = [gates[0][self.inputs.feature_of], *gates[1:]]
        return [weight * gate for weight, gate in zip(self.weights, expanded, strict=False)]

    def seen(self) -> Tensor:
        reach = self._gates[0].is_open()
        for gates in self._gates[1:]:
            reach = reach.float() @ gates.is_open().float() > 0
        return reach.T

    def freeze(self, order: int) -> None:
        """Layer by layer, each unit keeps its strongest gates for as long as it sees no more than `order` features."""
        reaches = [frozenset([feature]) for feature in range(self.features)]
        for gates in self._gates:
            is_open, kept, following = gates.is_open().tolist(), torch.zeros_like(gates.logits), []
            for unit, sources in enumerate(gates.logits.argsort(dim=0, descending=True).T.tolist()):
                reach: frozenset[int] = frozenset()
                for source in sources:
                    if is_open[source][unit] and len(reach | reaches[source]) <= order:
                        kept[source, unit], reach = 1, reach | reaches[source]
                following.append(reach)
            gates.frozen, reaches = kept, following

    def blocks(self) -> Blocks:
        """The last-layer units that see the same features make one block, with every unit that feeds them."""
        features, group_of = self.seen().unique(dim=0, return_inverse=True)
        gates = [layer.is_open() for layer in self._gates]
        used = nn.functional.one_hot(group_of).T.bool()
        weights, biases = [], []
        following = self.weights[-1].detach().expand(len(features), -1, -1)
        for weight, bias, gate in reversed(list(zip(self._gated(gates), self.biases, gates, strict=True))):
            units = used.argsort(dim=1, descending=True, stable=True)[:, : max(1, int(used.sum(dim=1).max()))]
            weights.append((following * used[..., None]).take_along_dim(units[..., None], dim=1))
            biases.append(bias.detach()[units])
            following, used = weight.detach().T[units].mT, used.float() @ gate.float().T > 0
        return Blocks(features, [following, *reversed(weights)], biases[::-1])
