"""Log-odds to probabilities, compiled so that a row alone and in a batch get the same bits."""

import numpy as np

from honam.arrays import Floats
from honam.kernels.compiler import compiled


@compiled
def two_class_probabilities(scores: Floats) -> Floats:
    """[rows, 1] to [rows, 2]: the negative class, and then the positive one."""
    probabilities = np.empty((len(scores), 2))
    for row in range(len(scores)):
        odds, likelier = np.exp(-abs(scores[row, 0])), int(scores[row, 0] >= 0)
        probabilities[row, likelier], probabilities[row, 1 - likelier] = 1 / (1 + odds), odds / (1 + odds)
    return probabilities
