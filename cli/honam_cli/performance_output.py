"""Prints the performance report."""

from dataclasses import astuple

from honam.display.formats import exact, percent, with_interval
from honam.records.findings import FeatureFit, Measurement, Performance, TimeToEvent
from honam.schema.distributions import DEVIANCES
from honam_cli.output import cell_text, print_table
from honam_cli.report_output import group_label, print_disparity, print_warning, say_notes

# The first of each group that a report has is shown for every month.
MONTHLY_METRICS = (
    ("concordance", "auroc", *reversed(DEVIANCES), "rmse", "log_loss"),
    ("ks", "gini", "accuracy", "r2"),
    ("actual_to_expected", "mean_error"),
)


def print_performance(report: Performance, noun: str) -> None:
    print_warning(report.warning)
    print(f"{report.model}: {report.rows:,} of {report.decisions:,} {noun} have an outcome{_shares(report)}")
    for alarm in report.alarms:
        print(f"Alarm. {alarm.message}")
    if report.metrics:
        print()
        rows = [(name, _metric(report, name), _metric(report.training, name)) for name in report.metrics]
        print_table(("METRIC", "NOW (95% INTERVAL)", "AT TRAINING"), rows)
    if report.calibration:
        print()
        print_table(("ROWS", "PREDICTED", "OBSERVED", "LIFT"), map(astuple, report.calibration))
    if report.time_to_event:
        _print_time_to_event(report.time_to_event)
    if report.periods:
        _print_periods(report)
    for column in report.fairness.columns:
        print_disparity(column)
    _print_fits("FEATURE", report.features)
    _print_fits("BY", report.by)
    if lift := report.double_lift:
        print()
        print_table(("ROWS", "MODEL/INCUMBENT", "ACTUAL", "MODEL", "INCUMBENT"), map(astuple, lift.bins))
        print(cell_text(lift.message))
    say_notes([*report.notes, *report.fairness.notes], report.warning)


def _print_fits(title: str, fits: list[FeatureFit]) -> None:
    rows = [
        (fit.feature, group_label(each.bin), each.rows, with_interval(each.actual, each.actual_interval), each.expected)
        for fit in fits
        for each in fit.bins
    ]
    if rows:
        print()
        print_table((title, "BIN", "ROWS", "ACTUAL", "EXPECTED"), rows)


def _print_time_to_event(found: TimeToEvent) -> None:
    print()
    rows = [
        (exact(each.horizon), each.followed, each.predicted, each.observed, each.auroc, each.brier)
        for each in found.horizons
    ]
    print_table(("HORIZON", "FOLLOWED", "MEAN RISK", "KAPLAN-MEIER", "AUROC", "BRIER"), rows)
    if found.net_benefit:
        print()
        print_table(("ACT FROM RISK", "SHARE FLAGGED", "NET BENEFIT", "IF ALL ARE"), map(astuple, found.net_benefit))
    for message in found.changing_effects.values():
        print(f"\nWarning: {cell_text(message)}")


def _shares(report: Performance) -> str:
    shares = {"favourable": report.approved_outcome_share, "unfavourable": report.declined_outcome_share}
    parts = [f"{percent(share)} of the {name}" for name, share in shares.items() if share is not None]
    return f" ({', '.join(parts)})" if parts else ""


def _metric(measured: Measurement, name: str) -> str:
    return with_interval(measured.metrics.get(name), measured.intervals.get(name))


def _print_periods(report: Performance) -> None:
    firsts = (next((name for name in names if name in report.metrics), None) for names in MONTHLY_METRICS)
    metrics = [name for name in firsts if name]
    columns = list(report.periods[0].groups)
    rows = [
        (
            period.period,
            period.decisions,
            period.rows,
            period.approval_rate,
            *(_metric(period, name) for name in metrics),
            *map(period.lowest_ratios.get, columns),
            [alarm.metric for alarm in period.alarms],
        )
        for period in report.periods
    ]
    ratios = [f"LOWEST RATIO: {cell_text(column)}" for column in columns]
    print()
    print_table(("MONTH", "DECISIONS", "OUTCOMES", "FAVOURABLE", *map(str.upper, metrics), *ratios, "ALARM"), rows)
