"""Finds one row's plans: a search over a spread of each feature's values, and then closer in around each plan."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.errors import LimitError
from honam.scoring.recourse.effects import MAX_CELLS, Effects
from honam.scoring.recourse.moves import Mover, Moves
from honam.scoring.recourse.results import MAX_PLANS
from honam.scoring.recourse.search import Choice, Search

# How many values of a number are tried. Those in an interaction get the first count at which the tables fit.
COUNTS = (300, 200, 128, 90, 64, 45, 32, 22, 16, 11, 8, 5, 2)
CLOSER_COUNTS, MAX_CLOSER_LOOKS = COUNTS[4:], 8
HARD_CELL_LIMIT = 8 * MAX_CELLS  # categories cannot be thinned
TOLERANCE = 1e-9  # of the score: a plan clears the threshold by this much, so that rounding cannot undo it


class Proposal(NamedTuple):
    """A plan that has yet to be checked by scoring."""

    targets: dict[int, float]
    """For each feature that changes, its new number or code."""
    cost: float


class Proposals(NamedTuple):
    plans: list[Proposal]
    nearest: Proposal | None
    is_complete: bool
    stuck: list[int]
    """The changeable features that have no move in this row."""


class RowPlanner:
    """From a row's values as [slots], and its margins."""

    def __init__(self, movers: Mapping[int, Mover], effects: Effects, values: Floats, margins: Floats) -> None:
        self._movers, self._effects, self._values = movers, effects, values
        self._tolerance = TOLERANCE * (1 + float(np.abs(margins).max()))
        self._margins = margins - self._tolerance

    def propose(self, change_counts: Sequence[int]) -> Proposals:
        """With the first of `change_counts` that allows a favourable plan."""
        moves = self._spread_moves()
        stuck = [feature for feature in self._movers if feature not in moves]
        if not moves:
            return Proposals([], None, True, stuck)
        search = self._search(moves)
        for max_changes in change_counts:
            choice = search.furthest(max_changes)
            if _is_favourable(choice) or max_changes >= len(moves):
                break
        if choice and not _is_favourable(choice):
            return Proposals([], _proposal(moves, search.cheapest(choice, max_changes)), search.is_complete, stuck)

        plans: list[Proposal] = []
        earlier: list[set[int]] = []
        while choice and _is_favourable(choice):
            plans.append(self._refined(moves, search.cheapest(choice, max_changes, earlier)))
            earlier.append(set(plans[-1].targets))
            choice = search.furthest(max_changes, earlier) if len(plans) < MAX_PLANS else None
        return Proposals(_without_padded(plans), None, search.is_complete, stuck)

    def _spread_moves(self) -> dict[int, Moves]:
        values = self._values
        targets = {feature: mover.targets(values[feature], COUNTS[0]) for feature, mover in self._movers.items()}
        targets = {feature: own for feature, own in targets.items() if len(own)}
        interacting = {feature for term in self._effects.among(targets) for feature in term}
        for count in COUNTS[1:]:
            if self._cells(targets) <= self._effects.max_cells:
                break
            targets |= {feature: self._movers[feature].targets(values[feature], count) for feature in interacting}
        if self._cells(targets) > HARD_CELL_LIMIT:
            message = (
                "The changeable features have too many values in shared interactions. Name fewer, or fewer levels."
            )
            raise LimitError("limit_exceeded", message)
        return self._moves(targets)

    def _refined(self, moves: Mapping[int, Moves], choice: Choice) -> Proposal:
        """Search again among the values that were skipped around the chosen ones, until there are none."""
        for _ in range(MAX_CLOSER_LOOKS):
            plan = _proposal(moves, choice)
            if not (closer := self._closer_moves(moves, plan)):
                break
            moves = closer
            same = {feature: moves[feature].values.tolist().index(target) for feature, target in plan.targets.items()}
            choice = self._search(moves).cheapest(choice._replace(moves=same), len(same))
        return _proposal(moves, choice)

    def _closer_moves(self, moves: Mapping[int, Moves], plan: Proposal) -> dict[int, Moves] | None:
        for count in CLOSER_COUNTS:
            near = {
                feature: self._movers[feature].targets_near(self._values[feature], target, moves[feature].values, count)
                for feature, target in plan.targets.items()
            }
            if all(own is None for own in near.values()):
                return None
            targets = {
                feature: _neighbours(moves[feature], plan.targets[feature], count) if own is None else own
                for feature, own in near.items()
            }
            if self._cells(targets) <= self._effects.max_cells:
                return self._moves(targets)
        return None

    def _cells(self, targets: Mapping[int, Floats]) -> int:
        return sum(prod(len(targets[feature]) + 1 for feature in term) for term in self._effects.among(targets))

    def _moves(self, targets: Mapping[int, Floats]) -> dict[int, Moves]:
        return {feature: self._movers[feature].moves(self._values[feature], own) for feature, own in targets.items()}

    def _search(self, moves: Mapping[int, Moves]) -> Search:
        listed = list(moves.values())
        return Search(listed, self._effects.tables(self._values, listed), self._margins, self._tolerance)


def _is_favourable(choice: Choice | None) -> bool:
    return choice is not None and choice.least_margin >= 0


def _proposal(moves: Mapping[int, Moves], choice: Choice) -> Proposal:
    chosen = sorted(choice.moves.items())
    targets = {feature: float(moves[feature].values[move]) for feature, move in chosen}
    return Proposal(targets, float(sum(moves[feature].costs[move] for feature, move in chosen)))


def _neighbours(moves: Moves, chosen: float, count: int) -> Floats:
    """The `count` targets that are nearest the chosen one."""
    targets = moves.values[1:]
    return targets[np.argsort(np.abs(targets - chosen), kind="stable")[:count]]


def _without_padded(plans: Sequence[Proposal]) -> list[Proposal]:
    """Cheapest first. Refining can reorder plans, and so leave one that only adds changes to a cheaper one."""
    kept: list[Proposal] = []
    for plan in sorted(plans, key=lambda plan: plan.cost):
        if not any(cheaper.targets.keys() <= plan.targets.keys() for cheaper in kept):
            kept.append(plan)
    return kept
