"""The next version of a model: its stored job on new rows, with each of its changes made again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from honam.api.base import Api
from honam.changes import Edit
from honam.edits.pinning import pinned
from honam.errors import ForbiddenError, InputError, LimitError
from honam.fit.problem import Progress
from honam.kinds.compact.function import CompactFunction
from honam.model.model import Model
from honam.records.entries import VersionDetail
from honam.records.stored_types import ComparisonDict
from honam_training.earlier_split import EarlierSplit
from honam_training.new_rows import check_rows_fit_terms, read_new_rows, require_terms_kept, warn_of_shifts
from honam_training.outcomes import Log
from honam_training.stored_job import Step, ancestry, require_same_horizon, steps_of, stored_job
from honam_training.train import Trained, check_job, fit_job, register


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
    root, ancestors, flags = lineage[-1], ancestry(lineage), flags or {}
    if any(each.get("origin") == "combined" for each in ancestors):
        message = f"{old.id} is the product of two versions. Retrain each, and then run `honam combine` again."
        raise InputError("no_stored_job", message)
    job = stored_job(old, ancestors[0], file, {"reason": f"Retrained from {old.id}", **flags})
    steps, files = [step.under(job, flags) for step in steps_of(ancestors, skip)], check_job(job)
    require_same_horizon(old, job, steps, flags)
    root_model = kept = None
    try:
        root_model = registry.load(root.id)
    except ForbiddenError:  # its file may need `admin`
        if keep_terms:
            raise
    if root_model and keep_terms:
        kept = _kept_function(root_model, has_imported_changes=bool(steps_of(ancestry([root]), ())))
        steps = [_with_its_own_bands(registry, step) for step in steps]
    if "test_data" in root.training and not job.test:
        log(f"{root.id} was measured on a test file. With no --test, some of these rows are held out instead.")

    split = EarlierSplit(root, root_model, job)
    data = read_new_rows(job, root, split.extended, log)
    if root_model:
        warn_of_shifts(root_model, data, log)
    if root_model and kept:
        check_rows_fit_terms(root_model, data, log)
    trained = fit_job(job, data, files, log, progress, kept)
    if root_model and kept:
        require_terms_kept(root_model, trained.model)
    steps = list(_tried(steps, trained))
    record = {"from": old.id, "keeps_terms": keep_terms, "skipped": list(skip)}
    training = trained.training | {"retrained": record | split.record}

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


def _kept_function(root: Model, *, has_imported_changes: bool) -> CompactFunction:
    function = root.function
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
