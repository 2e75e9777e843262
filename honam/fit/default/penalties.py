"""L2 penalties that ease from round to round, so that a fit walks from simple models to complex ones."""

import numpy as np

from honam.arrays import Floats
from honam.fit.default.basis import Basis
from honam.fit.default.families import Family
from honam.fit.problem import Problem

EASING = 0.8


def penalties_for(problem: Problem, basis: Basis, family: Family, rounds_done: int, parameters: Floats) -> Floats:
    """One for each of a member's parameters. They depend on that member alone, so its fold stays unseen."""
    outputs, units, easing = problem.outputs, len(basis.means), EASING**rounds_done
    heights = np.where(basis.interacts > 0, basis.interacts, 1)[:, None]
    mains = np.full((units, 1), max(family.main_penalty * easing, family.least_main_penalty), float)
    interactions = family.interaction_penalty * easing / heights**2
    if rounds_done:
        mains *= _neglect(parameters[:units, :outputs], basis, family)
        interactions *= _neglect(parameters[:units, outputs:] / heights, basis, family)
    penalties = np.zeros_like(parameters)
    penalties[:units, :outputs], penalties[:units, outputs:] = mains / problem.rows, interactions / problem.rows
    return penalties


def _neglect(coefficients: Floats, basis: Basis, family: Family) -> Floats:
    """[units, channels] to [units, 1]: above 1 where little has been learned. Reweighted so, L2 acts as a lasso."""
    counts = np.diff(basis.unit_starts)
    squares = np.einsum("uc,uc->u", coefficients, coefficients) + 1e-12
    sizes = np.sqrt(np.add.reduceat(squares, basis.unit_starts[:-1]))
    by_feature = 1.2 / (sizes / np.sqrt(np.mean(sizes**2)) + 0.2)
    by_unit = 1.5 / (np.sqrt(squares) / np.repeat(sizes / np.sqrt(counts), counts) + 0.5)
    return np.asarray(np.repeat(by_feature**family.feature_focus, counts) * by_unit**family.unit_focus)[:, None]
