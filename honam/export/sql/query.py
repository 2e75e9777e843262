"""The statement as a chain of steps, each of which adds columns to the one before."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property
from itertools import count
from typing import NamedTuple

from sqlglot import exp
from sqlglot.expressions import Expr

from honam.errors import InputError, LimitError, quoted
from honam.export.spellings import SPACES
from honam.export.sql.engines import Engine
from honam.export.sql.layout import Block, Layout, indented
from honam.export.sql.syntax import Syntax, checked_text, identifier

SOURCE = "source"
MAX_HINT_LENGTH = 40
SMALLER = "Export it without explanations, or train it with fewer interactions or fewer selected features."


class Step(Enum):
    """In order. A step's columns can name those of any step before it."""

    INPUTS = "Each feature's value, with NULL for a missing one. A category is first read as text, and as a float."
    TEXTS = "Each category's text, with no spaces around it."
    FOLDED = "Each category's text, with its letter case or its trailing zeros set aside."
    CATEGORIES = "The category that each text stands for, or empty text if the row is refused."
    FORMULAS = "The derived features, an operation at a time. A date is its seconds since 1970, in UTC."
    EFFECTS = "The terms that are one CASE. For the others, each value's position along its axis of the term's table."
    CELLS = "The first cell that a row needs in each table, and how far past it the row lies on each axis."
    TABLES = "The tables' cells, with the last feature's axis running along each line."
    INTERPOLATED = "The terms that are interpolated between cells."
    SCORES = "The score: the baseline, plus each term, plus the offset."
    WINNER = "The class with the highest score."
    ODDS = "Each class's odds against the likeliest."
    PROBABILITIES = "Each class's probability."
    EXPLAINED = "The predicted class's terms."
    SIZES = "What is ranked: interactions by size, and reasons by how far a Shapley value falls short of its reference."
    GROUPS = "Features that share a reason code: their summed shortfall goes to the one with the largest."
    RANKS = "The order of the interactions and of the reasons. A tie goes to the earlier one."

    @property
    def table(self) -> str:
        return f"honam_{self.name.lower()}"


class Definition(NamedTuple):
    name: Expr
    value: Expr
    comment: str | None = None
    layer: int = 0
    """Within its step. It can name the columns of lower layers."""


class Query:
    """Collects the steps' columns and the output's, and writes them as one statement.

    Attributes:
        sources: The name of each column that is read, by its name in the model.
        renamed: The name of each output column that cannot have its usual one, by the usual one.
    """

    def __init__(self, engine: Engine, table: str) -> None:
        self.engine, self.syntax, self.table = engine, Syntax(engine), table
        self.sources: dict[str, str] = {}
        self.renamed: dict[str, str] = {}
        self._from = _table(table)
        self._layout = Layout(engine.dialect)
        self._steps: dict[Step, list[Definition]] = {step: [] for step in Step}
        self._defined: set[str] = set()
        self._formula_layers: dict[str, int] = {}
        self._source_keys: dict[str, str] = {}
        self._kept: dict[str, str] = {}
        self._outputs: dict[str, Definition] = {}

    def source(self, name: str) -> Expr:
        """A column of the user's table. It is qualified, or SQLite would read an unknown name as a string."""
        legal = self.engine.column_name(checked_text(name))
        other = self._source_keys.setdefault(self.engine.name_key(legal), name)
        if other != name:
            message = f"{self.engine.title} cannot tell the columns {quoted(other)} and {quoted(name)} apart."
            raise InputError("ambiguous_column", f"{message} Rename one of them.", feature=name)
        self.sources[name] = legal
        return exp.Column(this=identifier(legal), table=exp.to_identifier(SOURCE))

    def define(self, step: Step, prefix: str, hints: Iterable[str], value: Expr, comment: str | None = None) -> Expr:
        """Add a column to a step, under a new plain name that is made from `prefix` and `hints`, and return it."""
        hint = "_".join(re.findall("[a-z0-9]+", " ".join(hints).lower()))[:MAX_HINT_LENGTH]
        stem = f"{prefix}_{hint}".rstrip("_")
        name, numbers = stem, count(2)
        while name in self._defined:
            name = f"{stem}_{next(numbers)}"
        self._defined.add(name)
        layer = 0
        if step is Step.FORMULAS and not self.engine.has_lateral_names:  # the one step whose columns name each other
            below = (self._formula_layers.get(column.name, -1) for column in value.find_all(exp.Column))
            layer = self._formula_layers[name] = 1 + max(below, default=-1)
        self._steps[step].append(Definition(exp.to_identifier(name), value, comment, layer))
        return exp.column(name)

    @cached_property
    def spaces(self) -> Expr:
        """A column with every kind of space, which is too long to write out for each category."""
        return self.define(Step.INPUTS, "spaces", [], self.syntax.text(SPACES))

    def keep(self, name: str) -> None:
        """Carry one of the user's columns through to the output."""
        if not name:
            raise InputError("invalid_option", "A column to keep needs a name.")
        self.output(name, self.define(Step.INPUTS, "kept", [name], self.source(name)))
        self._kept[self.engine.name_key(self.sources[name])] = name

    def output(self, name: str, value: Expr) -> None:
        """Add a column to the result, under the nearest name that is legal and free."""
        engine = self.engine
        legal = stem = engine.column_name(checked_text(name))
        if (kept := self._kept.get(engine.name_key(legal))) is not None:
            raise InputError("duplicate_column", f"Keeping {quoted(kept)} would clash with an output column.")
        numbers = count(2)
        while engine.name_key(legal) in self._outputs:
            suffix = f"_{next(numbers)}"
            # The suffix takes its room first, in case the name is as long as it can be.
            legal = engine.column_name(suffix + stem).removeprefix(suffix) + suffix
        if legal != name:
            self.renamed[name] = legal
        self._outputs[engine.name_key(legal)] = Definition(identifier(legal), value)

    def render(self, header: Sequence[str]) -> str:
        """The statement, under the lines of a comment. Raises `LimitError` if the database could not take it."""
        engine = self.engine
        width = max(len(self._outputs), sum(len(self._steps[step]) for step in Step if step is not Step.TABLES))
        if engine.max_columns and width > engine.max_columns:
            message = f"This query needs {width:,} columns, and {engine.title} allows {engine.max_columns:,}."
            raise LimitError("export_too_large", f"{message} {SMALLER}")
        lines = [f"-- {line}".rstrip() for line in header]
        lines.append("WITH")
        previous = None
        for step, definitions in self._steps.items():
            for layer in sorted({each.layer for each in definitions}):
                table = f"{step.table}_{layer + 1}" if layer else step.table
                select = self._step(step, [each for each in definitions if each.layer == layer], previous)
                lines += [*([] if layer else [f"-- {step.value}"]), f"{table} AS (", *indented(select), "),"]
                previous = previous if step is Step.TABLES else table
        lines[-1] = ")"
        lines += ["SELECT", *self._columns(self._outputs.values()), f"FROM {previous}"]
        text = "\n".join(lines) + "\n"
        if engine.max_characters and len(text) > engine.max_characters:
            message = f"This query has {len(text):,} characters, and {engine.title} allows {engine.max_characters:,}."
            raise LimitError("export_too_large", f"{message} {SMALLER}")
        return text

    def _step(self, step: Step, definitions: Sequence[Definition], previous: str | None) -> list[str]:
        columns = self._columns(definitions)
        if step is Step.TABLES:
            return ["SELECT", *columns]
        barrier = None if step is Step.FORMULAS and self.engine.has_lateral_names else self.engine.barrier
        select = f"SELECT TOP ({2**63 - 1})" if barrier == "TOP" else "SELECT"
        ending = [] if barrier is None or barrier in ("TOP", "INLINE") else [barrier]
        if barrier == "INLINE":
            columns = indented(["INLINE(ARRAY(STRUCT(", *columns, ")))"])
        if previous is None:
            return [select, *columns, f"FROM {self._layout.line(self._from)} AS {SOURCE}", *ending]
        tables = f"{Step.TABLES.table} CROSS JOIN " if step is Step.INTERPOLATED else ""
        return [select, f"  {previous}.*,", *columns, f"FROM {tables}{previous}", *ending]

    def _columns(self, definitions: Iterable[Definition]) -> Block:
        lines = []
        for name, value, comment, _ in definitions:
            if comment:
                lines.append(f"-- {comment}")
            lines += self._layout.lines(value).between("", f" AS {self._layout.line(name)},")
        lines[-1] = lines[-1].removesuffix(",")
        return indented(lines)


def _table(name: str) -> Expr:
    parts = name.split(".")
    if len(parts) > 3 or not all(parts):
        message = f"Write the table as NAME, SCHEMA.NAME or DATABASE.SCHEMA.NAME; got {quoted(name)}."
        raise InputError("invalid_option", message)
    return exp.Table(**dict(zip(("this", "db", "catalog"), map(identifier, reversed(parts)), strict=False)))
