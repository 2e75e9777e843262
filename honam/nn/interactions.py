"""Elementary symmetric polynomials: the sum, over every set of t different features, of their vectors' product."""

import torch
from torch import Tensor


def running_product(vectors: Tensor, order: int) -> Tensor:
    """[..., features, channels] to e_1 … e_order as [..., order, channels].

    It only ever adds products, so it stays accurate when one feature is far larger than the rest.
    """
    sums, products = [vectors.sum(dim=-2)], vectors
    for degree in range(1, order):
        products = vectors[..., degree:, :] * products[..., :-1, :].cumsum(dim=-2)
        sums.append(products.sum(dim=-2))
    return torch.stack(sums, dim=-2)
