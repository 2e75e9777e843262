"""One term's part in the regression: its axes, where rows fall on them, and the basis of its corrections."""

from dataclasses import dataclass
from functools import reduce
from math import log, prod

import numpy as np
from scipy import sparse

from honam.arrays import Floats, Ints
from honam.fit.problem import Problem
from honam.kernels.locate import density_of
from honam.kinds.compact.tables import TableAxis
from honam.kinds.terms import Term
from honam.schema.columns import Column

MAX_AXIS_LEVELS = 64
MIN_CELLS, MAX_PAIR_CELLS, MAX_CELLS = 1024, 4096, 1728
CONSTRAINED_CELLS = {2: 144, 3: 343, 4: 625}  # by term size: in a fine table, noise would make the worst step
COARSEST, RESOLUTION_STEP = 2, 5
DECAY = 0.25  # a hat at resolution L is L^−DECAY high, so that the ridge penalty prefers smooth corrections


@dataclass(frozen=True)
class TermDesign:
    term: Term
    axes: tuple[TableAxis, ...]
    densities: tuple[Floats, ...]
    """For each axis, [cells]: the share of the training rows at each."""
    interpolation: sparse.csr_array
    """[sample rows, cells]: times the flattened table, it gives the term's value in each row."""
    basis: sparse.csr_array
    """[cells, coefficients]: products of hat functions, from coarse to as fine as the cells."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)


def design_term(problem: Problem, term: Term, positions: Floats, *, is_constrained: bool = False) -> TermDesign:
    """`positions` is [sample rows, features]. A term is constrained if it holds a monotone feature."""
    return design_on(problem, term, _choose_axes(problem, term, is_constrained), positions)


def design_on(problem: Problem, term: Term, axes: tuple[TableAxis, ...], positions: Floats) -> TermDesign:
    densities = tuple(axis_density(problem, feature, axis) for feature, axis in zip(term, axes, strict=True))
    on_axes = cell_positions(problem, term, axes, positions)
    return TermDesign(term, axes, densities, _interpolation_matrix(axes, on_axes), _basis(axes))


def axis_density(problem: Problem, feature: int, axis: TableAxis) -> Floats:
    """[cells]: the share of the training rows at each, among those that have an effect of their own."""
    density = density_of(axis.cell_positions[:, None], problem.density[problem.schema.rows_of(feature)], axis.size)
    return np.append(density[:-1] / (1 - density[-1] or 1.0), 0)


def cell_positions(problem: Problem, term: Term, axes: tuple[TableAxis, ...], positions: Floats) -> list[Floats]:
    """From positions as [rows, features], each axis's cell positions as [rows]."""
    return [
        np.interp(
            positions[:, feature] - problem.schema.starts[feature], np.arange(axis.column.size), axis.cell_positions
        )
        for feature, axis in zip(term, axes, strict=True)
    ]


def count_rows(problem: Problem, term: Term, axes: tuple[TableAxis, ...]) -> Ints:
    """[*cells]: how many of all the training rows lie nearest each cell."""
    on_axes, shape = cell_positions(problem, term, axes, problem.positions), tuple(axis.size for axis in axes)
    nearest = np.ravel_multi_index([np.rint(each).astype(np.int64) for each in on_axes], shape)
    return np.bincount(nearest, minlength=prod(shape)).reshape(shape)


def count_people(problem: Problem, feature: int, axis: TableAxis) -> Floats:
    """[cells]: how many people lie at each. One whose rows lie at several is shared among them."""
    (on_axis,) = cell_positions(problem, (feature,), (axis,), problem.positions)
    if problem.people is None:
        return len(on_axis) * density_of(on_axis[:, None], np.ones(len(on_axis)), axis.size)
    _, person, rows = np.unique(problem.people, return_inverse=True, return_counts=True)
    return len(rows) * density_of(on_axis[:, None], 1 / rows[person], axis.size)


def _choose_axes(problem: Problem, term: Term, is_constrained: bool) -> tuple[TableAxis, ...]:
    """A main effect keeps every level. An interaction's features share a budget of cells, smallest first."""
    columns = {feature: problem.schema.columns[feature] for feature in term}
    counts = {feature: column.levels for feature, column in columns.items()}
    if len(term) > 1:
        budget = float(
            np.clip(problem.rows / 2 / problem.outputs, MIN_CELLS, MAX_PAIR_CELLS if len(term) == 2 else MAX_CELLS)
        )
        if is_constrained:
            budget = CONSTRAINED_CELLS[len(term)]
        # Ordered categories keep every level, since a cell that the rarer ones shared would have no place in the order.
        whole = {feature for feature, column in columns.items() if column.type.is_ordered and column.type.is_text}
        for place, feature in enumerate(sorted(term, key=lambda feature: (feature not in whole, counts[feature]))):
            fair_share = max(2, round(budget ** (1 / (len(term) - place))))
            if feature not in whole:
                counts[feature] = min(counts[feature], fair_share, MAX_AXIS_LEVELS)
            budget /= max(1, counts[feature])
    axes = []
    for feature, column in columns.items():
        if column.is_continuous:
            levels = np.union1d(_spread_knots(column, counts[feature]), problem.step_levels(feature))
        elif counts[feature] == column.levels:
            levels = np.arange(column.levels)
        else:
            shares = problem.density[problem.schema.rows_of(feature)][: len(column.categories)]
            levels = np.sort(np.argsort(-shares, kind="stable")[: counts[feature] - 1])
        axes.append(TableAxis(column, levels))
    return tuple(axes)


def _spread_knots(column: Column, count: int) -> Ints:
    """Evenly ranked ones. Where the knots are round numbers, the roundest near each of those."""
    places = np.linspace(0, column.levels - 1, count)
    if not column.has_round_knots or count < 2:
        return places.round().astype(np.int64)
    distances = np.abs(np.arange(column.levels) - places[1:-1, None]) / places[1]
    roundest = np.where(distances <= 0.5, column.knot_digits + distances, np.inf).argmin(axis=1)
    return np.union1d(roundest, [0, column.levels - 1])


def _interpolation_matrix(axes: tuple[TableAxis, ...], on_axes: list[Floats]) -> sparse.csr_array:
    rows = len(on_axes[0])
    cells, weights = np.zeros((rows, 1), np.int32), np.ones((rows, 1), np.float32)
    for axis, position in zip(axes, on_axes, strict=True):
        low = position.astype(np.int32)[:, None]
        above = (position[:, None] - low).astype(np.float32)
        cells = cells * axis.size + low
        if above.any():
            cells = np.hstack([cells, cells + (above > 0)])
            weights = np.hstack([weights * (1 - above), weights * above])
    row_starts = np.arange(rows + 1, dtype=np.int32) * cells.shape[1]
    matrix = sparse.csr_array((weights.ravel(), cells.ravel(), row_starts), (rows, prod(axis.size for axis in axes)))
    matrix.eliminate_zeros()
    return matrix


def _basis(axes: tuple[TableAxis, ...]) -> sparse.csr_array:
    finest = max((len(axis.levels) - 1 for axis in axes if axis.column.is_continuous), default=1)
    finest = max(finest, COARSEST)
    count = 1 + round(log(finest / COARSEST, RESOLUTION_STEP))
    resolutions = np.geomspace(finest, COARSEST, count).round().astype(int).tolist()
    blocks = [
        reduce(sparse.kron, (hat_functions(axis, resolution) for axis in axes)) * float(resolution) ** -DECAY
        for resolution in resolutions
    ]
    basis = sparse.hstack(blocks, format="csr", dtype=np.float32)
    basis.eliminate_zeros()
    return basis


def hat_functions(axis: TableAxis, resolution: int) -> sparse.csr_array:
    """[cells, functions]: hats spread evenly over the knots, and one function for each other cell but the average."""
    knots = len(axis.levels) if axis.column.is_continuous else 0
    if knots <= resolution + 1:
        return sparse.eye_array(axis.size, axis.size - 1, format="csr")
    distances = np.linspace(0, resolution, knots)[:, None] - np.arange(resolution + 1)
    matrix = np.zeros((axis.size, resolution + axis.size - knots))
    matrix[:knots, : resolution + 1] = np.maximum(1 - np.abs(distances), 0)
    matrix[knots:, resolution + 1 :] = np.eye(axis.size - knots, axis.size - knots - 1)
    return sparse.csr_array(matrix)
