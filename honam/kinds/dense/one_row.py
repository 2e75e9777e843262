"""One row from its values to its strongest terms in one compiled call, as dispatch costs more than the sums."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled
from honam.kernels.locate import locate_rows
from honam.kernels.logistic import two_class_probabilities
from honam.kernels.ranking import remainders
from honam.kinds.dense.cpu import score_rows, strongest_of_rows


@compiled
def explain_row(
    values: Floats, count: int, baseline: float, points: Floats, layout: Ints, vectors: Floats, weights: Floats,
    linear: Floats, constant: Floats, centres: Floats, main_table: Floats, members: Ints, coefficients: Floats,
    coefficient_of: Ints, scales: Floats, figures: Floats,
) -> bool:  # fmt: skip
    """For a model of one output. It answers False, and leaves `figures` alone, if a value needs a warning.

    `figures` gets the score, the remainder, two probabilities, the main effects, and then the strongest terms' values
    and their indices.
    """
    features = len(values)
    positions, flags = np.empty((1, features)), np.zeros((1, features), np.int8)
    if locate_rows(0, 1, points, layout, values.reshape(features, 1), positions, flags):
        return False
    scores, mains = np.empty((1, 1)), np.empty((1, features))
    indices, terms = np.empty((1, count), np.int64), np.empty((1, count))
    score_rows(0, 1, positions, vectors, weights, linear, constant, scores)
    strongest_of_rows(
        0, 1, positions, np.zeros(1, np.int64), vectors, centres, main_table, members, coefficients, coefficient_of,
        scales, mains, indices, terms,
    )  # fmt: skip
    figures[0], figures[1] = scores[0, 0], remainders(scores[0] - baseline, mains, terms)[0]
    figures[2:4] = two_class_probabilities(scores)[0]
    figures[4 : 4 + features] = mains[0]
    for rank in range(count):
        figures[4 + features + rank], figures[4 + features + count + rank] = terms[0, rank], indices[0, rank]
    return True
