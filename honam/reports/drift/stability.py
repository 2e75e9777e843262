"""The population stability index between two samples, and whether chance could explain it."""

from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.records.findings import Shift

MODERATE_PSI, MAJOR_PSI = 0.1, 0.25
MIN_SHARE = 1e-4


class Stability(NamedTuple):
    psi: float
    chance_psi: float
    """The mean index between two samples of these sizes from one population."""
    p_value: float

    def shift(self, significance: float) -> Shift:
        beyond_chance = self.psi - self.chance_psi
        if self.p_value > significance or beyond_chance < MODERATE_PSI:
            return "stable"
        return "moderate" if beyond_chance < MAJOR_PSI else "major"


def stability(reference: Floats, observed: Floats) -> Stability:
    """From each sample's number of rows in each bin, as [bins]."""
    from scipy.stats import chi2_contingency  # a server that only scores does without SciPy

    counts = np.array([reference, observed])
    counts = counts[:, counts.sum(axis=0) > 0]
    rows = counts.sum(axis=1, keepdims=True)
    shares = counts / rows
    # An empty bin counts as half a row, which keeps the logarithm finite, unless the other sample has less than that.
    floors = np.minimum(np.maximum(0.5 / rows, MIN_SHARE), shares[::-1])
    expected, found = np.maximum(shares, floors)
    return Stability(
        psi=float(((found - expected) * np.log(found / expected)).sum()),
        chance_psi=float((counts.shape[1] - 1) * (1 / rows).sum()),
        p_value=float(chi2_contingency(counts, correction=False, lambda_="log-likelihood").pvalue),
    )
