"""Ranks the teacher's interactions by how much of the student's error each would remove.

This is orthogonal matching pursuit: a candidate is credited only with what the main effects and the interactions
already chosen could not take up.
"""

from collections.abc import Collection

import numpy as np
from scipy import linalg, sparse

from honam.arrays import Floats, Ints
from honam.fit.compact.design import TermDesign, hat_functions
from honam.fit.compact.sample import DistillationSample
from honam.kinds.dense.cpu import DenseCpuKernel
from honam.kinds.dense.function import DenseFunction
from honam.kinds.dense.layout import build_kernel_tables
from honam.kinds.terms import Term, as_array, as_tuples

MAX_CANDIDATES = 400
SCREENING_ROWS, RANKING_ROWS = 256, 10_000
MAIN_RESOLUTION, MAX_MAIN_FUNCTIONS = 8, 64
MAIN_RIDGE = 3.0
MIN_OWN_SHARE = 0.02  # of a candidate's variance: one that is nearly a copy of the others must not look strong


class Candidates:
    def __init__(
        self, sample: DistillationSample, teacher: DenseFunction, mains: list[TermDesign], *, max_size: int
    ) -> None:
        count, outputs = sample.weights.shape
        self._sample = sample
        self._rows = _spread_rows(count, RANKING_ROWS // outputs)
        self._scales = np.sqrt(sample.weights[self._rows].mean(axis=1, keepdims=True))
        self._terms = _shortlist(sample, teacher, {design.term[0] for design in mains}, max_size)
        self._values = _term_values(teacher, self._terms, sample.positions[self._rows], outputs)
        self._values *= self._scales / sample.problem.scale
        self._gram = self._gram_without_mains(mains)
        self._floors = MIN_OWN_SHARE * (self._values**2).sum(axis=(0, 1)) + 1e-30
        self._is_open = np.ones(len(self._terms), bool)

    def pop_best(self, student_scores: Floats) -> Term | None:
        """Given the student's scores as [rows, estimators, outputs]. None when no candidate is left."""
        if not self._is_open.any():
            return None
        errors = (self._sample.teacher_scores[self._rows] - student_scores[self._rows]).mean(axis=1)
        weighted = errors * self._sample.weights[self._rows] / self._scales
        variances = self._gram.diagonal() + self._floors
        gains = np.tensordot(weighted.T, self._values, 2) ** 2 / variances
        best = int(np.where(self._is_open, gains, -1).argmax())
        self._gram = self._gram - np.outer(self._gram[best], self._gram[best]) / variances[best]
        self._is_open[best] = False
        return self._terms[best]

    def _gram_without_mains(self, mains: list[TermDesign]) -> Floats:
        """[candidates, candidates]: their inner products, less what smooth main effects explain of them."""
        blocks = [design.interpolation[self._rows] @ hat_functions(design.axes[0], MAIN_RESOLUTION) for design in mains]
        basis = sparse.hstack([block[:, :MAX_MAIN_FUNCTIONS] for block in blocks], format="csr") * self._scales
        root = linalg.cholesky((basis.T @ basis).toarray() + MAIN_RIDGE * np.eye(basis.shape[1]), lower=True)
        gram = np.zeros((len(self._terms), len(self._terms)))
        for values in self._values:
            explained = linalg.solve_triangular(root, basis.T @ values, lower=True)
            gram += values.T @ values - explained.T @ explained
        return gram


def _shortlist(
    sample: DistillationSample, teacher: DenseFunction, features: Collection[int], max_size: int
) -> list[Term]:
    """The largest of the teacher's interactions among these features."""
    terms = [term for term in as_tuples(teacher.interactions) if len(term) <= max_size and set(term) <= set(features)]
    if len(terms) <= MAX_CANDIDATES:
        return terms
    rows = _spread_rows(len(sample.rows), SCREENING_ROWS)
    values = _term_values(teacher, terms, sample.positions[rows], sample.problem.outputs)
    sizes = np.einsum("ro,ort->t", sample.weights[rows], values**2)
    return [terms[index] for index in np.sort(np.argsort(-sizes, kind="stable")[:MAX_CANDIDATES])]


def _term_values(teacher: DenseFunction, terms: list[Term], positions: Floats, outputs: int) -> Floats:
    """[outputs, rows, terms]"""
    padded = as_array(terms, teacher.order)
    kernel = DenseCpuKernel(
        build_kernel_tables(teacher.vectors, teacher.weights, teacher.means, teacher.schema.starts, padded)
    )
    return np.stack([kernel.contributions(positions, np.full(len(positions), output))[1] for output in range(outputs)])


def _spread_rows(count: int, wanted: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(count)[:wanted])
