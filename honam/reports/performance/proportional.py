"""Finds the features whose effect changes with time, which a proportional-hazards model takes to be constant.

It is a score test on Schoenfeld's residuals: each effect's slope is set over the earlier half of the events against the
later half.
"""

import math

import numpy as np
from scipy.special import ndtri

from honam.arrays import Floats
from honam.display.formats import ROUNDING, significant
from honam.errors import quoted
from honam.reports.rows.sample import Sample
from honam.schema.columns import Column

FALSE_ALARM_RATE = 0.01  # over all the features
MIN_EVENTS = 25  # in each half
MIN_CHANGE = 0.15  # in the log hazard ratio, for one standard deviation of the feature's effect


def changing_effects(sample: Sample) -> dict[str, str]:
    """A warning for each such feature, by its name."""
    model, sample = sample.model, sample.take(sample.has_outcome & (sample.weights > 0))
    sample = sample.take(np.argsort(-np.abs(sample.outcomes), kind="stable"))
    events = np.flatnonzero(sample.outcomes > 0)
    middle = float(np.median(sample.outcomes[events])) if len(events) else 0.0
    is_early = sample.outcomes[events] <= middle
    if min(is_early.sum(), (~is_early).sum()) < MIN_EVENTS:
        return {}
    # With the latest first, those at risk of an event are the rows up to the last that ties with it.
    last_at_risk = np.searchsorted(-np.abs(sample.outcomes), -sample.outcomes[events], side="right") - 1
    risks = sample.weights * np.exp(sample.scores[:, 0] - sample.scores.max())
    weights, total_risks = sample.weights[events], risks.cumsum()[last_at_risk]
    attributions = model.scorer.kernel().attributions(sample.positions, np.zeros(len(sample), np.int64))
    critical, found = -ndtri(FALSE_ALARM_RATE / (2 * len(model.features))), {}
    for feature, column in enumerate(model.schema.columns):
        slope, effect = 1.0, attributions[:, feature]
        if effect.std() < ROUNDING:  # an effect that reverses can average to none
            slope, effect = 0.0, _as_number(column, sample.positions[:, feature] - model.schema.starts[feature])
        means = (risks * effect).cumsum()[last_at_risk] / total_risks
        variances = (risks * effect**2).cumsum()[last_at_risk] / total_risks - means**2
        slopes, variance = [], 0.0
        for half in (is_early, ~is_early):
            if (information := weights[half] @ variances[half]) > ROUNDING * weights.sum() * effect.var():
                slopes.append(slope + weights[half] @ (effect[events] - means)[half] / information)
                variance += weights[half] ** 2 @ variances[half] / information**2
        if len(slopes) < 2 or effect.std() < ROUNDING:
            continue
        if abs(slopes[1] - slopes[0]) > max(critical * math.sqrt(variance), MIN_CHANGE / effect.std()):
            found[column.name] = _message(
                column.name, slopes, f"{model.target.duration} = {significant(middle, 2)}", has_term=bool(slope)
            )
    return found


def _as_number(column: Column, local: Floats) -> Floats:
    """[rows]: the place among its levels or, where those have no order, whether a row has the commonest."""
    levels = local.astype(np.int64)
    if not column.type.is_ordered:
        return np.asarray(levels == np.bincount(levels).argmax(), float)
    return np.where(levels < column.levels, local, np.median(local))


def _message(name: str, slopes: list[float], middle: str, *, has_term: bool) -> str:
    early, late = slopes
    is_reversed = early * late < 0 and min(abs(early), abs(late)) > abs(late - early) / 4
    change = "is reversed" if is_reversed else "is weaker" if abs(late) < abs(early) else "is stronger"
    modelled = "one hazard ratio for all times" if has_term else "no term, since over all times it has little effect"
    return (
        f"Hazards are not proportional for {quoted(name)}: its effect {change} after about {middle}. The model gives "
        f"it {modelled}, so check the calibration at each horizon."
    )
