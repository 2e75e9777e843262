"""Prints the two tables that a reviewer chooses from: cutoffs, and alternatives."""

from honam.display.formats import percent, signed, with_interval
from honam.fit.interactions_option import interactions_text
from honam.records.findings import Alternative, Alternatives, Cutoffs
from honam_cli.output import cell_text, print_table
from honam_cli.report_output import group_label, say_notes
from honam_training.flags import shell_text
from honam_training.names import join_names


def print_cutoffs(report: Cutoffs) -> None:
    print(cell_text(f"{report.model}, on {report.rows:,} rows, with {report.favourable} as favourable"))
    if report.cutoffs:
        is_amount = any(cutoff.mean_outcome is not None for cutoff in report.cutoffs)
        is_partial = any(cutoff.outcome_share not in (None, 1) for cutoff in report.cutoffs)
        ratios = [
            cell_text(f"RATIO: {column} {group_label(group.group, group.small)}")
            for column, groups in report.cutoffs[0].groups.items()
            for group in groups
        ]
        rows = [
            (
                repr(cutoff.threshold),  # every digit, since it is to be copied
                percent(cutoff.approval_rate),
                *([percent(cutoff.outcome_share or 0)] if is_partial else []),
                cutoff.mean_outcome if is_amount else with_interval(cutoff.bad_rate, None, percent),
                *(group.ratio for groups in cutoff.groups.values() for group in groups),
                "current" if cutoff.is_current else None,
            )
            for cutoff in report.cutoffs
        ]
        outcomes = [
            *(["WITH AN OUTCOME"] if is_partial else []),
            "MEAN OUTCOME" if is_amount else "TURNED OUT UNFAVOURABLE",
        ]
        print_table(("THRESHOLD", "FAVOURABLE RATE", *outcomes, *ratios, ""), rows)
    say_notes(report.notes)


def print_alternatives(report: Alternatives) -> None:
    print(
        f"{report.model}, at a favourable rate of {percent(report.approval_rate)}: {report.tried:,} masks were tried "
        f"on {report.search_rows:,} rows, and these are measured on {report.report_rows:,} others"
    )
    rows = [
        _alternative_row(None, report.current),
        *(_alternative_row(number, point) for number, point in enumerate(report.frontier, 1)),
        *(_alternative_row("rejected", point) for point in report.rejected),
    ]
    print_table(("", report.metric_name, "CHANGE", "LOWEST RATIO", "CHANGE", "GROUPS", "REMOVES"), rows)
    if report.proxies:
        print()
        proxies = [
            (each.feature, each.column, each.information, "yes" if each.has_term else "no, so no mask needs it")
            for each in report.proxies
        ]
        print_table(("PROXY", "FOR", "INFORMATION", "HAS A TERM"), proxies)
    if report.frontier:
        print("\nTo publish one, add --reason to its command:")
        commands = [(number, _command(str(report.model), point)) for number, point in enumerate(report.frontier, 1)]
        print_table(("", "COMMAND"), commands)
    say_notes(report.notes)


def _alternative_row(label: int | str | None, point: Alternative) -> tuple[object, ...]:
    """The version itself has no label."""
    return (
        label,
        with_interval(point.accuracy, point.accuracy_interval),
        with_interval(point.accuracy_change, point.accuracy_change_interval, signed) if label else None,
        with_interval(point.ratio, point.ratio_interval),
        with_interval(point.ratio_change, point.ratio_change_interval, signed) if label else None,
        f"{point.column}: {point.lowest_group} / {point.highest_group}",
        [*point.features, *map(" × ".join, point.interactions)] if label else "nothing",
    )


def _command(model_id: str, point: Alternative) -> str:
    words = ["honam", "mask", model_id]
    if point.features:
        words.append(f"--features={join_names(point.features)}")
    if point.interactions:
        words.append(f"--interactions={interactions_text(point.interactions)}")
    return shell_text([*words, f"--threshold={point.threshold!r}"])
