"""Reads a job's files into typed training and test rows, so that their faults show before any fitting."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools, Ints
from honam.errors import InputError, quoted
from honam.fit.derived import check_inputs, values_of
from honam.fit.input_options import AUTO
from honam.fit.settings import FitSettings
from honam.fit.training_schema import special_codes_by_column
from honam.reports.holdout import Holdout
from honam.reports.rows.user_table import with_durations
from honam.schema.columns import Column
from honam.schema.infer import ColumnType, numeric_column
from honam.schema.inputs import find_name
from honam.schema.target import Target
from honam.schema.values import normalise_text
from honam_training import splits
from honam_training.column_rules import ColumnRules
from honam_training.job import Job
from honam_training.outcomes import Log, Outcomes, is_no_outcome
from honam_training.problems import FileProblem, FileProblems
from honam_training.reading.asides import refuse_summed_target
from honam_training.reading.assumptions import describe
from honam_training.reading.numbers import with_plain_numbers
from honam_training.reading.part import Expected, Part, naming_lines
from honam_training.reading.spellings import with_one_spelling, with_own_dates, with_stated_dates
from honam_training.reading.table import read_table
from honam_training.roles import Roles, assign_roles, named_columns

MIN_ROWS = 20
KNOTS = 32  # enough to show a column's range, and whether its numbers are whole

Resplit = Callable[[Holdout, Bools], Bools]
"""From a file's rows and those that would be held out, [rows], to those that are."""


@dataclass(frozen=True)
class Dataset:
    target: Target
    roles: Roles
    types: dict[str, ColumnType]
    """Of the features, the formulas' sources and the offset."""
    train: Holdout
    test: Holdout
    groups: Ints | None
    """[training rows]: those to keep together in the inner folds: people, or periods. `train.groups` is only people."""

    @property
    def features(self) -> list[str]:
        return [name for name in self.roles.features if self.types[name].kind != "date"] + self.roles.derived

    def fit_settings(self, job: Job) -> FitSettings:
        """The job's, without the columns of other roles, such as the target, that its lists may name."""
        roles, settings = self.roles, job.fit_settings

        def features_in(names: Iterable[str]) -> list[str]:
            return [name for name in roles.features if normalise_text(name) in map(normalise_text, names)]

        formulas = {name: roles.formulas[name].text for name in roles.derived}
        return replace(
            settings,
            categorical=features_in(job.categorical),
            numeric=features_in(job.numeric),
            ordered={name: roles.ordered[name] for name in features_in(roles.ordered)},
            derive={**formulas, AUTO: True} if settings.adopts_suggestions else formulas,
            sources=roles.sources,
        )


@dataclass(frozen=True)
class Source:
    """A job's training file, with the role of each column and the rules for reading it."""

    table: Part
    """With its numbers in plain form."""
    written: Part
    """Without that, for a column that turns out to hold categories."""
    rules: ColumnRules
    labelled: list[str]
    """The columns that are read by their value labels."""
    problems: list[FileProblem]
    """Of its lines, and of the roles."""


@dataclass(frozen=True)
class Layout:
    """What the training file has settled, and a test file must follow."""

    rules: ColumnRules
    types: dict[str, ColumnType]
    outcomes: Outcomes

    def for_test(self, table: Part, job: Job) -> "Layout":
        """Weights often correct how the training rows were sampled, so a test file need not have them."""
        roles = self.rules.roles
        if not roles.weight or normalise_text(roles.weight) in map(normalise_text, table.names):
            return self
        return replace(self, rules=ColumnRules(replace(roles, weight=None), job))


def load_dataset(job: Job, log: Log, resplit: Resplit | None = None, spellings: Sequence[str] = ()) -> Dataset:
    """Stops at the first problem. `job_checks.diagnose_job` finds them all."""
    source = read_source(job, spellings)
    if source.problems:
        raise FileProblems(source.problems)
    layout = infer_layout(source, job, log)
    test_table = read_test_table(job, source, layout)
    for line in describe(source.table.assumed) + describe(test_table.assumed if test_table else (), "the test file"):
        log(line)
    return make_dataset(source, layout, test_table, job, log, resplit)


def read_source(job: Job, spellings: Sequence[str] = ()) -> Source:
    """A retrain gives the `spellings` of the old version's columns."""
    table = read_table(job.file, job.read_options, Expected(named_columns(job)))
    table = table.spelt_as(spellings) if spellings else table
    roles, problems = assign_roles(job, table.names)
    labelled = _labelled_columns(table, roles, job)
    problems += _unexplained_codes(table, roles, labelled, job)
    table = table.with_labels(labelled)
    rules = ColumnRules(replace(roles, categorical=list(table.categorical.union(roles.categorical))), job)
    used = _present([*rules.inputs, roles.target, roles.duration, roles.weight, *rules.protected], table)
    written = with_one_spelling(table, [name for name in used if rules.may_hold_numbers(name) or name == roles.target])
    dates, numbers = [name for name in table.names if name in roles.dates], list(filter(rules.may_hold_numbers, used))
    if job.order_by and roles.split_by:
        (dates if splits.holds_dates(written.column(roles.split_by)) else numbers).append(roles.split_by)
    plain = with_own_dates(with_plain_numbers(written, numbers, job.read_options), dates, job.read_options)
    return Source(plain, written, rules, labelled, [*plain.problems, *problems])


def read_test_table(job: Job, source: Source, layout: Layout) -> Part | None:
    """It is read by the types of the training file's columns."""
    if not job.test:
        return None
    roles, types, target = layout.rules.roles, layout.types, layout.outcomes.target
    units = {name: column_type.unit for name, column_type in types.items()} | {target.name: target.unit}
    expected = Expected(named_columns(job), [name for name, unit in units.items() if unit == "%"])
    table = read_table(job.test, job.read_options, expected).with_labels(source.labelled)
    amounts = {
        own: _as_trained(source, name, column_type)
        for name, column_type in types.items()
        if column_type.kind == "numeric"
        for own in _present([name], table)
    }
    others = [
        name for name in (roles.target, roles.duration, roles.weight, *layout.rules.protected) if name not in types
    ]
    names = [*amounts, *filter(layout.rules.may_hold_numbers, _present(others, table))]
    table = with_plain_numbers(table, names, job.read_options, amounts)
    return with_stated_dates(table, _present(roles.dates, table), job.read_options)


def _as_trained(source: Source, name: str, column_type: ColumnType) -> Column:
    with naming_lines(source.table.cells):
        column = numeric_column(source.table.column(name), name, column_type, KNOTS, source.rules.codes.get(name, ()))
    return replace(column, decimal=column_type.decimal, is_fraction=column_type.is_fraction)


def _present(names: Iterable[str | None], table: Part) -> list[str]:
    """As the table spells them."""
    wanted = {normalise_text(name) for name in names if name}
    return [name for name in table.names if normalise_text(name) in wanted]


def _labelled_columns(table: Part, roles: Roles, job: Job) -> list[str]:
    """Labels on every value make categories. Labels on a few, such as 99 for "refused", leave a column numeric."""
    is_regression = job.stated_task == "regression"
    amounts = {roles.offset, roles.weight, roles.split_by, *roles.monotone, roles.target if is_regression else None}
    names = {*roles.features, roles.target, *roles.protected}.intersection(table.labels) - amounts - {*roles.numeric}
    return [name for name in sorted(names) if name in roles.categorical or table.has_only_labelled_values(name)]


def _unexplained_codes(table: Part, roles: Roles, labelled: list[str], job: Job) -> Iterator[FileProblem]:
    """A number with a label among others that have none, as 99 for "refused", must not be learned as an amount."""
    inputs = [*roles.features, *roles.sources]
    codes = special_codes_by_column(inputs, job.fit_settings) if table.labels else {}
    for name in sorted({*inputs, roles.target}.intersection(table.labels) - {*labelled, *roles.numeric}):
        labels, is_target = table.labels[name], name == roles.target
        present = [value for value in labels if table.column(name).isin([value]).any()]
        values = [v for v in present if not (is_no_outcome(v, job) if is_target else v in codes.get(name, ()))]
        if values and not table.has_only_labelled_values(name):
            listed = ", ".join(f"{value} is {quoted(labels[value])}" for value in values[:3])
            advice = (
                f"If those are codes, list them in {'--no-outcome' if is_target else '--special-codes'}. "
                "If they are amounts, name the column in --numeric."
            )
            cause = f"Column {quoted(name)} has labels for only some of its values: {listed}."
            yield FileProblem("ambiguous_column", cause, alternative=advice, column=name)


def infer_layout(source: Source, job: Job, log: Log) -> Layout:
    rules, table = source.rules, source.table
    with naming_lines(table.cells):
        outcomes = rules.define_outcomes(table.column(rules.roles.target), log)
        types = {name: rules.infer_input(table.column(name), name) for name in rules.inputs}
    check_inputs(rules.roles.formulas.values(), {name: column_type.kind for name, column_type in types.items()})
    for name in (name for name, column_type in types.items() if column_type.kind == "numeric"):
        is_fraction = name in table.fractions and not types[name].unit
        types[name] = types[name]._replace(decimal=table.decimals.get(name), is_fraction=is_fraction)
    return Layout(rules, types, outcomes)


def make_dataset(
    source: Source, layout: Layout, test_table: Part | None, job: Job, log: Log, resplit: Resplit | None = None
) -> Dataset:
    roles, target = layout.rules.roles, layout.outcomes.target
    categories = [name for name, column_type in layout.types.items() if column_type.kind == "categorical"]
    table = source.table.rewritten({name: source.written.cells[name] for name in categories})
    rows = _typed_rows(table, layout, job, log)
    if len(rows) < MIN_ROWS:
        raise InputError("too_few_rows", f"Training needs {MIN_ROWS} rows with a target, and the file has {len(rows)}.")
    if not target.classes:
        refuse_summed_target(rows.rows, rows.outcomes, roles.target, job.read_options)
    held_out, groups = _split(source.written if job.group_by else source.table, rows, layout, job)
    if job.group_by:
        rows = replace(rows, groups=groups)
    if resplit:
        held_out = resplit(rows, held_out)
    test = rows.take(np.flatnonzero(held_out)) if test_table is None else _test_rows(test_table, layout, job, log)
    if not len(test):
        raise InputError("too_few_rows", "No row with a target is left to test on.")
    return Dataset(
        target=target,
        roles=roles,
        types=layout.types,
        train=rows.take(np.flatnonzero(~held_out)),
        test=test,
        groups=None if groups is None else groups[~held_out],
    )


def _test_rows(table: Part, layout: Layout, job: Job, log: Log) -> Holdout:
    """A test file is not split, so it need not say whose each row is. Rows that do not say count as one person's."""
    rows = _typed_rows(table, layout.for_test(table, job), job, log)
    if job.weight and rows.weights is None:
        log(f"The test file has no column {quoted(job.weight)}, so its rows have equal weights.")
    if not job.group_by:
        return rows
    try:
        name = find_name(job.group_by, table.names)
    except InputError:
        log(f"Warning: the test file has no column {quoted(job.group_by)}, so reports count each row as a person.")
        return rows
    with naming_lines(rows.rows):
        return replace(rows, groups=splits.optional_group_codes(table.column(name).loc[rows.rows.index], name))


def _split(table: Part, rows: Holdout, layout: Layout, job: Job) -> tuple[Bools, Ints | None]:
    """Whether each row is held out, and its group."""
    rules, target = layout.rules, layout.outcomes.target
    rng, none_held_out = np.random.default_rng(job.seed), np.zeros(len(rows), bool)
    if (name := rules.roles.split_by) is None:
        return none_held_out if job.test else splits.stratified(rows.outcomes, target, rng), None
    codes = rules.read_split(table.column(name).loc[rows.rows.index], name)
    if job.group_by:
        return none_held_out if job.test else splits.by_group(codes, rng), codes
    return none_held_out if job.test else splits.latest(codes), splits.periods(codes)


def _typed_rows(table: Part, layout: Layout, job: Job, log: Log) -> Holdout:
    """Parse the cells by their columns' types, and drop the rows that have no target or a weight of 0."""

    def column(name: str) -> "pd.Series[Any]":
        return table.column(find_name(name, table.names))

    if table.problems:
        raise FileProblems(table.problems)
    rules, roles, types = layout.rules, layout.rules.roles, layout.types
    frame = table.cells
    with naming_lines(frame):
        values = layout.outcomes.read(column(roles.target))
        if roles.duration:
            values = with_durations(values, column(roles.duration), roles.duration)
        has_target = ~np.isnan(values)
        protected = {name: rules.read_protected(column(name), name) for name in rules.protected}
        typed = pd.DataFrame(
            {name: rules.read_input(column(name), name, types[name], has_target) for name in types}, frame.index
        )
        weights = rules.read_weights(column(roles.weight), roles.weight, has_target) if roles.weight else None
    if doubts := [problem for line, problem in table.doubts.items() if has_target[frame.index.get_loc(line)]]:
        raise FileProblems(doubts[:1])
    if not has_target.all():
        log(f"{(~has_target).sum():,} rows have no value for {quoted(roles.target)}, and are left out.")
    counted = has_target if weights is None else has_target & (weights > 0)
    groupings = {
        name: protected[name] if name in protected else values_of(roles.formulas[name], typed, rules.codes)
        for name in roles.protected
    }
    read = {name for each in roles.derived for name in roles.formulas[each].inputs}
    inputs = typed.drop(columns=[name for name in roles.sources if name not in read])
    with naming_lines(frame):
        rows = Holdout(inputs, values, pd.DataFrame(groupings, frame.index), weights, bands=job.bands)
    return rows.take(np.flatnonzero(counted))
