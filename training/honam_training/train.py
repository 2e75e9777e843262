"""The training job: read, fit, measure and register."""

import json
import platform
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

from honam.api.base import Api
from honam.errors import HonamError, InputError, quoted
from honam.fit.compact.summary import describe
from honam.fit.fitting import fit_model
from honam.fit.problem import Progress
from honam.kernels.devices import resolve_device
from honam.kinds.compact.function import CompactFunction
from honam.model.model import Model
from honam.records.entries import Version, VersionDetail
from honam.records.ids import checked_text
from honam.reports.holdout import MAX_HOLDOUT_ROWS, Holdout
from honam.reports.rows.sample import Sample
from honam.reports.statistics.metrics import stored_metrics
from honam_training.baseline import is_worse_than_constant
from honam_training.cluster import connect
from honam_training.dataset import Dataset, Resplit, load_dataset
from honam_training.fingerprints import fingerprint
from honam_training.job import Job
from honam_training.job_checks import diagnose_job
from honam_training.leaks import refuse_leaks
from honam_training.outcomes import Log
from honam_training.reasons_and_recourse import check_settings, with_settings

LIBRARIES = ("honam", "torch", "numba", "numpy", "pandas", "scikit-learn")


class Trained(NamedTuple):
    """A fitted model, with all that is registered beside it."""

    model: Model
    metrics: dict[str, Any]
    holdout: Holdout | None
    training: dict[str, Any]


def train(job: Job, registry: Api, log: Log, progress: Progress) -> Version:
    """Run a job, sending messages for the user to `log`.

    The model is fitted here, and only then sent to the registry, so a job that fails leaves no trace there.
    """
    registry.require_scope("develop", job.name)
    files = check_job(job)
    return register(job, fit_job(job, read_job(job, log), files, log, progress), registry, log)


def check_job(job: Job) -> dict[str, Any]:
    """All that can be checked before its files are read. Returns their fingerprints."""
    if job.fit_settings.device == "cuda":  # which checks the options too
        resolve_device("cuda")
    if job.reason is not None:
        checked_text(job.reason, "reason")
    files = {"data": fingerprint(job.file)} | ({"test_data": fingerprint(job.test)} if job.test else {})
    if job.test and files["data"]["sha256"] == files["test_data"]["sha256"]:
        raise InputError("invalid_job", "--test holds the training data itself, so its metrics would mean nothing.")
    return files


def read_job(job: Job, log: Log, resplit: Resplit | None = None, spellings: Sequence[str] = ()) -> Dataset:
    try:
        return load_dataset(job, log, resplit, spellings)
    except InputError as error:
        raise diagnose_job(job, error) from None


def fit_job(
    job: Job, data: Dataset, files: dict[str, Any], log: Log, progress: Progress, kept: CompactFunction | None = None
) -> Trained:
    """With `kept`, only that function's numbers are fitted."""
    device = "cpu" if job.ray else job.fit_settings.device
    protected = [str(name) for name in data.test.protected.columns]
    task = "proportional-hazards" if data.target.horizons else data.target.task
    log(f"Fitting a {task} model on {len(data.train):,} rows of {len(data.features)} features.")
    for index, label in enumerate(data.target.classes):
        if index not in data.target.without_durations(data.test.outcomes):
            count = int((data.target.without_durations(data.train.outcomes) == index).sum())
            log(f"The class {quoted(label)} has {count:,} training row(s) and none held out, so it cannot be measured.")
    if categorical := [name for name in data.roles.features if data.types[name].kind == "categorical"]:
        log(f"Read as categories: {', '.join(map(quoted, categorical))}.")
    for name, formula in data.roles.formulas.items():
        if read := [quoted(each) for each in formula.inputs if each in protected]:
            use = "" if name in data.roles.derived else " It is no feature, unless --features names it."
            log(f"The formula {quoted(name)} reads the protected {', '.join(read)}, so it is protected too.{use}")
    started = time.monotonic()
    with connect(job.ray) if job.ray else nullcontext() as cluster:
        fitted = fit_model(
            frame=data.train.rows,
            outcomes=data.train.outcomes,
            target=data.target,
            settings=replace(
                data.fit_settings(job),
                device=device,
                kept=kept,
                remote_trainer_factory=cluster.remote_trainer_factory if cluster else None,
            ),
            progress=progress,
            weights=data.train.weights,
            groups=data.groups,
            people=data.train.groups,
            types=data.types,
            check_schema=partial(check_settings, job, protected, data.target),
            on_leaks=partial(refuse_leaks, job),
        )
    progress(1.0)
    stored = Model.from_bytes(with_settings(job, protected, fitted.model).to_bytes())
    holdout = replace(data.test, rows=data.test.rows[list(stored.schema.inputs)])
    training: dict[str, Any] = files | {
        "rows": {"train": len(data.train), "test": len(data.test)},
        "settings": job.recorded_settings,
        "device": device,
        "seconds": round(time.monotonic() - started, 1),
        "fit": fitted.summary,
        "libraries": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    }
    metrics = stored_metrics(Sample.of(stored, holdout).tally())
    if stored.target.horizons and "brier" not in metrics:
        log("Warning: too few held-out rows were followed to the horizon, so only the concordance is measured.")
    if fitted.dense:
        dense_metrics = stored_metrics(Sample.of(fitted.dense, data.test).tally())
        training["dense_metrics"] = {name: value for name, value in dense_metrics.items() if name != "reliability"}
        for line in describe(fitted.summary["compact"], metrics, dense_metrics):
            log(line)
    if unused := [name for name in stored.schema.inputs if name in stored.schema.unused]:
        log(f"In no term, and so optional in requests: {', '.join(map(quoted, unused))}.")
    for line in _formula_lines(fitted.summary):
        log(line)
    if is_worse_than_constant(stored, data.train, holdout):
        log("Warning: on the held-out rows, this model does worse than a constant would. Check the data.")
    return Trained(stored, metrics, holdout.sample(MAX_HOLDOUT_ROWS, job.seed) if job.keep_holdout else None, training)


def register(job: Job, trained: Trained, registry: Api, log: Log) -> VersionDetail:
    model, metrics, holdout, training = trained
    try:
        return registry.register(
            job.name, model, metrics=metrics, holdout=holdout, training=training, reason=job.reason
        )
    except HonamError:
        path = Path(mkdtemp(prefix="honam-"), f"{job.name}.honam")
        replace(model, lineage=({"metrics": metrics, "training": training},)).save(path)
        log(f"So that the fit is not lost, the model is in {path}, for `honam models import`. It has no held-out rows.")
        raise


def _formula_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    """The formulas that training found, as lines of a job file."""
    leads = {
        "suggested": "These formulas win out of fold. Pass --derive auto, or add the sensible ones to the job file:",
        "adopted": "These formulas were adopted. To keep to them, put them in the job file in place of auto:",
    }
    for key, lead in leads.items():
        if formulas := summary.get(key):
            yield from (lead, "[derive]")
            for name, text in formulas.items():
                yield f"{name if name.isascii() else _toml_text(name)} = {_toml_text(text)}"


def _toml_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
