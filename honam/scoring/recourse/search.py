"""Chooses among one row's moves: the set that comes nearest a favourable decision, or the cheapest that gets there."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.kinds.terms import Term
from honam.scoring.recourse import loops
from honam.scoring.recourse.moves import Moves

MAX_STEPS = 3_000_000  # of one branch and bound. A count, so that the same request always gets the same plans
COST_BUCKETS = 64
BUDGET_SHARES = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1)
TIE_BREAK = 1e-10  # of the cheapest feature's full move: at an equal cost, fewer and smaller changes win


class Choice(NamedTuple):
    moves: dict[int, int]
    """For each feature that changes, the index of its move."""
    least_margin: float


class Search:
    """Holds one row's moves and tables as flat arrays. A feature's *place* is its turn in the search.

    Args:
        margins: [margins] of the row as it is. A plan is favourable if it leaves none below zero.
        tolerance: Margins that differ by less than this are taken as equal.

    Attributes:
        is_complete: False once any branch and bound has stopped at its limit.
    """

    def __init__(
        self, moves: Sequence[Moves], tables: Mapping[Term, Floats], margins: Floats, tolerance: float
    ) -> None:
        self.is_complete, self._margins, self._tolerance = True, margins, tolerance
        # Bounds are exact for features in no interaction, so those go last, where most branches are.
        interacting = {feature for term in tables if len(term) > 1 for feature in term}
        self._moves = sorted(moves, key=lambda each: (each.feature not in interacting, -tables[each.feature,].max()))
        self._place = {each.feature: place for place, each in enumerate(self._moves)}
        self._starts = np.cumsum([0, *(len(each.costs) for each in self._moves)])
        tie_break = TIE_BREAK * min((each.costs[-1] for each in moves if each.costs[-1]), default=1)
        self._costs = [each.costs + tie_break * np.linspace(1, 2, len(each.costs)) for each in self._moves]

        # A table is added when the last of its features is chosen.
        self._tables = sorted(
            (([self._place[feature] for feature in term], table) for term, table in tables.items()),
            key=lambda item: max(item[0]),
        )
        size = max(map(len, tables))
        members, strides = np.zeros((2, len(tables), size), np.int64)
        for index, (places, table) in enumerate(self._tables):
            members[index, : len(places)] = places
            strides[index, : len(places)] = np.cumprod([1, *table.shape[-2:0:-1]])[::-1]
        cells = [table.reshape(-1, len(margins)) for _, table in self._tables]
        first_tables = np.searchsorted(members.max(axis=1), np.arange(len(moves) + 1))
        first_cells = np.cumsum([0, *map(len, cells)])
        self._packed = loops.Tables(first_tables, first_cells, members, strides, np.concatenate(cells))

    def furthest(self, max_changes: int, earlier: Sequence[Collection[int]] = ()) -> Choice | None:
        """A favourable plan at any cost, or else the one that comes nearest. None if no move helps.

        It leaves out at least one of the features of each `earlier` plan.
        """
        budget = 1 + 2 * sum(costs[-1] for costs in self._costs)
        floor = min(0.0, self._margins.min() + self._tolerance)
        return self._run(max_changes, earlier, floor=floor, budget=budget, seeks_cheapest=False)

    def cheapest(self, known: Choice, max_changes: int, earlier: Sequence[Collection[int]] = ()) -> Choice:
        """The cheapest plan that is favourable or, if the `known` one is not, that comes as near as it does."""
        known_cost = sum(self._costs[self._place[feature]][move] for feature, move in known.moves.items())
        floor = 0.0 if known.least_margin >= 0 else known.least_margin - self._tolerance
        # A small budget gives tight bounds, and is quick to rule out.
        for share in BUDGET_SHARES:
            if found := self._run(max_changes, earlier, floor=floor, budget=share * known_cost, seeks_cheapest=True):
                return found
        return known

    def _run(
        self, max_changes: int, earlier: Sequence[Collection[int]], *, floor: float, budget: float, seeks_cheapest: bool
    ) -> Choice | None:
        bounds, costs = self._upper_bounds(budget), np.concatenate(self._costs)
        buckets = COST_BUCKETS if seeks_cheapest else 1
        best = loops.best_gains(self._starts, costs, np.concatenate(bounds), max_changes, buckets, budget / buckets)
        order = np.concatenate([np.arange(len(own)) if seeks_cheapest else _most_promising(own) for own in bounds])
        earlier_plans = np.array([[each.feature in plan for each in self._moves] for plan in earlier], bool)
        found = np.zeros(len(self._moves), np.int64)
        moves_in_order = loops.Candidates(self._starts, costs, order)
        goal = loops.Goal(
            floor=float(floor),
            budget=float(budget),
            seeks_cheapest=seeks_cheapest,
            earlier_plans=earlier_plans.reshape(len(earlier), len(found)),
            tolerance=self._tolerance,
            max_steps=MAX_STEPS,
        )
        least_margin, has_ended = loops.branch_and_bound(self._margins, moves_in_order, self._packed, goal, best, found)
        self.is_complete &= has_ended
        moves = {each.feature: move for each, move in zip(self._moves, found.tolist(), strict=True) if move}
        return Choice(moves, least_margin) if moves else None

    def _upper_bounds(self, budget: float) -> list[Floats]:
        """For each place, [moves, margins]: the most that a move can gain, whichever affordable ones precede it."""
        affordable = [max(1, int(np.searchsorted(costs, budget))) for costs in self._costs]
        bounds: list[Floats] = [np.zeros((len(costs), len(self._margins))) for costs in self._costs]
        for places, table in self._tables:
            last = max(places)
            within = table[tuple(slice(affordable[place]) for place in places)]
            earlier_axes = tuple(axis for axis, place in enumerate(places) if place != last)
            bounds[last][: affordable[last]] += within.max(axis=earlier_axes) if earlier_axes else within
        return bounds


def _most_promising(bounds: Floats) -> Ints:
    """From [moves, margins], the moves in the order to try them, after move 0."""
    return np.append(0, 1 + np.argsort(-bounds[1:].min(axis=1), kind="stable"))
