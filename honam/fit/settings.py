"""How to fit."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal

from honam.errors import InputError, quoted
from honam.kernels.devices import Device
from honam.model.tables import MAX_ORDER


@dataclass(frozen=True)
class FitSettings:
    order: int | Literal["auto"] = "auto"
    seed: int = 0
    device: Device = "auto"
    categorical: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.order != "auto" and not (isinstance(self.order, Integral) and 1 <= self.order <= MAX_ORDER):
            raise InputError(
                "invalid_option", f"The order must be 1 to {MAX_ORDER} or 'auto', got {quoted(self.order)}."
            )
