"""Higher-order Neural Additive Models: train, explain, mask, register and call them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from honam.api.client import Client
    from honam.connection import connect
    from honam.errors import HonamError
    from honam.fit.estimators import (
        CrossNetClassifier,
        CrossNetRegressor,
        HONAMClassifier,
        HONAMRegressor,
        HONAMSurvival,
        NITClassifier,
        NITRegressor,
    )
    from honam.lifecycle.registry import Registry
    from honam.model.model import Model, load
    from honam.model.product import combine
    from honam.records.pages import every_item
    from honam.reports.evidence import verify
    from honam.scoring.predictions import Predictions
    from honam.scoring.wordings import Wording

    __version__: str

__all__ = [
    "Client",
    "CrossNetClassifier",
    "CrossNetRegressor",
    "HONAMClassifier",
    "HONAMRegressor",
    "HONAMSurvival",
    "HonamError",
    "Model",
    "NITClassifier",
    "NITRegressor",
    "Predictions",
    "Registry",
    "Wording",
    "combine",
    "connect",
    "every_item",
    "load",
    "verify",
]

# Imported on first use, so that a CPU server or a client never pays for torch.
_MODULES = {
    "Client": "honam.api.client",
    "CrossNetClassifier": "honam.fit.estimators",
    "CrossNetRegressor": "honam.fit.estimators",
    "HONAMClassifier": "honam.fit.estimators",
    "HONAMRegressor": "honam.fit.estimators",
    "HONAMSurvival": "honam.fit.estimators",
    "NITClassifier": "honam.fit.estimators",
    "NITRegressor": "honam.fit.estimators",
    "HonamError": "honam.errors",
    "Model": "honam.model.model",
    "Predictions": "honam.scoring.predictions",
    "Registry": "honam.lifecycle.registry",
    "Wording": "honam.scoring.wordings",
    "combine": "honam.model.product",
    "connect": "honam.connection",
    "every_item": "honam.records.pages",
    "load": "honam.model.model",
    "verify": "honam.reports.evidence",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return globals().setdefault(name, version("honam"))
    if name not in _MODULES:
        raise AttributeError(f"module 'honam' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
