"""L2 penalties that ease from round to round, so that a fit walks from simple models to complex ones."""

from typing import Any

import numpy as np

from honam.arrays import Floats
from honam.fit.default.basis import Basis
from honam.fit.problem import Problem


class Penalties:
    def __init__(self, problem: Problem, basis: Basis, family: Any) -> None:
        self._problem, self._basis, self._family = problem, basis, family

    def at(self, done: int, parameters: Floats) -> Floats:
        family, outputs, units = self._family, self._problem.outputs, len(self._basis.means)
        easing = family.easing**done
        penalties = np.zeros_like(parameters)
        additive = max(family.additive * easing, family.additive_floor)
        penalties[:units, :outputs] = additive * self._relevance(parameters[:units, :outputs], done)
        penalties[:units, outputs:] = family.interaction * easing * self._relevance(parameters[:units, outputs:], done)
        penalties[units:-1] = family.head * easing
        penalties /= self._problem.rows
        return penalties

    def _relevance(self, coefficients: Floats, done: int) -> Floats:
        starts = self._basis.unit_starts
        if not done:
            return np.ones((1, 1))
        sizes = np.sqrt(np.add.reduceat(np.einsum("uc,uc->u", coefficients, coefficients), starts[:-1])) + 1e-6
        typical = np.sqrt(np.mean(sizes**2))
        return np.repeat((1.2 * typical / (sizes + 0.2 * typical)) ** self._family.sparsity, np.diff(starts))[:, None]
