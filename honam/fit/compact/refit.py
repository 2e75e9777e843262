"""Fits a compact model's own terms, knots and groups of categories again, so that only its numbers move."""

from collections.abc import Mapping

import numpy as np

from honam.arrays import Ints
from honam.fit.compact.bootstrap import with_draws
from honam.fit.compact.coarse_axes import CoarseAxis
from honam.fit.compact.design import design_on
from honam.fit.compact.export import compact_function
from honam.fit.compact.monotone import solve_monotone
from honam.fit.compact.sample import DistillationSample
from honam.fit.compact.student import Student
from honam.fit.deadline import Deadline
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table, gather_alike
from honam.kinds.dense.ensemble import Ensemble


def refit(
    old: CompactFunction,
    sample: DistillationSample,
    teacher: Ensemble,
    directions: Mapping[int, int],
    seed: int,
    deadline: Deadline,
) -> tuple[CompactFunction, CompactFunction]:
    """The new function, and the same with the estimators that each left a fold out."""
    problem = sample.problem
    designs = [design_on(problem, term, axes, sample.positions) for term, axes in _free_cells(old, directions).items()]
    student = Student(sample, teacher, directions).with_designs(designs)
    student.converge()
    if directions:
        solve_monotone(student, directions, deadline)
    bagged = compact_function(problem, student, order=old.order, directions=directions)
    return with_draws(bagged, student, sample, len(old.used_features), seed), bagged


def _free_cells(old: CompactFunction, directions: Mapping[int, int]) -> dict[tuple[int, ...], tuple[CoarseAxis, ...]]:
    """Each table's axes as they were while it was fitted. A file gives each category of a group a cell of its own."""
    axes: dict[tuple[int, ...], tuple[CoarseAxis, ...]] = {}
    for term, table in reversed(old.tables.items()):
        required = np.empty(0, np.int64)
        if len(term) == 1 and term[0] in directions:  # it makes up for its interactions' steps, at their knots
            theirs = (own[other.index(term[0])].levels for other, own in axes.items() if term[0] in other)
            required = np.concatenate([required, *theirs])
        axes[term] = tuple(_coarse_axis(table, dimension, required) for dimension in range(len(term)))
    return dict(reversed(axes.items()))


def _coarse_axis(table: Table, dimension: int, required: Ints) -> CoarseAxis:
    stored = table.axes[dimension]
    column, cells = stored.column, np.moveaxis(table.values, dimension, 0)
    ordered = len(stored.levels) if column.type.is_ordered else 0
    groups = gather_alike(table.values, dimension, ordered)
    runs, others = [own for own in groups if own[0] < ordered], [own for own in groups if own[0] >= ordered]
    others = [own for own in others if cells[own[0]].any()]  # the rest get the average
    is_required = np.isin(stored.levels, required)
    if column.is_continuous:
        # A curve is flat before its first bend and after its last.
        bends = np.arange(min(runs[0][-1], runs[-1][0]), runs[-1][0] + 1)
        kept = np.union1d(bends, np.flatnonzero(is_required))
        knots = np.array(column.knots)[stored.levels]
        of_levels = np.interp(knots, knots[kept], np.arange(len(kept)))
    else:
        kept = np.union1d([run[0] for run in runs], np.flatnonzero(is_required)).astype(np.int64)
        of_levels = np.searchsorted(kept, np.arange(ordered), "right") - 1.0
    of_stored = np.full(stored.size, float(len(kept) + len(others)))
    of_stored[:ordered] = of_levels
    for cell, group in enumerate(others, len(kept)):
        of_stored[group] = cell
    firsts = kept if ordered else np.array([group[0] for group in others], np.int64)
    return CoarseAxis(column, stored.rows[firsts], stored, of_stored)
