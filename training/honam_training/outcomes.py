"""Reads the target column: the task, its classes, and each row's outcome."""

import unicodedata
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.errors import DataWarning, InputError, quoted
from honam.schema.distributions import DEFAULT_LOSS
from honam.schema.frames import read_distinct, read_series
from honam.schema.infer import FEW_NUMBERS, ColumnType, count_texts, distinct_numbers, infer_type
from honam.schema.links import Task
from honam.schema.suspect_text import FORMATTED_NUMBER
from honam.schema.target import Label, Target, find_label, label_key
from honam.schema.values import (
    BOOLEAN_WORDS,
    LIKELY_MISSING,
    MISSING_CODES,
    MISSING_WORDS,
    UNSEEN,
    CategoryReader,
    CellError,
    category_text,
    loose_key,
    normalise_text,
    read_boolean,
)
from honam_training.job import Job
from honam_training.loss_advice import loss_advice
from honam_training.problems import FileProblem, FileProblems, ListEdit

MAX_CLASSES = 50
LIKELY_NO_OUTCOME = LIKELY_MISSING | {"pending", "tbd"}

Log = Callable[[str], None]


@dataclass(frozen=True)
class Outcomes:
    """The target, and the function that reads one of its cells."""

    target: Target
    reader: Callable[[object], float]

    def read(self, series: "pd.Series[Any]") -> Floats:
        """[rows]: the value or the class index, with NaN for a missing value."""
        return read_series(series, self.target.name, self.reader)


def define_outcomes(series: "pd.Series[Any]", name: str, is_categorical: bool, job: Job, log: Log) -> Outcomes:
    """Infer the task and the classes from the target column, where the job does not state them."""
    series = _without_no_outcomes(series, name, job)
    column_type = _target_type(series, name, is_categorical, job)
    labels = _labels(series, name, column_type, job)
    if len(labels) < 2:
        found = f"only {quoted(labels[0])}" if labels else "no values"
        lack = "it shows no events beside censored rows" if job.duration else "there is nothing to learn"
        raise InputError("invalid_target", f"The target {quoted(name)} has {found}, so {lack}.")
    if job.duration and len(labels) > MAX_CLASSES:
        message = f"The target {quoted(name)} has {len(labels):,} different values. It says whether the event came"
        raise InputError("invalid_target", f"{message}, and --duration says when: are the two swapped?")
    if job.duration and job.positive is None and set(labels) != {0, 1}:
        # The wrong one would swap the events with the censored rows.
        message = f"The target {quoted(name)} has the labels {quoted(labels)}. Name the event with --positive."
        raise InputError("invalid_target", message)
    task = job.stated_task or _likely_task(labels, job)
    scale = job.fit_settings.distribution(task).link.scale
    if task == "regression":
        read = _number_reader(column_type.unit, job)
        if job.positive is not None:
            raise InputError("invalid_job", "--positive is for a binary target, not a regression.")
        if job.stated_task is None and len(labels) <= FEW_NUMBERS:
            log(f"The target has only the values {quoted(labels)}. If they are classes, pass --task or --positive.")
        # An offset would change its meaning under a log link.
        if (
            job.loss == DEFAULT_LOSS
            and not job.offset
            and (advice := loss_advice(read_series(series, name, read), name))
        ):
            log(advice)
        favourable = None if job.favourable is None else normalise_text(str(job.favourable))
        return Outcomes(Target(name, scale, (), job.threshold, favourable, unit=column_type.unit), read)
    if column_type.unit:  # classes such as 5% are named as they are written
        labels = _labels(series, name, ColumnType("categorical"), job)
    if len(labels) > MAX_CLASSES:
        is_numeric = column_type.kind == "numeric"
        advice = "If it is a quantity, use --task regression." if is_numeric else f"The limit is {MAX_CLASSES} classes."
        raise InputError("invalid_target", f"The target {quoted(name)} has {len(labels):,} different values. {advice}")
    strays = _stray_labels(labels, is_categorical)
    if strays and job.task is None and job.positive is None and len(labels) > 2:
        raise _stray_labels_error(name, strays)
    classes, codes = (
        _binary_classes(name, labels, strays, job, log) if task == "binary" else (labels, list(range(len(labels))))
    )
    if task == "multiclass" and job.positive is not None:
        raise InputError("invalid_job", "--positive is for a binary target, not a multiclass one.")
    favourable_label = None if job.favourable is None else classes[find_label(job.favourable, classes)]
    threshold = 0.5 if job.threshold is None and task == "binary" else job.threshold
    target = Target(name, scale, classes, threshold, favourable_label)
    if task == "binary" and len(labels) > 2:
        negatives = tuple(label for label, code in zip(labels, codes, strict=True) if code == 0)
        target = replace(target, negative_labels=negatives)
    return Outcomes(target, _class_reader(labels, codes, job))


def number_type(series: "pd.Series[Any]", name: str) -> ColumnType:
    """For a column that must hold numbers, whatever it looks like: their unit sign is all that is left to infer."""
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # that it is read as categories
        return ColumnType("numeric", infer_type(series, name).unit)


def is_no_outcome(cell: object, job: Job) -> bool:
    """Whether a cell of the target is missing, or is a value that the job says is no outcome."""
    if (text := category_text(cell)) is None:
        return True
    if isinstance(cell, str) and normalise_text(cell) in {
        *MISSING_WORDS,
        *MISSING_CODES,
        *map(normalise_text, job.missing),
    }:
        return True
    return any(loose_key(text) == loose_key(label_key(label)) for label in job.no_outcome)


def _without_no_outcomes(series: "pd.Series[Any]", name: str, job: Job) -> "pd.Series[Any]":
    if not job.no_outcome:
        return series
    codes, is_absent = read_distinct(series, name, partial(is_no_outcome, job=job))
    exact = series.astype(object) if series.dtype.kind in "iub" else series  # or a gap would make them floats
    return exact.mask(np.array(is_absent, bool)[codes])


def _number_reader(unit: str | None, job: Job) -> Callable[[object], float]:
    read = ColumnType("numeric", unit).reader()
    return (lambda cell: np.nan if is_no_outcome(cell, job) else read(cell)) if job.no_outcome else read


def _target_type(series: "pd.Series[Any]", name: str, is_categorical: bool, job: Job) -> ColumnType:
    if job.stated_task == "regression":
        return number_type(series, name)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* holds mostly numbers", DataWarning)  # its labels have their own check
        return infer_type(series, name, is_categorical)


def _stray_labels(labels: tuple[Label, ...], is_categorical: bool) -> list[str]:
    """Those that likelier mean no outcome than a class: words such as "unknown", and any beside numbers or Booleans."""
    # A label with a digit, such as "3+", stands for an amount.
    texts = [label for label in labels if isinstance(label, str)]
    words = [text for text in texts if not (any(map(str.isdigit, text)) or text.lower() in BOOLEAN_WORDS)]
    has_values = any(FORMATTED_NUMBER.fullmatch(text) or text.lower() in BOOLEAN_WORDS for text in texts)
    if has_values and not is_categorical and len(words) <= len(labels) - 2:
        return words
    return [word for word in words if normalise_text(word) in LIKELY_NO_OUTCOME]


def _stray_labels_error(name: str, strays: list[str]) -> FileProblems:
    cause = f"The target {quoted(name)} has the label(s) {quoted(strays)}, which may mean that there is no outcome."
    alternative = "That leaves those rows out. If they are classes to predict, use --task multiclass instead."
    return FileProblems(
        [FileProblem("invalid_target", cause, {"no_outcome": ListEdit(add=tuple(strays))}, alternative)]
    )


def _labels(series: "pd.Series[Any]", name: str, column_type: ColumnType, job: Job) -> tuple[Label, ...]:
    """The distinct values in order, typed as JSON would type them."""
    if column_type.kind == "categorical":
        # Labels that differ only in how their accents are stored look the same, so the commonest stands for all.
        rarest_first = reversed(count_texts(series, name).most_common())
        spellings = {
            unicodedata.normalize("NFC", text): text for text, _ in rarest_first if not is_no_outcome(text, job)
        }
        texts = sorted(spellings.values())
        loose_keys = {normalise_text(unicodedata.normalize("NFKC", text)).removesuffix(".") for text in texts}
        if len(loose_keys) < len(texts) <= MAX_CLASSES:
            message = f"The target {quoted(name)} spells one label in several ways: {quoted(texts)}. Make them agree."
            raise InputError("invalid_target", message)
        return tuple(texts)
    if column_type.kind == "numeric":
        return distinct_numbers(series, name, column_type.unit)
    truths = read_series(series, name, read_boolean)
    return tuple(map(bool, np.unique(truths[~np.isnan(truths)]).tolist()))


def _likely_task(labels: tuple[Label, ...], job: Job) -> Task:
    if len(labels) == 2 or job.positive is not None:
        return "binary"
    return "multiclass" if isinstance(labels[0], str) else "regression"


def _binary_classes(
    name: str, labels: tuple[Label, ...], strays: list[str], job: Job, log: Log
) -> tuple[tuple[Label, ...], list[int]]:
    if job.positive is None and len(labels) > 2:
        message = f"The target has the labels {quoted(labels)}. Say which is which with --positive and --negative."
        raise InputError("invalid_target", message)
    positive = labels[-1 if job.positive is None else find_label(job.positive, labels)]
    rest = [label for label in labels if label != positive]
    negatives = [labels[find_label(label, labels)] for label in job.negative]
    if positive in negatives:
        raise InputError("invalid_job", f"{quoted(positive)} cannot be both positive and negative.")
    if len(rest) > 1 and (unexplained := [label_key(label) for label in rest if label not in negatives]):
        raise _unexplained_labels_error(name, positive, unexplained, strays)
    classes = (rest[0], positive) if len(rest) == 1 else (f"not {label_key(positive)}", label_key(positive))
    log(f"The positive label is {quoted(positive)}, against {', '.join(map(quoted, rest))}.")
    return classes, [int(label == positive) for label in labels]


def _unexplained_labels_error(name: str, positive: Label, labels: list[str], strays: list[str]) -> FileProblems:
    """A row whose outcome is not known, if it were learned as a negative, would lower every probability."""
    cause = f"The target {quoted(name)} has {quoted(labels)} beside the positive label {quoted(positive)}."
    likeliest = {
        "negative": tuple(label for label in labels if label not in strays),
        "no_outcome": tuple(label for label in labels if label in strays),
    }
    remedy = {option: ListEdit(add=own) for option, own in likeliest.items() if own}
    alternative = "Check each: a label in --negative is learned as one, and rows with one in --no-outcome are left out."
    return FileProblems([FileProblem("invalid_target", cause, remedy, alternative)])


def _class_reader(labels: tuple[Label, ...], codes: list[int], job: Job) -> Callable[[object], float]:
    known = CategoryReader(zip(map(label_key, labels), codes, strict=True))

    def read(cell: object) -> float:
        if is_no_outcome(cell, job):
            return np.nan
        if isinstance(labels[0], bool) and not np.isnan(truth := read_boolean(cell)):
            cell = bool(truth)
        if (code := known(cell)) == UNSEEN:
            raise CellError(f"{quoted(cell)} is not one of the training labels {quoted(labels)}")
        return code

    return read
