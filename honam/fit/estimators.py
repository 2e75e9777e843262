"""The scikit-learn estimators. After `fit`, `model_` is the immutable `Model`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Literal

from honam.fit.settings import Direction
from honam.fit.sklearn_base import Classifier, Estimator, Regressor, parameters
from honam.nn.perceptrons import Unit


@parameters
class _HONAM(Estimator):
    order: int | Literal["auto"] = "auto"
    _: KW_ONLY
    recipe: Literal["default", "paper"] = "default"
    monotone: Mapping[str, Direction] | None = None
    no_interactions: Sequence[str] | None = None
    unit: Unit = "linear"
    relu_n: float = 2.0
    joint: int = 1
    epochs: int | None = None
    patience: int | None = None


@parameters
class HONAMRegressor(Regressor, _HONAM):
    """A Higher-order Neural Additive Model of a number. docs/training.md describes the parameters."""


@parameters
class HONAMClassifier(Classifier, _HONAM):
    """A Higher-order Neural Additive Model of a label. docs/training.md describes the parameters."""


@parameters
class _NIT(Estimator):
    order: int = 2
    _: KW_ONLY
    gates: Literal["blocks", "layers"] = "blocks"
    blocks: int = 20
    widths: Sequence[int] | None = None
    sparsity: float = 5e-3
    order_penalty: float = 0.1
    epochs: int | None = None
    patience: int | None = None

    def _kind(self) -> str:
        return "nit"


@parameters
class NITRegressor(Regressor, _NIT):
    """Neural Interaction Transparency for a number. docs/papers.md describes the parameters."""


@parameters
class NITClassifier(Classifier, _NIT):
    """Neural Interaction Transparency for a label. docs/papers.md describes the parameters."""


@parameters
class _CrossNet(Estimator):
    order: int = 2
    _: KW_ONLY
    feature_networks: bool = False
    epochs: int | None = None
    patience: int | None = None

    def _kind(self) -> str:
        return "honam-star" if self.feature_networks else "crossnet"


@parameters
class CrossNetRegressor(Regressor, _CrossNet):
    """CrossNet, or with `feature_networks` HONAM*, for a number. For comparison only: it cannot be explained."""


@parameters
class CrossNetClassifier(Classifier, _CrossNet):
    """CrossNet, or with `feature_networks` HONAM*, for a label. For comparison only: it cannot be explained."""
