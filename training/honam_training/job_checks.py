"""Finds every problem in a job's files, once reading them has failed."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools
from honam.errors import InputError
from honam.fit.fitting import prepare_problem, special_codes_by_column
from honam.fit.prepare import check_outcomes
from honam.schema.columns import find_name
from honam.schema.frames import count_texts, read_distinct, read_series
from honam.schema.infer import infer_type, typed_column
from honam.scoring.reasons import normalise_wordings
from honam_training import splits
from honam_training.column_checks import ColumnCheck, column_problems
from honam_training.dataset import (
    Layout,
    Source,
    check_offsets,
    infer_layout,
    make_dataset,
    read_source,
    read_test_table,
    read_weights,
)
from honam_training.job import Job
from honam_training.outcomes import define_outcomes, is_no_outcome, number_type
from honam_training.problems import FileProblem, FileProblems, ListEdit, Remedy, diagnose, distinct, problems_of
from honam_training.reading.part import Part, naming_lines
from honam_training.roles import Roles, without_name

# Both files are read with the same options, so any other would change how the training file is read.
TEST_FILE_REMEDIES = {"skip_notes", "missing", "thousands", "drop", "features"}


def diagnose_job(job: Job, error: InputError) -> FileProblems:
    """Every problem in the files of a job that `error` stopped, with the options that settle them."""
    return diagnose(error, dict(job), lambda options: _find_problems(job.model_copy(update=options)))


def _find_problems(job: Job) -> list[FileProblem]:
    source = read_source(job)
    if any(problem.remedy for problem in source.problems) or (source.problems and source.table.cells.empty):
        return source.problems  # until the rows and the roles are right, columns would show false problems
    if problems := _table_problems(source.table, _training_checks(source, job), job) + source.problems:
        return problems
    layout = infer_layout(source, job, _ignore)
    try:
        test_table = read_test_table(job, source)
        problems = [] if test_table is None else _test_problems(test_table, layout, job)
    except InputError as error:
        return list(map(_in_test_file, problems_of(error)))
    if problems:
        return list(map(_in_test_file, problems))
    data = make_dataset(source, layout, test_table, job, _ignore)
    normalise_wordings(data.features, job.reasons)
    settings = replace(job.fit_settings, categorical=None)
    prepare_problem(
        data.train.rows, data.train.outcomes, data.target, settings, data.train.weights, people=data.train.groups
    )
    return []


def _table_problems(table: Part, checks: list[ColumnCheck], job: Job) -> list[FileProblem]:
    problems = column_problems(table, checks, job.read_options)
    return distinct(table.doubts.values()) if problems and table.doubts else problems


def _training_checks(source: Source, job: Job) -> list[ColumnCheck]:
    table, roles = source.table, source.roles
    codes = special_codes_by_column(roles.features, job.fit_settings)

    def read_feature(name: str, series: "pd.Series[Any]") -> None:
        typed_column(series, name, infer_type(series, name, name in roles.categorical, codes.get(name, ())))

    def read_target(series: "pd.Series[Any]") -> None:
        outcomes = define_outcomes(series, roles.target, roles.target in roles.categorical, job, _ignore)
        values = outcomes.read(series)
        if not outcomes.target.classes:
            check_outcomes(values[~np.isnan(values)], roles.target, job.fit_settings)

    checks = [
        ColumnCheck(name, partial(read_feature, name), name not in roles.categorical, _leave_out(job, name))
        for name in roles.features
    ]
    if roles.target in table.names:
        checks.insert(0, ColumnCheck(roles.target, read_target, roles.target not in roles.categorical))
    has_target = _has_target(table, roles.target, job)
    if (name := roles.split_by) is not None:
        read_split = splits.group_codes if job.group_by else splits.time_ranks

        def check_split(series: "pd.Series[Any]") -> None:
            with naming_lines(table.cells[[]][has_target]):
                read_split(series[has_target], name)

        checks.append(ColumnCheck(name, check_split, may_hold_numbers=not job.group_by))
    return checks + _other_checks(roles, has_target, job)


def _other_checks(roles: Roles, has_target: Bools, job: Job) -> list[ColumnCheck]:
    """For the weight, the offset and the protected columns."""

    def read_offset(name: str, series: "pd.Series[Any]") -> None:
        check_offsets(read_series(series, name, number_type(series, name).reader()), name, has_target, job)

    checks = [
        ColumnCheck(name, partial(count_texts, name=name), name not in roles.categorical)
        for name in roles.protected
        if name not in roles.features
    ]
    if roles.weight:
        checks.append(ColumnCheck(roles.weight, partial(read_weights, name=roles.weight, has_target=has_target)))
    if roles.offset:
        checks.append(ColumnCheck(roles.offset, partial(read_offset, roles.offset)))
    return checks


def _test_problems(table: Part, layout: Layout, job: Job) -> list[FileProblem]:
    if any(problem.remedy for problem in table.problems):
        return list(table.problems)
    roles = layout.roles
    checks = [ColumnCheck(roles.target, layout.outcomes.read, roles.target not in roles.categorical)]
    for name, column_type in layout.types.items():
        read = partial(typed_column, name=name, column_type=column_type)
        leave_out = _leave_out(job, name) if name in roles.features else {}
        checks.append(ColumnCheck(name, read, column_type.kind != "categorical", leave_out))
    checks += _other_checks(roles, _has_target(table, roles.target, job), job)
    present, problems = [], list(table.problems)
    for check in checks:
        try:
            present.append(replace(check, name=find_name(check.name, table.names)))
        except InputError as error:
            problems.append(FileProblem(error.code, error.message, check.leave_out, column=check.name))
    return distinct(problems + _table_problems(table, present, job))


def _in_test_file(problem: FileProblem) -> FileProblem:
    if problem.remedy.keys() == {"skip_rows"}:
        problem = replace(problem, remedy={"skip_notes": True})  # which may skip the same lines
    elif not problem.remedy.keys() <= TEST_FILE_REMEDIES:
        problem = replace(problem, remedy={}, alternative="Save it as the training file is saved.")
    return replace(problem, cause=f"In the test file: {problem.cause}")


def _has_target(table: Part, target: str, job: Job) -> Bools:
    """[rows]. All are false if the target cannot be read, so that no other column is blamed for its cells."""
    try:
        series = table.column(find_name(target, table.names))
        codes, is_absent = read_distinct(series, target, partial(is_no_outcome, more_words=job.missing))
    except InputError:
        return np.zeros(len(table.cells), bool)
    return ~np.array(is_absent, bool)[codes]


def _leave_out(job: Job, feature: str) -> Remedy:
    return without_name(job, "features", feature) if job.features else {"drop": ListEdit(add=(feature,))}


def _ignore(message: str) -> None:
    """A trial's messages are not for the user."""
