"""Builds a `Job` from flags and a job file, and words what is wrong with them."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from honam.errors import InputError, nearest_hint, quoted
from honam.fit.input_options import parse_derive
from honam.fit.interaction_step import MAX_FUSED_ORDER
from honam.fit.paper.opaque import REFUSAL
from honam.kinds.nit.blocks import require_explainable
from honam.records.ids import checked_name
from honam.schema.distributions import stated_task
from honam.schema.follow_up import checked_horizons
from honam.schema.values import normalise_text
from honam_training.job import Job


def make_job(flags: dict[str, Any], config: Path | dict[str, Any] | None = None) -> Job:
    """A flag that was given wins over the job file or its values, except that `--derive` adds to its formulas."""
    values = read_job_file(config) if isinstance(config, Path) else dict(config or {})
    if "derive" in values and flags.get("derive") is not None:
        flags = flags | {"derive": parse_derive(values["derive"]) | parse_derive(flags["derive"])}
    values |= {key: value for key, value in flags.items() if value is not None}
    if values.get("model") in ("crossnet", "honam-star", "honam*"):
        raise InputError("unexplainable_model", f"{REFUSAL} Use honam.CrossNetRegressor or CrossNetClassifier.")
    try:
        job = Job(**values)
    except ValidationError as error:
        faults = {str(fault["loc"][0]): fault for fault in error.errors()}
        raise InputError("invalid_job", " ".join(_describe(key, fault) for key, fault in faults.items())) from None
    _check_combinations(job)
    return job


def _check_combinations(job: Job) -> None:
    if job.features and job.drop:
        raise InputError("invalid_job", "Give --features or --drop, not both.")
    if unprotected := [name for name in job.bands if normalise_text(name) not in map(normalise_text, job.protected)]:
        raise InputError(
            "invalid_job", f"--bands is for protected columns. Add {quoted(unprotected[0])} to --protected."
        )
    if job.negative and job.positive is None:
        raise InputError("invalid_job", "--negative needs --positive, the label that they are set against.")
    if bool(job.duration) != bool(job.horizon):
        raise InputError("invalid_job", "A time to an event needs both --duration and --horizon.")
    if job.duration and (job.task not in (None, "binary") or stated_task(job.loss)):
        raise InputError("invalid_job", "--duration has a loss of its own, and takes no --loss or --task.")
    if job.horizon:
        checked_horizons(job.horizon)
    if job.group_by and job.order_by:
        raise InputError("invalid_job", "Give --group-by or --order-by, not both.")
    if both := set(job.increasing) & set(job.decreasing):
        raise InputError("invalid_job", f"{quoted(sorted(both))} cannot be both increasing and decreasing.")
    words_reasons = job.reasons or job.value_reasons or job.max_reasons or job.min_shortfall
    if (words_reasons or job.changeable) and job.favourable is None:
        subject = "Reason texts and limits" if words_reasons else "Changeable features"
        raise InputError("invalid_job", f"{subject} need --favourable, which says what counts as adverse.")
    if job.ray:
        settings = job.fit_settings
        if settings.method != "default" or settings.fixed_order > MAX_FUSED_ORDER or job.device == "cuda":
            raise InputError("invalid_job", f"--ray trains the default recipe on CPUs, up to order {MAX_FUSED_ORDER}.")
    checked_name(job.name)
    if job.model == "nit":
        require_explainable(job.fit_settings.fixed_order)


def read_job_file(path: Path) -> dict[str, Any]:
    """Its keys, spelt as `Job`'s fields are, with paths taken from the file's folder."""
    try:
        values = {key.replace("-", "_"): value for key, value in tomllib.loads(path.read_text("utf-8-sig")).items()}
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError("invalid_job", f"{path} is not valid TOML: {error}") from None
    for heading, table in values.items():
        last = table[-1] if isinstance(table, list) and table else table
        for key, value in last.items() if isinstance(last, dict) else ():
            is_no_formula = heading == "derive" and set("+-*/(").isdisjoint(str(value))
            if ("-" in key or is_no_formula) and key.replace("-", "_") in Job.model_fields:
                message = (
                    f"In {path}, {key} comes after a [heading], so TOML puts it in that table. Move it to the top."
                )
                raise InputError("invalid_job", message)
    return values | {key: path.parent / values[key] for key in ("file", "test") if isinstance(values.get(key), str)}


def _describe(key: str, fault: Any) -> str:
    """One of pydantic's errors, in terms of flags."""
    flag = key.replace("_", "-")
    if fault["type"] == "extra_forbidden":
        known = [name.replace("_", "-") for name in Job.model_fields]
        return f"There is no option {flag!r}.{nearest_hint(flag, known)}"
    if fault["type"] == "missing":
        return "The data FILE is required." if key == "file" else f"--{flag} is required."
    if key in ("interactions", "bands", "derive", "ordered") and fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if key == "value_reasons":
        return "value-reasons: Start each one with [[value-reasons]], in double brackets."
    if key == "changeable":
        return 'changeable: Give each feature a table of limits, such as income = {direction = "increasing"}, or {}.'
    if key == "order":
        return "order: Input should be a whole number or auto."
    if fault["type"] in ("is_instance_of", "sequence_str"):
        return f"{flag}: Input should be a valid list."
    return f"{flag}: {fault['msg']}."
