from copy import deepcopy

import pytest

from honam.fit.losses import LOGISTIC, SOFTMAX, SQUARED, Loss
from honam.fit.paper.fused_epoch import FusedEpoch
from tests.support.simulations import paper_network, small_problem


@pytest.mark.parametrize(
    ("loss", "options"),
    [
        (SQUARED, {"order": 1}),
        (LOGISTIC, {"order": 4}),
        (SOFTMAX, {"order": 2, "unit": "exu", "relu_n": 1}),
        (SQUARED, {"order": 3, "unit": "expdive", "joint": 3, "relu_n": 0.5}),
        (SOFTMAX, {"order": 3}),
    ],
)
def test_the_fused_epoch_follows_autograd(loss, options):
    problem = small_problem(Loss(loss))
    settings, trainer, network = paper_network(problem, **options)
    twin, before, batches = deepcopy(network), deepcopy(network), trainer.batches(20)
    FusedEpoch(problem, settings, network, 1e-3)(batches)
    trainer.adam(twin, 1e-3)(batches)
    for ours, theirs, start in zip(network.parameters(), twin.parameters(), before.parameters(), strict=True):
        assert (ours - theirs).abs().mean() < 0.01 * (theirs - start).abs().mean()
