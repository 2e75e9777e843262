"""The comment that opens a statement: where it came from, what it reads, and which rows get no score."""

from honam.export.source import ExportSource
from honam.export.sql.query import Query

RULES = """\
A row gets the service's score, or else a NULL score, prediction and reasons. NULL, NaN and empty text are missing.
A category matches in any letter case, with any spaces around it, and a code as 1, 1.0 or 1.00.
These rows get no score:
  One with an infinity, text that is no plain number where one belongs, or a Boolean that is neither true nor false.
  One with a date that is neither a date, a timestamp nor ISO text, such as 2024-01-31 10:30:00+01:00.
  One with a missing offset, or an exposure that is not positive.
  One whose category may be a known one in a spelling that SQL cannot match, such as 1e0 for 1."""
STRICT = """\
  One with a missing value, a special code or a category that training never saw, unless it pooled rare categories.
  One with a number far outside the training range. A nearer one is held at the edge."""
LENIENT = """\
Strict is off: a value that training never saw has the average effect, or that of any rare categories.
A number outside the training range is held at the edge."""
ADVICE = {
    "postgres": "Run SET jit = off first: PostgreSQL can take far longer to compile this query than to run it.",
    "spark": "Run SET spark.sql.codegen.wholeStage = false first, or Spark may try to compile it whole, and give up.",
}


def header(source: ExportSource, query: Query, *, strict: bool) -> list[str]:
    """The comment's lines. Users' text is given by its `repr`, which has no line break to end the comment."""
    target, engine = source.model.target, query.engine
    lines = [f"A HONAM model of {target.name!r}, for {engine.title}. Its score is on the {target.scale} scale."]
    lines += [f"{key}: {value if value.isprintable() else repr(value)}" for key, value in source.stamp.items()]
    lines += ["", f"It gives one row for each row of {query.table!r}, and reads these columns:"]
    for name, legal in query.sources.items():
        lines.append(f"  {legal!r}" if legal == name else f"  {legal!r}, for {name!r}")
    if formulas := [
        each for index, each in source.function.schema.formulas.items() if index in source.function.used_features
    ]:
        lines += ["It derives these features:", *(f"  {each.name!r}, as {each.text!r}" for each in formulas)]
    if query.renamed:
        lines.append(f"These results have names that {engine.title} can hold:")
        lines += [f"  {legal!r}, for {name!r}" for name, legal in query.renamed.items()]
    lines += ["", *RULES.splitlines(), *(STRICT if strict else LENIENT).splitlines()]
    return [*lines, "", ADVICE[engine.dialect]] if engine.dialect in ADVICE else lines
