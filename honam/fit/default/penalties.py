"""L2 penalties that decay from round to round, so that a fit follows a regularisation path."""

import numpy as np

from honam.arrays import Floats
from honam.fit.default.basis import Basis
from honam.fit.default.families import Family
from honam.fit.problem import Problem

PENALTY_DECAY = 0.8


def penalties_for(problem: Problem, basis: Basis, family: Family, rounds_done: int, parameters: Floats) -> Floats:
    """L2 weights, shaped like `parameters`. They depend on one estimator alone, so its validation fold stays unseen."""
    outputs, units, decay = problem.outputs, len(basis.means), PENALTY_DECAY**rounds_done
    heights = np.where(basis.interacts > 0, basis.interacts, 1)[:, None]
    mains = np.full((units, 1), max(family.main_penalty * decay, family.min_main_penalty), float)
    interactions = family.interaction_penalty * decay / heights**2
    if rounds_done:
        mains *= adaptive_l2_weights(parameters[:units, :outputs], basis, family)
        interactions *= adaptive_l2_weights(parameters[:units, outputs:] / heights, basis, family)
    penalties = np.zeros_like(parameters)
    penalties[:units, :outputs], penalties[:units, outputs:] = mains / problem.rows, interactions / problem.rows
    return penalties


def adaptive_l2_weights(coefficients: Floats, basis: Basis, family: Family) -> Floats:
    """[units, channels] to [units, 1] multipliers, above 1 for small coefficients. Reweighted L2 acts as a lasso."""
    counts = np.diff(basis.unit_starts)
    squares = np.einsum("uc,uc->u", coefficients, coefficients) + 1e-12
    norms = np.sqrt(np.add.reduceat(squares, basis.unit_starts[:-1]))
    by_feature = 1.2 / (norms / np.sqrt(np.mean(norms**2)) + 0.2)
    by_unit = 1.5 / (np.sqrt(squares) / np.repeat(norms / np.sqrt(counts), counts) + 0.5)
    return np.asarray(np.repeat(by_feature**family.feature_adaptivity, counts) * by_unit**family.unit_adaptivity)[
        :, None
    ]
