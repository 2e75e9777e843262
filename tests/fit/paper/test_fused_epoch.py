from copy import deepcopy

import pytest

from honam.fit.paper.fused_epoch import FusedEpoch
from honam.schema.distributions import Binomial, Multinomial, Normal
from tests.support.simulations import paper_network, small_problem


@pytest.mark.parametrize(
    ("loss", "options"),
    [
        (Normal(), {"order": 1}),
        (Binomial(), {"order": 4}),
        (Multinomial(), {"order": 2, "unit": "exu", "relu_n": 1}),
        (Normal(), {"order": 3, "unit": "expdive", "joint": 3, "relu_n": 0.5}),
        (Multinomial(), {"order": 3}),
    ],
)
def test_the_fused_epoch_follows_autograd(loss, options):
    problem = small_problem(loss)
    settings, trainer, network = paper_network(problem, **options)
    twin, before, batches = deepcopy(network), deepcopy(network), trainer.batches(20)
    FusedEpoch(problem, settings, network, 1e-3)(batches)
    trainer.adam(twin, 1e-3)(batches)
    for ours, theirs, start in zip(network.parameters(), twin.parameters(), before.parameters(), strict=True):
        assert (ours - theirs).abs().mean() < 0.01 * (theirs - start).abs().mean()
