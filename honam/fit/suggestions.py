"""Finds ratios, sums and differences of two columns that would lower a model's out-of-fold loss.

Each candidate gets a small curve, which is fitted to the model's out-of-fold residuals by one Newton step. Curves of
its two columns are fitted with it, since the model's own have taken up much of its effect. A candidate may add to the
model, or stand in for the interaction of its columns.
"""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from honam.arrays import Floats
from honam.fit.compact.sample import DistillationSample
from honam.fit.problem import Bagged, Problem
from honam.fit.settings import FitSettings
from honam.formulas.syntax import MAX_CHARACTERS, Formula, name_text
from honam.kinds.compact.function import CompactFunction
from honam.kinds.interface import ScoreFunction
from honam.schema.encoder import Encoder
from honam.schema.values import normalise_text

MAX_SUGGESTIONS, MAX_COLUMNS, SHORTLIST = 5, 20, 16
MIN_ROWS, SCREENED_ROWS, TESTED_ROWS = 200, 5000, 20_000
MIN_LEVELS = 5  # a ratio of flags or small counts says no more than their interaction
MAX_SPREAD_RATIO = 5  # between two columns that are added, which must be in like units
KNOTS, MAX_FINE_KNOTS, ROWS_PER_FINE_KNOT, QUANTILE_ROWS = 11, 96, 150, 1000
RIDGE = 2.0  # in rows of average weight
MIN_GAIN, MIN_STANDARD_ERRORS = 0.002, 2.0
RETEST_STANDARD_ERRORS = 1.0  # a winner is tested again only to show that those chosen before it leave it some use
# Of its gain. One step on a small curve falls a little short of an interaction that a full fit of it would beat.
MAX_SHORTFALL = 0.2
WORDS = {"/": "per", "+": "plus", "-": "minus"}


class Candidate(NamedTuple):
    left: int
    sign: str
    right: int

    @property
    def pair(self) -> tuple[int, int]:
        return min(self.left, self.right), max(self.left, self.right)


class Residuals(NamedTuple):
    scores: Floats
    """[rows, outputs], out of fold."""
    gradients: Floats
    """[rows, outputs], each divided by its output's share of the curvature."""
    weights: Floats
    """[rows]: the curvature."""


def suggest_formulas(problem: Problem, bag: Bagged, frame: pd.DataFrame, settings: FitSettings) -> list[Formula]:
    """The best first. `frame` holds the problem's rows."""
    schema = problem.schema
    if problem.rows < MIN_ROWS or len(features := _usable_features(problem, bag.function, settings)) < 2:
        return []
    sample = _sample(problem, bag, TESTED_ROWS)
    values = Encoder(schema).read(frame.iloc[sample.rows]).values
    amounts = {
        each: np.where(np.isin(values[each], schema.columns[each].codes), np.nan, values[each]) for each in features
    }
    with threadpool_limits(1, "blas"), np.errstate(all="ignore"):
        chosen = _Search(sample, bag.function, amounts).run()
    formulas, taken = [], set(map(normalise_text, [*frame.columns, *schema.names]))
    for left, sign, right in chosen:
        name = re.sub(r"\W+", "_", f"{schema.names[left]}_{WORDS[sign]}_{schema.names[right]}").strip("_")
        while normalise_text(name) in taken:
            name += "_"
        taken.add(normalise_text(name))
        formulas.append(Formula(name, f"{name_text(schema.names[left])} {sign} {name_text(schema.names[right])}"))
    return formulas


def out_of_fold_loss(problem: Problem, bag: Bagged) -> float:
    sample = _sample(problem, bag, problem.rows)
    return float(sample.losses(sample.teacher_scores).sum())


def _sample(problem: Problem, bag: Bagged, count: int) -> DistillationSample:
    """Rows in random order, with the fitted model as the teacher."""
    rows = np.random.default_rng(0).permutation(problem.rows)[:count]
    positions = problem.positions[rows]
    scores = bag.function.estimator_scores(positions)
    assert scores is not None
    on_problem_scale = (scores.transpose(1, 0, 2) - problem.shift) / problem.scale
    return DistillationSample(problem, rows, positions, bag.fold_of[rows], on_problem_scale)


def _usable_features(problem: Problem, function: ScoreFunction, settings: FitSettings) -> list[int]:
    """The numbers that matter most. A formula would undo a constraint on a column, or hide a protected one."""
    schema = problem.schema
    barred = set(
        map(normalise_text, [*(settings.monotone or ()), *(settings.no_interactions or ()), *settings.protected])
    )
    features = [
        feature
        for feature, column in enumerate(schema.columns)
        if len(column.knots) >= MIN_LEVELS and not column.formula and normalise_text(column.name) not in barred
        if len(name_text(column.name)) < MAX_CHARACTERS // 3
    ]
    if len(features) <= MAX_COLUMNS:
        return features
    positions = problem.positions[:: max(1, problem.rows // QUANTILE_ROWS)]
    attributions = function.kernel("cpu", "centred").attributions(positions, np.zeros(len(positions), np.int64))
    importances = np.abs(attributions).mean(axis=0)
    return sorted(sorted(features, key=lambda feature: -importances[feature])[:MAX_COLUMNS])


class _Search:
    """`amounts` has each usable feature's numbers in the sample's rows, with NaN for any other value."""

    def __init__(self, sample: DistillationSample, function: ScoreFunction, amounts: dict[int, Floats]) -> None:
        self._sample, self._amounts = sample, amounts
        self._hats = {feature: _hats(own) for feature, own in amounts.items()}
        self._quantiles = {feature: pd.Series(own).quantile([0.02, 0.5, 0.98]) for feature, own in amounts.items()}
        self._folds = [sample.fold_of == fold for fold in np.unique(sample.fold_of)]
        self._interactions = dict(self._pair_terms(function))
        self._current = self._residuals(sample.out_of_fold(sample.teacher_scores))

    def run(self) -> list[Candidate]:
        chosen: list[Candidate] = []
        shortlist = self._shortlist()
        while shortlist and len(chosen) < MAX_SUGGESTIONS:
            errors = RETEST_STANDARD_ERRORS if chosen else MIN_STANDARD_ERRORS
            wins = {candidate: win for candidate in shortlist if (win := self._test(candidate, errors))}
            if not wins:
                break
            best = max(wins, key=lambda candidate: wins[candidate][0])
            _, scores, replaces = wins.pop(best)
            if replaces:
                del self._interactions[best.pair]
            self._current, shortlist = self._residuals(scores), list(wins)
            chosen.append(best)
        return chosen

    def _shortlist(self) -> list[Candidate]:
        """By what each would gain on the rows that it is fitted on, without the interaction of its columns."""
        gains, rows = {}, slice(SCREENED_ROWS)
        for pair in combinations(self._amounts, 2):
            _, gradients, weights = (each[rows] for each in self._bases(pair)[-1])
            parents = np.hstack([self._hats[feature][rows] for feature in pair])
            weighted = parents * weights[:, None]
            inverse = np.linalg.inv(_with_ridge(weighted.T @ parents, weights))
            for candidate in self._candidates(*pair):
                own = _hats(self._values(candidate, rows))
                cross = weighted.T @ own
                shared = inverse @ cross
                curvature = _with_ridge((own * weights[:, None]).T @ own, weights) - cross.T @ shared
                gradient = own.T @ gradients - shared.T @ (parents.T @ gradients)
                gains[candidate] = float((gradient * np.linalg.solve(curvature, gradient)).sum())
        return sorted(gains, key=lambda candidate: -gains[candidate])[:SHORTLIST]

    def _test(self, candidate: Candidate, standard_errors: float) -> tuple[float, Floats, bool] | None:
        """If it wins: by how much, the scores with it, and whether it replaces the interaction of its columns."""
        parents = np.hstack([self._hats[feature] for feature in candidate.pair])
        values, bases, wins = self._values(candidate, slice(None)), self._bases(candidate.pair), []
        without = [self._losses(self._corrected(base, parents)) for base in bases]
        trials = [(base, losses, KNOTS) for base, losses in zip(bases, without, strict=True)]
        # What a model has missed is often fine detail, such as a coastline along a sum of coordinates.
        if (fine := min(MAX_FINE_KNOTS, len(values) // ROWS_PER_FINE_KNOT)) > 2 * KNOTS:
            trials.append((self._current, without[0], fine))
        for base, losses, knots in trials:
            scores = self._corrected(base, np.hstack([parents, _hats(values, knots)]))
            new_losses = self._losses(scores)
            gains, net_gain = losses - new_losses, float((without[0] - new_losses).sum())
            least = max(MIN_GAIN * losses.mean(), standard_errors * gains.std() / np.sqrt(len(gains)))
            if gains.mean() > least and net_gain > -MAX_SHORTFALL * gains.sum():
                wins.append((net_gain, scores, base is not self._current))
        return max(wins, key=lambda win: win[0], default=None)

    def _candidates(self, first: int, second: int) -> Iterator[Candidate]:
        columns = self._sample.problem.schema.columns
        (low, middle, high), (other_low, other_middle, other_high) = self._quantiles[first], self._quantiles[second]
        # A divisor must be positive. Where both are, a share reads better than its inverse.
        if low > 0 and (other_low <= 0 or middle > 2 * other_middle):
            yield Candidate(second, "/", first)
        elif other_low > 0:
            yield Candidate(first, "/", second)
        spreads = high - low, other_high - other_low
        if columns[first].unit == columns[second].unit and max(spreads) < MAX_SPREAD_RATIO * min(spreads):
            yield Candidate(first, "+", second)
            yield Candidate(first, "-", second)

    def _values(self, candidate: Candidate, rows: slice) -> Floats:
        operation = {"/": np.divide, "+": np.add, "-": np.subtract}[candidate.sign]
        return np.asarray(operation(self._amounts[candidate.left][rows], self._amounts[candidate.right][rows]))

    def _bases(self, pair: tuple[int, int]) -> list[Residuals]:
        """The model as it is, and then without the pair's interaction, if it has one."""
        if pair not in self._interactions:
            return [self._current]
        return [self._current, self._residuals(self._current.scores - self._interactions[pair])]

    def _pair_terms(self, function: ScoreFunction) -> Iterator[tuple[tuple[int, ...], Floats]]:
        """Each one's out-of-fold values, as [rows, outputs]. Only a compact model's can be taken out."""
        if not isinstance(function, CompactFunction):
            return
        zeros = 0 * function.baseline, 0 * function.estimator_baselines
        for term, table in function.tables.items():
            if len(term) == 2 and self._amounts.keys() >= set(term):
                scores = CompactFunction(function.schema, 2, *zeros, [table]).estimator_scores(self._sample.positions)
                yield term, self._sample.out_of_fold(scores.transpose(1, 0, 2)) / self._sample.problem.scale

    def _residuals(self, scores: Floats) -> Residuals:
        row_weights = self._sample.problem.weights[self._sample.rows, None]
        gradients, curvatures = (each * row_weights for each in self._sample.derivatives(scores))
        weights = curvatures.mean(axis=1) + 1e-12
        # Classes are coupled, so a step that takes each by itself must be shorter.
        shares = np.maximum(curvatures.mean(axis=0) / weights.mean(), 1) * min(2, scores.shape[1])
        return Residuals(scores, gradients / shares, weights)

    def _corrected(self, base: Residuals, design: Floats) -> Floats:
        """[rows, outputs]: the scores after a Newton step on a design, [rows, curves], from the other folds."""
        parts = [design[fold] for fold in self._folds]
        pairs = list(zip(parts, self._folds, strict=True))
        curvatures = np.array([(part * base.weights[fold, None]).T @ part for part, fold in pairs])
        gradients = np.array([part.T @ base.gradients[fold] for part, fold in pairs])
        steps = np.linalg.solve(
            _with_ridge(curvatures.sum(axis=0) - curvatures, base.weights), gradients.sum(axis=0) - gradients
        )
        scores = base.scores.copy()
        for (part, fold), step in zip(pairs, steps, strict=True):
            scores[fold] -= part @ step
        return scores

    def _losses(self, scores: Floats) -> Floats:
        return self._sample.problem.losses(scores, self._sample.rows)


def _with_ridge(curvature: Floats, weights: Floats) -> Floats:
    return np.asarray(curvature + RIDGE * weights.mean() * np.eye(curvature.shape[-1]))


def _hats(values: Floats, count: int = KNOTS) -> Floats:
    """[rows, count + 1]: hat functions at the values' quantiles, and then a flag for a row with no value."""
    is_present, hats, rows = np.isfinite(values), np.zeros((len(values), count + 1)), np.arange(len(values))
    present = values[is_present] if is_present.any() else np.zeros(1)
    ascending = np.sort(present[:QUANTILE_ROWS])
    shares = (1 - np.cos(np.linspace(0, np.pi, count)[1:-1])) / 2  # closer together in the tails, which are long
    knots = np.unique([present.min(), *ascending[(shares * len(ascending)).astype(np.int64)], present.max()])
    # The slope overflows between knots that are very close, as a ratio's can be.
    places = np.nan_to_num(np.interp(values, knots, np.arange(len(knots)))).clip(0, len(knots) - 1)
    positions = np.where(is_present, places, count)
    low = np.minimum(positions.astype(np.int64), count - 1)
    hats[rows, low], hats[rows, low + 1] = low + 1 - positions, positions - low
    return hats
