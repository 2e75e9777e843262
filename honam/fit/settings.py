"""How to fit. The names are those of the estimators' parameters and of the job file's keys."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal, get_args

from honam.errors import InputError, quoted
from honam.kernels.devices import Device
from honam.kinds.dense.function import MAX_ORDER

ModelKind = Literal["honam", "nit", "crossnet", "honam-star"]
LossName = Literal["squared", "poisson", "gamma", "tweedie"]
Direction = Literal["increasing", "decreasing"]
Method = Literal["default", "paper", "nit"]

CHOICES = {
    "model": get_args(ModelKind),
    "recipe": ("default", "paper"),
    "loss": get_args(LossName),
    "unit": ("linear", "exu", "expdive"),
    "gates": ("blocks", "layers"),
}
COUNTS = ("joint", "blocks", "epochs", "patience")
ONLY_FOR: dict[tuple[Method, ...], tuple[str, ...]] = {
    ("default",): ("monotone", "no_interactions"),
    ("paper",): ("unit", "relu_n", "joint"),
    ("nit",): ("gates", "blocks", "widths", "sparsity", "order_penalty"),
    ("paper", "nit"): ("epochs", "patience"),
}
METHOD_NAMES = {"default": "the default recipe", "paper": "the paper recipe", "nit": "NIT"}


@dataclass(frozen=True)
class FitSettings:
    model: ModelKind = "honam"
    recipe: Literal["default", "paper"] = "default"
    order: int | Literal["auto"] = "auto"
    seed: int = 0
    device: Device = "auto"
    categorical: Sequence[str] = ()
    special_codes: Mapping[str, Sequence[float]] | Sequence[float] = ()
    """For each column by name, or one list for every numeric column."""
    loss: LossName = "squared"
    tweedie_power: float = 1.5
    offset: str | None = None
    exposure: str | None = None
    time_budget: float | None = None

    monotone: Mapping[str, Direction] | None = None
    no_interactions: Sequence[str] | None = None
    crew: Callable[..., Any] | None = None
    """From the training data, a maker of members that train elsewhere."""

    epochs: int | None = None
    patience: int | None = None
    unit: Literal["linear", "exu", "expdive"] = "linear"
    relu_n: float = 2.0
    """ReLU-n's cap. At a slope of 1, this spans an input's whole range."""
    joint: int = 1

    gates: Literal["blocks", "layers"] = "blocks"
    blocks: int = 20
    widths: Sequence[int] | None = None
    sparsity: float = 5e-3
    order_penalty: float = 0.1

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            self._require(name, getattr(self, name) in choices, f"one of {', '.join(choices)}")
        for name in COUNTS:
            self._require(
                name, getattr(self, name) is None or _is_count(getattr(self, name)), "a positive whole number"
            )
        most = 1000 if self.model == "nit" else MAX_ORDER
        self._require(
            "order", self.order == "auto" or (_is_count(self.order) and self.order <= most), f"1 to {most} or 'auto'"
        )
        self._require(
            "widths", self.widths is None or (len(self.widths) > 0 and all(map(_is_count, self.widths))), "positive"
        )
        self._require("relu_n", self.relu_n > 0, "positive")
        for name in ("categorical", "no_interactions"):
            self._require(name, not isinstance(getattr(self, name), str), "a list of names")
        directions = isinstance(self.monotone or {}, Mapping) and set((self.monotone or {}).values()) <= set(
            get_args(Direction)
        )
        self._require("monotone", directions, "a mapping from names to 'increasing' or 'decreasing'")
        codes = self.special_codes.values() if isinstance(self.special_codes, Mapping) else [self.special_codes]
        self._require("special_codes", all(isinstance(each, Collection) for each in codes), "lists of numbers")
        self._require("tweedie_power", 1 < self.tweedie_power < 2, "between 1 and 2")
        self._require("time_budget", self.time_budget is None or self.time_budget > 0, "a positive number of seconds")
        self._require("offset", not (self.offset and self.exposure), "left out where there is an exposure")
        self._require("loss", not self.exposure or self.loss != "squared", "poisson, gamma or tweedie for an exposure")
        self._require("recipe", self.model != "nit" or self.recipe == "default", "left alone for a NIT, which has one")
        for name in ("sparsity", "order_penalty"):
            self._require(name, getattr(self, name) >= 0, "0 or more")
        defaults = {field.name: field.default for field in fields(self)}
        for methods, names in ONLY_FOR.items():
            for name in () if self.method in methods else names:
                if getattr(self, name) != defaults[name]:
                    owners = " and ".join(METHOD_NAMES[method] for method in methods)
                    raise InputError("invalid_option", f"{name!r} is for {owners}, not {METHOD_NAMES[self.method]}.")

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "FitSettings":
        """Take the options that are settings, where they have a value."""
        return cls(**{field.name: options[field.name] for field in fields(cls) if options.get(field.name) is not None})

    @property
    def method(self) -> Method:
        return "nit" if self.model == "nit" else self.recipe if self.model == "honam" else "paper"

    @property
    def regression_scale(self) -> Literal["target", "log"]:
        return "target" if self.loss == "squared" else "log"

    @property
    def fixed_order(self) -> int:
        """For the methods that do not search for an order."""
        return 2 if self.order == "auto" else int(self.order)

    def _require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise InputError("invalid_option", f"The {name} must be {rule}, got {quoted(getattr(self, name))}.")


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0
