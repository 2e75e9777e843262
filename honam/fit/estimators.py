"""scikit-learn estimators. After `fit`, `model_` is the immutable `Model`."""

from collections.abc import Sequence
from typing import Any, Literal

from honam.fit.sklearn_base import Classifier, Regressor
from honam.kernels.devices import Device
from honam.schema.target import Label


class HONAMRegressor(Regressor):
    """A Higher-order Neural Additive Model of a number.

    Args:
        order: The most features in one interaction, or "auto".
        categorical: Columns to read as categories, even if they hold numbers.
        threshold: A cutoff in the target's units.
        favourable: "high" or "low", whichever is good for the person scored.
    """

    def __init__(
        self,
        order: int | Literal["auto"] = "auto",
        *,
        categorical: Sequence[str] | None = None,
        threshold: float | None = None,
        favourable: Literal["high", "low"] | None = None,
        device: Device = "auto",
        random_state: Any = None,
    ) -> None:
        self.order = order
        self.categorical = categorical
        self.threshold = threshold
        self.favourable = favourable
        self.device = device
        self.random_state = random_state


class HONAMClassifier(Classifier):
    """A Higher-order Neural Additive Model of a label.

    Args:
        order: The most features in one interaction, or "auto".
        categorical: Columns to read as categories, even if they hold numbers.
        positive: Of two labels, the one whose log-odds are explained. By default the one that sorts last.
        threshold: The probability at or above which it is predicted; 0.5 by default.
        favourable: The label that is good for the person scored.
    """

    def __init__(
        self,
        order: int | Literal["auto"] = "auto",
        *,
        categorical: Sequence[str] | None = None,
        positive: Label | None = None,
        threshold: float | None = None,
        favourable: Label | None = None,
        device: Device = "auto",
        random_state: Any = None,
    ) -> None:
        self.order = order
        self.categorical = categorical
        self.positive = positive
        self.threshold = threshold
        self.favourable = favourable
        self.device = device
        self.random_state = random_state
