"""What each move does to one row's decision, alone and together with others.

A row's *margins* are how far its score lies on the favourable side: one for most models, and one against each other
class for a multiclass model. Any set of moves changes them by a sum of tables: one for each move alone, and one for
each subset that shares an interaction, which holds what the subset adds to its parts. A table is zero wherever one of
its features stays as it is.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

from honam.arrays import Floats
from honam.errors import LimitError
from honam.kinds.interface import Kernel, ScoreFunction, SumOfTables
from honam.kinds.terms import Term, as_tuples, sorted_terms
from honam.schema.target import Target
from honam.scoring.recourse.moves import Moves

MAX_INTERACTIONS = 2000
MAX_CELLS = 2**18  # in all of one row's tables
MAX_SCORED_TERMS = 2**25  # where the tables have to be filled by scoring rows


def margins(target: Target, scores: Floats) -> Floats:
    """[..., outputs] to [..., margins]. A decision is favourable where all are above zero."""
    if target.threshold is None:
        return margin_changes(target, scores)
    return margin_changes(target, scores - target.link.score(target.threshold))


def margin_changes(target: Target, score_changes: Floats) -> Floats:
    """[..., outputs] to [..., margins]."""
    if target.outputs == 1:
        return target.direction * score_changes
    favourable = target.favourable_output
    changes: Floats = score_changes[..., [favourable]] - np.delete(score_changes, favourable, axis=-1)
    return changes


class Effects:
    """Makes the tables for the features that can change.

    Attributes:
        interactions: Each set of up to `max_changes` of them that a term holds.
        max_cells: How large one row's tables should be, in all.
    """

    def __init__(
        self, function: ScoreFunction, kernel: Kernel, target: Target, features: Collection[int], max_changes: int
    ) -> None:
        self._kernel, self._target = kernel, target
        self._tables = function if isinstance(function, SumOfTables) else None
        self.max_cells = MAX_CELLS if self._tables else min(MAX_CELLS, MAX_SCORED_TERMS // function.work_per_row)
        terms = as_tuples(function.interactions) if function.is_complete else [tuple(sorted(features))]
        changeable_parts = {tuple(feature for feature in term if feature in features) for term in terms}
        sizes = range(2, min(function.order, max_changes) + 1)
        subsets = (subset for part in changeable_parts for size in sizes for subset in combinations(part, size))
        self.interactions = sorted_terms(_at_most(subsets, MAX_INTERACTIONS))

    def tables(self, row: Floats, moves: Sequence[Moves]) -> dict[Term, Floats]:
        """From a row's positions as [features], each set's table as [*its features' moves, margins]."""
        positions = {each.feature: each.positions for each in moves}
        sets = [(feature,) for feature in positions] + self.among(positions)
        return {term: self._table(row, {feature: positions[feature] for feature in term}) for term in sets}

    def among(self, features: Collection[int]) -> list[Term]:
        return [term for term in self.interactions if all(feature in features for feature in term)]

    def _table(self, row: Floats, axes: Mapping[int, Floats]) -> Floats:
        values = self._tables.terms_on_grid(row, axes) if self._tables else self._scores_on_grid(row, axes)
        # Taking each axis from its first entry cancels every term that lacks one of these features.
        for axis in range(len(axes)):
            values -= values.take([0], axis)
        return margin_changes(self._target, values)

    def _scores_on_grid(self, row: Floats, axes: Mapping[int, Floats]) -> Floats:
        shape = [len(positions) for positions in axes.values()]
        rows = np.tile(row, (*shape, 1))
        for feature, positions in zip(axes, np.ix_(*axes.values()), strict=True):
            rows[..., feature] = positions
        return self._kernel.scores(rows.reshape(-1, len(row))).reshape(*shape, -1)


def _at_most(terms: Iterable[Term], limit: int) -> set[Term]:
    distinct: set[Term] = set()
    for term in terms:
        distinct.add(term)
        if len(distinct) > limit:
            message = f"The changeable features share over {limit:,} interactions. Name fewer, or use a compact model."
            raise LimitError("limit_exceeded", message)
    return distinct
