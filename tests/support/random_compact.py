"""Untrained compact models with random tables, and an independent way to read those tables."""

import numpy as np
import pandas as pd
from scipy.interpolate import RegularGridInterpolator

from honam.kernels.locate import density_of
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table, TableAxis
from honam.model.model import Model
from honam.schema.columns import Column
from honam.schema.encoder import Encoder
from honam.schema.inputs import Schema
from tests.support.random_models import REGRESSION, random_frame

KNOTS = (-2.5, -1.1, -0.9, 0.0, 0.2, 1.4, 2.5)
COLUMNS = (
    Column("n0", "numeric", knots=KNOTS, has_gaps=True),
    Column("n1", "numeric", knots=KNOTS[:3] + KNOTS[4:], special_codes=(-9.0, -8.0)),
    Column("n2", "numeric", knots=KNOTS),
    Column("n3", "numeric", knots=(-2.5, 2.5)),
    Column("colour", "categorical", categories=("blue", "green", "red"), pooled=("pink", "teal")),
    Column("flag", "boolean"),
)
INTERACTIONS = ((0, 1), (0, 4), (1, 2), (2, 3), (4, 5), (0, 1, 4), (1, 2, 5), (0, 1, 2, 4), (1, 3, 4, 5))
ESTIMATORS = 3
TRAINING_ROWS = 5
"""The tables are centred over the frame's first rows, few enough that every combination of their values is scored."""


def compact_frame(rng, rows=40):
    frame = random_frame(rng, rows)
    frame.loc[1::6, "n1"], frame.loc[8::12, "n1"], frame.loc[2::9, "colour"] = -9, -8, "teal"
    return frame


def random_compact(seed, order, target=REGRESSION, optional=()):
    """It has the `INTERACTIONS` that `order` allows, and no term that holds an `optional` feature."""
    rng = np.random.default_rng(seed)
    frame, schema = compact_frame(rng), Schema(COLUMNS, optional=tuple(optional))
    training = frame[:TRAINING_ROWS]
    terms = [(feature,) for feature in range(len(COLUMNS))] + [term for term in INTERACTIONS if len(term) <= order]
    tables = [
        _random_table(rng, term, training, target.outputs)
        for term in terms
        if not any(schema.names[feature] in optional for feature in term)
    ]
    baselines = rng.normal(size=(ESTIMATORS, target.outputs))
    function = CompactFunction(schema, order, baselines.mean(axis=0), baselines, tables)
    density = density_of(Encoder(schema).encode(training).positions, np.ones(TRAINING_ROWS), schema.starts[-1])
    return Model(function, target, density), frame


def _random_table(rng, term, training, outputs):
    axes = tuple(_random_axis(rng, COLUMNS[feature], is_main=len(term) == 1) for feature in term)
    shape = tuple(axis.size for axis in axes)
    values = rng.normal(size=(*shape, ESTIMATORS, outputs))
    for dimension, axis in enumerate(axes):
        along_axis = np.moveaxis(values, dimension, 0)
        cells = cell_coordinates(axis, training[axis.column.name])
        along_axis -= RegularGridInterpolator([np.arange(axis.size)], along_axis)(cells[:, None]).mean(axis=0)
        along_axis[-1] = 0
    return Table(term, axes, values.mean(axis=-2), rng.integers(0, 9, shape), values.astype(np.float32))


def _random_axis(rng, column, *, is_main):
    """An interaction's axis skips some knots, or leaves two categories to share a cell."""
    levels = np.arange(column.levels)
    if not is_main and column.kind == "numeric":
        levels = np.union1d(levels[[0, -1]], levels[rng.random(column.levels) < 0.4])
    elif not is_main and column.kind == "categorical":
        levels = np.sort(rng.choice(levels, column.levels - 2, replace=False))
    return TableAxis(column, levels)


def cell_coordinates(axis, values):
    """[rows]: where a feature's own values lie on an axis. It uses neither the encoder nor `cell_positions`."""
    column, levels = axis.column, axis.levels.tolist()
    missing_cell, average_cell = axis.size - 2, axis.size - 1

    def coordinate(value):
        if pd.isna(value):
            return missing_cell if column.has_gaps else average_cell
        if column.kind == "numeric":
            if value in column.special_codes:
                return len(levels) + column.special_codes.index(value)
            return np.interp(value, np.array(column.knots)[levels], range(len(levels)))
        if column.kind == "boolean":
            level = int(value)
        elif value in column.categories:
            level = column.categories.index(value)
        elif value in column.pooled:
            level = len(column.categories)
        else:
            return average_cell
        return levels.index(level) if level in levels else len(levels)

    return np.array([coordinate(value) for value in values], float)


def interpolated(table, values, frame):
    """A table's `values` or `estimator_values` at each row, by SciPy."""
    cells = np.column_stack([cell_coordinates(axis, frame[axis.column.name]) for axis in table.axes])
    return RegularGridInterpolator([np.arange(axis.size) for axis in table.axes], values.astype(float))(cells)
