"""Reads a retrain's file, and says how it differs from what the old version was trained on."""

import numpy as np

from honam.errors import InputError, quoted
from honam.kernels.locate import CLAMPED
from honam.model.model import Model
from honam.records.description import input_names
from honam.records.entries import VersionDetail
from honam.reports.drift.report import drift_of_table
from honam.schema.input_warnings import FLAGS, RARE_CATEGORY
from honam_training.dataset import Dataset, Resplit
from honam_training.job import Job
from honam_training.outcomes import Log
from honam_training.problems import problems_of
from honam_training.reading.part import naming_lines
from honam_training.train import read_job

NOT_KEPT = "Correct the file, or retrain without --keep-terms."


def read_new_rows(job: Job, root: VersionDetail, resplit: Resplit, log: Log) -> Dataset:
    inputs = input_names(root.schema)
    try:
        data = read_job(
            job, log, resplit, [*inputs, *root.protected, *filter(None, [root.target["name"], job.duration])]
        )
    except InputError as error:
        absent = [each.column for each in problems_of(error) if each.code == "unknown_column"]
        if not (lacking := [name for name in inputs if name in absent]):
            raise
        # The usual advice would be to change a flag that was never given.
        message = (
            f"{root.id} was trained on {', '.join(map(quoted, lacking))}, which this file lacks. "
            f"Correct its header, or leave that out with --drop, which cannot go with --keep-terms."
        )
        raise InputError("unknown_column", message, feature=lacking[0]) from None
    new, old = list(data.target.classes), root.target["classes"]
    if new != old:
        where = "with these flags" if sorted(map(str, new)) == sorted(map(str, old)) else "in this file"
        classes = f"{quoted(new)}, and {root.id} has {quoted(old)}"
        raise InputError("invalid_target", f"The classes of {quoted(data.target.name)} {where} are {classes}.")
    return data


def warn_of_shifts(old: Model, data: Dataset, log: Log) -> None:
    """A column in another unit fits as well as ever, and then misreads every caller."""
    try:
        with naming_lines(data.train.rows):
            found = drift_of_table(old, data.train.rows).features
    except InputError as error:
        if set(old.schema.inputs) <= set(data.train.rows):
            log(f"Warning: {old.id} cannot read these rows, so its callers may send other values. {error}")
        return
    if moved := [f"{quoted(each.feature)} ({each.direction})" for each in found if each.shift == "major"]:
        log(f"Warning: these have moved far since {old.id}: {', '.join(moved)}. Check their units and codes.")


def check_rows_fit_terms(old: Model, data: Dataset, log: Log) -> None:
    """Kept terms have no cell for a new value, and nothing to fit an absent one's on."""
    if added := [name for name in data.features if name not in old.features + old.schema.left_out]:
        raise InputError("invalid_option", f"--keep-terms cannot add the feature {quoted(added[0])}.")
    if dropped := [name for name in old.schema.inputs if name not in data.train.rows]:
        raise InputError("invalid_option", f"--keep-terms cannot leave out {quoted(dropped[0])}.")
    try:
        with naming_lines(data.train.rows):
            encoded = old.scorer.encoder.encode(data.train.rows)
    except InputError as error:
        raise InputError(error.code, f"{error} {NOT_KEPT}", feature=error.feature) from None
    for feature in old.function.used_features:
        column, flags = old.schema.columns[feature], encoded.flags[:, feature]
        for flag in set(np.unique(flags).tolist()) - {0, RARE_CATEGORY}:
            lead = "" if flag == CLAMPED else "Warning: "
            refused = "" if flag == CLAMPED else " Strict scoring refuses such rows, until a fit without --keep-terms."
            log(f"{lead}{quoted(column.name)}, in {(flags == flag).sum():,} row(s): {FLAGS[flag].problem}.{refused}")
        levels = encoded.positions[:, feature] - old.schema.starts[feature]
        if absent := [value for level, value in enumerate(column.named_values) if level not in levels]:
            log(f"Warning: no row has {quoted(absent)} for {quoted(column.name)}, so nothing supports its effect.")


def require_terms_kept(old: Model, new: Model) -> None:
    if lost := [name for name in new.schema.unused if name not in old.schema.unused]:
        cause = f"On these rows {quoted(lost[0])} has no effect between the knots of {old.id}, so its terms are lost."
        raise InputError("terms_lost", f"{cause} Is it in another unit? {NOT_KEPT}", feature=lost[0])
