"""Whether a period's metrics are worse than at training: by more than chance explains, and by enough to matter."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from honam.arrays import Floats
from honam.display.formats import METRIC_NAMES, number
from honam.display.labels import is_telling, outcome_name, printable
from honam.records.findings import Alarm
from honam.reports.performance.totals import STRATA, Strata, Totals
from honam.reports.rows.sample import Scored
from honam.reports.statistics.jackknife import Estimate
from honam.reports.statistics.metrics import estimates
from honam.reports.statistics.tally import Tally
from honam.schema.target import Target

MIN_ROWS = 100
FALSE_ALARM_RATE = 0.01  # for a whole report
CHECKS = 2
RANKING_DROPS = {"concordance": 0.02, "auroc": 0.02, "gini": 0.04}
LOSS_RISE, BIAS = 0.05, 0.1
CALIBRATED_VALUES = {"mean_error": 0.0, "actual_to_expected": 1.0}

Estimates = Mapping[str, Estimate]


class Reference:
    """The held-out rows, which each period is tested against.

    Declined cases seldom have an outcome, and any model ranks the rest less well than it ranks everyone. So each
    stratum is weighted by the share of a period's decisions in it that have an outcome, and like is compared with like.

    Args:
        rows: As the model scores them.
        is_weighted: Whether their sample weights count in that comparison. Recorded decisions have none.
    """

    def __init__(self, rows: Scored, *, is_weighted: bool) -> None:
        self.rows, self.strata = rows, Strata(rows)
        self._compared = rows if is_weighted else rows.reweighted(np.ones(len(rows)))

    @cached_property
    def _whole(self) -> tuple[Tally, Estimates]:
        tally = self._compared.tally()
        return tally, estimates(tally)

    def alarms(
        self, period: str | None, totals: Totals, found: Estimates, *, periods: int, lacks_declined: bool
    ) -> list[Alarm]:
        """Check one metric of accuracy, and one of calibration.

        Args:
            period: Its name, or None for all the rows.
            totals: Its counts.
            found: Its metrics.
            periods: How many are checked, and so share the false alarm rate.
            lacks_declined: Whether the declined are not even among the totals' decisions.
        """
        if totals.rows < MIN_ROWS or not found:
            return []
        rows = self._compared
        if totals.rows == totals.decisions and not lacks_declined:
            tally, reference = self._whole
        else:
            weights = rows.weights * self._outcome_shares(totals, lacks_declined)[self.strata.of(rows)]
            rows = rows.reweighted(weights).take(weights > 0)
            tally = rows.tally()
            reference = estimates(tally)
        if not reference:
            return []
        raised, size_ratio = [], rows.observed_size / totals.observed_size
        for metric, enough in _checks(tally, found, reference, has_exposure=rows.exposures is not None):
            now, then = found[metric], reference[metric]
            worsening = _worsening(metric, now.value, then.value)
            if worsening >= enough and worsening > _by_chance(now, then, size_ratio, periods):
                figures = f"{METRIC_NAMES[metric]} is {number(now.value)}, against {number(then.value)}"
                what, when = what_happened(tally.target, metric, now.value), f"in {period}" if period else "overall"
                message = f"{what} {when}. {figures} for similar cases in training's held-out rows."
                raised.append(Alarm(period, metric, value=now.value, reference=then.value, message=message))
        return raised

    def _outcome_shares(self, totals: Totals, lacks_declined: bool) -> Floats:
        """[strata]: how likely a decision in each is to have an outcome, up to a common factor."""
        decided = self.strata.held_out_counts if lacks_declined else totals.in_strata
        overall = np.full(STRATA, totals.rows / totals.decisions)
        return np.asarray(np.divide(totals.known_in_strata, decided, out=overall, where=decided > 0))


def what_happened(target: Target, metric: str, value: float) -> str:
    """An alarm in words, with no full stop. `value` is the metric's, in the period."""
    if metric in RANKING_DROPS:
        return f"The model tells high and low {'risks' if target.classes else 'outcomes'} apart less well"
    if metric not in CALIBRATED_VALUES:
        return f"The {'chances' if target.classes else 'predictions'} fit the outcomes less well"
    was_more = value < 0 if metric == "mean_error" else value > 1
    if not target.classes:
        return f"The actual {printable(target.name)} was {'higher' if was_more else 'lower'} than predicted"
    if target.task == "multiclass":  # its calibration is that of the likeliest class
        return f"The model was right {'more' if was_more else 'less'} often than its chances said"
    name = outcome_name(target.name, target.classes[1])
    outcome = f"were “{name}”" if is_telling(target.classes[1]) else f"had {name}"
    by_horizon = f" {target.by_horizon}" if target.horizons else ""
    return f"{'More' if was_more else 'Fewer'} cases {outcome}{by_horizon} than predicted"


def _checks(
    held_out: Tally, found: Estimates, reference: Estimates, *, has_exposure: bool
) -> Iterator[tuple[str, float]]:
    """The metrics to test, each with the least change that matters."""
    target = held_out.target
    if target.horizons:
        accuracy = "concordance"
    elif target.classes:
        accuracy = "auroc" if target.task == "binary" else "log_loss"
    elif not target.link.multiplies:
        accuracy = "rmse"
    elif has_exposure:
        accuracy = "gini"  # a row's deviance depends on the length of its exposure
    else:
        # An outcome of 0 has no gamma deviance.
        own = target.distribution.metric
        accuracy = own if math.isfinite(found[own].value) else "poisson_deviance"
    if accuracy in found and accuracy in reference:
        yield accuracy, RANKING_DROPS.get(accuracy) or LOSS_RISE * reference[accuracy].value
    if "mean_error" not in found or "mean_error" not in reference:  # the follow-up has yet to reach the horizon
        return
    if target.classes:
        mean_probability = held_out.sums["predicted"].sum() / held_out.sums["weight"].sum()
        yield "mean_error", BIAS * min(mean_probability, 1 - mean_probability)
    elif not target.link.multiplies:
        yield "mean_error", BIAS * reference["rmse"].value
    elif "actual_to_expected" in found and "actual_to_expected" in reference:
        yield "actual_to_expected", BIAS


def _worsening(metric: str, now: float, then: float) -> float:
    """Positive if `now` is the worse."""
    if metric in CALIBRATED_VALUES:
        return abs(now - then) if abs(now - CALIBRATED_VALUES[metric]) > abs(then - CALIBRATED_VALUES[metric]) else 0.0
    return then - now if metric in RANKING_DROPS else now - then


def _by_chance(now: Estimate, then: Estimate, size_ratio: float, periods: int) -> float:
    """The largest change that a t-test puts down to chance. `size_ratio` is the reference's size over the period's."""
    # A small period with no rare event in it understates its own error, so the reference sets a floor.
    own_error = max(now.standard_error, then.standard_error * math.sqrt(size_ratio))
    critical = stdtrit(min(now.folds, then.folds) - 1, 1 - FALSE_ALARM_RATE / (2 * CHECKS * periods))
    return float(critical * math.hypot(own_error, then.standard_error))
