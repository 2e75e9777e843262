"""Scores to probabilities, compiled so that a row alone and in a batch get the same bits."""

import numpy as np

from honam.arrays import Floats
from honam.kernels.compiler import compiled, over_rows


def class_probabilities(scores: Floats) -> Floats:
    """[rows, outputs] to [rows, classes]. One output is a log-odds, and gives the negative class and the positive."""
    probabilities = np.empty((len(scores), max(2, scores.shape[1])))
    over_rows(probabilities_of_rows, len(scores), np.ascontiguousarray(scores, np.float64), probabilities)
    return probabilities


@compiled
def probabilities_of_rows(first: int, stop: int, scores: Floats, probabilities: Floats) -> None:
    outputs = scores.shape[1]
    for row in range(first, stop):
        if outputs == 1:
            odds, likelier = np.exp(-abs(scores[row, 0])), int(scores[row, 0] >= 0)
            probabilities[row, likelier], probabilities[row, 1 - likelier] = 1 / (1 + odds), odds / (1 + odds)
            continue
        highest, total = scores[row, 0], 0.0
        for output in range(outputs):
            highest = max(highest, scores[row, output])
        for output in range(outputs):
            probabilities[row, output] = np.exp(scores[row, output] - highest)
            total += probabilities[row, output]
        for output in range(outputs):
            probabilities[row, output] /= total
