import torch
from numpy.testing import assert_allclose

from honam.nn.layers import ExpDive, ExU


def test_exu_is_blind_below_its_bias_and_expdive_is_not():
    inputs = torch.tensor([-1.0, 1.0]).view(1, 2, 1)
    exu, expdive = (unit(1, 32, 0.5, torch.Generator().manual_seed(0)) for unit in (ExU, ExpDive))
    assert exu(inputs)[0].amax(dim=1).tolist() == [0, 0.5]
    assert expdive(inputs)[0].amax(dim=1).tolist() == [0.5, 0.5]
    weight = expdive.weight
    expected = ((inputs - expdive.bias) * (weight.exp() - (-weight).exp())).clamp(0, 0.5)
    assert_allclose(expdive(inputs).detach(), expected.detach(), atol=1e-6)
