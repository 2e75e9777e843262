"""Whether a period's metrics are worse than at training: by more than chance explains, and by enough to matter."""

import math
from collections.abc import Mapping

from scipy.special import stdtrit

from honam.reports.findings import Alarm
from honam.reports.jackknife import Estimate
from honam.reports.tally import deviance_name
from honam.schema.target import Target

MIN_ROWS = 100
FALSE_ALARM_RATE = 0.01  # for a whole report
CHECKS = 2
AUROC_DROP, LOSS_RISE, BIAS = 0.02, 0.05, 0.1


def alarms(
    target: Target,
    *,
    period: str | None,
    found: Mapping[str, Estimate],
    reference: Mapping[str, Estimate],
    row_ratio: float,
    bias_scale: float,
    periods: int,
) -> list[Alarm]:
    """Check one metric of accuracy, and one of calibration.

    Args:
        target: What is predicted.
        period: Its name, or None for all the rows.
        found: Its metrics.
        reference: Those of the held-out rows.
        row_ratio: The number of held-out rows over the period's.
        bias_scale: What a mean error is large or small beside.
        periods: How many are checked, and so share the false alarm rate.
    """
    raised = []
    for metric in (accuracy_metric(target), "mean_error"):
        if metric not in found or metric not in reference:
            continue
        now, then = found[metric], reference[metric]
        change = now.value - then.value
        if metric == "mean_error":
            worsening, enough = abs(change), BIAS * bias_scale
            is_worse = abs(now.value) > abs(then.value)
        else:
            worsening, enough = (-change, AUROC_DROP) if metric == "auroc" else (change, LOSS_RISE * then.value)
            is_worse = worsening > 0
        # A small period with no rare event in it understates its own error, so the reference sets a floor.
        own_error = max(now.standard_error, then.standard_error * math.sqrt(row_ratio))
        critical = stdtrit(min(now.folds, then.folds) - 1, 1 - FALSE_ALARM_RATE / (2 * CHECKS * periods))
        if is_worse and worsening >= enough and worsening > critical * math.hypot(own_error, then.standard_error):
            message = (
                f"{period or 'Overall'}: {metric} is {now.value:.4g}, against {then.value:.4g} on like held-out rows."
            )
            raised.append(Alarm(period=period, metric=metric, value=now.value, reference=then.value, message=message))
    return raised


def accuracy_metric(target: Target) -> str:
    if target.classes:
        return "auroc" if target.task == "binary" else "log_loss"
    return deviance_name(target) if target.scale == "log" else "rmse"
