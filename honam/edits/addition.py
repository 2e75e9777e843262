"""Adds two compact models' tables. Under a log link, that multiplies their predictions.

Each part's terms stay centred on its own training rows. Centring them again would move the score of any value that gets
its feature's average effect, and the sum would no longer be exact.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.edits.grids import check_size, moved_counts
from honam.edits.joint_schema import density_in, holds, joint_schema, positions_in, with_terms
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table, TableAxis
from honam.kinds.terms import Term
from honam.schema.columns import Column
from honam.schema.inputs import Schema


class Part(NamedTuple):
    """The fields of a `Model` that are added."""

    function: CompactFunction
    density: Floats
    intervals: Floats | None


class _Placed(NamedTuple):
    """One part's table, with its axes in the order of the joint features."""

    table: Table
    order: list[int]
    cells: list[Floats]
    """For each axis, [the joint column's table rows]: where each lies on it."""


def add(first: Part, second: Part) -> Part:
    """A feature that both have takes its density from `first`."""
    parts, schema = (first, second), joint_schema(first.function.schema, second.function.schema)
    positions = [_positions(part.function.schema, schema) for part in parts]
    densities = [_density(parts, column) for column in schema.columns]
    placed: dict[Term, list[_Placed]] = {}
    for part, own in zip(parts, positions, strict=True):
        for table in part.function.tables.values():
            features = [schema.names.index(axis.column.name) for axis in table.axes]
            order = np.argsort(features).tolist()
            cells = [_along(own[features[place]], table.axes[place].cell_positions) for place in order]
            placed.setdefault(tuple(sorted(features)), []).append(_Placed(table, order, cells))
    estimators = min(len(part.function.estimator_baselines) for part in parts)
    function = CompactFunction(
        schema,
        max(first.function.order, second.function.order),
        first.function.baseline + second.function.baseline,
        first.function.estimator_baselines[:estimators] + second.function.estimator_baselines[:estimators],
        [_summed(term, tables, schema, densities, estimators) for term, tables in placed.items()],
        _shared_directions(parts, schema),
        first.function.has_draws and second.function.has_draws,
    )
    return Part(function, np.concatenate(densities), _intervals(parts, positions, function))


def _positions(own: Schema, joint: Schema) -> dict[int, Floats]:
    """`positions_in`, by the joint feature."""
    features = {joint.names.index(name): own.columns[own.names.index(name)] for name in with_terms(own)}
    return {feature: positions_in(column, joint.columns[feature]) for feature, column in features.items()}


def _along(positions: Floats, values: Floats) -> Floats:
    """`values`, one for each of a column's table rows, read at some positions."""
    return np.interp(positions, np.arange(len(values)), values)


def _density(parts: Sequence[Part], joint: Column) -> Floats:
    """[its table rows], from the first part that it was made of."""
    for function, density, _ in parts:
        schema = function.schema
        if joint.name in schema.names and holds(joint, schema.columns[feature := schema.names.index(joint.name)]):
            return density_in(joint, schema.columns[feature], density[schema.rows_of(feature)])
    raise AssertionError(joint.name)


def _summed(term: Term, tables: list[_Placed], schema: Schema, densities: list[Floats], estimators: int) -> Table:
    axes = tuple(_joint_axis(schema, term, place, tables) for place in range(len(term)))
    check_size(axes)

    def read(own: _Placed, array: Floats) -> Floats:
        cells = [each[axis.rows] for each, axis in zip(own.cells, axes, strict=True)]
        return Table.at_cells(np.moveaxis(array, own.order, range(len(term))), cells)

    counts = tables[0].table.counts.transpose(tables[0].order)
    for place, feature in enumerate(term):
        moved = moved_counts(np.moveaxis(counts, place, 0), tables[0].cells[place], axes[place], densities[feature])
        counts = np.moveaxis(moved, 0, place)
    draws = [read(own, own.table.estimator_values[..., :estimators, :]) for own in tables]
    return Table(
        features=term,
        axes=axes,
        values=np.sum([read(own, own.table.values) for own in tables], axis=0),
        counts=counts,
        estimator_values=np.sum(draws, axis=0).astype(np.float32),
        is_edited=any(own.table.is_edited for own in tables),
    )


def _joint_axis(schema: Schema, term: Term, place: int, tables: list[_Placed]) -> TableAxis:
    """The fewest cells that hold each of the tables exactly."""
    column = schema.columns[term[place]]
    needed = np.full(column.levels, len(term) == 1 and not column.is_continuous)
    for own in tables:
        axis = own.table.axes[own.order[place]]
        if column.is_continuous:
            needed |= np.isin(column.knots, np.array(axis.column.knots)[axis.levels])
            needed[[0, -1]] = True
        else:
            needed |= own.cells[place][: column.levels] != (len(axis.levels) if axis.has_shared_cell else -1)
    return TableAxis(column, np.flatnonzero(needed))


def _shared_directions(parts: Sequence[Part], schema: Schema) -> dict[int, int]:
    """The sum is monotone in a feature only if each part that reads it is, the same way."""
    signs: dict[str, set[int]] = {}
    for function in (part.function for part in parts):
        for slot, column in enumerate(function.schema.slot_columns):
            if column.name not in function.schema.unused:
                has_same_order = column.categories == schema.slot_columns[schema.slot(column.name)].categories
                signs.setdefault(column.name, set()).add(function.directions.get(slot, 0) * has_same_order)
    return {
        feature: min(signs[column.name])
        for feature, column in enumerate(schema.columns)
        if signs[column.name] in ({1}, {-1}) and column.type.is_ordered
    }


def _intervals(parts: Sequence[Part], positions: list[dict[int, Floats]], function: CompactFunction) -> Floats | None:
    """[2, 1, table rows]. The two fits are independent, so their distances from the curve add as squares."""
    schema = function.schema
    intervals = np.zeros((2, 1, schema.starts[-1]))
    for feature, column in enumerate(schema.columns):
        squares = np.zeros((2, column.size))
        for part, own in zip(parts, positions, strict=True):
            if part.intervals is None:
                return None
            if feature in own:
                index = part.function.schema.index(column.name)
                limits = part.intervals[:, 0, part.function.schema.rows_of(index)]
                curve = part.function.term_values((index,), [np.arange(limits.shape[1])])[0]
                squares += np.square([_along(own[feature], limit - curve) for limit in limits])
        if not function.is_edited((feature,)):
            curve = function.term_values((feature,), [np.arange(column.size)])
            intervals[:, 0, schema.rows_of(feature)] = curve + [[-1], [1]] * np.sqrt(squares)
    return intervals
