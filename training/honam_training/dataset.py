"""Reads a job's files into typed training and test rows, so that their faults show before any fitting."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools, Floats, Ints
from honam.errors import DataWarning, InputError, quoted
from honam.fit.fitting import special_codes_by_column
from honam.reports.holdout import Holdout
from honam.schema.columns import Offset, find_name
from honam.schema.frames import count_texts, read_series
from honam.schema.infer import ColumnType, infer_type, typed_column
from honam.schema.series import plain_series
from honam.schema.target import Target
from honam.schema.values import refuse_first
from honam_training import splits
from honam_training.job import Job
from honam_training.outcomes import Log, Outcomes, define_outcomes, number_type
from honam_training.problems import FileProblem, FileProblems
from honam_training.reading.numbers import plain_column, with_plain_numbers
from honam_training.reading.part import Expected, Part, naming_lines
from honam_training.reading.table import read_table
from honam_training.reading.totals import refuse_summed_target
from honam_training.roles import Roles, assign_roles, named_columns

MIN_ROWS = 20


@dataclass(frozen=True)
class Dataset:
    target: Target
    features: list[str]
    types: dict[str, ColumnType]
    """Of the features, and of the offset."""
    train: Holdout
    test: Holdout
    groups: Ints | None
    """[training rows]: those to keep together in the inner folds: people, or periods. `train.groups` is only people."""


@dataclass(frozen=True)
class Source:
    """A job's training file, with the role of each column."""

    table: Part
    roles: Roles
    labelled: list[str]
    """The columns that are read by their value labels."""
    problems: list[FileProblem]
    """Of its lines, and of the roles."""


@dataclass(frozen=True)
class Layout:
    """What the training file has settled, and a test file must follow."""

    roles: Roles
    types: dict[str, ColumnType]
    outcomes: Outcomes


def load_dataset(job: Job, log: Log) -> Dataset:
    """Stops at the first problem. `job_checks.diagnose_job` finds them all."""
    source = read_source(job)
    if source.problems:
        raise FileProblems(source.problems)
    layout = infer_layout(source, job, log)
    return make_dataset(source, layout, read_test_table(job, source), job, log)


def read_source(job: Job) -> Source:
    table = _read(job.file, job)
    roles, problems = assign_roles(job, table.names)
    labelled = _labelled_columns(table, roles, job)
    table = table.with_labels(labelled)
    roles = replace(roles, categorical=list(table.categorical.union(roles.categorical)))
    return Source(table, roles, labelled, [*table.problems, *problems])


def read_test_table(job: Job, source: Source) -> Part | None:
    return _read(job.test, job).with_labels(source.labelled) if job.test else None


def _read(path: Path, job: Job) -> Part:
    return read_table(path, job.read_options, Expected(named_columns(job)))


def _labelled_columns(table: Part, roles: Roles, job: Job) -> list[str]:
    """Labels on every value make categories. Labels on a few, such as 99 for "refused", leave a column numeric."""
    is_regression = job.task == "regression" or job.loss != "squared"
    amounts = {roles.offset, roles.weight, roles.split_by, *roles.monotone, roles.target if is_regression else None}
    labelled = []
    for name in sorted({*roles.features, roles.target, *roles.protected}.intersection(table.labels) - amounts):
        if name in roles.categorical or table.has_only_labelled_values(name):
            labelled.append(name)
        elif present := [value for value in table.labels[name] if table.column(name).isin([value]).any()]:
            labels = ", ".join(f"{value} is {quoted(table.labels[name][value])}" for value in present[:3])
            message = f"Column {quoted(name)} is read without its labels, as only some values have one: {labels}."
            warnings.warn(f"{message} Numbers that are codes belong in --special-codes.", DataWarning, stacklevel=2)
    return labelled


def infer_layout(source: Source, job: Job, log: Log) -> Layout:
    table, roles = source.table, source.roles
    amounts = [roles.offset] if roles.offset else []
    maybe_numbers = [name for name in (*roles.features, roles.target) if name not in roles.categorical]
    plain = with_plain_numbers(table, maybe_numbers + amounts, job.read_options)
    codes = special_codes_by_column(roles.features, job.fit_settings)
    with naming_lines(plain):
        outcomes = define_outcomes(plain[roles.target], roles.target, roles.target in roles.categorical, job, log)
        types = {
            name: infer_type(plain[name], name, name in roles.categorical, codes.get(name, ()))
            for name in roles.features
        }
        types |= {name: number_type(plain[name], name) for name in amounts}
    return Layout(roles, types, outcomes)


def make_dataset(source: Source, layout: Layout, test_table: Part | None, job: Job, log: Log) -> Dataset:
    roles, target = layout.roles, layout.outcomes.target
    rows = _typed_rows(source.table, layout, job, log)
    if len(rows) < MIN_ROWS:
        raise InputError("too_few_rows", f"Training needs {MIN_ROWS} rows with a target, and the file has {len(rows)}.")
    if not target.classes:
        refuse_summed_target(rows.rows, rows.outcomes, roles.target, job.read_options)
    held_out, groups = _split(source.table, rows, roles, target, job)
    if job.group_by:
        rows = replace(rows, groups=groups)
    test = rows.take(np.flatnonzero(held_out)) if test_table is None else _test_rows(test_table, layout, job, log)
    if not len(test):
        raise InputError("too_few_rows", "No row with a target is left to test on.")
    return Dataset(
        target=target,
        features=roles.features,
        types=layout.types,
        train=rows.take(np.flatnonzero(~held_out)),
        test=test,
        groups=None if groups is None else groups[~held_out],
    )


def _test_rows(table: Part, layout: Layout, job: Job, log: Log) -> Holdout:
    """A test file is not split, so it need not say whose each row is. Rows that do not say count as one person's."""
    rows = _typed_rows(table, layout, job, log)
    if not job.group_by:
        return rows
    try:
        name = find_name(job.group_by, table.names)
    except InputError:
        log(f"Warning: the test file has no column {quoted(job.group_by)}, so reports count each row as a person.")
        return rows
    with naming_lines(rows.rows):
        return replace(rows, groups=splits.optional_group_codes(table.column(name).loc[rows.rows.index], name))


def _split(table: Part, rows: Holdout, roles: Roles, target: Target, job: Job) -> tuple[Bools, Ints | None]:
    """Whether each row is held out, and its group."""
    rng, none_held_out = np.random.default_rng(job.seed), np.zeros(len(rows), bool)
    if (name := roles.split_by) is None:
        return none_held_out if job.test else splits.stratified(rows.outcomes, bool(target.classes), rng), None
    cells = table.column(name) if job.group_by else plain_column(table, name, job.read_options)
    with naming_lines(rows.rows):
        if job.group_by:
            groups = splits.group_codes(cells.loc[rows.rows.index], name)
            return none_held_out if job.test else splits.by_group(groups, rng), groups
        ranks = splits.time_ranks(cells.loc[rows.rows.index], name)
    return none_held_out if job.test else splits.latest(ranks), splits.periods(ranks)


def _typed_rows(table: Part, layout: Layout, job: Job, log: Log) -> Holdout:
    """Parse the cells by their columns' types, and drop the rows that have no target or a weight of 0."""

    def column(name: str) -> "pd.Series[Any]":
        return plain_series(frame[find_name(name, table.names)])

    if table.problems:
        raise FileProblems(table.problems)
    roles, types = layout.roles, layout.types
    numeric = [name for name, column_type in types.items() if column_type.kind != "categorical"]
    others = dict.fromkeys((roles.target, roles.weight, *roles.protected))
    numeric += [name for name in others if name and name not in (*roles.categorical, *types)]
    frame = with_plain_numbers(table, [find_name(name, table.names) for name in numeric], job.read_options)
    codes = special_codes_by_column(roles.features, job.fit_settings)
    with naming_lines(frame):
        values = layout.outcomes.read(column(roles.target))
        has_target = ~np.isnan(values)
        for name in roles.protected:
            count_texts(column(name), name)  # refuses now what could not be stored after the fit
        typed = {name: typed_column(column(name), name, types[name], codes.get(name, ())) for name in types}
        weights = read_weights(column(roles.weight), roles.weight, has_target) if roles.weight else None
        if roles.offset:
            check_offsets(typed[roles.offset], roles.offset, has_target, job)
    if doubts := [problem for line, problem in table.doubts.items() if has_target[frame.index.get_loc(line)]]:
        raise FileProblems(doubts[:1])
    if not has_target.all():
        log(f"{(~has_target).sum():,} rows have no value for {quoted(roles.target)}, and are left out.")
    protected = pd.DataFrame({name: column(name) for name in roles.protected}, frame.index)
    counted = has_target if weights is None else has_target & (weights > 0)
    return Holdout(pd.DataFrame(typed, frame.index), values, protected, weights).take(np.flatnonzero(counted))


def read_weights(series: "pd.Series[Any]", name: str, has_target: Bools) -> Floats:
    """[rows]. Only the rows that have a target need a weight."""
    weights = read_series(series, name, number_type(series, name).reader())
    refuse_first(has_target & ~(weights >= 0), name, "a weight must be a number, 0 or more")
    return weights


def check_offsets(values: Floats, name: str, has_target: Bools, job: Job) -> None:
    Offset(name, bool(job.exposure)).scores(np.where(has_target, values, 1.0))
