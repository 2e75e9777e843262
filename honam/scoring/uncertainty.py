"""A score's spread over a model's estimators, and the 95% interval that follows where those are bootstrap draws."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError
from honam.kinds.interface import ScoreFunction
from honam.schema.links import LINKS, NUMPY
from honam.schema.target import Target

SPREADS = 2.07  # Student's t at 97.5%, for a standard deviation that 32 draws give
CHUNK_SCORES = 2**16  # bounds the memory that the estimators' scores take


def uncertainty(
    function: ScoreFunction, target: Target, positions: Floats, scores: Floats, outputs: Ints
) -> tuple[Floats, Floats | None]:
    """The spread as [rows], and any interval as [rows, 2], of the amount or of the explained class's probability.

    `positions` is [rows, features], `scores` [rows, outputs], and `outputs` [rows]: the one that each row explains.
    """
    spreads, margins = np.zeros((2, len(scores)))
    step = max(1, CHUNK_SCORES // target.outputs)
    for first in range(0, max(1, len(scores)), step):
        rows = slice(first, first + step)
        estimates = function.estimator_scores(positions[rows])
        if estimates is None:
            raise InputError("invalid_option", "Only an ensemble, as the default recipe makes, has an uncertainty.")
        spreads[rows] = estimates[:, np.arange(estimates.shape[1]), outputs[rows]].std(axis=0)
        margins[rows] = SPREADS * _against_rest(estimates, outputs[rows]).std(axis=0)
    if not function.has_draws:
        return spreads, None
    link = LINKS["log-odds"] if target.outputs > 1 else target.link
    centres = _against_rest(scores, outputs)
    return spreads, link.inverse(NUMPY, np.column_stack([centres - margins, centres + margins]))


def _against_rest(scores: Floats, outputs: Ints) -> Floats:
    """[..., rows, outputs] to [..., rows]: the one score, or a class's log-odds against all the others."""
    if scores.shape[-1] == 1:
        return scores[..., 0]
    is_own = np.arange(scores.shape[-1]) == outputs[:, None]
    return np.asarray(scores[..., is_own] - np.logaddexp.reduce(np.where(is_own, -np.inf, scores), axis=-1))
