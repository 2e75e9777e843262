"""The dense HONAM's one-row kernel: the batch kernels, chained inside one compiled call."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled
from honam.kernels.locate import locate_rows
from honam.kinds.dense.loops import score_rows, top_terms_of_rows
from honam.kinds.row_kernel import pack_row


@compiled
def explain_row(
    values: Floats, count: int, buffer: Floats, baseline: float, points: Floats, layout: Ints, vectors: Floats,
    weights: Floats, linear: Floats, constant: Floats, centres: Floats, main_table: Floats, term_features: Ints,
    coefficients: Floats, coefficient_of: Ints, scales: Floats,
) -> bool:  # fmt: skip
    """As `RowKernel` describes. `Grid` and `KernelTables` give the shapes."""
    features = len(values)
    positions, flags = np.empty((1, features)), np.zeros((1, features), np.int8)
    if locate_rows(0, 1, points, layout, values.reshape(features, 1), positions, flags):
        return False
    scores, mains = np.empty((1, 1)), np.empty((1, features))
    indices, interactions = np.empty((1, count), np.int64), np.empty((1, count))
    score_rows(0, 1, positions, vectors, weights, linear, constant, scores)
    top_terms_of_rows(
        0, 1, positions, np.zeros(1, np.int64), vectors, centres, main_table, term_features, coefficients,
        coefficient_of, scales, mains, indices, interactions,
    )  # fmt: skip
    pack_row(buffer, baseline, scores, mains, indices, interactions)
    return True
