"""Prints fairness, drift and comparisons."""

from collections.abc import Sequence
from dataclasses import astuple

import msgspec

from honam.records.findings import Disparity, Drift, Fairness
from honam.records.stored_types import ComparisonDict, EvaluationDict
from honam_cli.output import cell_text, print_table, say

LISTED_PROXIES = 5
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
        old, new = _figures(before), _figures(after)
        changes = {
            name: with_interval(change["difference"], change["interval"], "+")
            for name, change in report.get("differences", {}).items()
            if any(change["interval"])
        }
        rows = [(name, old.get(name), value, changes.get(name)) for name, value in new.items()]
        print_table(("", "BEFORE", "AFTER", "CHANGE (95% INTERVAL)"), rows)
        if flipped := report["flipped"]:
            line = f"\n{flipped['rows']:,} of {report['rows']:,} decisions flip"
            if flipped["to_favourable"] is not None:
                line += f": {flipped['to_favourable']} to favourable, {flipped['to_unfavourable']} to unfavourable"
            print(line)
        for side, evaluation in (("before", before), ("after", after)):
            for column in msgspec.convert(evaluation["fairness"], Fairness).columns:
                print_disparity(column, f", {side}")
    say_notes(report["notes"], report.get("warning"))


def _figures(evaluation: EvaluationDict) -> dict[str, float]:
    """The metrics, the threshold, the approval rate and the mean prediction, as far as each is a single number."""
    figures = {**evaluation["metrics"], **evaluation}
    return {name: value for name, value in figures.items() if isinstance(value, float)}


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
    if gap := column.score_gap:
        meaning = {True: ", and higher is better", False: ", and higher is worse", None: ""}[gap.higher_is_favourable]
        print(cell_text(f"The mean score is {gap.gap:.3g} higher for {gap.higher} than for {gap.lower}{meaning}."))
    largest_parts = sorted(column.proxies, key=lambda proxy: -abs(proxy.gap or 0))[:LISTED_PROXIES]
    listed = [proxy for rank, proxy in enumerate(column.proxies) if rank < LISTED_PROXIES or proxy in largest_parts]
    print_table(("PROXY", "INFORMATION", "GAP", "SHARE OF GAP"), [astuple(proxy) for proxy in listed])


def group_label(name: str | None, is_small: bool = False) -> str:
    return (name or "(missing)") + (" (small)" if is_small else "")


def with_interval(value: float | None, interval: Sequence[float] | None, sign: str = "") -> str:
    """`sign` is `+` to show one always."""
    if value is None:
        return ""
    largest = max(map(abs, [value, *(interval or ())]))
    style = sign + (".0f" if largest >= 1000 else ".3f" if largest >= 0.01 or not largest else ".2g")
    if interval is None:
        return f"{value:{style}}"
    return f"{value:{style}} ({interval[0]:{style}} to {interval[1]:{style}})"


def print_warning(warning: str | None) -> None:
    """On standard output, so that no copy of the figures is without it."""
    if warning:
        print(f"Warning: {warning}\n")


def say_notes(notes: list[str], warning: str | None = None) -> None:
    """All but the one that was printed as the warning."""
    for note in notes:
        if note != warning:
            say(note)
