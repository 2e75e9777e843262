"""The reports under `honam models`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Context, Option

from honam_cli.choice_output import print_alternatives, print_cutoffs
from honam_cli.connection import connect
from honam_cli.options import (
    JOB_OPTIONS,
    ClassFlag,
    JsonFlag,
    ModelIdArgument,
    Since,
    Until,
    text_flag,
    with_reading_flags,
)
from honam_cli.output import print_json, write_page
from honam_cli.performance_output import print_performance
from honam_cli.report_data import BandsFlag, Data, Favourable, report_rows, with_row_flags
from honam_cli.report_output import print_comparison, print_drift, print_fairness
from honam_cli.summary_output import print_summary
from honam_training.names import split_names

Report = TypeVar("Report")


@with_row_flags
def fairness(
    context: Context,
    model_id: ModelIdArgument,
    data: Data = None,
    explained_class: ClassFlag = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Favourable rates, errors, calibration and proxies for each protected column, on held-out rows or a file."""
    with report_rows(context, [model_id], data, flags) as (registry, rows):
        report = registry.fairness(model_id, explained_class=explained_class, **rows)
    _show(report, as_json, lambda report: print_fairness(report, "rows" if data else "held-out rows"))


@with_reading_flags
def drift(
    context: Context,
    model_id: ModelIdArgument,
    since: Since = None,
    until: Until = None,
    data: Data = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """How far a version's recorded requests, or a file's rows, have moved from its training rows."""
    with report_rows(context, [model_id], data, flags) as (registry, rows):
        report = registry.drift(model_id, since=since, until=until, **rows)
    _show(report, as_json, lambda report: print_drift(report, "rows" if data else "records"))


@with_row_flags
def compare(
    context: Context,
    before: Annotated[str, Argument()],
    after: Annotated[str, Argument()],
    data: Data = None,
    explained_class: ClassFlag = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Two versions on the rows that both held out, or on a file, with paired intervals."""
    with report_rows(context, [before, after], data, flags) as (registry, rows):
        report = registry.compare(before, after, explained_class=explained_class, **rows)
    _show(report, as_json, print_comparison)


def performance(
    model_id: ModelIdArgument,
    since: Since = None,
    until: Until = None,
    bands: BandsFlag = None,
    explained_class: ClassFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """A version's recorded decisions against their outcomes, overall and by month."""
    with connect() as registry:
        report = registry.performance(model_id, since=since, until=until, bands=bands, explained_class=explained_class)
    _show(report, as_json, lambda report: print_performance(report, "decisions"))


@with_row_flags
def evaluate(
    context: Context,
    model_id: ModelIdArgument,
    file: Annotated[Path | None, Argument(help=JOB_OPTIONS["file"].help, show_default=False)] = None,
    date: Annotated[str | None, text_flag("The file's dates, to report each month by.", "COLUMN")] = None,
    by: Annotated[str, text_flag("Any columns, to set actual against expected outcomes by.", "A,B")] = "",
    against_column: Annotated[str | None, text_flag("An incumbent's predictions, for a double lift.", "COLUMN")] = None,
    explained_class: ClassFlag = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """The performance report, on a labelled file or else on the held-out rows."""
    columns = split_names(by)
    with report_rows(context, [model_id], file, flags, date, [*columns, against_column]) as (registry, rows):
        table = rows.pop("data", None)
        report = registry.evaluate(
            model_id,
            table,
            date=date,
            by=columns,
            against_column=against_column,
            explained_class=explained_class,
            **rows,
        )
    _show(report, as_json, lambda report: print_performance(report, "rows" if file else "held-out rows"))


@with_row_flags
def cutoffs(
    context: Context,
    model_id: ModelIdArgument,
    favourable: Favourable = None,
    data: Data = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """The favourable rate, the outcomes of those favoured and each group's ratio, at every threshold."""
    with report_rows(context, [model_id], data, flags) as (registry, rows):
        report = registry.cutoffs(model_id, favourable=favourable, **rows)
    _show(report, as_json, print_cutoffs)


@with_row_flags
def alternatives(
    context: Context,
    model_id: ModelIdArgument,
    approval_rate: Annotated[float | None, text_flag("To compare at. The version's own by default.", "SHARE")] = None,
    favourable: Favourable = None,
    data: Data = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Search for masks that treat protected groups more alike, at an equal favourable rate."""
    with report_rows(context, [model_id], data, flags) as (registry, rows):
        report = registry.alternatives(model_id, approval_rate=approval_rate, favourable=favourable, **rows)
    _show(report, as_json, print_alternatives)


def summary(
    model_id: ModelIdArgument,
    explained_class: ClassFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Every term, with its range and the loss that it saves, the constraints, and who changed what since training."""
    with connect() as registry:
        _show(registry.summary(model_id, explained_class=explained_class), as_json, print_summary)


def card(
    model_id: ModelIdArgument,
    output: Annotated[Path | None, Option("--output", "-o", help="NAME-VERSION.html by default.")] = None,
) -> None:
    """Write a version's model card, as one self-contained HTML file."""
    with connect() as registry:
        version = registry.describe(model_id)
        write_page(registry.card(version.id), output or Path(f"{version.name}-{version.version}.html"))


def _show(report: Report, as_json: bool, print_text: Callable[[Report], None]) -> None:
    if as_json:
        print_json(report)
    else:
        print_text(report)
