"""What a training job is told. A job file's keys are the flags' names."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError

from honam.errors import InputError, nearest_hint, quoted
from honam.fit.interaction_step import MAX_FUSED_ORDER
from honam.fit.paper.opaque import REFUSAL
from honam.fit.settings import FitSettings, LossName
from honam.ids import checked_name
from honam.kernels.devices import Device
from honam.kinds.nit.blocks import require_explainable
from honam.schema.target import Label, Task
from honam.scoring.reasons import Wording
from honam_training.names import split_names
from honam_training.reading.options import ReadOptions

Names = Annotated[list[str], BeforeValidator(split_names)]


class Job(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    file: Path
    target: str
    name: str
    features: Names = []
    drop: Names = []
    categorical: Names = []
    protected: Names = []
    task: Task | None = None
    positive: Label | None = None
    favourable: Label | None = None
    threshold: float | None = None
    model: Literal["honam", "nit"] = "honam"
    recipe: Literal["default", "paper"] = "default"
    order: int | Literal["auto"] = "auto"
    seed: int = Field(default=0, ge=0, lt=2**32)
    test: Path | None = None
    device: Device = "auto"
    reason: str | None = None
    ray: str | None = None

    weight: str | None = None
    offset: str | None = None
    exposure: str | None = None
    loss: LossName = "squared"
    increasing: Names = []
    decreasing: Names = []
    no_interactions: Names | None = None
    special_codes: dict[str, list[FiniteFloat]] | Annotated[list[FiniteFloat], BeforeValidator(split_names)] = []
    group_by: str | None = None
    order_by: str | None = None
    time_budget: float | None = None

    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    skip_rows: int = 0
    sheet: str | None = None

    keep_holdout: bool = True
    reasons: dict[str, str | Wording] = {}
    tweedie_power: float | None = None
    epochs: int | None = None
    patience: int | None = None
    unit: str | None = None
    relu_n: float | None = None
    joint: int | None = None
    gates: str | None = None
    blocks: int | None = None
    widths: list[int] | None = None
    sparsity: float | None = None
    order_penalty: float | None = None

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(self.separator, self.decimal, self.thousands, self.encoding, self.skip_rows, self.sheet)

    @property
    def fit_settings(self) -> FitSettings:
        monotone = dict.fromkeys(self.increasing, "increasing") | dict.fromkeys(self.decreasing, "decreasing")
        return FitSettings.from_options(dict(self) | {"monotone": monotone or None})


def make_job(flags: dict[str, Any], config: Path | None = None) -> Job:
    """A flag that was given wins over the job file."""
    values = (_read_config(config) if config else {}) | {
        key: value for key, value in flags.items() if value is not None
    }
    if values.get("model") in ("crossnet", "honam-star", "honam*"):
        raise InputError("unexplainable_model", f"{REFUSAL} Use honam.CrossNetRegressor or CrossNetClassifier.")
    try:
        job = Job(**values)
    except ValidationError as error:
        faults = {str(fault["loc"][0]): fault for fault in error.errors()}
        raise InputError("invalid_job", " ".join(_explain(key, fault) for key, fault in faults.items())) from None
    if job.features and job.drop:
        raise InputError("invalid_job", "Give --features or --drop, not both.")
    if job.group_by and job.order_by:
        raise InputError("invalid_job", "Give --group-by or --order-by, not both.")
    if both := set(job.increasing) & set(job.decreasing):
        raise InputError("invalid_job", f"{quoted(sorted(both))} cannot be both increasing and decreasing.")
    if job.reasons and job.favourable is None:
        raise InputError("invalid_job", "Reason texts need --favourable, which says what counts as adverse.")
    if job.ray and (
        job.fit_settings.method != "default" or job.fit_settings.fixed_order > MAX_FUSED_ORDER or job.device == "cuda"
    ):
        raise InputError("invalid_job", f"--ray trains the default recipe on CPUs, up to order {MAX_FUSED_ORDER}.")
    checked_name(job.name)
    if job.model == "nit":
        require_explainable(job.fit_settings.fixed_order)
    return job


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = {key.replace("-", "_"): value for key, value in tomllib.loads(path.read_text("utf-8-sig")).items()}
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError("invalid_job", f"{path} is not valid TOML: {error}") from None
    return values | {key: path.parent / values[key] for key in ("file", "test") if isinstance(values.get(key), str)}


def _explain(key: str, fault: Any) -> str:
    flag = key.replace("_", "-")
    if fault["type"] == "extra_forbidden":
        return (
            f"There is no option {flag!r}.{nearest_hint(flag, (name.replace('_', '-') for name in Job.model_fields))}"
        )
    if fault["type"] == "missing":
        return "The data FILE is required." if key == "file" else f"--{flag} is required."
    return f"{flag}: {'Input should be a whole number or auto' if key == 'order' else fault['msg']}."
