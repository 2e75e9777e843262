"""Reads a job's files into typed training and test rows, so that their faults show before any fitting."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools, Ints
from honam.errors import InputError, quoted
from honam.reports.holdout import Holdout
from honam.schema.columns import Kind, Offset, find_name
from honam.schema.frames import read_series
from honam.schema.infer import count_texts, infer_kind
from honam.schema.target import Target
from honam.schema.values import read_boolean, read_number, refuse_first
from honam_training import splits
from honam_training.job import Job
from honam_training.outcomes import Log, Outcomes, define_outcomes
from honam_training.reading.numbers import with_plain_numbers
from honam_training.reading.table import naming_lines, place_of, read_table
from honam_training.roles import Roles, assign_roles

MIN_ROWS = 20


@dataclass(frozen=True)
class Dataset:
    target: Target
    kinds: dict[str, Kind]
    train: Holdout
    test: Holdout
    groups: Ints | None
    """[training rows]: those to keep together in the inner folds."""


def load_dataset(job: Job, log: Log) -> Dataset:
    frame = read_table(job.file, job.read_options)
    roles = assign_roles(job, list(frame.columns))
    maybe_numbers = [name for name in (*roles.features, roles.target) if name not in roles.categorical]
    plain = with_plain_numbers(frame, maybe_numbers, job.read_options)
    with naming_lines(frame):
        outcomes = define_outcomes(plain[roles.target], roles.target, job, log)
        kinds: dict[str, Kind] = {
            name: "categorical" if name in roles.categorical else infer_kind(plain[name], name)
            for name in roles.features
        }
    rows = _typed_rows(frame, roles, kinds, outcomes, job, log)
    if len(rows) < MIN_ROWS:
        raise InputError("too_few_rows", f"Training needs {MIN_ROWS} rows with a target, and the file has {len(rows)}.")
    if not outcomes.target.classes:
        _refuse_totals(rows, roles.target)
    times = [roles.split_by] if job.order_by and roles.split_by else []
    kept = with_plain_numbers(frame, times, job.read_options).loc[rows.rows.index]
    held_out, groups = _split(kept, rows, roles, outcomes.target, job)
    train = rows.take(np.flatnonzero(~held_out))
    if job.test:
        test = _typed_rows(read_table(job.test, job.read_options), roles, kinds, outcomes, job, log)
    else:
        test = rows.take(np.flatnonzero(held_out))
    if not len(test):
        raise InputError("too_few_rows", "No row with a target is left to test on.")
    return Dataset(
        target=outcomes.target,
        kinds=kinds,
        train=train,
        test=test,
        groups=None if groups is None else groups[~held_out],
    )


def _refuse_totals(rows: Holdout, target: str) -> None:
    last, others = rows.outcomes[-1], rows.outcomes[:-1]
    if last > others.max() and np.isclose(last, others.sum(), rtol=1e-4):
        message = f"{place_of(rows.rows, -1)} looks like a row of totals: its {quoted(target)} is the sum of the rest."
        raise InputError("invalid_file", f"{message} Remove it.")


def _split(frame: pd.DataFrame, rows: Holdout, roles: Roles, target: Target, job: Job) -> tuple[Bools, Ints | None]:
    """Whether each row is held out, and its group."""
    rng, none_held_out = np.random.default_rng(job.seed), np.zeros(len(rows), bool)
    if roles.split_by is None:
        return none_held_out if job.test else splits.stratified(rows.outcomes, bool(target.classes), rng), None
    with naming_lines(frame):
        if job.group_by:
            groups = splits.group_codes(frame[roles.split_by], roles.split_by)
            return none_held_out if job.test else splits.by_group(groups, rng), groups
        ranks = splits.time_ranks(frame[roles.split_by], roles.split_by)
    return none_held_out if job.test else splits.latest(ranks), splits.periods(ranks)


def _typed_rows(
    frame: pd.DataFrame, roles: Roles, kinds: dict[str, Kind], outcomes: Outcomes, job: Job, log: Log
) -> Holdout:
    """Parse the cells by their columns' kinds, and drop the rows that have no target or a weight of 0."""

    def column(name: str) -> "pd.Series[Any]":
        return frame[find_name(name, frame.columns)]

    inputs: dict[str, Kind] = kinds | ({roles.offset: "numeric"} if roles.offset else {})
    numeric = [name for name, kind in inputs.items() if kind != "categorical"]
    others = dict.fromkeys((roles.target, roles.weight, *roles.protected))
    numeric += [name for name in others if name and name not in (*roles.categorical, *inputs)]
    frame = with_plain_numbers(frame, [find_name(name, frame.columns) for name in numeric], job.read_options)
    with naming_lines(frame):
        values = outcomes.read(column(roles.target))
        for name in roles.protected:
            count_texts(column(name), name)  # refuses now what could not be stored after the fit
        rows = pd.DataFrame({name: _typed(column(name), name, kind) for name, kind in inputs.items()}, frame.index)
        weights = read_series(column(roles.weight), roles.weight, read_number) if roles.weight else None
        has_target = ~np.isnan(values)
        if roles.weight and weights is not None:
            refuse_first(has_target & ~(weights >= 0), roles.weight, "a weight must be a number, 0 or more")
        if roles.offset:
            offset = Offset(roles.offset, bool(job.exposure))
            offset.scores(np.where(has_target, rows[roles.offset], 1.0))
    if not has_target.all():
        log(f"{(~has_target).sum():,} rows have no value for {quoted(roles.target)}, and are left out.")
    groups = pd.DataFrame({name: column(name) for name in roles.protected}, frame.index)
    counted = has_target if weights is None else has_target & (weights > 0)
    return Holdout(rows, values, groups, weights).take(np.flatnonzero(counted))


def _typed(series: "pd.Series[Any]", name: str, kind: Kind) -> Any:
    if kind == "categorical":
        return series.astype("category").array
    numbers = read_series(series, name, read_number if kind == "numeric" else read_boolean)
    return numbers if kind == "numeric" else pd.Series(numbers).astype("boolean").array
