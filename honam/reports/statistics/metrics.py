"""How well a model predicts."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.interruption import checkpoint
from honam.records.findings import CalibrationBin, Interval
from honam.reports.statistics import ranking_metrics
from honam.reports.statistics.censoring import concordance
from honam.reports.statistics.disclosure import People
from honam.reports.statistics.jackknife import NO_FOLD, Estimate, jackknife
from honam.reports.statistics.tally import Tally, mean_outcomes
from honam.schema.columns import MIN_DISCLOSED_PEOPLE
from honam.schema.target import Target

RELIABILITY_BINS = 10
MAX_JACKKNIFE_ENTRIES = 60_000
CLASS_MEANS = "log_loss", "brier", "accuracy"
ONLY_IN_PERFORMANCE = "gini", "ks", "lift", "mean_error", "actual_to_expected"
LIMITS: dict[str, Interval] = {
    **dict.fromkeys(("auroc", "auprc", "accuracy", "ks", "concordance"), (0.0, 1.0)),
    **dict.fromkeys(("r2", "r_absolute"), (-math.inf, 1.0)),
    "gini": (-1.0, 1.0),
    "mean_error": (-math.inf, math.inf),
}
"""The range of each metric that is not simply 0 or more."""


def measure(
    target: Target,
    scores: Floats,
    outcomes: Floats,
    weights: Floats | None = None,
    groups: Ints | None = None,
) -> dict[str, Any]:
    """The metrics that a version stores, from scores as [rows, outputs].

    `weights` and `groups` are as in a `Holdout`. A figure that these rows cannot give, such as AUROC on one class, is
    None. For a model with an exposure, use a `Sample`'s tally.
    """
    return stored_metrics(Tally.of_rows(target, scores, outcomes, weights=weights, people=groups))


def stored_metrics(tally: Tally) -> dict[str, Any]:
    kept = {name: value for name, value in figures(tally).items() if name not in ONLY_IN_PERFORMANCE}
    return {**finite_or_none(kept), "reliability": reliability(tally)}


def figures(tally: Tally, left_out: int = NO_FOLD) -> dict[str, float]:
    """Every metric, with NaN for any that the rows cannot give. `left_out` is a fold of the jackknife."""
    checkpoint()
    kept, found = tally.folds != left_out, {}
    if tally.target.horizons:
        found["concordance"] = concordance(tally.sums["follow_up"], tally.keys, tally.sums["weight"] * kept)
    factors = tally.outcome_factors(kept)
    totals = {name: float(values @ factors) for name, values in tally.sums.items()}
    if not totals["weight"]:
        return found
    totals["predicted"] = float(tally.sums["predicted"] @ kept.astype(np.float64))  # which no censoring hides
    means = {name: total / totals["weight"] for name, total in totals.items()}
    if not tally.target.classes:
        found |= _regression(tally, factors, totals)
    if tally.target.outputs == 1:
        found |= _ranking(tally, factors, is_replicate=left_out != NO_FOLD)
    found |= {name: mean for name, mean in means.items() if name in CLASS_MEANS or name.endswith("_deviance")}
    found["mean_error"] = means["predicted"] - means["observed"]
    if totals["predicted"] > 0 and tally.sums["observed"].min() >= 0:
        found["actual_to_expected"] = totals["observed"] / totals["predicted"]
    return found


def estimates(tally: Tally) -> dict[str, Estimate]:
    """`figures`, with their standard errors."""
    # The errors need less precision than the values, and forty times the work.
    coarse = tally.condensed() if len(tally) > MAX_JACKKNIFE_ENTRIES else tally

    def statistics(fold: int) -> dict[str, float]:
        return figures(tally if fold == NO_FOLD else coarse, fold)

    return jackknife(statistics, coarse.folds)


def intervals_of(estimated: Mapping[str, Estimate]) -> dict[str, Interval]:
    intervals = {name: each.interval(LIMITS.get(name, (0.0, math.inf))) for name, each in estimated.items()}
    return {name: interval for name, interval in intervals.items() if interval}


def finite_or_none(values: Mapping[str, float]) -> dict[str, float | None]:
    return {name: float(value) if math.isfinite(value) else None for name, value in values.items()}


def reliability(tally: Tally) -> list[dict[str, float]]:
    """The mean prediction beside the mean outcome, for each tenth of the rows by prediction.

    With an exposure, they are rates, and each bin has a tenth of the exposure. For a time to an event, the outcome is
    the bin's Kaplan-Meier risk. No bin shows one person's outcome.
    """
    sums = tally.sums
    people = People(sums["exposure"], tally.people)

    def can_show(entries: Bools) -> bool:
        return people.can_disclose(entries) and bool(tally.outcome_factors(entries).any())

    return [
        {
            "rows": round(sums["rows"][entries].sum()),
            "predicted": float(sums["predicted"][entries].sum() / sums["exposure"][entries].sum()),
            "observed": float(sums["observed"] @ tally.outcome_factors(entries) / sums["exposure"][entries].sum()),
        }
        for entries in tenths(tally.keys, sums["size"], can_show)
    ]


def tenths(keys: Floats, sizes: Floats, can_show: Callable[[Bools], bool]) -> list[Bools]:
    """Masks of about equal size, by ascending key. Ties stay together, and one that cannot be shown joins the next."""
    shares = np.arange(1, RELIABILITY_BINS) / RELIABILITY_BINS
    places = np.searchsorted(np.quantile(keys, shares, weights=sizes, method="inverted_cdf"), keys)
    bins, pending = [], np.zeros(len(keys), bool)
    for place in np.unique(places):
        pending, later = pending | (places == place), places > place
        if can_show(pending) and (not later.any() or can_show(later)):
            bins.append(pending)
            pending = np.zeros(len(keys), bool)
    return bins


def calibration(tally: Tally, *, has_lift: bool) -> list[CalibrationBin]:
    """`reliability`, as records."""
    mean = float(
        tally.sums["observed"] @ tally.outcome_factors(np.ones(len(tally), bool)) / tally.sums["exposure"].sum()
    )
    return [
        CalibrationBin(
            rows=int(each["rows"]),
            predicted=each["predicted"],
            observed=each["observed"],
            lift=each["observed"] / mean if has_lift and mean > 0 else None,
        )
        for each in reliability(tally)
    ]


def _regression(tally: Tally, factors: Floats, totals: Mapping[str, float]) -> dict[str, float]:
    weights = tally.sums["weight"] * factors
    mean = totals["observed"] / totals["weight"]
    deviations = np.abs(mean_outcomes(tally.sums) - mean)
    scatter = totals["scatter"] + weights @ deviations**2
    varies = math.sqrt(scatter / totals["weight"]) > 1e-12 * abs(mean)  # more than rounding alone
    found = {"r2": 1 - totals["squared_error"] / scatter if varies else math.nan}
    if not tally.is_condensed:  # unlike squares, absolute deviations cannot be rebuilt from sums
        found["r_absolute"] = 1 - totals["absolute_error"] / (weights @ deviations) if varies else math.nan
    return found | {"rmse": math.sqrt(totals["squared_error"] / totals["weight"])}


def _ranking(tally: Tally, factors: Floats, *, is_replicate: bool) -> dict[str, float]:
    observed, exposure = tally.sums["observed"], tally.sums["exposure"]
    if observed.min() < 0:
        return {}

    def by_prediction(values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values * factors, tally.tie_starts))

    amounts, exposures = by_prediction(observed), by_prediction(exposure)
    if tally.target.task == "binary":
        negatives = by_prediction(exposure - observed)
        auroc = ranking_metrics.auroc if is_replicate else ranking_metrics.reported_auroc
        area = auroc(amounts, negatives)
        found = {"auroc": area, "auprc": ranking_metrics.average_precision(amounts, negatives)}
        found |= {"gini": 2 * area - 1, "ks": ranking_metrics.kolmogorov_smirnov(amounts, negatives)}
    else:
        found = {"gini": ranking_metrics.lorenz_gini(amounts, exposures)}
    has_enough_rows = tally.rows * ranking_metrics.LIFT_SHARE >= MIN_DISCLOSED_PEOPLE
    return found | {"lift": ranking_metrics.lift(amounts, exposures) if has_enough_rows else math.nan}


def adjusted(explained: float, rows: int, features: int) -> float:
    """R² or R-absolute, corrected for the number of features by (n − 1) / (n − p − 1)."""
    return 1 - (1 - explained) * (rows - 1) / (rows - features - 1) if rows > features + 1 else math.nan
