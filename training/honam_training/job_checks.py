"""Finds every problem in a job's files, once reading them has failed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools
from honam.errors import InputError
from honam.fit.fitting import prepare_problem
from honam.fit.prepare import check_outcomes
from honam.reports.rows.user_table import with_durations
from honam.schema.frames import read_distinct
from honam.schema.infer import ColumnType
from honam.schema.inputs import find_name
from honam_training.column_checks import ColumnCheck, column_problems
from honam_training.column_rules import ColumnRules
from honam_training.dataset import Layout, Source, infer_layout, make_dataset, read_source, read_test_table
from honam_training.job import Job
from honam_training.leaks import refuse_leaks
from honam_training.outcomes import is_no_outcome
from honam_training.problems import FileProblem, FileProblems, diagnose, distinct, problems_of
from honam_training.reading.part import Part
from honam_training.reasons_and_recourse import check_settings
from honam_training.roles import without_feature

# Both files are read with the same options, so any other would change how the training file is read.
TEST_FILE_REMEDIES = {"skip_notes", "missing", "decimal", "drop", "features"}


def diagnose_job(job: Job, error: InputError) -> FileProblems:
    """Every problem in the files of a job that `error` stopped, with the options that settle them."""
    return diagnose(error, dict(job), lambda options: _find_problems(job.model_copy(update=options)))


def _find_problems(job: Job) -> list[FileProblem]:
    source = read_source(job)
    if any(map(_hides_others, source.problems)) or (source.problems and source.table.cells.empty):
        return source.problems  # until the rows and the roles are right, columns would show false problems
    if problems := _table_problems(source.table, _training_checks(source, job)) + source.problems:
        return problems
    layout = infer_layout(source, job, _ignore)
    try:
        test_table = read_test_table(job, source, layout)
        problems = [] if test_table is None else _test_problems(test_table, layout, job)
    except InputError as error:
        return list(map(_in_test_file, problems_of(error)))
    if problems:
        return list(map(_in_test_file, problems))
    data = make_dataset(source, layout, test_table, job, _ignore)
    train, settings = data.train, data.fit_settings(job)
    problem = prepare_problem(
        train.rows,
        train.outcomes,
        data.target,
        settings,
        train.weights,
        data.types,
        train.groups,
        partial(refuse_leaks, job),
    )
    check_settings(job, source.rules.roles.protected, data.target, problem.schema)
    return []


def _hides_others(problem: FileProblem) -> bool:
    return bool(problem.remedy) and problem.code != "ambiguous_number"


def _table_problems(table: Part, checks: list[ColumnCheck]) -> list[FileProblem]:
    problems = column_problems(table, checks)
    return distinct(table.doubts.values()) if problems and table.doubts else problems


def _training_checks(source: Source, job: Job) -> list[ColumnCheck]:
    table, rules, roles = source.table, source.rules, source.rules.roles
    has_target = _has_target(table, roles.target, job)

    def read_target(series: "pd.Series[Any]") -> None:
        outcomes = rules.define_outcomes(series, _ignore)
        values = outcomes.read(series)
        if not outcomes.target.classes:
            check_outcomes(values[~np.isnan(values)], roles.target, job.fit_settings.distribution("regression"))

    checks = _column_checks(rules, {}, has_target, job)
    if roles.target in table.names:
        checks.insert(0, ColumnCheck(roles.target, read_target))
    if name := roles.split_by:
        checks.append(ColumnCheck(name, lambda series: rules.read_split(series[has_target], name)))
    return checks


def _column_checks(rules: ColumnRules, types: dict[str, ColumnType], has_target: Bools, job: Job) -> list[ColumnCheck]:
    """For the inputs, the protected columns and the weight. An input that is not in `types` has its type inferred."""

    def read_input(series: "pd.Series[Any]", name: str) -> None:
        rules.read_input(series, name, types.get(name) or rules.infer_input(series, name), has_target)

    def check(name: str, read: Callable[..., object]) -> ColumnCheck:
        is_named = name in roles.ordered or any(name in formula.inputs for formula in roles.formulas.values())
        leave_out = without_feature(job, name) if read is read_input and name in roles.features and not is_named else {}
        return ColumnCheck(name, partial(read, name=name), leave_out)

    roles = rules.roles
    checks = [check(name, read_input) for name in rules.inputs]
    checks += [check(name, rules.read_protected) for name in rules.protected if name not in rules.inputs]
    if roles.duration:
        events = np.where(has_target, 0.0, np.nan)
        checks.append(check(roles.duration, partial(with_durations, events)))
    if roles.weight:
        checks.append(check(roles.weight, partial(rules.read_weights, has_target=has_target)))
    return checks


def _test_problems(table: Part, layout: Layout, job: Job) -> list[FileProblem]:
    if any(map(_hides_others, table.problems)):
        return list(table.problems)
    layout = layout.for_test(table, job)
    rules, target = layout.rules, layout.rules.roles.target
    checks = [ColumnCheck(target, layout.outcomes.read)]
    checks += _column_checks(rules, layout.types, _has_target(table, target, job), job)
    present, problems = [], list(table.problems)
    for check in checks:
        try:
            present.append(replace(check, name=find_name(check.name, table.names)))
        except InputError as error:
            problems.append(FileProblem(error.code, error.message, check.leave_out, column=check.name))
    return distinct(problems + _table_problems(table, present))


def _in_test_file(problem: FileProblem) -> FileProblem:
    if not problem.remedy.keys() <= TEST_FILE_REMEDIES:
        problem = replace(problem, remedy={}, alternative="Save it as the training file is saved.")
    return replace(problem, cause=f"In the test file: {problem.cause}")


def _has_target(table: Part, target: str, job: Job) -> Bools:
    """[rows]. All are false if the target cannot be read, so that no other column is blamed for its cells."""
    try:
        series = table.column(find_name(target, table.names))
        codes, is_absent = read_distinct(series, target, partial(is_no_outcome, job=job))
    except InputError:
        return np.zeros(len(table.cells), bool)
    return ~np.array(is_absent, bool)[codes]


def _ignore(message: str) -> None:
    """A trial's messages are not for the user."""
