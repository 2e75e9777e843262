"""The values that one input can move to, and what each move costs."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.kinds.compact.bands import is_jump
from honam.schema.columns import Column, Source
from honam.schema.inputs import Schema
from honam.schema.precision import decimals_of
from honam.schema.target import Label
from honam.schema.values import LIKELY_MISSING, MISSING_WORDS, normalise_text
from honam.scoring.recourse.limits import Limits

# A Boolean's two values are always this far apart, when each has the middle percentile of the rows that hold it.
LEVEL_COST = 50.0
MAX_DISTANCE = 1e250  # so that costs can be summed
SIGNIFICANT_DIGITS = 4  # of the feature's usual spread, in a value that is not whole


class Moves(NamedTuple):
    """Each array is [moves], with the cheapest first. Move 0 leaves the feature as it is."""

    feature: int
    """Its slot. In this package, a source counts as a feature."""
    values: Floats
    """Numbers, or the codes of categories."""
    costs: Floats


class Mover(ABC):
    """Lists one changeable feature's moves. `value` is always the row's own.

    Args:
        density: [the column's table rows]: the share of the training rows at each.
    """

    def __init__(self, column: Column, feature: int, limits: Limits, density: Floats) -> None:
        self.feature, self.column, self._limits = feature, column, limits
        shares = density[: column.levels]
        # Rows that share a value all get the middle one of their percentiles.
        self._percentiles = 100 * (shares.cumsum() - shares / 2) / (shares.sum() or 1)

    @abstractmethod
    def targets(self, value: float, count: int) -> Floats:
        """Where it can move to: everywhere, or else about `count` values that are spread over its range."""

    def targets_near(self, value: float, chosen: float, tried: Floats, count: int) -> Floats | None:
        """About `count` values around the one `chosen`, between those `tried`. None if there are no others."""
        return None

    @abstractmethod
    def cell(self, target: float) -> Label:
        """A target as a request would send it."""

    @abstractmethod
    def _costs(self, value: float, targets: Floats) -> Floats: ...

    def moves(self, value: float, targets: Floats) -> Moves:
        costs = self._costs(value, targets)
        order = np.lexsort((np.abs(targets - value), costs))
        return Moves(self.feature, values=np.append(value, targets[order]), costs=np.append(0.0, costs[order]))


class LevelMover(Mover):
    """For a category or a Boolean. One such as "?" stands for no value, and is a target only if `levels` says so."""

    def __init__(self, column: Column, feature: int, limits: Limits, density: Floats) -> None:
        super().__init__(column, feature, limits, density)
        self._names = self.column.named_values
        placeholders = MISSING_WORDS | LIKELY_MISSING
        allowed = set(limits.levels or (name for name in self._names if normalise_text(str(name)) not in placeholders))
        self._targets = np.array([code for code, name in enumerate(self._names) if name in allowed], np.float64)

    def targets(self, value: float, count: int) -> Floats:
        is_allowed = self._targets != value
        if self._limits.direction == "increasing":
            is_allowed &= self._targets > (value if math.isfinite(value) else 0)
        elif self._limits.direction == "decreasing":
            is_allowed &= self._targets < (value if math.isfinite(value) else self.column.levels - 1)
        return np.compress(is_allowed, self._targets)

    def cell(self, target: float) -> Label:
        return self._names[int(target)]

    def _costs(self, value: float, targets: Floats) -> Floats:
        is_graded = self.column.type.is_ordered and self.column.type.is_text
        if is_graded and self._limits.cost is None and math.isfinite(value):
            return np.asarray(np.abs(self._percentiles[targets.astype(np.int64)] - self._percentiles[int(value)]))
        return np.full(len(targets), LEVEL_COST if self._limits.cost is None else self._limits.cost)


class NumberMover(Mover):
    """For a number. It moves to multiples of a step within the training range, or else to its `levels`."""

    def __init__(self, column: Column, feature: int, limits: Limits, density: Floats) -> None:
        super().__init__(column, feature, limits, density)
        self._knots = np.array(column.knots)
        self._step = limits.step or _useful_step(self.column, self._percentiles)
        self._decimals = decimals_of([self._step])

    def targets(self, value: float, count: int) -> Floats:
        if not math.isfinite(value) or value in self.column.special_codes:
            return np.empty(0)  # there is no distance from a missing value or a code
        if self._limits.levels:
            return self._allowed(value, np.array(self._limits.levels, np.float64))
        low, high = self._ends(value)
        low, high = max(low, self._knots[0]), min(high, self._knots[-1])
        first, last = np.floor(low / self._step), np.ceil(high / self._step)
        if low > high:
            return np.empty(0)
        if last - first < count:
            return self._multiples(value, np.arange(first, last + 1))
        # Curves bend only at knots, so those come first. A jump is two knots, with a step on each side.
        knots = self._knots[(low <= self._knots) & (self._knots <= high)]
        jumps = knots[1:][is_jump(knots)]
        bends = np.unique(np.round(knots / self._step))
        bends = bends[np.linspace(0, len(bends) - 1, min(len(bends), count)).round().astype(np.int64)]
        edges = np.round(np.array([low, high, value, *jumps]) / self._step)
        evenly = np.linspace(first, last, count - len(bends)).round()
        return self._multiples(value, np.concatenate([bends, evenly, edges - 1, edges, edges + 1]))

    def targets_near(self, value: float, chosen: float, tried: Floats, count: int) -> Floats | None:
        if self._limits.levels:
            return None
        ascending = np.sort(tried)
        place = int(np.searchsorted(ascending, chosen))
        around = ascending[max(0, place - 2) : place + 3]
        first, last = np.round(around[[0, -1]] / self._step)
        steps = np.linspace(first, last, int(min(count, last - first + 1))).round()
        targets = np.union1d(self._multiples(value, steps), [chosen])
        return None if np.isin(targets, tried).all() else targets

    def cell(self, target: float) -> Label:
        return int(target) if self.column.is_whole else float(target)

    def _multiples(self, value: float, steps: Floats) -> Floats:
        targets = np.round(steps * self._step, self._decimals) + 0.0  # adding zero turns −0 into 0
        return self._allowed(value, targets[(self._knots[0] <= targets) & (targets <= self._knots[-1])])

    def _ends(self, value: float) -> tuple[float, float]:
        """The least and the greatest value that the limits allow."""
        limits = self._limits
        reach = (limits.max_move or math.inf) * (1 + 1e-12)  # so that 0.45 can move by 0.1 to 0.35
        low = value if limits.direction == "increasing" else value - reach
        high = value if limits.direction == "decreasing" else value + reach
        least, most = -math.inf if limits.min is None else limits.min, math.inf if limits.max is None else limits.max
        return max(low, least), min(high, most)

    def _allowed(self, value: float, targets: Floats) -> Floats:
        low, high = self._ends(value)
        is_allowed = (low <= targets) & (targets <= high) & (targets != value)
        for code in self.column.special_codes + self.column.unseen_codes:
            is_allowed &= targets != code
        return np.asarray(np.unique(targets[is_allowed]))

    def _costs(self, value: float, targets: Floats) -> Floats:
        if self._limits.cost is not None:
            return np.asarray(self._limits.cost * np.minimum(np.abs(targets - value), MAX_DISTANCE))
        percentiles = np.interp(np.append(value, targets), self._knots, self._percentiles)
        costs: Floats = np.abs(percentiles[1:] - percentiles[0])
        return costs


def mover_for(schema: Schema, feature: int, limits: Limits, density: Floats) -> Mover:
    """`density` is the model's, [table rows]."""
    column = schema.slot_columns[feature]
    own_density = np.array(column.density) if isinstance(column, Source) else density[schema.rows_of(feature)]
    return (NumberMover if column.is_continuous else LevelMover)(column, feature, limits, own_density)


def _useful_step(column: Column, percentiles: Floats) -> float:
    """That of training's values, but no finer than a person could act on."""
    low, high = np.interp([5, 95], percentiles, column.knots)
    spread = high - low or column.knots[-1] - column.knots[0] or 1.0
    finest = float(f"1e{min(0, math.floor(math.log10(spread)) + 1 - SIGNIFICANT_DIGITS)}")
    return max(finest, column.value_step)
