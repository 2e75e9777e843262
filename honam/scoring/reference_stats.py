"""Statistics of a reference population: mean attributions for reasons, and score deciles for drift."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from honam.arrays import Floats, Tensors
from honam.kernels.locate import density_of
from honam.kinds.interface import Kernel
from honam.kinds.validation import checked_tensor
from honam.schema.columns import MIN_DISCLOSED_PEOPLE
from honam.schema.links import NUMPY
from honam.schema.target import Target

SCORE_BINS, MEAN_BINS = 10, 200
CUTOFF_SHARE, MIN_ROWS_AT_CUTOFF = 0.05, 30
MAX_REFERENCE_ROWS, MIN_ROWS, WORK_BUDGET = 20_000, 200, 100_000_000


@dataclass(frozen=True, eq=False)
class ReferenceStats:
    """Each is None where there were no rows to measure it on."""

    score_edges: Floats | None = None
    """[outputs, bins − 1]: the deciles of the score."""
    score_shares: Floats | None = None
    """[outputs, bins], which ties can make uneven."""
    reference_all: Floats | None = None
    """[features]: the mean attribution, for the favourable class."""
    reference_cutoff: Floats | None = None
    """[features]: the same over the rows that only just get a favourable decision."""
    score_rows: Floats | None = None
    """[1]: how many rows the score's deciles were measured on."""
    row_counts: Floats | None = None
    """[table rows]: how many rows lie at each. Like the deciles it is unweighted, as recorded requests are."""
    score_means: Floats | None = None
    """[2, bins], for one output: the score of each small bin's mean prediction, and its weight. `calibrate` uses it."""

    def filled_from(self, other: Self) -> Self:
        """A copy that takes from `other` whatever this lacks."""
        return replace(other, **{name: value for name, value in vars(self).items() if value is not None})

    def tensors(self) -> Tensors:
        return {name: np.ascontiguousarray(tensor) for name, tensor in vars(self).items() if tensor is not None}

    @classmethod
    def from_tensors(cls, features: int, outputs: int, table_rows: int, tensors: Tensors) -> Self:
        lengths = {"reference_all": features, "reference_cutoff": features, "score_rows": 1, "row_counts": table_rows}
        shapes: dict[str, tuple[int | None, ...]] = {
            name: (length,) for name, length in lengths.items() if name in tensors
        }
        if "score_edges" in tensors:
            shapes |= {"score_edges": (outputs, SCORE_BINS - 1), "score_shares": (outputs, SCORE_BINS)}
        if "score_means" in tensors:
            shapes["score_means"] = 2, None
        return cls(**{name: checked_tensor(tensors, name, np.float64, *shape) for name, shape in shapes.items()})


def max_explained_rows(work_per_row: int) -> int:
    """How many rows a summary may explain."""
    return int(np.clip(WORK_BUDGET // work_per_row, MIN_ROWS, MAX_REFERENCE_ROWS))


def fit_reference_stats(
    kernel: Kernel, target: Target, positions: Floats, scores: Floats, weights: Floats, table_rows: int, max_rows: int
) -> ReferenceStats:
    """From positions [rows, features], scores [rows, outputs] and weights [rows]. It explains `max_rows` at most."""
    edges = np.quantile(scores, np.arange(1, SCORE_BINS) / SCORE_BINS, axis=0, method="inverted_cdf").T
    edges = edges + 1e-9 * (1 + np.abs(edges))  # off any tie, so that another processor's rounding cannot cross one
    for_drift = ReferenceStats(
        score_edges=edges,
        score_shares=score_shares(edges, scores),
        score_rows=np.array([len(scores)], np.float64),
        row_counts=density_of(positions, np.ones(len(positions)), table_rows) * len(positions),
        score_means=_score_means(target, scores[:, 0], weights) if target.outputs == 1 else None,
    )
    if target.favourable is None:
        return for_drift

    def mean_attribution(rows: np.ndarray) -> Floats | None:
        rows = np.random.default_rng(0).permutation(rows)[:max_rows]
        if not len(rows):
            return None
        attributions = kernel.attributions(positions[rows], np.full(len(rows), target.favourable_output))
        return np.asarray(np.average(attributions, axis=0, weights=weights[rows]))

    favoured = target.favours(scores)
    passing = np.flatnonzero([] if favoured is None else favoured)
    nearest = passing[np.argsort(target.margin(scores[passing]), kind="stable")]
    count = max(MIN_ROWS_AT_CUTOFF, round(CUTOFF_SHARE * len(scores)))
    return replace(
        for_drift,
        reference_all=mean_attribution(np.arange(len(scores))),
        reference_cutoff=mean_attribution(nearest[:count]),
    )


def _score_means(target: Target, scores: Floats, weights: Floats) -> Floats:
    order = np.argsort(scores, kind="stable")
    order = order[weights[order] > 0]
    means = []
    for rows in np.array_split(order, np.clip(len(order) // MIN_DISCLOSED_PEOPLE, 1, MEAN_BINS)):
        mean = float(np.average(scores[rows], weights=weights[rows]))
        if target.link.multiplies:  # the top bin can be wide, and would fall short at its mean score
            mean = target.link.score(np.average(target.link.inverse(NUMPY, scores[rows]), weights=weights[rows]))
        means.append((mean, weights[rows].sum()))
    return np.array(means).T


def score_shares(edges: Floats, scores: Floats) -> Floats:
    """[outputs, bins]: the share of the rows between each pair of edges."""
    bins = [np.searchsorted(own, column) for own, column in zip(edges, scores.T, strict=True)]
    counts = np.array([np.bincount(column, minlength=SCORE_BINS) for column in bins], np.float64)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
