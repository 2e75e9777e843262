"""Centres edited tables again, by moving their means into the terms below them and at last into the baseline."""

from dataclasses import replace
from functools import partial

import numpy as np

from honam.arrays import Floats
from honam.edits.draft import Draft
from honam.edits.grids import axis_of, cell_shares, changed_along, regridded, weighted_sums
from honam.kinds.compact.tables import MAX_TERM_SIZE, Table
from honam.kinds.terms import Term


def centre(draft: Draft) -> None:
    """No score changes, except where a value gets its feature's average effect, which is now the edited average.

    A table that no edit reached is left alone, since a product's are centred on the rows of two parts.
    """
    for size in range(MAX_TERM_SIZE, 0, -1):
        for term in [term for term in draft.tables if len(term) == size and not draft.is_untouched(term)]:
            for feature in term:
                _move_mean(draft, term, feature)


def _move_mean(draft: Draft, term: Term, feature: int) -> None:
    table, dimension = draft.tables[term], term.index(feature)
    shares = cell_shares(axis_of(table, feature), draft.densities[feature])[None]
    mean = weighted_sums(shares, np.moveaxis(table.values, dimension, 0))[0]
    if np.abs(mean).max() <= draft.tolerance:
        return
    estimator_means = weighted_sums(shares, np.moveaxis(table.estimator_values, dimension, 0))[0]
    draft.tables[term] = changed_along(table, feature, partial(_less_mean, shares=shares))
    if len(term) == 1:
        draft.baseline = draft.baseline + mean
        draft.estimator_baselines = draft.estimator_baselines + estimator_means
        return
    lower = Table(
        features=term[:dimension] + term[dimension + 1 :],
        axes=table.axes[:dimension] + table.axes[dimension + 1 :],
        values=mean,
        counts=table.counts.sum(axis=dimension),
        estimator_values=estimator_means,
        is_edited=True,
    )
    _add_table(draft, lower)


def _less_mean(values: Floats, shares: Floats) -> Floats:
    values[:-1] -= weighted_sums(shares, values)  # the last cell is the average, which stays zero
    return values


def _add_table(draft: Draft, added: Table) -> None:
    """Add to the table of the same features, on a grid that holds both exactly."""
    term = added.features
    if term not in draft.tables:
        draft.tables[term] = added
        return
    for feature in term:
        axis = draft.add_levels(term, feature, axis_of(added, feature).levels)
        added = regridded(added, feature, axis.levels, draft.densities[feature])
    table = draft.tables[term]
    draft.tables[term] = replace(
        table, values=table.values + added.values, estimator_values=table.estimator_values + added.estimator_values
    )
