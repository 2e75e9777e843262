"""A version's summary, as text."""

from honam.records.findings import Effect, Summary
from honam_cli.output import cell_text, print_table


def print_summary(summary: Summary) -> None:
    of_class = "" if summary.explained_class is None else f". Terms are for the class {summary.explained_class}"
    print(cell_text(f"{summary.model}: {summary.description}{of_class}"))
    rows = [
        (
            " × ".join(term.features) + " (edited)" * term.is_edited,
            term.importance,
            None if term.gain is None else f"{term.gain:.2%}",
            _effect(term.lowest),
            _effect(term.highest),
        )
        for term in summary.terms
    ]
    print_table(("TERM", "IMPORTANCE", "BUYS", "LOWEST (95% INTERVAL)", "HIGHEST"), rows)
    if not summary.has_every_term:
        print("Only the strongest interactions are listed.")
    for title, value in (("With no term", summary.unused), ("Monotone", summary.monotone)):
        if value:
            print(f"{title}: {cell_text(value)}")
    print()
    changes = [
        (each.time, each.version + " (before import)" * each.is_imported, "; ".join(each.descriptions), each.actor)
        for each in summary.changes
    ]
    print_table(("TIME", "VERSION", "CHANGE", "ACTOR"), changes)


def _effect(effect: Effect | None) -> str | None:
    if effect is None:
        return None
    interval = f" ({' to '.join(map(cell_text, effect.interval))})" if effect.interval else ""
    return f"{cell_text(effect.contribution)}{interval} at {cell_text(effect.at)}"
