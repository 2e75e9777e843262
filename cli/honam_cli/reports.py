"""`honam models fairness`, `drift`, `compare` and `card`."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

import honam
from honam.io.atomic import atomic_write
from honam.reports.findings import Disparity, Fairness, Group, Interval
from honam.stored_types import ComparisonDict, EvaluationDict
from honam_cli.options import JsonFlag, ModelIdArgument, Since, Until
from honam_cli.output import cell_text, print_json, print_table, say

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


def fairness(model_id: ModelIdArgument, as_json: JsonFlag = False) -> None:
    """Favourable rates, errors, calibration and proxies for each protected column, on the held-out rows."""
    with honam.Registry() as registry:
        report = registry.fairness(model_id)
    if as_json:
        print_json(report)
        return
    print(f"{report.model}, on {report.rows:,} held-out rows")
    for column in report.columns:
        _print_disparity(column)
    _say_all(report.notes)


def drift(model_id: ModelIdArgument, since: Since = None, until: Until = None, as_json: JsonFlag = False) -> None:
    """How far a version's recorded requests have moved from its training rows."""
    with honam.Registry() as registry:
        report = registry.drift(model_id, since=since, until=until)
    if as_json:
        print_json(report)
        return
    print(f"{report.model}, on {report.records:,} records")
    if report.features:
        rows = [astuple(feature) for feature in report.features]
        header = "FEATURE", "PSI", "SHIFT", "MISSING", "IN TRAINING", "UNSEEN", "OUT OF RANGE"
        print_table(header, [("(score)", report.score_psi, report.score_shift, None, None, None, None), *rows])
    _say_all(report.notes)


def compare(before: Annotated[str, Argument()], after: Annotated[str, Argument()], as_json: JsonFlag = False) -> None:
    """Two versions on the same held-out rows."""
    with honam.Registry() as registry:
        report = registry.compare(before, after)
    if as_json:
        print_json(report)
    else:
        print_comparison(report)


def card(
    model_id: ModelIdArgument,
    output: Annotated[Path | None, Option("--output", "-o", help="NAME-VERSION.html by default.")] = None,
) -> None:
    """Write a version's model card, as one self-contained HTML file."""
    with honam.Registry() as registry:
        version = registry.describe(model_id)
        path = output or Path(f"{version.name}-{version.version}.html")
        with atomic_write(path) as temporary:
            temporary.write_text(registry.card(version.id), "utf-8")
    print(path)


def print_comparison(report: ComparisonDict) -> None:
    before, after = report["before"], report["after"]
    if before and after:
        old, new = _figures(before), _figures(after)
        print_table(("", "BEFORE", "AFTER"), [(name, old.get(name), value) for name, value in new.items()])
        if flipped := report["flipped"]:
            line = f"\n{flipped['rows']:,} of {report['rows']:,} decisions flip"
            if flipped["to_favourable"] is not None:
                line += f": {flipped['to_favourable']} to favourable, {flipped['to_unfavourable']} to unfavourable"
            print(line)
        for side, evaluation in (("before", before), ("after", after)):
            for column in msgspec.convert(evaluation["fairness"], Fairness).columns:
                _print_disparity(column, f", {side}")
    _say_all(report["notes"])


def _figures(evaluation: EvaluationDict) -> dict[str, float]:
    """The metrics, the threshold and the mean prediction, as far as each is a single number."""
    figures = {**evaluation["metrics"], **evaluation}
    return {name: value for name, value in figures.items() if isinstance(value, float)}


def _print_disparity(column: Disparity, when: str = "") -> None:
    figures = {
        title: name for title, name in GROUP_FIGURES.items() if any(getattr(g, name) is not None for g in column.groups)
    }
    rows = [
        (
            _group_label(group),
            group.rows,
            _with_interval(group.favourable_rate, group.favourable_rate_interval),
            _with_interval(group.ratio, group.ratio_interval),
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


def _group_label(group: Group) -> str:
    name = group.group or "(missing)"
    return f"{name} (small)" if group.small else name


def _with_interval(value: float | None, interval: Interval | None) -> str:
    if value is None:
        return ""
    if interval is None:
        return f"{value:.3f}"
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"


def _say_all(notes: list[str]) -> None:
    for note in notes:
        say(note)
