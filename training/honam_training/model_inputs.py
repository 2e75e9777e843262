"""Reads a file's columns as a model knows them, and finds every problem that stops them from being scored."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from honam.errors import InputError, nearest_hint, quoted
from honam.model.model import Model
from honam.schema.binding import bind
from honam.schema.columns import Column
from honam.schema.frames import read_series
from honam.schema.infer import ColumnType
from honam.schema.inputs import Schema, find_name
from honam.schema.values import normalise_text
from honam_training.column_checks import ColumnCheck, column_problems
from honam_training.problems import FileProblem, ListEdit, Remedy
from honam_training.reading.numbers import with_plain_numbers
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Expected, Part
from honam_training.reading.spellings import with_stated_dates
from honam_training.roles import likely_name, name_problem


def expected_by(models: Sequence[Model], others: Iterable[str] = ()) -> Expected:
    inputs = [each for model in models for each in (*model.schema.input_columns, model.schema.offset) if each]
    return Expected([*(each.name for each in inputs), *others], [each.name for each in inputs if each.unit == "%"])


def as_inputs(part: Part, models: Sequence[Model], options: ReadOptions, others: Iterable[str] = ()) -> Part:
    """The part with the models' inputs in plain form, and with any numbers in the `others` columns too."""
    columns = {name: column for model in models for name, column in _columns_of(model.schema, part.names)}
    part = part.with_labels(
        name
        for name, labels in part.labels.items()  # if the model was trained on these, rather than on the values
        if name in columns and not set(columns[name].categories).isdisjoint(map(str.strip, labels.values()))
    )
    part = with_stated_dates(part, [name for name, column in columns.items() if column.type.is_date], options)
    numbers = {name: column for name, column in columns.items() if column.is_continuous}
    flags = [name for name, column in columns.items() if column.type.is_flag]
    return with_plain_numbers(
        part, [*numbers, *flags, *(each for each in others if each not in columns)], options, numbers
    )


def _columns_of(schema: Schema, names: list[str]) -> Iterator[tuple[str, Column]]:
    """The inputs that are there, under the file's own names."""
    columns = {column.name: column for column in schema.input_columns}
    if offset := schema.offset:
        columns[offset.name] = Column(offset.name, "numeric", knots=(0.0,), unit=offset.unit, decimal=offset.decimal)
    return ((str(key), columns[name]) for name, key in _keys(schema, names).items())


def _keys(schema: Schema, names: list[str]) -> dict[str, Hashable]:
    return bind(schema, names, is_partial=True).keys


def part_problems(part: Part, model: Model, keep: Sequence[str], options: ReadOptions) -> list[FileProblem]:
    """What stops the part from being scored. It comes from `as_inputs`."""
    lines = [*part.problems, *part.doubts.values()]
    if any(problem.remedy and not problem.column for problem in lines):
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
    keys = _keys(schema, part.names)
    checks = [replace(check, name=str(keys[check.name])) for check in _checks(schema) if check.name in keys]
    return lines + names + column_problems(part, checks)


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
    checks = [ColumnCheck(c.name, partial(read_series, name=c.name, read=c.reader())) for c in schema.input_columns]
    if offset := schema.offset:
        read = ColumnType("numeric", offset.unit).reader()
        checks.append(ColumnCheck(offset.name, lambda series: offset.scores(read_series(series, offset.name, read))))
    return checks
