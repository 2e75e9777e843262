"""The dense HONAM's one-row kernel: the batch kernels, chained inside one compiled call."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled_for_one_row
from honam.kernels.locate import locate_rows
from honam.kernels.ranking import listed_sums
from honam.kinds.dense.loops import attributions_of_rows, score_rows, top_terms_of_rows
from honam.kinds.evaluation import HIGHEST
from honam.kinds.row_kernel import pack_row


@compiled_for_one_row
def explain_row(
    values: Floats, offset: float, output: int, count: int, wants_attributions: bool, buffer: Floats, points: Floats,
    layout: Ints, vectors: Floats, weights: Floats, linear: Floats, constant: Floats, centres: Floats,
    main_table: Floats, term_features: Ints, coefficients: Floats, coefficient_of: Ints, scales: Floats,
    quadrature: Floats,
) -> None:  # fmt: skip
    """As `RowKernel` describes. `Grid` and `KernelTables` give the shapes."""
    features = len(layout)
    positions, flags = np.empty((1, features)), np.zeros((1, features), np.int8)
    locate_rows(0, 1, points, layout, values.reshape(-1, 1), positions, flags)
    scores, mains = np.empty((1, len(constant))), np.empty((1, features))
    score_rows(0, 1, positions, vectors, weights, linear, constant, scores)
    outputs = np.full(1, scores[0].argmax() if output == HIGHEST else output)
    indices, interactions = np.empty((1, count), np.int64), np.empty((1, count))
    top_terms_of_rows(
        0, 1, positions, outputs, vectors, centres, main_table, term_features, coefficients, coefficient_of, scales,
        mains, indices, interactions,
    )  # fmt: skip
    attributions = np.empty((int(wants_attributions), features))
    if wants_attributions:
        attributions_of_rows(0, 1, positions, outputs, vectors, centres, weights, linear, quadrature, attributions)
    sums = listed_sums(mains, interactions)
    pack_row(buffer, offset, flags, scores, outputs[0], positions, mains, indices, interactions, sums[0], attributions)
