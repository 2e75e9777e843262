"""The validated options of one fit."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from honam.errors import InputError, quoted
from honam.fit.input_options import AUTO, parse_derive, parse_ordered
from honam.fit.interactions_option import Interactions, parse_interactions
from honam.fit.options import (
    LOG_LINK_LOSSES,
    CommonOptions,
    EpochOptions,
    HonamOptions,
    Method,
    MonotoneOptions,
    NitOptions,
    RegressionOptions,
    RunOptions,
    any_of,
    is_count,
    options_of,
)
from honam.kinds.compact.function import CompactFunction
from honam.kinds.dense.function import MAX_ORDER
from honam.schema.distributions import Distribution, chosen_distribution
from honam.schema.links import Task

if TYPE_CHECKING:
    from honam.fit.default.trainers import EstimatorTrainer, InitialState
    from honam.fit.training_arrays import TrainingArrays

MAX_NIT_ORDER = 1000
METHOD_OF_MODEL: dict[str, Method] = {"nit": "nit", "crossnet": "paper", "honam-star": "paper"}
METHOD_NAMES = {"default": "the default recipe", "paper": "the paper recipe", "nit": "NIT"}


@dataclass(kw_only=True)
class FitSettings(
    HonamOptions, MonotoneOptions, NitOptions, EpochOptions, RegressionOptions, CommonOptions, RunOptions
):
    """Every option that affects a fit. Creating one raises `InputError` if an option is invalid."""

    remote_trainer_factory: "Callable[[TrainingArrays], Callable[[InitialState], EstimatorTrainer]] | None" = None
    """Given the training rows, returns a factory of trainers that run on other machines."""
    sources: Collection[str] = ()
    """Columns that are there only for formulas to read."""
    protected: Collection[str] = ()
    """Features that no suggested formula may read."""
    kept: CompactFunction | None = None
    """A model whose inputs, terms and knots are all kept, so that only its numbers are fitted."""

    def __post_init__(self) -> None:
        self.interactions = parse_interactions(self.interactions)
        self.derive, self.ordered = parse_derive(self.derive), parse_ordered(self.ordered)
        self._check_each_option()
        self._check_combinations()
        self._refuse_options_of_other_methods()

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "FitSettings":
        """Build settings from a mapping, ignoring other keys and values of None."""
        return cls(**{field.name: options[field.name] for field in fields(cls) if options.get(field.name) is not None})

    @property
    def method(self) -> Method:
        """Which of `honam.fit.fitting.RECIPES` runs."""
        return self.recipe if self.model == "honam" else METHOD_OF_MODEL[self.model]

    def distribution(self, task: Task) -> Distribution:
        return chosen_distribution(task, self.loss, self.tweedie_power)

    @property
    def fixed_order(self) -> int:
        """The order, for the methods that do not search for one."""
        return max(2, self.min_order) if self.order == "auto" else int(self.order)

    @property
    def wanted_interactions(self) -> Interactions:
        return parse_interactions(self.interactions)

    @property
    def adopts_suggestions(self) -> bool:
        return parse_derive(self.derive).get(AUTO) is True

    @property
    def has_round_knots(self) -> bool:
        return self.method == "default" and self.interactions != "all" and self.max_size != "full"

    @property
    def min_order(self) -> int:
        """The size of the largest named interaction, or 1 if there is none."""
        wanted = self.wanted_interactions
        return max(map(len, wanted), default=1) if isinstance(wanted, list) else 1

    def _check_each_option(self) -> None:
        for name, option in options_of(FitSettings).items():
            value = getattr(self, name)
            if option.check and value is not None:
                self._require(name, option.check.accepts(value), option.check.expected)

    def _check_combinations(self) -> None:
        max_order = MAX_NIT_ORDER if self.model == "nit" else MAX_ORDER
        is_valid_order = self.order == "auto" or (is_count(self.order) and self.order <= max_order)
        self._require("order", is_valid_order, f"1 to {max_order} or 'auto'")
        self._require(
            "order", self.fixed_order >= self.min_order, f"{self.min_order} or more, for the interactions named"
        )
        if self.interactions == "all":
            self._require(
                "max_size", isinstance(self.max_size, str), "left out for the dense model, which has no tables"
            )
        if self.exposure:
            self._require("offset", not self.offset, "left out where there is an exposure")
            self._require("loss", self.loss in LOG_LINK_LOSSES, f"{any_of(LOG_LINK_LOSSES)} for an exposure")
        if self.adopts_suggestions and self.method != "default":
            raise InputError(
                "invalid_option", f"Only the default recipe suggests formulas, not {METHOD_NAMES[self.method]}."
            )
        if self.model == "nit":
            self._require("recipe", self.recipe == "default", "left alone for a NIT, which has one")

    def _refuse_options_of_other_methods(self) -> None:
        defaults = {field.name: field.default for field in fields(self)}
        for name, option in options_of(FitSettings).items():
            if option.only_for and self.method not in option.only_for and getattr(self, name) != defaults[name]:
                methods = " and ".join(METHOD_NAMES[method] for method in option.only_for)
                raise InputError("invalid_option", f"{name!r} is for {methods}, not {METHOD_NAMES[self.method]}.")

    def _require(self, name: str, is_valid: bool, expected: str) -> None:
        if not is_valid:
            raise InputError("invalid_option", f"The {name} must be {expected}, got {quoted(getattr(self, name))}.")
