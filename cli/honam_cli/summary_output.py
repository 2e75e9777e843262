"""A version's summary, as text."""

from honam.display.formats import percent, signed, with_interval
from honam.records.findings import Effect, Summary
from honam_cli.output import cell_text, print_table


def print_summary(summary: Summary) -> None:
    of_class = "" if summary.explained_class is None else f". Terms are for the class {summary.explained_class}"
    print(cell_text(f"{summary.model}: {summary.description}{of_class}"))
    rows = [
        (
            " × ".join(term.features) + " (edited)" * term.is_edited,
            term.importance,
            None if term.gain is None else percent(term.gain, 2),
            term.lowest and _effect(term.lowest),
            term.highest and _effect(term.highest),
        )
        for term in summary.terms
    ]
    print_table(("TERM", "IMPORTANCE", "LOSS SAVED", "LOWEST (95% INTERVAL)", "HIGHEST"), rows)
    if not summary.has_every_term:
        print("Only the strongest interactions are listed.")
    if summary.unused:
        print(f"With no term: {cell_text(summary.unused)}")
    for constraint in summary.constraints:
        print(cell_text(constraint))
    print()
    changes = [
        (each.time, each.version + " (before import)" * each.is_imported, "; ".join(each.descriptions), each.who)
        for each in summary.changes
    ]
    print_table(("TIME", "VERSION", "CHANGE", "ACTOR"), changes)


def _effect(effect: Effect) -> str:
    return f"{with_interval(effect.contribution, effect.interval, signed)} at {cell_text(effect.at)}"
