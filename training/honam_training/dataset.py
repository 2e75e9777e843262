"""From a job's files to typed rows to fit and to test on. Their faults show here, before any long work."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Ints
from honam.errors import InputError, quoted
from honam.reports.holdout import Holdout
from honam.schema.columns import Kind, find_name
from honam.schema.frames import read_series
from honam.schema.infer import count_texts, infer_kind
from honam.schema.target import Target
from honam.schema.values import read_boolean, read_number
from honam_training.job import Job
from honam_training.outcomes import Outcomes, Say, define_outcomes
from honam_training.reading.numbers import with_plain_numbers
from honam_training.reading.table import naming_lines, read_table

TEST_SHARE = 0.2
MIN_ROWS = 20


@dataclass(frozen=True)
class Dataset:
    target: Target
    kinds: dict[str, Kind]
    train: Holdout
    test: Holdout


def load_dataset(job: Job, say: Say) -> Dataset:
    frame = read_table(job.file, job.read_options)
    columns = list(frame.columns)
    target = find_name(job.target, columns)
    categorical, protected = (
        [find_name(name, columns) for name in names] for names in (job.categorical, job.protected)
    )
    features = _features(job, columns, target, protected)
    plain = with_plain_numbers(
        frame, [name for name in (*features, target) if name not in categorical], job.read_options
    )
    with naming_lines(frame):
        outcomes = define_outcomes(plain[target], target, job, say)
        kinds: dict[str, Kind] = {n: "categorical" if n in categorical else infer_kind(plain[n], n) for n in features}
    read = partial(_typed_rows, kinds=kinds, protected=protected, outcomes=outcomes, job=job, say=say)
    rows = read(frame)
    if len(rows) < MIN_ROWS:
        raise InputError("too_few_rows", f"Training needs {MIN_ROWS} rows with a target, and the file has {len(rows)}.")
    if job.test:
        test = read(read_table(job.test, job.read_options))
        if not len(test):
            raise InputError("too_few_rows", "The test file has no rows with a target.")
        return Dataset(outcomes.target, kinds, rows, test)
    held_out = _held_out(rows, outcomes.target, job.seed)
    return Dataset(outcomes.target, kinds, rows.take(np.delete(np.arange(len(rows)), held_out)), rows.take(held_out))


def _features(job: Job, columns: list[str], target: str, protected: list[str]) -> list[str]:
    if job.features:
        features = list(dict.fromkeys(find_name(name, columns) for name in job.features))
    else:
        left_out = {target, *protected, *(find_name(name, columns) for name in job.drop)}
        features = [name for name in columns if name not in left_out]
    if target in features:
        raise InputError("invalid_job", f"The target {quoted(target)} cannot be a feature too.")
    if not features:
        raise InputError("invalid_job", "No column is left to be a feature.")
    return features


def _typed_rows(
    frame: pd.DataFrame, kinds: dict[str, Kind], protected: list[str], outcomes: Outcomes, job: Job, say: Say
) -> Holdout:
    def column(name: str) -> "pd.Series[Any]":
        return frame[find_name(name, frame.columns)]

    numeric = [name for name, kind in kinds.items() if kind != "categorical"]
    numeric += [outcomes.target.name] * (outcomes.target.name not in job.categorical)
    frame = with_plain_numbers(frame, [find_name(name, frame.columns) for name in numeric], job.read_options)
    with naming_lines(frame):
        values = outcomes.read(column(outcomes.target.name))
        for name in protected:
            count_texts(column(name), name)  # refuses now what could not be stored after the fit
        rows = pd.DataFrame({name: _typed(column(name), name, kind) for name, kind in kinds.items()}, frame.index)
    if gaps := int(np.isnan(values).sum()):
        say(f"{gaps:,} rows have no value for {quoted(outcomes.target.name)}, and are left out.")
    groups = pd.DataFrame({name: column(name) for name in protected}, frame.index)
    return Holdout(rows, values, groups).take(np.flatnonzero(~np.isnan(values)))


def _typed(series: "pd.Series[Any]", name: str, kind: Kind) -> Any:
    if kind == "categorical":
        return series.astype("category").array
    numbers = read_series(series, name, read_number if kind == "numeric" else read_boolean)
    return numbers if kind == "numeric" else pd.Series(numbers).astype("boolean").array


def _held_out(rows: Holdout, target: Target, seed: int) -> Ints:
    """A fifth of the rows, and of each class. A class of one or two rows stays whole in training."""
    order = np.random.default_rng(seed).permutation(len(rows))
    strata = [order[rows.outcomes[order] == index] for index in range(len(target.classes))] or [order]
    return np.sort(np.concatenate([stratum[: round(TEST_SHARE * len(stratum))] for stratum in strata]))
