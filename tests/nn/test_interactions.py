import pytest
import torch
from numpy.testing import assert_allclose

from honam.nn.interactions import enumeration, power_sum_recursion, running_product


@pytest.mark.parametrize("order", range(1, 8))
def test_the_three_ways_to_sum_interactions_agree(order):
    vectors = torch.randn(3, 6, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(order))
    assert_allclose(running_product(vectors, order), enumeration(vectors, order), atol=1e-10)
    assert_allclose(power_sum_recursion(vectors, order), enumeration(vectors, order), atol=1e-10)


def test_the_running_product_stays_accurate_where_the_recursion_cancels():
    vectors = torch.rand(8, 16, generator=torch.Generator().manual_seed(0)) + 0.5
    vectors[0] *= 100
    exact = enumeration(vectors.double(), 6)[-1]
    assert (running_product(vectors, 6)[-1] / exact - 1).abs().max() < 1e-5
    assert (power_sum_recursion(vectors, 6)[-1] / exact - 1).abs().max() > 0.1
