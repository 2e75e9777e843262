"""`honam reword`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from honam.errors import InputError, nearest_hint, quoted
from honam_cli.connection import connect
from honam_cli.options import ClassFlag, JsonFlag, ModelIdArgument, job_flag
from honam_cli.output import print_json, print_table, say
from honam_cli.variants import DryRun, Protected, Reason, print_variant, shared_options
from honam_training.job import Job

KEYS = ("reasons", "value_reasons", "max_reasons", "min_shortfall", "labels", "changeable")


def reword(
    model_id: ModelIdArgument,
    file: Annotated[
        Path | None,
        Argument(metavar="[REASONS.toml]", help="A job file, or only its keys for reasons, labels and recourse."),
    ] = None,
    max_reasons: Annotated[int | None, job_flag("max_reasons")] = None,
    min_shortfall: Annotated[float | None, job_flag("min_shortfall")] = None,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Drop the parent's wordings and labels, rather than add to them.")
    ] = False,
    reason: Reason = None,
    dry_run: DryRun = False,
    protected: Protected = None,
    explained_class: ClassFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Publish a variant with its reasons worded, grouped or limited anew, and show how often each is given."""
    given = _read_wordings(file) if file else {}
    with connect() as registry:
        variant = registry.reword(
            model_id,
            given.get("reasons"),
            value_reasons=given.get("value_reasons"),
            max_reasons=given.get("max_reasons") if max_reasons is None else max_reasons,
            min_shortfall=given.get("min_shortfall") if min_shortfall is None else min_shortfall,
            changeable=given.get("changeable"),
            labels=given.get("labels"),
            from_scratch=from_scratch,
            **shared_options(reason, dry_run, protected, explained_class),
        )
    if as_json:
        print_json(variant)
        return
    if variant.reason_counts:
        rows = [(count.before, count.after, count.code, count.text) for count in variant.reason_counts]
        print_table(("BEFORE", "AFTER", "CODE", "TEXT"), rows)
        print()
    print_variant(variant, has_same_decisions=True)


def _read_wordings(file: Path) -> dict[str, Any]:
    from honam_training.job_parsing import read_job_file

    given = read_job_file(file)
    known = [key.replace("_", "-") for key in KEYS]
    others = [key.replace("_", "-") for key in given if key not in KEYS]
    for key in others:
        if key.replace("-", "_") not in Job.model_fields:
            message = f"{file} has no use for {quoted(key)}; it takes {', '.join(known)}.{nearest_hint(key, known)}"
            raise InputError("invalid_wording", message)
    if others:
        say(f"Only training reads these keys, so they are ignored: {', '.join(others)}.")
    return given
