"""What in a version's reports is worth an alert. Checks run again and again, so each bar is higher than a report's."""

import math
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta

from honam.display.formats import number
from honam.errors import quoted
from honam.records.alerts import AlertKind
from honam.records.findings import Group, Shift
from honam.reports.drift.report import RELIABLE_RECORDS
from honam.reports.fairness.report import fairness
from honam.reports.performance.recorded import recorded_performance
from honam.reports.review import drift_report
from honam.reports.rows.reviewed import Reviewed
from honam.reports.statistics.rates import Z_95
from honam.storage.alerts import Finding

RECENT, YEAR = timedelta(days=30), timedelta(days=366)
MIN_RATIO_DROP, STANDARD_ERRORS = 0.1, 3.5
LISTED = 5


def drift_findings(version: Reviewed) -> Iterator[Finding]:
    report = drift_report(version, {"since": datetime.now(UTC) - RECENT}, None)
    alarming: tuple[Shift, ...] = ("major", "moderate") if report.records >= RELIABLE_RECORDS else ("major",)
    unused = version.model.schema.unused
    moved = [quoted(each.feature) for each in report.features if each.shift in alarming and each.feature not in unused]
    if shifted := ["the score"] * (report.score_shift in alarming) + moved:
        listed = ", ".join(shifted[:LISTED]) + (f" and {len(shifted) - LISTED} more" if shifted[LISTED:] else "")
        rows = f"The latest {report.records:,} decisions of {report.model}"
        yield Finding(f"{rows} have drifted from its training rows, in {listed}.", report.model)


def performance_findings(version: Reviewed) -> Iterator[Finding]:
    """A later month that is bad too is another alert."""
    report = recorded_performance(version.store.database, version, {"since": datetime.now(UTC) - YEAR}, None)
    if report.alarms:
        period = max(alarm.period or "" for alarm in report.alarms)
        messages = " ".join(alarm.message for alarm in report.alarms if (alarm.period or "") == period)
        yield Finding(f"{report.model} does worse than at training. {messages}", report.model, period)


def group_findings(version: Reviewed) -> Iterator[Finding]:
    """Against the held-out rows, whose ratios were known when the version was approved."""
    if not (set(version.version.protected) & set(version.model.features) and version.holdout):
        return
    now = recorded_performance(version.store.database, version, {"since": datetime.now(UTC) - RECENT}, None).fairness
    at_training = fairness(version.model, version.holdout).columns
    before = {(column.column, group.group): group for column in at_training for group in column.groups}
    for column in now.columns:
        for group in column.groups:
            if (then := before.get((column.column, group.group))) and _has_fallen(group, then):
                figures = f"{number(group.ratio or 0)}, against {number(then.ratio or 0)} on its held-out rows"
                whose = f"The ratio of favourable rates for {quoted(group.group)} in {quoted(column.column)}"
                yield Finding(f"{whose}, under {now.model}, is {figures}.", now.model, f"{column.column} {group.group}")


def _has_fallen(now: Group, then: Group) -> bool:
    if now.group is None or now.small or then.small or now.ratio is None or then.ratio is None:
        return False
    # Each interval's side that faces the other. The highest group's ratio is 1, and has none.
    above = now.ratio_interval[1] - now.ratio if now.ratio_interval else 0
    below = then.ratio - then.ratio_interval[0] if then.ratio_interval else 0
    return then.ratio - now.ratio > max(MIN_RATIO_DROP, STANDARD_ERRORS * math.hypot(above, below) / Z_95)


FINDERS: dict[AlertKind, Callable[[Reviewed], Iterator[Finding]]] = {
    "drift": drift_findings,
    "performance": performance_findings,
    "group_ratio": group_findings,
}
