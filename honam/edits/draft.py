"""A compact model while it is edited. Its tables are centred only once all the edits are made."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from honam.arrays import Floats, Ints
from honam.edits.density import features_on_knots, refined, shares_between
from honam.edits.grids import Change, axis_of, changed_along, regridded, with_axis, without_idle_knots
from honam.errors import LimitError, quoted
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table, TableAxis
from honam.kinds.terms import Term

MAX_KNOTS = 2048
ROUNDING = 1e-12  # of the largest cell


class Draft:
    """Its arrays are shared with the function that it came from, so they are replaced and never written to.

    Attributes:
        densities: For each feature, [its table rows]: the share of the training rows at each.
        tolerance: A change in the score that is only rounding.
    """

    def __init__(self, function: CompactFunction, density: Floats, row_counts: Floats | None) -> None:
        self._original = function
        self._on_knots = features_on_knots(function.schema, row_counts)
        self.columns = list(function.schema.columns)
        self.densities = [density[function.schema.rows_of(feature)] for feature in range(len(self.columns))]
        self.baseline, self.estimator_baselines = function.baseline, function.estimator_baselines
        self.tables, self.directions = dict(function.tables), function.directions
        # An edit needs a cell at each of its feature's knots. A curve that had few gets few again at the end.
        self._widened: dict[Term, Table] = {}
        for (feature, *others), table in function.tables.items():
            if not others and len(table.axes[0].levels) < self.columns[feature].levels:
                self.set_levels((feature,), feature, np.arange(self.columns[feature].levels))
                self._widened[feature,] = self.tables[feature,]
        largest = max((float(np.abs(table.values).max()) for table in self.tables.values()), default=0)
        self.tolerance = ROUNDING * largest
        for table in function.tables.values():
            for feature in table.features:
                if (feature,) not in self.tables:
                    self.tables[feature,] = self._zero_main_effect(table, feature)

    def to_function(self) -> CompactFunction:
        """The tables as they are, less any that are no longer terms."""
        tables = [
            replace(table, estimator_values=table.estimator_values.astype(np.float32, copy=False))
            for table in map(self._narrowed, self.tables.values())
            if self._is_term(table)
        ]
        original = self._original
        schema = replace(original.schema, columns=tuple(self.columns))
        baselines = self.baseline, self.estimator_baselines
        return CompactFunction(schema, original.order, *baselines, tables, self.directions, original.has_draws)

    def is_untouched(self, term: Term) -> bool:
        return self.tables[term] is self._widened.get(term, self._original.tables.get(term))

    def index(self, name: str) -> int:
        return self._original.schema.index(name)

    def knots(self, feature: int) -> Floats:
        return np.array(self.columns[feature].knots)

    def shares_between(self, feature: int) -> Floats:
        """[knots − 1]: the share of the training rows between each knot and the next."""
        column, counts = self.columns[feature], self.tables[feature,].counts
        return shares_between(column, self.densities[feature], counts, is_on_knots=feature in self._on_knots)

    def terms_with(self, feature: int) -> list[Term]:
        """The main effect first."""
        return sorted((term for term in self.tables if feature in term), key=len)

    def change(self, term: Term, feature: int, change: Change) -> None:
        """Edit one table along one of its features."""
        self.set_values(term, changed_along(self.tables[term], feature, change))

    def set_values(self, term: Term, source: Table) -> None:
        """Edit one table, by giving it the values of another."""
        values, estimator_values = source.values, source.estimator_values
        self.tables[term] = replace(self.tables[term], values=values, estimator_values=estimator_values, is_edited=True)

    def set_levels(self, term: Term, feature: int, levels: Ints) -> TableAxis:
        """Store a table on exactly these of the feature's levels."""
        self.tables[term] = regridded(self.tables[term], feature, levels, self.densities[feature])
        return axis_of(self.tables[term], feature)

    def add_levels(self, term: Term, feature: int, levels: Iterable[int]) -> TableAxis:
        """Give each of these of the feature's levels a cell of its own in a table. No score changes."""
        present = axis_of(self.tables[term], feature).levels
        return self.set_levels(term, feature, np.union1d(present, np.fromiter(levels, np.int64)))

    def add_knots(self, feature: int, values: Iterable[float]) -> None:
        """Make knots of those `values` that are within the feature's range. No score changes."""
        old = self.knots(feature)
        knots = np.union1d(old, [value for value in values if old[0] < value < old[-1]]) + 0.0  # turns -0.0 into 0.0
        if len(knots) == len(old):
            return
        column = self.columns[feature]
        column = replace(column, knots=tuple(knots.tolist()), step=column.value_step)
        if len(knots) > MAX_KNOTS:
            message = f"{quoted(column.name)} would have {len(knots):,} knots, and the limit is {MAX_KNOTS:,}."
            raise LimitError("limit_exceeded", message, feature=column.name)
        between = self.shares_between(feature)
        self.densities[feature] = refined(self.columns[feature], column, self.densities[feature], between)
        self.columns[feature] = column
        new_levels = np.searchsorted(knots, old)
        for term in self.terms_with(feature):
            table = self.tables[term]
            axis = TableAxis(column, new_levels[axis_of(table, feature).levels])
            self.tables[term] = replace(table, axes=with_axis(table, feature, axis))
        self.set_levels((feature,), feature, np.arange(len(knots)))

    def _narrowed(self, table: Table) -> Table:
        term, column = table.features, table.axes[0].column
        if table is self._widened.get(term):
            return self._original.tables[term]
        if len(term) == 1 and column.has_round_knots:
            return without_idle_knots(table, self.densities[term[0]], self.tolerance)
        return table

    def _is_term(self, table: Table) -> bool:
        """A curve that was made flat stays, so that it is still marked as edited and can be edited again."""
        if table.features in self._original.tables and (len(table.features) == 1 or not table.is_edited):
            return True
        return bool(np.abs(_values_in_use(table)).max() > self.tolerance)

    def _zero_main_effect(self, interaction: Table, feature: int) -> Table:
        """For a feature that is only in interactions, so that each one in use has a curve to edit."""
        axis, place = axis_of(interaction, feature), interaction.features.index(feature)
        table = Table(
            features=(feature,),
            axes=(axis,),
            values=np.zeros((axis.size, *self.baseline.shape)),
            counts=np.moveaxis(interaction.counts, place, 0).reshape(axis.size, -1).sum(axis=1),
            estimator_values=np.zeros((axis.size, *self.estimator_baselines.shape)),
        )
        return regridded(table, feature, np.arange(axis.column.levels), self.densities[feature])


def _values_in_use(table: Table) -> Floats:
    """Without the cells for an average, or for a missing value that training never saw, which no row reads."""
    return table.values[tuple(slice(-1 if axis.column.has_gaps else -2) for axis in table.axes)]
