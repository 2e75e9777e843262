"""The next version of a model: its stored job on new rows, with each of its changes made again."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from honam.api.base import Api
from honam.arrays import Bools
from honam.changes import Edit
from honam.edits.pinning import pinned
from honam.errors import ForbiddenError, InputError, LimitError, quoted
from honam.fit.problem import Progress
from honam.kernels.locate import CLAMPED
from honam.kinds.compact.function import CompactFunction
from honam.model.model import Model
from honam.records.entries import VersionDetail
from honam.records.stored_types import ComparisonDict
from honam.reports.holdout import Holdout
from honam.reports.rows.overlap import are_training_rows
from honam.schema.input_warnings import FLAGS, RARE_CATEGORY
from honam.schema.target import Target
from honam_training import splits
from honam_training.dataset import Dataset
from honam_training.job import Job
from honam_training.outcomes import Log
from honam_training.stored_job import Step, ancestry, steps_of, stored_job
from honam_training.train import Trained, check_job, fit_job, read_job, register


class Retrained(NamedTuple):
    """`comparison` is None if it could not be made, as without the `reports` scope."""

    version: VersionDetail
    previous: str
    comparison: ComparisonDict | None


def retrain(
    registry: Api,
    model_id: str,
    file: Path,
    *,
    keep_terms: bool = False,
    skip: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
    log: Log = lambda line: None,
    progress: Progress = lambda share: None,
) -> Retrained:
    """Every change is tried before anything is stored, so one that no longer applies leaves no trace."""
    old = registry.describe(model_id)
    registry.require_scope("develop", old.name)
    lineage = [old, *map(registry.describe, old.lineage)]
    root, ancestors = lineage[-1], ancestry(lineage)
    job = stored_job(old, ancestors[0], file, {"reason": f"Retrained from {old.id}", **(flags or {})})
    steps, files = steps_of(ancestors, skip), check_job(job)
    kept = None
    if keep_terms:
        kept = _kept_function(registry, root, has_imported_changes=bool(steps_of(ancestry([root]), ())))
        steps = [_with_its_own_bands(registry, step) for step in steps]

    split = _EarlierSplit(registry, root, job)
    data = read_job(job, log, split.extended)
    _require_same_target(old, data.target)
    if kept:
        _check_rows_fit(registry.load(root.id), data, log)
    trained = fit_job(job, data, files, log, progress, kept)
    steps = list(_tried(steps, trained))
    record = {"from": old.id, "keeps_terms": keep_terms, "skipped": list(skip)}
    training = trained.training | {"retrained": record | ({"extends": root.id} if split.was_found else {})}

    newest = register(job, trained._replace(training=training), registry, log).id
    log(f"{newest} is the new fit.")
    for step in steps:
        newest = _publish(registry, newest, step)
        log(f"{newest} repeats {step.version}: {step.words}.")
    comparison = None
    try:
        comparison = registry.compare(old.id, newest)
    except (ForbiddenError, InputError) as error:
        log(f"The two versions were not compared. {error}")
    return Retrained(registry.describe(newest), old.id, comparison)


def _kept_function(registry: Api, root: VersionDetail, *, has_imported_changes: bool) -> CompactFunction:
    function = registry.load(root.id).function
    if not isinstance(function, CompactFunction):
        raise InputError("not_compact", f"--keep-terms is for a compact model, and {root.id} has no tables to keep.")
    if has_imported_changes:
        message = f"{root.id} was changed before it was imported, so the terms that it was trained with are not here."
        raise InputError("invalid_option", f"{message} Retrain it where it was made, or without --keep-terms.")
    return function


def _with_its_own_bands(registry: Api, step: Step) -> Step:
    """A search for bands or groups would find others on new numbers."""
    if not isinstance(step.change, Edit):
        return step
    before, after = (
        registry.load(str(each)).function for each in (registry.describe(step.version).parent, step.version)
    )
    assert isinstance(before, CompactFunction)
    assert isinstance(after, CompactFunction)
    edits = [own for edit in step.change.edits for own in pinned(edit, before, after)]
    return step._replace(change=Edit(edits=edits or step.change.edits))


class _EarlierSplit:
    """Where the file starts with the old one's rows, each keeps its side, so neither version saw a held-out one."""

    def __init__(self, registry: Api, root: VersionDetail, job: Job) -> None:
        self._registry, self._root, self._job = registry, root, job
        self.was_found = False

    def extended(self, rows: Holdout, held_out: Bools) -> Bools:
        root, counts = self._root, self._root.training.get("rows", {})
        had_test_file = "test_data" in root.training
        count = counts.get("train", 0) + (0 if had_test_file else counts.get("test", 0))
        if self._job.test or self._job.order_by or not 0 < count <= len(rows) - had_test_file:
            return held_out
        earlier, rng = rows.take(np.arange(count)), np.random.default_rng(root.setting("seed") or 0)
        if had_test_file:
            was_held_out = np.zeros(count, bool)
        elif earlier.groups is None:
            was_held_out = splits.stratified(earlier.outcomes, bool(root.target["classes"]), rng)
        else:
            was_held_out = splits.by_group(earlier.groups, rng)
        with suppress(ForbiddenError, InputError):  # its file may need `admin`, and these rows may lack its inputs
            trained_on = earlier.take(np.flatnonzero(~was_held_out))
            self.was_found = are_training_rows(self._registry.load(root.id), None, trained_on)
        if not self.was_found:
            return held_out
        people = np.arange(len(rows)) if rows.groups is None else rows.groups
        return np.where(np.isin(people, people[:count]), np.isin(people, people[:count][was_held_out]), held_out)


def _require_same_target(old: VersionDetail, target: Target) -> None:
    if list(target.classes) != old.target["classes"]:
        classes = f"{quoted(list(target.classes))}, and {old.id} has {quoted(old.target['classes'])}"
        raise InputError("invalid_target", f"The classes of {quoted(target.name)} in this file are {classes}.")


def _check_rows_fit(old: Model, data: Dataset, log: Log) -> None:
    """Kept terms have no cell for a new value, and nothing to fit an absent one's on."""
    if added := [name for name in data.features if name not in old.features + old.schema.left_out]:
        raise InputError("invalid_option", f"--keep-terms cannot add the feature {quoted(added[0])}.")
    encoded = old.scorer.encoder.encode(data.train.rows)
    for feature in old.function.used_features:
        column, flags = old.schema.columns[feature], encoded.flags[:, feature]
        for flag in set(np.unique(flags).tolist()) - {0, RARE_CATEGORY}:
            lead = "" if flag == CLAMPED else "Warning: "
            refused = "" if flag == CLAMPED else " Strict scoring refuses such rows, until a fit without --keep-terms."
            log(f"{lead}{quoted(column.name)}, in {(flags == flag).sum():,} row(s): {FLAGS[flag].problem}.{refused}")
        levels = encoded.positions[:, feature] - old.schema.starts[feature]
        if absent := [value for level, value in enumerate(column.named_values) if level not in levels]:
            log(f"Warning: no row has {quoted(absent)} for {quoted(column.name)}, so nothing supports its effect.")


def _tried(steps: Sequence[Step], trained: Trained) -> Iterator[Step]:
    """Those that change anything. Raises `InputError` for one that no longer applies."""
    model = trained.model
    for step in steps:
        try:
            if step.change.is_made(model):
                continue
            model = step.change.apply(replace(model, id="The new fit"), trained.holdout).variant
        except (InputError, LimitError) as error:
            one_edit = f", or --skip {step.version}:N for its Nth edit alone" if isinstance(step.change, Edit) else ""
            message = (
                f"The change that made {step.version} ({step.words}) no longer applies. {error} Nothing was stored. "
                f"To go on without it, pass --skip {step.version}{one_edit}."
            )
            raise InputError("change_no_longer_applies", message, feature=error.feature) from None
        yield step


def _publish(registry: Api, parent: str, step: Step) -> str:
    methods: dict[str, Any] = {
        "masked": registry.mask,
        "edited": registry.edit,
        "reworded": registry.reword,
        "thresholded": registry.set_threshold,
    }
    given = {name: value for name, value in step.change if name in step.change.model_fields_set}
    reason = step.reason or f"As in {step.version}"
    return str(methods[step.change.origin](parent, reason=reason, **given).id)
