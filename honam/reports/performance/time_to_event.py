"""What the validation of a time to an event adds: every horizon, the decision curve, and the test of its hazards."""

from dataclasses import replace

import numpy as np

from honam.records.findings import AtHorizon, NetBenefit, TimeToEvent
from honam.reports.performance.proportional import changing_effects
from honam.reports.rows.sample import Sample
from honam.reports.statistics.metrics import calibration, figures, finite_or_none

THRESHOLDS = 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, *(step / 20 for step in range(2, 20))


def time_to_event(sample: Sample) -> TimeToEvent | None:
    """None for any other model, or if too few rows have an outcome to show."""
    if not (sample.model.target.horizons and sample.persons.can_disclose(sample.has_outcome)):
        return None
    sample = sample.take(sample.has_outcome)
    return TimeToEvent(
        events=int((sample.outcomes > 0).sum()),
        horizons=[_at_horizon(sample, place) for place in range(len(sample.model.target.horizons))],
        net_benefit=_net_benefit(sample),
        changing_effects=changing_effects(sample),
    )


def _at_horizon(sample: Sample, place: int) -> AtHorizon:
    target = sample.model.target
    horizon = target.horizons[place]
    target = replace(target, horizons=(horizon,), baseline_hazards=(target.baseline_hazards[place],))
    sample = replace(sample, model=replace(sample.model, target=target))
    tally = sample.tally()
    metrics = finite_or_none(figures(tally))
    return AtHorizon(
        horizon=horizon,
        followed=int((np.abs(sample.outcomes) >= horizon).sum()),
        predicted=float(np.average(target.inverse_link(sample.scores), weights=sample.weights)),
        observed=sample.mean_outcome(sample.observed, sample.has_outcome),
        auroc=metrics.get("auroc"),
        brier=metrics.get("brier"),
        calibration=calibration(tally, has_lift=False),
    )


def _net_benefit(sample: Sample) -> list[NetBenefit]:
    """As Vickers and others (2008) give it, with Kaplan and Meier's estimate among the rows that are flagged."""
    risks, previous = sample.model.target.inverse_link(sample.scores), sample.has_outcome
    if (overall := sample.mean_outcome(sample.observed, previous)) is None:
        return []
    curve = []
    for threshold in THRESHOLDS:
        flagged, odds = risks >= threshold, threshold / (1 - threshold)
        # Two points of the curve give the outcomes of those in between.
        between = previous & ~flagged
        can_show = sample.persons.can_disclose(flagged) and (not between.any() or sample.persons.can_disclose(between))
        if can_show and (risk := sample.mean_outcome(sample.observed, flagged)) is not None:
            share, previous = float(np.average(flagged, weights=sample.weights)), flagged
            curve.append(
                NetBenefit(threshold, share, share * (risk - (1 - risk) * odds), overall - (1 - overall) * odds)
            )
    return curve
