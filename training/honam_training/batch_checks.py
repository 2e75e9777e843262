"""Finds every problem in a file to score, once scoring it has failed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from honam.errors import InputError, nearest_hint, quoted
from honam.model.model import Model
from honam.schema.binding import bind
from honam.schema.frames import read_series
from honam.schema.infer import ColumnType
from honam.schema.inputs import Schema, find_name
from honam.schema.values import normalise_text
from honam_training.column_checks import ColumnCheck, column_problems
from honam_training.problems import FileProblem, ListEdit, Remedy
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Part
from honam_training.roles import likely_name, name_problem


def part_problems(part: Part, model: Model, keep: Sequence[str], options: ReadOptions) -> list[FileProblem]:
    """What stops the part from being scored. `part` has its value labels already."""
    lines = [*part.problems, *part.doubts.values()]
    if any(problem.remedy for problem in lines):
        return lines  # until the rows are right, columns would show false problems
    schema = model.schema
    sent = set(map(normalise_text, part.names))
    absent = [name for name in schema.inputs if normalise_text(name) not in sent]
    if absent and options.no_header and not options.columns and len(part.names) == len(schema.inputs):
        remedy: Remedy = {"no_header": False, "columns": list(schema.inputs)}
        alternative = "That takes them to be the model's inputs, in the order of training: check that they are."
        return [FileProblem("missing_feature", "The columns need the names that the model knows.", remedy, alternative)]
    names = [_absent_problem(name, part.names) for name in absent if name in schema.required]
    names += _keep_problems(keep, part.names, is_first=not names)
    keys = bind(replace(schema, optional=schema.inputs), part.names).keys
    checks = [replace(check, name=str(keys[check.name])) for check in _checks(schema) if check.name in keys]
    return lines + names + column_problems(part, checks, options)


def _absent_problem(name: str, columns: list[str]) -> FileProblem:
    hint = nearest_hint(name, columns, " The nearest column is {}.")
    return FileProblem("missing_feature", f"The model's input {quoted(name)} is absent.{hint}", column=name)


def _keep_problems(keep: Sequence[str], columns: list[str], is_first: bool) -> list[FileProblem]:
    problems: list[FileProblem] = []
    for name in keep:
        try:
            find_name(name, columns)
        except InputError as error:
            likely = likely_name(name, columns)
            remedy = {"keep": ListEdit(add=(likely,), remove=(name,))} if likely else {}
            problems.append(name_problem(error, "keep", remedy, columns, is_first and not problems))
    return problems


def _checks(schema: Schema) -> list[ColumnCheck]:
    checks = [
        ColumnCheck(c.name, partial(read_series, name=c.name, read=c.reader()), not c.type.is_text)
        for c in schema.columns
    ]
    if offset := schema.offset:
        read = ColumnType("numeric", offset.unit).reader()
        checks.append(ColumnCheck(offset.name, lambda series: offset.scores(read_series(series, offset.name, read))))
    return checks
