from dataclasses import replace

import numpy as np

from honam.fit.compact.sample import DistillationSample
from honam.fit.default.residual_screening import find_interacting_features
from honam.fit.prepare import make_problem
from honam.schema.infer import infer_columns
from honam.schema.inputs import Schema
from tests.support.random_models import REGRESSION
from tests.support.simulations import uniform_frame


def test_only_the_feature_that_acts_through_a_partner_is_found():
    rng, x = uniform_frame(0, 2000, "abcdefghijkl")
    y = 2 * x.a + x.b * np.sign(x.h) + rng.normal(size=len(x))
    problem = make_problem(Schema(infer_columns(x, 32)), x, REGRESSION, y.to_numpy())
    blind_scores = np.zeros((len(x), 2, 1))
    sample = DistillationSample(problem, np.arange(len(x)), problem.positions, np.arange(len(x)) % 2, blind_scores)
    assert find_interacting_features(sample, partners=[0, 1], dropped=range(2, 12)) == [7]
    shuffled = replace(sample, problem=replace(problem, outcomes=rng.permutation(problem.outcomes)))
    assert find_interacting_features(shuffled, partners=[0, 1], dropped=range(2, 12)) == []
