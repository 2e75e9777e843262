"""`honam rollouts`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, Typer

from honam.display.formats import signed, with_interval
from honam.records.rollouts import Rollout, RolloutReport
from honam_cli.approvals import print_status
from honam_cli.connection import connect
from honam_cli.options import AcceptFlag, JsonFlag, ModelIdArgument, ReasonFlag, text_flag
from honam_cli.output import cell_text, print_json, print_table, say
from honam_cli.report_output import print_comparison, say_notes
from honam_training.names import split_names

app = Typer(help="Try a version on callers' own rows, beside the one in production.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The model's name.")]
OptionalReason = Annotated[str | None, text_flag("Why, for the history.")]


@app.command()
def start(
    model_id: ModelIdArgument,
    reason: ReasonFlag,
    shadow: Annotated[bool, Option("--shadow", help="It scores what callers send, and decides nothing.")] = False,
    percent: Annotated[float | None, text_flag("It decides for this share of callers' ids.", "P")] = None,
    accept: AcceptFlag = "",
    max_ratio_drop: Annotated[float | None, text_flag("Stop if a group's ratio falls by more (0.1).", "X")] = None,
    max_loss_rise: Annotated[float | None, text_flag("Stop if the loss rises by a greater share (0.1).", "X")] = None,
    max_approval_change: Annotated[
        float | None, text_flag("Stop if the favourable rate moves more (0.3).", "X")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Start a shadow or a canary, or change its share. On a protected name, a canary is a request for approval."""
    with connect() as registry:
        started = registry.rollouts.start(
            model_id,
            reason=reason,
            shadow=shadow,
            percent=percent,
            accept=split_names(accept),
            max_ratio_drop=max_ratio_drop,
            max_loss_rise=max_loss_rise,
            max_approval_change=max_approval_change,
        )
    if as_json:
        print_json(started)
    elif started.request:
        print_status(started.request)
    elif started.rollout:
        _print_rollout(started.rollout)
        if percent and percent < 1:
            say(
                f"That is about 1 id in {100 / percent:,.0f}. For {100 * percent:g}%, pass --percent {100 * percent:g}."
            )


@app.command("list")
def list_rollouts(as_json: JsonFlag = False) -> None:
    """The rollouts that are running."""
    with connect() as registry:
        rollouts = registry.rollouts.list().items
    if as_json:
        print_json(rollouts)
        return
    rows = [
        (each.champion, each.challenger, f"{each.percent:g}%" if each.percent else "shadow", each.started.time)
        for each in rollouts
    ]
    print_table(("CHAMPION", "CHALLENGER", "SHARE", "SINCE"), rows)


@app.command()
def show(name: Name, as_json: JsonFlag = False) -> None:
    """Champion beside challenger: favourable rates, flips and the terms behind them, groups, and performance."""
    with connect() as registry:
        report = registry.rollouts.show(name)
    if as_json:
        print_json(report)
    else:
        _print_report(report)


@app.command()
def finish(name: Name, reason: OptionalReason = None, accept: AcceptFlag = "") -> None:
    """Promote the challenger or, on a protected name, ask for that. To roll back, promote the champion."""
    with connect() as registry:
        promotion = registry.rollouts.finish(name, reason=reason, accept=split_names(accept))
    if promotion.request:
        print_status(promotion.request)
    else:
        print(f"{name}@{promotion.version} is in production, in place of {name}@{promotion.previous_version}")


@app.command()
def stop(name: Name, reason: OptionalReason = None) -> None:
    """Give every caller back to the champion."""
    with connect() as registry:
        print(registry.rollouts.stop(name, reason=reason).summary)


def _print_rollout(rollout: Rollout) -> None:
    print(rollout.summary)
    if ended := rollout.ended:
        print(cell_text(f"Ended at {cell_text(ended.time)} by {ended.by.person}. {ended.reason}"))
    elif rollout.percent:
        print(f"It stops itself if {rollout.stops_if}.")


def _print_report(report: RolloutReport) -> None:
    _print_rollout(report.rollout)
    for breach in report.breaches:
        print(f"Past a limit. {cell_text(breach)}")
    print()
    print_table([name.upper() for name in asdict(report.counts)], [list(asdict(report.counts).values())])
    if comparison := report.comparison:
        print(f"\nBefore is the champion, and after is the challenger, on {comparison['rows']:,} decisions")
        print_comparison(comparison)
    for side, terms in (("FAVOURABLE", report.behind_favourable), ("UNFAVOURABLE", report.behind_unfavourable)):
        if terms:
            print()
            rows = [(each["term"], signed(each["mean_change"])) for each in terms]
            print_table((f"BEHIND FLIPS TO {side}", "MEAN CHANGE IN SCORE"), rows)
    if report.champion and report.challenger:
        both = report.champion, report.challenger
        figures = [
            (name, *(with_interval(each.metrics.get(name), each.intervals.get(name)) for each in both))
            for name in report.champion.metrics
        ]
        print()
        print_table((f"ON {report.champion.rows:,} OUTCOMES", "CHAMPION (95% INTERVAL)", "CHALLENGER"), figures)
    say_notes(report.notes)
