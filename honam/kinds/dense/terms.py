"""A dense HONAM's centred terms, in closed form."""

from collections.abc import Sequence

import numpy as np

from honam.arrays import Floats, Ints
from honam.kinds.dense.layout import term_coefficients
from honam.kinds.terms import Term
from honam.schema.inputs import Schema


def centred_term(schema: Schema, vectors: Floats, weights: Floats, term: Term, rows: Sequence[Ints]) -> Floats:
    """As `ScoreFunction.term_values`, from vectors [table rows, channels] and weights [outputs, order + 1, channels].

    The term is the sum over channels of its coefficient times the product of its features' centred vectors.
    """
    outputs, order = weights.shape[0], weights.shape[1] - 1
    if len(term) > order:
        return np.zeros((outputs, *map(len, rows)))
    means = vectors[schema.average_rows].astype(np.float64)
    *leading, last = (vectors[schema.starts[i] + own] - means[i] for i, own in zip(term, rows, strict=True))
    product = term_coefficients(weights, means, np.array([term]))[:, 0]
    for centred in leading:
        product = product[..., None, :] * centred
    return np.asarray(product @ last.T)
