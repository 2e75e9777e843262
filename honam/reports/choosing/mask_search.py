"""A Pareto local search for the removals that give the best trade between accuracy and disparity."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from honam.kinds.terms import Term

Removal = frozenset[Term]
"""A term of one feature stands for masking that feature, and a longer one for dropping that interaction alone."""

COST_OF_A_REMOVAL = 0.0005  # in accuracy, so that noise alone cannot earn a removal its place
MAX_MOVES = 40
EXPANDED_EACH_ROUND = 8


class Point(NamedTuple):
    removal: Removal
    accuracy: float
    ratio: float

    @property
    def merit(self) -> float:
        return self.accuracy - COST_OF_A_REMOVAL * len(self.removal)


def search(moves: Sequence[Term], assess: Callable[[Removal], Point | None], budget: int) -> tuple[list[Point], int]:
    """Try each move alone, and then the neighbours of the best removals so far, until `budget` have been tried.

    Args:
        moves: The features and interactions that can be removed.
        assess: Measures a removal, or gives None for one that cannot be used.
        budget: The most removals to assess, unless there are more moves than that.

    Returns:
        Every usable point, and how many removals were tried.
    """
    tried = {frozenset([move]): assess(frozenset([move])) for move in moves}
    waiting = {removal: point for removal, point in tried.items() if point}
    promising = sorted(moves, key=lambda move: -point.ratio if (point := tried[frozenset([move])]) else 0)[:MAX_MOVES]
    while waiting and len(tried) < budget:
        for parent in evenly(frontier(waiting.values()), EXPANDED_EACH_ROUND):
            del waiting[parent.removal]
            for removal in _neighbours(parent.removal, promising):
                if removal and removal not in tried and len(tried) < budget:
                    tried[removal] = point = assess(removal)
                    if point:
                        waiting[removal] = point
    return [point for point in tried.values() if point], len(tried)


def frontier(points: Iterable[Point], *, above: float = -1.0, step: float = 0.0) -> list[Point]:
    """By falling merit, each point whose ratio exceeds `above`, and that of every better point, by more than `step`."""
    kept = []
    for point in sorted(points, key=lambda point: (-point.merit, -point.ratio)):
        if point.ratio > above + step:
            kept.append(point)
            above = point.ratio
    return kept


def evenly(points: list[Point], count: int) -> list[Point]:
    """Up to `count` of them, spread from the first to the last."""
    if len(points) <= count:
        return points
    return [points[round(place * (len(points) - 1) / (count - 1))] for place in range(count)]


def _neighbours(removal: Removal, moves: Iterable[Term]) -> Iterator[Removal]:
    """Each with one move added or undone. An interaction that goes with a masked feature is not listed as well."""
    for move in moves:
        changed = removal ^ {move}
        masked = {term[0] for term in changed if len(term) == 1}
        yield frozenset(term for term in changed if len(term) == 1 or masked.isdisjoint(term))
