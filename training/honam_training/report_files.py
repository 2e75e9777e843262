"""Reads the files that reports and outcomes come in, by the rules that batch scoring follows."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas as pd

from honam.errors import InputError
from honam.model.model import Model
from honam.records.bands import parse_bands
from honam.records.entries import VersionDetail
from honam.reports.rows.choice import RowChoice
from honam.reports.rows.reviewed import training_data_error
from honam.schema.frames import read_dates, read_series
from honam.schema.inputs import find_name
from honam.schema.outcome_reader import outcome_reader
from honam.schema.target import Target
from honam.schema.values import normalise_text
from honam_training.column_checks import ColumnCheck, column_problems
from honam_training.fingerprints import fingerprint
from honam_training.model_inputs import as_inputs, expected_by, part_problems
from honam_training.outcomes import Log
from honam_training.problems import FileProblem, FileProblems, OptionValues, diagnose, distinct, problems_of
from honam_training.reading.assumptions import Assumption, describe
from honam_training.reading.numbers import with_plain_numbers
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Expected, Part, SizeCheck
from honam_training.reading.spellings import with_own_dates
from honam_training.reading.table import read_table, stream_table


def read_report_file(
    path: Path,
    reading: ReadOptions,
    models: Sequence[Model],
    versions: Sequence[VersionDetail],
    log: Log,
    *,
    choice: RowChoice | None,
    more: Iterable[str | None] = (),
    date: str | None = None,
    check_size: SizeCheck | None = None,
) -> pd.DataFrame:
    """The whole file, indexed by line, with its numbers in plain form.

    Args:
        path: The file, or a folder of Parquet files.
        reading: How it was saved.
        models: Those that will score it.
        versions: Theirs. A file that one was trained on is refused.
        log: Told what was assumed.
        choice: The columns that were named, if the report reads outcomes and groups. Any may be absent.
        more: Other columns that the report reads.
        date: Its column of dates, if the report is by month.
        check_size: A server's limits.
    """
    _refuse_training_file(path, versions)
    target, outcome, others = models[0].target, None, list(filter(None, more))
    if choice:
        outcome = choice.outcome or models[-1].target.name
        weight = choice.weight or versions[-1].setting("weight")
        protected = choice.protected or [name for version in versions for name in version.protected]
        duration = choice.duration or models[-1].target.duration
        others += [*protected, *parse_bands(choice.bands), *filter(None, [weight, duration])]
    inputs = expected_by(models)
    expected = Expected(inputs.names, [*inputs.percentages, *_if_percent(target, outcome)], check_size)

    def read(options: ReadOptions) -> Part:
        table = read_table(path, options, expected)
        outcomes, extra = _present([outcome] if outcome else [], table), _present(others, table)
        for name in outcomes:
            table = _with_outcome_labels(table, name, target)
        table = as_inputs(table, models, options, [*outcomes, *extra])
        dates = _present([date] if date else [], table)
        table = with_own_dates(table, dates, options)
        for model in models:
            _raise_any(part_problems(table, model, (), options))
        for name in outcomes:
            _raise_any(_outcome_problems(table, name, target))
        _raise_any(column_problems(table, [ColumnCheck(name, partial(read_dates, name=name)) for name in dates]))
        return table.with_labels(
            name for name in extra if name in table.labels and table.has_only_labelled_values(name)
        )

    with _diagnosing(read, path, reading):
        table = read(reading)
    for line in describe(table.assumed):
        log(line)
    return table.cells


def read_outcomes_file(
    path: Path,
    reading: ReadOptions,
    target: Target,
    log: Log,
    *,
    id_column: str,
    are_audit_ids: bool = False,
    outcome_column: str | None = None,
    duration_column: str | None = None,
    check_size: SizeCheck | None = None,
) -> Iterator[pd.DataFrame]:
    """What `add_outcomes` takes, a part at a time, indexed by line. `target` is production's."""
    outcome_column, duration_column = outcome_column or target.name, duration_column or target.duration
    names = [id_column, outcome_column, *filter(None, [duration_column])]
    expected = Expected(names, _if_percent(target, outcome_column), check_size)

    def parts(options: ReadOptions, assumed: list[Assumption]) -> Iterator[pd.DataFrame]:
        rows = 0
        for table in stream_table(path, options, expected):
            rows += len(table.cells)
            yield read(table, options, assumed)
        if not rows:
            raise InputError("too_few_rows", "The file has no rows.")

    def read(table: Part, options: ReadOptions, assumed: list[Assumption]) -> pd.DataFrame:
        _raise_any([*table.problems, *table.doubts.values()])
        id_name, outcome_name = find_name(id_column, table.names), find_name(outcome_column, table.names)
        if id_name == outcome_name:
            raise InputError("invalid_option", "The id and the outcome must be different columns.")
        table = _with_outcome_labels(table, outcome_name, target)
        table = with_plain_numbers(table, [outcome_name], options, {} if target.classes else {outcome_name: None})
        durations = {}
        if duration_column:
            name = find_name(duration_column, table.names)
            table = with_plain_numbers(table, [name], options, {name: None})
            durations = {"duration": table.column(name)}
        # Labels are checked against the version that made each decision.
        _raise_any([*table.problems, *([] if target.classes else _outcome_problems(table, outcome_name, target))])
        assumed += table.assumed
        ids = table.column(id_name)
        ids = ids.str.strip() if isinstance(ids.dtype, pd.StringDtype) else ids
        return pd.DataFrame(
            {"audit_id" if are_audit_ids else "id": ids, "outcome": table.column(outcome_name), **durations}
        )

    assumed: list[Assumption] = []
    with _diagnosing(lambda options: deque(parts(options, []), maxlen=0), path, reading):
        yield from parts(reading, assumed)
    for line in describe(assumed):
        log(line)


def read_column_names(path: Path, reading: ReadOptions, expected: Expected, log: Log) -> list[str]:
    """From the start of the file, for a person to choose among."""

    def read(options: ReadOptions) -> Part:
        return next(stream_table(path, options, expected))

    with _diagnosing(read, path, reading):
        start = read(reading)
    for line in describe(start.assumed):
        log(line)
    return start.names


def _refuse_training_file(path: Path, versions: Sequence[VersionDetail]) -> None:
    if not (path.is_file() or path.is_dir()):  # a pipe cannot be read twice
        return
    sha256 = fingerprint(path)["sha256"]
    for version in versions:
        if isinstance(data := version.training.get("data"), dict) and data.get("sha256") == sha256:
            raise training_data_error(version.id)


@contextmanager
def _diagnosing(read: Callable[[ReadOptions], object], path: Path, reading: ReadOptions) -> Iterator[None]:
    """If the file cannot be read, the error has every problem in it, and the options that would settle them."""

    def find_problems(values: OptionValues) -> list[FileProblem]:
        read(ReadOptions(**values))
        return []

    try:
        yield
    except InputError as error:
        if not (path.is_file() or path.is_dir()):  # a pipe cannot be read again
            raise FileProblems(problems_of(error), asdict(reading)) from None
        raise diagnose(error, asdict(reading), find_problems) from None


def _raise_any(problems: list[FileProblem]) -> None:
    if problems:
        raise FileProblems(distinct(problems))


def _present(names: Iterable[str], table: Part) -> list[str]:
    wanted = set(map(normalise_text, names))
    return [name for name in table.names if normalise_text(name) in wanted]


def _if_percent(target: Target, column: str | None) -> list[str]:
    return [column] if column and target.unit == "%" else []


def _with_outcome_labels(table: Part, name: str, target: Target) -> Part:
    """The column is read by its value labels if the model was trained on them, rather than on the values."""
    labels = set(map(str.strip, table.labels.get(name, {}).values()))
    return table.with_labels([name] if labels.intersection(target.class_keys) else [])


def _outcome_problems(table: Part, name: str, target: Target) -> list[FileProblem]:
    return column_problems(table, [ColumnCheck(name, partial(read_series, name=name, read=outcome_reader(target)))])
