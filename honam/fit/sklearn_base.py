"""scikit-learn's conventions, for every kind of model. A parameter named as a `FitSettings` field is passed on."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import compress
from numbers import Integral
from typing import Any, Self, TypeVar, cast, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from honam.arrays import Floats
from honam.errors import DataWarning, InputError, quoted
from honam.fit.fitting import fit_model
from honam.fit.settings import FitSettings, LossName
from honam.kernels.devices import Device
from honam.kernels.locate import CLAMPED
from honam.schema.binding import refuse_repeats
from honam.schema.target import Label, Target, find_label

Class = TypeVar("Class", bound=type)


@dataclass_transform(eq_default=False)
def parameters(cls: Class) -> Class:
    """Write the `__init__` that scikit-learn asks for: one that stores each argument, and does nothing else."""
    return cast(Class, dataclass(repr=False, eq=False)(cls))


@parameters
class Estimator(BaseEstimator):  # type: ignore[misc]
    _: KW_ONLY
    categorical: Sequence[str] | None = None
    special_codes: Mapping[str, Sequence[float]] | Sequence[float] | None = None
    offset: str | None = None
    time_budget: float | None = None
    threshold: float | None = None
    favourable: Label | None = None
    device: Device = "auto"
    random_state: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`X` is a data frame, with text columns and gaps as they are, or an array, whose columns become x0, x1 …

        Rows that share a value of `groups`, such as one patient's visits, are kept together in the inner folds.
        """
        frame = _as_frame(X)
        validate_data(self, X if isinstance(X, pd.DataFrame) else frame.to_numpy(), y, skip_check_array=True)
        name = getattr(y, "name", None)
        if isinstance(y, pd.Series) and y.notna().all():
            y = y.tolist() if y.dtype.kind in "biu" else y  # scikit-learn turns nullable labels into floats
        values = column_or_1d(y, warn=True)
        check_consistent_length(frame, values, sample_weight, groups)
        if len(frame) < 2 or not frame.shape[1]:
            message = (
                f"Fitting needs 2 samples and a feature, got {len(frame)} sample(s) of {frame.shape[1]} feature(s)."
            )
            raise InputError("too_few_rows", message)
        if pd.isna(values).any():
            raise InputError("invalid_target", f"The target y is NaN or missing in {pd.isna(values).sum():,} rows.")
        self._was_frame, self._column_names = isinstance(X, pd.DataFrame), list(frame.columns)
        target, outcomes = self._read_target("target" if name is None else str(name), values)
        codes = None if groups is None else pd.factorize(column_or_1d(groups))[0]
        fitted = fit_model(frame, outcomes, target, self._settings(), weights=_weights(sample_weight), groups=codes)
        self.model_, self.fit_summary_ = fitted
        return self

    def _read_target(self, name: str, values: Any) -> tuple[Target, Floats]:
        raise NotImplementedError

    def _kind(self) -> str:
        return "honam"

    def _settings(self) -> FitSettings:
        state = self.random_state
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31)
        return FitSettings.from_options(self.get_params() | {"model": self._kind(), "seed": int(seed)})

    def _scores(self, X: Any) -> Floats:
        """A frame is bound by name, as everywhere else, unless the fit was on an array. An array goes by position."""
        check_is_fitted(self)
        frame = _as_frame(X)
        if not (isinstance(X, pd.DataFrame) and self._was_frame):
            if frame.shape[1] != self.n_features_in_:
                expecting = f"{type(self).__name__} is expecting {self.n_features_in_} features as input"
                raise InputError("missing_feature", f"X has {frame.shape[1]} features, but {expecting}.")
            frame = frame.set_axis(self._column_names, axis=1)
        encoded = self.model_.scorer.encoder.encode(frame)
        if (is_assumed := (encoded.flags > CLAMPED).any(axis=0)).any():
            names = quoted(list(compress(self.model_.features, np.ravel(is_assumed))))
            message = f"{names} have categories or gaps that training never saw, which get the average effect."
            warnings.warn(message, DataWarning, stacklevel=3)
        return self.model_.scorer.scores(encoded)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


@parameters
class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    _: KW_ONLY
    loss: LossName = "squared"
    tweedie_power: float = 1.5
    exposure: str | None = None

    def predict(self, X: Any) -> Floats:
        scores = self._scores(X)
        return self.model_.target.inverse_link(scores)

    def _read_target(self, name: str, values: Any) -> tuple[Target, Floats]:
        outcomes = check_array(values, dtype=np.float64, ensure_2d=False, input_name="y")
        return Target(name, self._settings().regression_scale, (), self.threshold, self.favourable), outcomes


@parameters
class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    _: KW_ONLY
    positive: Label | None = None

    def predict(self, X: Any) -> Any:
        scores, target = self._scores(X), self.model_.target
        return self.classes_[self._class_order[target.decide(target.probabilities(scores))]]

    def predict_proba(self, X: Any) -> Floats:
        """[rows, classes], in the order of `classes_`."""
        scores = self._scores(X)
        return self.model_.target.probabilities(scores)[:, self._class_order]

    def _read_target(self, name: str, values: Any) -> tuple[Target, Floats]:
        assert_all_finite(values, input_name="y")
        check_classification_targets(values)
        self.classes_, indices = np.unique(values, return_inverse=True)
        labels = tuple(label.item() if isinstance(label, np.generic) else label for label in self.classes_)
        if len(labels) < 2:
            raise InputError("invalid_target", f"The target has one class, {quoted(labels[0])}: nothing to learn.")
        if self.positive is not None and len(labels) > 2:
            raise InputError("invalid_option", f"`positive` is for two classes, and the target has {len(labels)}.")
        is_swapped = self.positive is not None and find_label(self.positive, labels) == 0
        self._class_order = np.array([1, 0]) if is_swapped else np.arange(len(labels))
        classes = labels[::-1] if is_swapped else labels
        favourable = None if self.favourable is None else classes[find_label(self.favourable, classes)]
        threshold = 0.5 if self.threshold is None and len(classes) == 2 else self.threshold
        target = Target(name, "log-odds" if len(classes) == 2 else "logit", classes, threshold, favourable)
        return target, self._class_order[indices].astype(np.float64)


def _weights(sample_weight: Any) -> Floats | None:
    if sample_weight is None:
        return None
    weights: Floats = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if weights.ndim > 1 or weights.min() < 0:
        raise InputError("invalid_weight", "sample_weight must be one number for each row, and none negative.")
    return weights


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        refuse_repeats(X.columns)
        return X.set_axis(list(map(str, X.columns)), axis=1)
    # As objects, since NumPy would turn a list's numbers into text if one cell were text.
    cells = check_array(np.array(X, object) if isinstance(X, list) else X, dtype=None, ensure_all_finite=False)
    return pd.DataFrame(cells, columns=[f"x{index}" for index in range(cells.shape[1])]).infer_objects()
