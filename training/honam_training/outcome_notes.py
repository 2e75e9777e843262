"""What the counts of a file of outcomes call for, in words that serve a command and the console alike."""

from honam.errors import quoted
from honam.records.entries import OutcomeCounts

LISTED_IDS = 5


def outcome_warning(counts: OutcomeCounts) -> str | None:
    if not counts.shortened:
        return None
    return (
        f"{_some(counts.shortened, 'duration is', 'durations are')} now shorter than before. If this file is an old "
        "one, or is in another unit, send the right one again."
    )


def outcome_notes(counts: OutcomeCounts, name: str) -> list[str]:
    """`name` is the model's."""
    notes = []
    if counts.missing:
        notes.append(
            f"{_some(counts.missing, 'row has no outcome, and is', 'rows have no outcome, and are')} left out."
        )
    if counts.no_decision:
        examples = ", ".join(map(quoted, counts.no_decision_ids[:LISTED_IDS]))
        notes.append(
            f"{_some(counts.no_decision, 'outcome is', 'outcomes are')} not stored, because {name} has no recorded "
            f"decision with the id, as for {examples}. Ids match as text, so check that saving the file did not drop "
            "zeros, add separators or round them."
        )
    if counts.repeated:
        notes.append(
            f"{_some(counts.repeated, 'row repeats', 'rows repeat')} an earlier row's id and outcome, which count "
            "once. If they are separate amounts, such as two claims on one policy, send their total as a correction."
        )
    if counts.several_decisions:
        notes.append(
            f"{_some(counts.several_decisions, 'id was', 'ids were')} decided more than once. An outcome goes to the "
            "latest decision when it is first sent, and stays there. To choose another, send it by audit id."
        )
    if counts.decided_since:
        notes.append(
            f"{_some(counts.decided_since, 'id has', 'ids have')} this outcome already, and a later decision with "
            "none. It is not stored for the later one: send that one's by audit id."
        )
    return notes


def _some(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"
