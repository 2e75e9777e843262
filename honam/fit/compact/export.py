"""Turns a fitted student into the function that is stored and served."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt

from honam.arrays import Floats, Ints
from honam.fit.compact.coarse_axes import CoarseAxis
from honam.fit.compact.design import TermDesign, count_rows
from honam.fit.compact.monotone import repair
from honam.fit.compact.student import Student
from honam.fit.problem import Problem
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table
from honam.schema.columns import MIN_DISCLOSED_PEOPLE

NEGLIGIBLE = 1e-9  # of the score's scale: a table within this is rounding, as a constant feature's is


def compact_function(
    problem: Problem, student: Student, *, order: int, directions: Mapping[int, int]
) -> CompactFunction:
    """`directions` is 1 or −1 for each monotone feature. A mean of monotone estimators is monotone too."""
    raw_intercepts, raw_tables = student.split(student.cells(student.coefficients).astype(np.float64))
    intercepts = raw_intercepts * problem.scale + problem.shift
    tables = [
        centred(design.densities, table * problem.scale)
        for design, table in zip(student.designs, raw_tables, strict=True)
    ]
    if problem.outputs > 1:
        # Softmax ignores what the classes share, so explanations must not show it.
        for array in (intercepts, *tables):
            array -= array.mean(axis=-1, keepdims=True)
    for feature, direction in directions.items():
        repair(student.designs, tables, feature, direction)
    stored = [
        _stored_table(problem, design, table)
        for design, table in zip(student.designs, tables, strict=True)
        if np.abs(table).max() > NEGLIGIBLE * problem.scale
    ]
    schema = problem.schema.with_optional_except({feature for table in stored for feature in table.features})
    function = CompactFunction(schema, order, intercepts.mean(axis=0), intercepts, stored, directions)
    if not problem.loss.link.multiplies:
        return function
    intercepts += _log_link_correction(problem, function)
    return CompactFunction(schema, order, intercepts.mean(axis=0), intercepts, stored, directions)


def _stored_table(problem: Problem, design: TermDesign, table: Floats) -> Table:
    axes = tuple(axis.stored for axis in design.axes)
    counts = count_rows(problem, design.term, axes)
    if isinstance(design.axes[0], CoarseAxis):
        table = Table.at_cells(table, [axis.cell_positions[axis.stored.rows] for axis in design.axes])
        counts = _without_small(counts)
    return Table(design.term, axes, table.mean(axis=-2), counts, table.astype(np.float32))


def _without_small(counts: Ints) -> Ints:
    """A cell with only a few rows would point at them, so they are counted in the nearest fuller one."""
    is_small = counts < min(MIN_DISCLOSED_PEOPLE, counts.max())
    nearest = np.ravel_multi_index(distance_transform_edt(is_small, return_indices=True)[1], counts.shape)
    return np.bincount(nearest.ravel(), counts.ravel(), counts.size).astype(np.int64).reshape(counts.shape)


def _log_link_correction(problem: Problem, function: CompactFunction) -> Floats:
    """[1]: averaging logarithms loses some of the total. After this, a Poisson model's matches the training rows'."""
    scores = function.kernel("cpu", "centred").scores(problem.positions)[:, 0] - problem.shift
    return problem.loss.best_constant(problem.outcomes, problem.weights, problem.offsets + scores, outputs=1)


def centred(densities: Sequence[Floats], table: Floats) -> Floats:
    """The solver centres in float32. Masks and Shapley values are exact only if that is redone in float64."""
    for place, density in enumerate(densities):
        along_axis = np.moveaxis(table, place, 0)
        along_axis[:-1] -= np.tensordot(density, along_axis, 1)
    return table
