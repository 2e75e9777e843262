"""scikit-learn's conventions, for every kind of model."""

import inspect
import textwrap
import warnings
from collections.abc import Hashable
from dataclasses import KW_ONLY
from itertools import compress
from numbers import Integral
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from honam.arrays import Floats
from honam.errors import DataWarning, InputError, quoted
from honam.fit.fitting import fit_model
from honam.fit.options import (
    Class,
    ClassificationOptions,
    CommonOptions,
    DecisionOptions,
    ModelName,
    Option,
    RegressionOptions,
    SurvivalOptions,
    option_group,
    options_of,
)
from honam.fit.settings import FitSettings
from honam.fit.sklearn_inputs import (
    numbered_frame,
    read_features,
    read_follow_up,
    read_groups,
    read_labels,
    read_target_numbers,
    read_weights,
)
from honam.kernels.locate import CLAMPED
from honam.reports.statistics.censoring import concordance
from honam.schema.conversion import PlainRows, as_frame, named_rows
from honam.schema.follow_up import checked_horizons
from honam.schema.target import Target, find_label

FITTED_ATTRIBUTES = {
    "model_": "The fitted, immutable `honam.Model`, which explains, masks and saves.",
    "fit_summary_": "A dict of what training chose, such as what each interaction buys, or the best epoch.",
    "n_features_in_": "The number of columns seen by `fit`.",
    "feature_names_in_": "Their names, if `X` was a table with text column names.",
}


def document_parameters(cls: Class) -> Class:
    """Insert an estimator's parameters and fitted attributes into its docstring, before the examples."""
    options = options_of(cls)
    signature = inspect.signature(cls.__init__)  # type: ignore[misc]
    names = [name for name in signature.parameters if name != "self"]
    parameters = {name: f"{options[name].help} {options[name].details}" for name in names}
    # Otherwise `help` would print each parameter's whole declaration in the signature.
    cls.__init__.__annotations__ = {}  # type: ignore[misc]
    attributes = dict(FITTED_ATTRIBUTES)
    if issubclass(cls, ClassifierMixin):
        attributes["classes_"] = "The labels, sorted."
    sections = _docstring_section("Args", parameters) + _docstring_section("Attributes", attributes)
    cls.__doc__ = inspect.cleandoc(cls.__doc__ or "").replace("Examples:", sections + "Examples:")
    return cls


def _docstring_section(title: str, entries: dict[str, str]) -> str:
    lines = [
        textwrap.fill(f"{name}: {text}", width=100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, text in entries.items()
    ]
    return "\n".join([f"{title}:", *lines]) + "\n\n"


@option_group
class Estimator(CommonOptions, DecisionOptions, BaseEstimator):  # type: ignore[misc]
    """As a dataclass it gets the `__init__` that scikit-learn asks for, which only stores its arguments."""

    _: KW_ONLY
    random_state: Annotated[Any, Option("An int, a NumPy RandomState or None. The same int gives the same model.")] = (
        None
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the model on every row given, and set `model_`.

        Args:
            X: A table with named columns, such as pandas', polars' or Arrow's, with text and missing values as they
                are. Or an array of [rows, features], whose columns are named x0, x1 and so on.
            y: [rows], numbers for a regressor or labels for a classifier. For `HONAMSurvival`, scikit-survival's
                array of (event, time), or a table of those two columns. None may be missing.
            sample_weight: [rows], none negative. A row with a weight of 0 is left out.
            groups: [rows]. Rows that share a value, such as one patient's visits, stay in one validation fold. They
                also count as one person: a category keeps its name only if three groups or more hold it.

        Returns:
            This estimator.

        Raises:
            InputError: A parameter, a column, the target or the weights cannot be used. It is a `ValueError`.
            LimitError: There are more features than HONAM_MAX_FEATURES, which is 2,000 by default.
            UnavailableError: `device` is "cuda", and no GPU is usable.

        Warns:
            DataWarning: A column is constant, is left out as an id, or predicts the target almost perfectly. A
                special code never occurs. `time_budget` cut the fit short.
        """
        frame, has_names = read_features(X)
        described = X if isinstance(X, pd.DataFrame) else frame if has_names else np.empty(frame.shape)
        validate_data(self, described, y, skip_check_array=True)
        given_name = getattr(y, "name", None)
        name = str(given_name) if given_name is not None and isinstance(given_name, Hashable) else "target"
        values, weights, group_codes = self._read_values(y, name), read_weights(sample_weight), read_groups(groups)
        check_consistent_length(frame, values, weights, group_codes)
        if len(frame) < 2 or not frame.shape[1]:
            message = (
                f"Fitting needs 2 samples and a feature, got {len(frame)} sample(s) of {frame.shape[1]} feature(s)."
            )
            raise InputError("too_few_rows", message)
        self._was_frame, self._column_names = has_names, list(frame.columns)
        target, outcomes = self._read_target(name, values)
        settings = self._settings()
        fitted = fit_model(frame, outcomes, target, settings, weights=weights, groups=group_codes, people=group_codes)
        self.model_, self.fit_summary_ = fitted.model, fitted.summary
        return self

    def _read_values(self, y: Any, name: str) -> Any:
        raise NotImplementedError

    def _read_target(self, name: str, values: Any) -> tuple[Target, Floats]:
        raise NotImplementedError

    def _model_name(self) -> ModelName:
        raise NotImplementedError

    def _settings(self) -> FitSettings:
        state = self.random_state
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31)
        return FitSettings.from_options(self.get_params() | {"model": self._model_name(), "seed": int(seed)})

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        evaluation = self.model_.scorer.evaluate(self._named(X))
        if (is_assumed := (evaluation.flags > CLAMPED).any(axis=0)).any():
            names = quoted(list(compress(self.model_.features, np.ravel(is_assumed))))
            message = (
                f"{names} have categories or missing values that training never saw, or too rarely to name. "
                "They get the effect of the rare categories if there is one, or else the average effect."
            )
            warnings.warn(message, DataWarning, stacklevel=3)
        return evaluation.scores

    def _named(self, X: Any) -> PlainRows:
        """Columns go by position only if they have no names, or if the fit was on an array and theirs are not its."""
        named = named_rows(X)
        if named is not None and self._was_frame:
            return named
        frame = numbered_frame(X) if named is None else as_frame(named)
        if named is not None and set(self._column_names) <= set(frame.columns):
            return frame
        if frame.shape[1] != self.n_features_in_:
            expecting = f"{type(self).__name__} is expecting {self.n_features_in_} features as input"
            raise InputError("missing_feature", f"X has {frame.shape[1]} features, but {expecting}.")
        self._warn_of_binding_by_position(has_names=named is not None and isinstance(frame.columns[0], str))
        return frame.set_axis(self._column_names, axis=1)

    def _warn_of_binding_by_position(self, has_names: bool) -> None:
        """Each finding is in scikit-learn's own words, so that a filter written for its estimators works here too."""
        if has_names == hasattr(self, "feature_names_in_"):
            return
        name = type(self).__name__
        if has_names:
            finding = f"X has feature names, but {name} was fitted without feature names"
        else:
            finding = f"X does not have valid feature names, but {name} was fitted with feature names"
        message = f"{finding}. Its columns are taken by position, as {quoted(self._column_names)}."
        warnings.warn(message, DataWarning, stacklevel=5)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


@option_group
class Regressor(RegressorMixin, RegressionOptions, Estimator):  # type: ignore[misc]
    def predict(self, X: Any) -> Floats:
        """Predict the target.

        Args:
            X: A table, whose columns are matched by name, or an array of [rows, features] in training's order.

        Returns:
            [rows], in the target's units.

        Raises:
            NotFittedError: `fit` has not been called.
            InputError: A feature is absent, or a value cannot be read as its column's type.

        Warns:
            DataWarning: A category or missing value was not seen in training, or only rarely. Only one of `X` and
                the training rows has column names, so the columns go by position.
        """
        scores = self._scores(X)
        return self.model_.target.inverse_link(scores)

    def _read_target(self, name: str, values: Any) -> tuple[Target, Floats]:
        scale = self._settings().distribution("regression").link.scale
        return Target(name, scale, (), self.threshold, self.favourable), values

    def _read_values(self, y: Any, name: str) -> Any:
        return read_target_numbers(y, name)


@option_group
class Classifier(ClassifierMixin, ClassificationOptions, Estimator):  # type: ignore[misc]
    def predict(self, X: Any) -> Any:
        """Predict labels: the positive one at or above `threshold`, or of three or more the likeliest.

        Args:
            X: A table, whose columns are matched by name, or an array of [rows, features] in training's order.

        Returns:
            [rows], labels from `classes_`.

        Raises:
            NotFittedError: `fit` has not been called.
            InputError: A feature is absent, or a value cannot be read as its column's type.

        Warns:
            DataWarning: A category or missing value was not seen in training, or only rarely. Only one of `X` and
                the training rows has column names, so the columns go by position.
        """
        scores, target = self._scores(X), self.model_.target
        return self.classes_[self._class_order[target.decide(target.probabilities(scores))]]

    def predict_proba(self, X: Any) -> Floats:
        """Predict each class's probability.

        Args:
            X: A table, whose columns are matched by name, or an array of [rows, features] in training's order.

        Returns:
            [rows, classes], in the order of `classes_`.

        Raises:
            NotFittedError: `fit` has not been called.
            InputError: A feature is absent, or a value cannot be read as its column's type.

        Warns:
            DataWarning: A category or missing value was not seen in training, or only rarely. Only one of `X` and
                the training rows has column names, so the columns go by position.
        """
        scores = self._scores(X)
        return self.model_.target.probabilities(scores)[:, self._class_order]

    def _read_values(self, y: Any, name: str) -> Any:
        return read_labels(y, name)

    def _read_target(self, name: str, values: Any) -> tuple[Target, Floats]:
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


@option_group
class Survival(SurvivalOptions, Estimator):
    def predict(self, X: Any) -> Floats:
        """Predict the score, which is the log hazard ratio. A higher one means an earlier event.

        Args:
            X: A table, whose columns are matched by name, or an array of [rows, features] in training's order.

        Returns:
            [rows]

        Raises:
            NotFittedError: `fit` has not been called.
            InputError: A feature is absent, or a value cannot be read as its column's type.
        """
        return self._scores(X)[:, 0]

    def predict_risk(self, X: Any) -> Floats:
        """Predict the chance of the event by each horizon.

        Args:
            X: As for `predict`.

        Returns:
            [rows, horizons], in the order of `horizon`.
        """
        scores = self._scores(X)
        return self.model_.target.risks(scores)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure Harrell's concordance, which is what scikit-learn's searches then maximise.

        Args:
            X: As for `predict`.
            y: As for `fit`.
            sample_weight: [rows]. A pair of rows weighs the product of theirs.

        Returns:
            Of the pairs in which one row is known to have had the event first, the share where its score is higher.
        """
        scores, outcomes, weights = self.predict(X), read_follow_up(y).outcomes, read_weights(sample_weight)
        check_consistent_length(scores, outcomes, weights)
        return concordance(outcomes, scores, np.ones(len(scores)) if weights is None else weights)

    def _read_values(self, y: Any, name: str) -> Any:
        *self._outcome_names, outcomes = read_follow_up(y)
        return outcomes

    def _read_target(self, name: str, values: Any) -> tuple[Target, Floats]:
        (event, duration), classes = self._outcome_names, (False, True)
        favourable = None if self.favourable is None else classes[find_label(self.favourable, classes)]
        target = Target(event, "log-odds", classes, 0.5 if self.threshold is None else self.threshold, favourable)
        return target.with_horizons(duration, checked_horizons(self.horizon)), values
