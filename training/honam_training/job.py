"""The description of a training job. Its fields are the job file's keys and the flags of `honam train`."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationInfo, field_validator, model_validator

from honam.fit.options import (
    MODELLING,
    ClassificationOptions,
    CommonOptions,
    DecisionOptions,
    EpochOptions,
    HonamOptions,
    NitOptions,
    Option,
    RegressionOptions,
    RunOptions,
    SurvivalOptions,
    options_of,
)
from honam.records.bands import parse_bands
from honam.schema.distributions import stated_task
from honam.schema.links import Task
from honam.schema.target import Label
from honam_training.names import split_names
from honam_training.reading.options import ReadOptions

if TYPE_CHECKING:
    from honam.fit.settings import FitSettings


class Job(
    BaseModel,
    ClassificationOptions,
    DecisionOptions,
    HonamOptions,
    RunOptions,
    RegressionOptions,
    SurvivalOptions,
    CommonOptions,
    EpochOptions,
    NitOptions,
    ReadOptions,
):
    """Declares the options that only a job has, and inherits those that it shares with the estimators."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    file: Annotated[Path, Option("Delimited text, Excel, Parquet, Stata, SAS, SPSS, ARFF or JSON.")]
    target: Annotated[str, Option("The column to predict.", "COLUMN")]
    name: Annotated[str, Option("The model's name in the registry.", "NAME")]
    duration: Annotated[
        str | None, Option("For a time to an event, how long each row was followed. It needs --horizon.", "COLUMN")
    ] = None
    features: Annotated[list[str], Option("Use only these columns.", "A,B", is_list=True)] = []
    drop: Annotated[list[str], Option("Use all columns but these.", "A,B", is_list=True)] = []
    protected: Annotated[
        list[str], Option("Kept for reports. Not features, unless in --features.", "A,B", is_list=True)
    ] = []
    bands: Annotated[
        dict[str, list[float]],
        Option("Where the groups of protected numbers start. Quartiles by default.", "age=25,62"),
    ] = {}
    task: Annotated[
        Task | None, Option("regression, binary or multiclass. Found from the target by default.", "TEXT")
    ] = None
    negative: Annotated[
        list[Label], Option("The labels that --positive is set against, if there are several.", "A,B", is_list=True)
    ] = []
    no_outcome: Annotated[
        list[Label], Option("Values of the target whose rows are left out, such as unknown.", "A,B", is_list=True)
    ] = []
    accept_leak: Annotated[
        list[str], Option("Keep these, though they predict the target almost perfectly.", "A,B", is_list=True)
    ] = []
    test: Annotated[Path | None, Option("Measure on this file rather than a held-out fifth.", "FILE")] = None
    reason: Annotated[str | None, Option("Why, for the history.", "TEXT")] = None
    ray: Annotated[str | None, Option("Spread the work over the Ray cluster at this address.", "ADDRESS")] = None

    weight: Annotated[str | None, Option("Each row's sample weight.", "COLUMN", panel=MODELLING)] = None
    increasing: Annotated[
        list[str], Option("The score never falls as these rise.", "A,B", panel=MODELLING, is_list=True)
    ] = []
    decreasing: Annotated[
        list[str], Option("The score never rises as these rise.", "A,B", panel=MODELLING, is_list=True)
    ] = []
    group_by: Annotated[str | None, Option("Never split rows that share this.", "COLUMN", panel=MODELLING)] = None
    order_by: Annotated[str | None, Option("Hold out the latest rows by this.", "COLUMN", panel=MODELLING)] = None

    keep_holdout: Annotated[bool, Option("Store held-out rows in the registry, for reports and masks.")] = True
    reasons: Annotated[dict[str, Any], Option("Each feature's wording, for when it is a reason.")] = {}
    value_reasons: Annotated[list[dict[str, Any]], Option("The wordings of single values and ranges.")] = []
    max_reasons: Annotated[int | None, Option("The most reasons that a row is given (4).", "N")] = None
    min_shortfall: Annotated[float | None, Option("Give no reason that weighs less than this (0).", "X")] = None
    labels: Annotated[dict[str, Any], Option("What a customer's notice calls features, values and outcomes.")] = {}
    changeable: Annotated[
        dict[str, dict[str, Any]] | list[str], Option("What recourse may change by default.", "A,B", is_list=True)
    ] = {}

    # Inherited options of which a job accepts less than Python does.
    model: Literal["honam", "nit"] = "honam"
    seed: int = Field(default=0, ge=0, lt=2**32)
    select: int | None = Field(default=None, strict=True)
    horizon: list[FiniteFloat] = []
    categorical: list[str] = []
    numeric: list[str] = []
    columns: list[str] = []
    missing: list[str] = []
    special_codes: dict[str, list[FiniteFloat]] | list[FiniteFloat] = []
    derive: dict[str, str | bool] = {}
    ordered: dict[str, list[str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _split_lists(cls, values: dict[str, Any]) -> dict[str, Any]:
        lists = {name for name, option in options_of(cls).items() if option.is_list}
        return {name: split_names(value) if name in lists else value for name, value in values.items()}

    @field_validator("interactions", mode="before")
    @classmethod
    def _parse_interactions(cls, value: Any) -> Any:
        """So that a version records the same setting, whether a flag or a job file gave it."""
        from honam.fit.interactions_option import parse_interactions

        return parse_interactions(value)

    @field_validator("derive", "ordered", mode="before")
    @classmethod
    def _parse_inputs(cls, value: Any, info: ValidationInfo) -> Any:
        from honam.fit.input_options import parse_derive, parse_ordered

        return parse_derive(value) if info.field_name == "derive" else parse_ordered(value)

    @field_validator("bands", mode="before")
    @classmethod
    def _parse_bands(cls, value: Any) -> Any:
        return parse_bands(value)

    @field_validator("horizon", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, int | float) else value

    @property
    def stated_task(self) -> Task | None:
        """The task, if `duration`, `task` or `loss` states it."""
        return "binary" if self.duration else self.task or stated_task(self.loss)

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**{field.name: getattr(self, field.name) for field in fields(ReadOptions)})

    @property
    def fit_settings(self) -> "FitSettings":
        from honam.fit.settings import FitSettings  # here, as every command imports this module at start-up

        monotone = dict.fromkeys(self.increasing, "increasing") | dict.fromkeys(self.decreasing, "decreasing")
        return FitSettings.from_options(dict(self) | {"monotone": monotone or None})

    @property
    def recorded_settings(self) -> dict[str, Any]:
        """The settings as a version stores them. A fit option that has no flag is null unless the job gave it."""
        settings = self.model_dump(mode="json", exclude={"file", "test", "name", "reason", "ray"})
        for name, option in options_of(type(self.fit_settings)).items():
            if name in settings and option.metavar is None and name not in self.model_fields_set:
                settings[name] = None
        return settings
