"""How well predictions rank rows. Every array is [distinct predictions], ascending: a total over the rows at each."""

import math

import numpy as np
from sklearn.metrics import roc_auc_score

from honam.arrays import Floats

LIFT_SHARE = 0.1


def reported_auroc(positives: Floats, negatives: Floats) -> float:
    """scikit-learn's, so that a stored figure equals a validator's own to the last digit."""
    if not positives.any() or not negatives.any():
        return math.nan
    labels, ranks = np.repeat([1, 0], len(positives)), np.tile(np.arange(len(positives)), 2)
    return float(roc_auc_score(labels, ranks, sample_weight=np.concatenate([positives, negatives])))


def auroc(positives: Floats, negatives: Floats) -> float:
    """The same up to rounding, with no sort: for the jackknife and the mask search, which need thousands."""
    pairs = positives.sum() * negatives.sum()
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs) if pairs else math.nan


def average_precision(positives: Floats, negatives: Floats) -> float:
    if not positives.any() or not negatives.any():
        return math.nan
    found, flagged = np.cumsum(positives[::-1]), np.cumsum((positives + negatives)[::-1])
    precision = np.divide(found, flagged, out=np.zeros(len(found)), where=flagged > 0)
    return float(positives[::-1] @ precision / found[-1])


def kolmogorov_smirnov(positives: Floats, negatives: Floats) -> float:
    if not positives.any() or not negatives.any():
        return math.nan
    return float(np.abs(np.cumsum(positives) / positives.sum() - np.cumsum(negatives) / negatives.sum()).max())


def lorenz_gini(amounts: Floats, exposures: Floats) -> float:
    """Twice the area between the diagonal and the Lorenz curve of the amounts, in the order of the predictions."""
    return 2 * auroc(amounts, exposures) - 1


def lift(amounts: Floats, exposures: Floats) -> float:
    """The mean outcome in the tenth of the exposure that has the highest predictions, over the mean in all of it."""
    if not amounts.any():
        return math.nan
    exposed, gained = (np.cumsum(np.append(0.0, values[::-1])) / values.sum() for values in (exposures, amounts))
    return float(np.interp(LIFT_SHARE, exposed, gained) / LIFT_SHARE)
