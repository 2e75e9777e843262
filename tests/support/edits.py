"""Models to edit, rows to try them on, and checks that every edited model must pass."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from honam.kernels.locate import density_of
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table, TableAxis
from honam.model.model import Model
from honam.schema.columns import Column
from honam.schema.infer import choose_knots
from honam.schema.inputs import Schema
from tests.support.random_compact import compact_frame, random_compact
from tests.support.random_models import REGRESSION

MODEL = random_compact(0, 4)[0]
ROWS = compact_frame(np.random.default_rng(1), 300)


def around(*numbers):
    """Each number, and the nearest on both sides of it."""
    return np.sort([near for number in numbers for near in np.nextafter(number, [-np.inf, number, np.inf])])


def with_values(rows, name, values):
    """The rows, with a feature's cells cycling through `values`."""
    return rows.assign(**{name: np.resize(values, len(rows))})


def sweep(model, name, values, rows=ROWS[:60]):
    """[values, rows, outputs]: the scores as one feature moves and the others stay."""
    repeated = pd.concat([rows] * len(values)).assign(**{name: np.repeat(values, len(rows))})
    return model.scores(repeated).reshape(len(values), len(rows), -1)


def curve(model, name, values, output=0):
    """A numeric feature's main effect at `values`."""
    shape = model.shape(name, explained_class=model.target.classes[output] if model.target.outputs > 1 else None)
    knots = model.schema.columns[model.schema.index(name)].knots
    return np.interp(values, knots, shape.contributions[: len(knots)])


def one_curve(numbers, effect, max_knots=64, directions=None):
    """A model of the one feature `x`, as training on `numbers` would store it."""
    knots = choose_knots(np.asarray(numbers, float), max_knots)
    column = Column("x", "numeric", knots=tuple(knots.tolist()))
    positions = np.interp(numbers, knots, np.arange(len(knots)))
    density = density_of(positions[:, None], np.ones(len(positions)), column.size)
    values = np.append(effect(knots) - effect(knots) @ density[:-2], [0, 0])[:, None]
    counts = np.bincount(np.rint(positions).astype(int), minlength=column.size)
    estimators = np.stack([0.9 * values, 1.1 * values], axis=1).astype(np.float32)
    table = Table((0,), (TableAxis(column, np.arange(len(knots))),), values, counts, estimators)
    function = CompactFunction(Schema((column,)), 1, np.zeros(1), np.zeros((2, 1)), [table], directions)
    return Model(function, REGRESSION, density)


def constrained(model, directions):
    """As if it had been trained under these constraints, by feature index."""
    old = model.function
    function = CompactFunction(
        old.schema, old.order, old.baseline, old.estimator_baselines, old.tables.values(), directions
    )
    return replace(model, function=function)


def assert_well_formed(edited, parent, rows=ROWS):
    """It is centred, it keeps every training row, its estimators average to it, and its file opens."""
    schema = edited.schema
    for feature in range(len(schema.columns)):
        assert edited.density[schema.rows_of(feature)].sum() == pytest.approx(1)
    assert (edited.density >= 0).all()
    for term, table in edited.function.tables.items():
        every_row = [np.arange(schema.columns[feature].size) for feature in term]
        values = edited.function.term_values(term, every_row)
        for place, feature in enumerate(term):
            along = np.moveaxis(values, place + 1, -1)
            assert np.abs(along @ edited.density[schema.rows_of(feature)]).max() < 1e-10
            assert not along[..., -1].any()
        np.testing.assert_allclose(table.estimator_values.mean(axis=-2), table.values, atol=1e-5)
        if term in parent.function.tables:
            assert table.counts.sum() == parent.function.tables[term].counts.sum()
    copy = Model.from_bytes(edited.to_bytes())
    assert copy.to_bytes() == edited.to_bytes()
    np.testing.assert_array_equal(copy.scores(rows), edited.scores(rows))
