"""Prints pages of audit records, and the summary of a replay."""

from collections.abc import Iterable

from honam.records.entries import AuditRecord
from honam.records.findings import Replay, ReplaySummary
from honam_cli.output import cell_text, json_text, print_table, say

MAX_LISTED = 20


def print_records(records: Iterable[AuditRecord]) -> None:
    rows = [
        (
            item.audit_id,
            item.time,
            item.id,
            item.model,
            "(damaged)" if item.is_damaged else item.result["prediction"],
            item.decision,
            item.key_name,
        )
        for item in records
    ]
    print_table(("AUDIT ID", "TIME", "ID", "MODEL", "PREDICTION", "DECISION", "KEY"), rows)


def print_json_page(records: Iterable[AuditRecord], other_fields: dict[str, object]) -> None:
    """Laid out as by `print_json`, but with only one record in memory. `other_fields` is read after the last."""
    print('{\n  "items": [', end="")
    for position, record in enumerate(records):
        print("," if position else "", end="\n    ")
        print(json_text(record).replace("\n", "\n    "), end="")
    print("\n  ]," + json_text(other_fields).removeprefix("{"))


def print_replay_summary(summary: ReplaySummary) -> None:
    outcome = (
        f"against {summary.against}, {summary.flipped:,} would flip"
        if summary.against
        else f"{summary.matched:,} match"
    )
    print(f"{summary.records:,} records: {outcome}, and {summary.failed:,} could not be recomputed")
    if summary.against and summary.largest_change is not None:
        print(f"A prediction changes by up to {cell_text(summary.largest_change)}.")
    if summary.against and summary.undecided:
        print(f"{summary.undecided:,} records cannot flip, since one of the versions has no threshold.")
    if summary.flipped:
        tallies = {
            f"{column} = {name}": flips
            for column, groups in summary.groups.items()
            for name, flips in sorted(groups.items())
        }
        rows = [
            (name, flips.records, flips.flipped, flips.to_favourable, flips.to_unfavourable)
            for name, flips in {"All": summary, **tallies}.items()
        ]
        print_table(("", "RECORDS", "FLIPPED", "TO FAVOURABLE", "TO UNFAVOURABLE"), rows)
    if summary.items:
        print()
        listed = [
            (
                item.audit_id,
                item.id,
                item.recorded_prediction,
                item.result["prediction"] if item.result else None,
                _remark(item, summary),
            )
            for item in summary.items[:MAX_LISTED]
        ]
        print_table(("AUDIT ID", "ID", "RECORDED", "NOW", ""), listed)
    if len(summary.items) > MAX_LISTED:
        say(f"The first {MAX_LISTED} are listed; --json lists up to 1,000.")


def _remark(replay: Replay, summary: ReplaySummary) -> str:
    if replay.error:
        return replay.error["message"]
    if summary.against:
        return ""  # another version is expected to differ in every field
    return cell_text(replay.differences)
