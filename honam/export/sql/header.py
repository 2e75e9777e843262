"""The comment that opens a statement: where it came from, what it reads, and how it differs from the service."""

from honam.export.source import ExportSource
from honam.export.sql.query import Query

RULES = """\
As in the service:
  NULL, NaN and empty text are missing. That has its learned effect, or the average one if training had none.
  Special codes have their own effects. An unseen category has the effect that it has in the service.
  A number outside the training range is held at the edge. Spaces around a category are ignored.
Unlike the service:
  Column names must match by the database's own rules.
  A category must match in letter case and in Unicode composition, with no tabs or line breaks around it.
    A code matches as 1 or 1.0, but not as 1.00, and a date only as it was spelt. Anything else is unseen.
  Numbers belong in numeric columns. Text such as NA, 21% or $5 is left to the database's CAST.
  There are no warnings, no strict mode and no audit records.
  A row that the service would refuse gets a NULL score, prediction and reasons. Such a row holds an infinity,
    a Boolean that is neither true nor false, a missing offset, or an exposure that is not positive."""
POSTGRES_ADVICE = "Run SET jit = off first: PostgreSQL can take far longer to compile this query than to run it."


def header(source: ExportSource, query: Query) -> list[str]:
    """The comment's lines. Users' text is given by its `repr`, which has no line break to end the comment."""
    target, engine = source.model.target, query.engine
    lines = [f"A HONAM model of {target.name!r}, for {engine.title}. Its score is on the {target.scale} scale."]
    lines += [f"{key}: {value if value.isprintable() else repr(value)}" for key, value in source.stamp.items()]
    lines += ["", f"It gives one row for each row of {query.table!r}, and reads these columns:"]
    for name, legal in query.sources.items():
        lines.append(f"  {legal!r}" if legal == name else f"  {legal!r}, for {name!r}")
    if query.renamed:
        lines.append(f"These results have names that {engine.title} can hold:")
        lines += [f"  {legal!r}, for {name!r}" for name, legal in query.renamed.items()]
    lines += ["", *RULES.splitlines()]
    return [*lines, "", POSTGRES_ADVICE] if engine.dialect == "postgres" else lines
