"""Elementary symmetric polynomials: the sum, over every set of t different features, of their vectors' product."""

from itertools import combinations

import torch
from torch import Tensor

SETS_AT_ONCE = 256


def running_product(vectors: Tensor, order: int) -> Tensor:
    """[..., features, channels] to e_1 … e_order as [..., order, channels].

    It only ever adds products, so it stays accurate when one feature is far larger than the rest.
    """
    sums, products = [vectors.sum(dim=-2)], vectors
    for degree in range(1, order):
        products = vectors[..., degree:, :] * products[..., :-1, :].cumsum(dim=-2)
        sums.append(products.sum(dim=-2))
    return torch.stack(sums, dim=-2)


def power_sum_recursion(vectors: Tensor, order: int) -> Tensor:
    """The same, by the paper's equation 8. A reference only: it subtracts powers, which cancel in float32."""
    powers = [vectors.pow(degree).sum(dim=-2) for degree in range(1, order + 1)]
    sums = [torch.ones_like(powers[0])]
    for degree in range(1, order + 1):
        signed = [(-1) ** index * powers[index] * sums[degree - 1 - index] for index in range(degree)]
        sums.append(torch.stack(signed).sum(dim=0) / degree)
    return torch.stack(sums[1:], dim=-2)


def enumeration(vectors: Tensor, order: int) -> Tensor:
    """The same, one set of features at a time. A reference only: its cost grows as features to the power of order."""
    sums = []
    for degree in range(1, order + 1):
        sets = torch.tensor(list(combinations(range(vectors.shape[-2]), degree)), dtype=torch.long).view(-1, degree)
        parts = [vectors[..., part, :].prod(dim=-2).sum(dim=-2) for part in sets.split(SETS_AT_ONCE)]
        sums.append(torch.stack(parts).sum(dim=0))
    return torch.stack(sums, dim=-2)
