"""What each move does to one row's decision, alone and together with others.

A row's *margins* are how far its score lies on the favourable side: one for most models, and one against each other
class for a multiclass model. Any set of moves changes them by a sum of tables: one for each move alone, and one for
each subset that shares an interaction, which holds what the subset adds to its parts. A table is zero wherever one of
its features stays as it is.

Moves are of inputs. A formula is computed again, and so makes an interaction of the inputs that it reads.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import LimitError
from honam.kernels.locate import locate
from honam.kinds.interface import ScoreFunction, SumOfTables
from honam.kinds.terms import Term, as_tuples, sorted_terms
from honam.schema.target import Target
from honam.scoring.recourse.moves import Moves
from honam.scoring.scorer import Scorer

MAX_INTERACTIONS = 2000
MAX_CELLS = 2**18  # in all of one row's tables
MAX_SCORED_TERMS = 2**25  # where the tables have to be filled by scoring rows
# In ranges of the score, for a move that spoils a formula, as an income of 0 would. No other move can make up for it.
PENALTY, RANDOM_ROWS = 100, 256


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
        self, function: ScoreFunction, scorer: Scorer, target: Target, features: Collection[int], max_changes: int
    ) -> None:
        self._kernel, self._encoder, self._target, schema = scorer.kernel(), scorer.encoder, target, function.schema
        self._tables = function if isinstance(function, SumOfTables) else None
        self._derived = sorted(schema.features_from(features) & schema.formulas.keys() & {*function.used_features})
        self._read_by_formulas = schema.behind(self._derived)
        self._lowest, self._highest = np.array([column.accepted_range for column in schema.columns])[self._derived].T
        self._penalty = PENALTY * _score_range(scorer) if self._derived else 0.0
        is_scored = self._derived or not self._tables
        self.max_cells = min(MAX_CELLS, MAX_SCORED_TERMS // function.work_per_row) if is_scored else MAX_CELLS

        terms = as_tuples(function.interactions) if function.is_complete else [tuple(schema.features_from(features))]
        terms += [(feature,) for feature in self._derived]
        parts = {tuple(sorted(schema.behind(term).intersection(features))) for term in terms}
        most = max_changes if self._derived else min(function.order, max_changes)
        subsets = (subset for part in parts for size in range(2, most + 1) for subset in combinations(part, size))
        self.interactions = sorted_terms(_at_most(subsets, MAX_INTERACTIONS))

    def tables(self, row: Floats, moves: Sequence[Moves]) -> dict[Term, Floats]:
        """From a row's values as [slots], each set's table as [*its features' moves, margins]."""
        values = {each.feature: each.values for each in moves}
        tabled = [feature for feature in values if self._tables and feature not in self._read_by_formulas]
        positions = {feature: self._encode(row, {feature: values[feature]})[1][:, feature] for feature in tabled}
        own_positions, tables = self._encode(row, {})[1][0], {}
        for term in [(feature,) for feature in values] + self.among(values):
            if self._tables and all(feature in positions for feature in term):
                scores = self._tables.terms_on_grid(own_positions, {feature: positions[feature] for feature in term})
                table = margin_changes(self._target, scores)
            else:
                table = self._margins_on_grid(row, {feature: values[feature] for feature in term})
            # Taking each axis from its first entry cancels every term that lacks one of these features.
            for axis in range(len(term)):
                table -= table.take([0], axis)
            tables[term] = table
        return tables

    def among(self, features: Collection[int]) -> list[Term]:
        return [term for term in self.interactions if all(feature in features for feature in term)]

    def count_spoilt(self, row: Floats, changed: Floats) -> Ints:
        """[rows]: the formulas that are left with no result or a far one, from [slots] to [slots, rows]."""
        before, after = row[self._derived], changed[self._derived].T
        was_sound, is_sound = ((self._lowest <= each) & (each <= self._highest) for each in (before, after))
        return np.asarray((was_sound & ~is_sound).sum(axis=1))

    def _margins_on_grid(self, row: Floats, axes: Mapping[int, Floats]) -> Floats:
        values, positions = self._encode(row, axes)
        margins = margin_changes(self._target, self._kernel.scores(positions))
        margins -= self._penalty * self.count_spoilt(row, values)[:, None]
        return margins.reshape(*map(len, axes.values()), -1)

    def _encode(self, row: Floats, axes: Mapping[int, Floats]) -> tuple[Floats, Floats]:
        """The row at each point of a grid: its values as [slots, points], and its positions as [points, features]."""
        values = np.empty((len(row), *map(len, axes.values())))
        values.T[...] = row
        for feature, own in zip(axes, np.ix_(*axes.values()), strict=True):
            values[feature] = own
        values = values.reshape(len(row), -1)
        self._encoder.derive(values)
        return values, locate(self._encoder.grid, values)[0]


def _score_range(scorer: Scorer) -> float:
    """How far apart the scores of some random rows are."""
    starts = scorer.encoder.schema.starts
    positions = np.random.default_rng(0).integers(starts[:-1], starts[1:], (RANDOM_ROWS, len(starts) - 1))
    return float(np.ptp(scorer.kernel().scores(positions.astype(np.float64))))


def _at_most(terms: Iterable[Term], limit: int) -> set[Term]:
    distinct: set[Term] = set()
    for term in terms:
        distinct.add(term)
        if len(distinct) > limit:
            message = f"The changeable features share over {limit:,} interactions. Name fewer, or use a compact model."
            raise LimitError("limit_exceeded", message)
    return distinct
