"""Prints fairness, drift and comparisons."""

from dataclasses import astuple

import msgspec

from honam.display.formats import exact, number, percent, signed, with_interval
from honam.records.findings import Disparity, Drift, Fairness
from honam.records.stored_types import ComparisonDict, MeasureDict, PriceChangesDict
from honam_cli.output import cell_text, print_table, say

LISTED_PROXIES = 8
GROUP_FIGURES = {
    "PREDICTED": "mean_prediction",
    "OBSERVED": "mean_outcome",
    "ERROR RATE": "error_rate",
    "FALSE POS.": "false_positive_rate",
    "FALSE NEG.": "false_negative_rate",
    "MEAN ERROR": "mean_error",
    "RMSE": "rmse",
}


def print_fairness(report: Fairness, noun: str) -> None:
    print(f"{report.model}, on {report.rows:,} {noun}")
    for column in report.columns:
        print_disparity(column)
    say_notes(report.notes)


def print_drift(report: Drift, noun: str) -> None:
    dates = f", from {cell_text(report.first_time)} to {cell_text(report.last_time)}" if report.first_time else ""
    print(f"{report.model}, on {report.records:,} {noun}{dates}")
    if report.features:
        rows = [astuple(feature) for feature in report.features]
        header = "FEATURE", "PSI", "SHIFT", "MISSING", "IN TRAINING", "UNSEEN", "OUT OF RANGE", "DIRECTION"
        score = "(score)", report.score_psi, report.score_shift, None, None, None, None, report.score_direction
        print_table(header, [score, *rows])
    say_notes(report.notes)


def print_comparison(report: ComparisonDict) -> None:
    before, after = report["before"], report["after"]
    print_warning(report.get("warning"))
    if before and after:
        print_table(("", "BEFORE", "AFTER", "CHANGE (95% INTERVAL)"), map(_measure_row, report["measures"]))
        if flipped := report["flipped"]:
            line = f"\n{flipped['rows']:,} of {report['rows']:,} decisions flip"
            if flipped["to_favourable"] is not None:
                line += f": {flipped['to_favourable']} to favourable, {flipped['to_unfavourable']} to unfavourable"
            print(line)
        if changes := report.get("price_changes"):
            _print_price_changes(changes)
        if terms := report.get("terms"):
            print()
            rows = [(each["term"], each["before"], each["after"], each["movement"]) for each in terms]
            print_table(("TERM", "SIZE BEFORE", "SIZE AFTER", "MOVES BY"), rows)
        for side, evaluation in (("before", before), ("after", after)):
            for column in msgspec.convert(evaluation["fairness"], Fairness).columns:
                print_disparity(column, f", {side}")
    say_notes(report["notes"], report.get("warning"))


def _print_price_changes(changes: PriceChangesDict) -> None:
    percentiles = ", ".join(f"{place}th {change:+z.1%}" for place, change in changes["percentiles"].items())
    print(f"\nThe total moves by {changes['total']:+z.1%}. Percentiles of one row's move: {percentiles}")
    bands = [(each["band"], percent(each["share"])) for each in changes["bands"] if each["share"]]
    print_table(("PREDICTION MOVES", "SHARE OF ROWS"), bands)


def _measure_row(measure: MeasureDict) -> tuple[object, ...]:
    write = exact if measure["name"] == "threshold" else number
    before, after = (with_interval(value, None, write) for value in (measure["before"], measure["after"]))
    change = with_interval(measure["change"], measure["interval"], signed) if measure["interval"] else None
    return measure["name"], before, after, change


def print_disparity(column: Disparity, when: str = "") -> None:
    figures = {
        title: name for title, name in GROUP_FIGURES.items() if any(getattr(g, name) is not None for g in column.groups)
    }
    rows = [
        (
            group_label(group.group, group.small),
            group.rows,
            with_interval(group.favourable_rate, group.favourable_rate_interval),
            with_interval(group.ratio, group.ratio_interval),
            *(getattr(group, name) for name in figures.values()),
        )
        for group in column.groups
    ]
    print()
    print_table((cell_text(column.column) + when, "ROWS", "FAVOURABLE", "RATIO", *figures), rows)
    if column.gap_message:
        print(cell_text(column.gap_message))
    proxies = {proxy.feature: astuple(proxy) for proxy in column.proxies}
    listed = [proxies[name] for name in column.notable_proxies[:LISTED_PROXIES]]
    print_table(("PROXY", "INFORMATION", "GAP", "SHARE OF GAP"), listed)


def group_label(name: str | None, is_small: bool = False) -> str:
    return (name or "(missing)") + (" (small)" if is_small else "")


def print_warning(warning: str | None) -> None:
    """On standard output, so that no copy of the figures is without it."""
    if warning:
        print(f"Warning: {warning}\n")


def say_notes(notes: list[str], warning: str | None = None) -> None:
    """All but the one that was printed as the warning."""
    for note in notes:
        if note != warning:
            say(note)
