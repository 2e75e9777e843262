"""The scikit-learn estimators. Their parameters are declared in `honam.fit.options`."""

from dataclasses import KW_ONLY
from typing import Annotated

from honam.fit.options import EpochOptions, HonamOptions, ModelName, MonotoneOptions, NitOptions, Option, option_group
from honam.fit.sklearn_base import Classifier, Estimator, Regressor, Survival, document_parameters


@option_group
class _HONAM(HonamOptions, MonotoneOptions, EpochOptions, Estimator):
    def _model_name(self) -> ModelName:
        return "honam"


@option_group
class _NIT(NitOptions, EpochOptions, Estimator):
    order: Annotated[
        int, Option("The most features that one block sees. Up to 4, the model can be explained and saved.")
    ] = 2

    def _model_name(self) -> ModelName:
        return "nit"


@option_group
class _CrossNet(EpochOptions, Estimator):
    order: Annotated[int, Option("The number of cross layers, which is the highest degree of a term.")] = 2
    _: KW_ONLY
    feature_networks: Annotated[bool, Option("Give each feature a network first, which makes it HONAM*.")] = False

    def _model_name(self) -> ModelName:
        return "honam-star" if self.feature_networks else "crossnet"


@document_parameters
@option_group
class HONAMRegressor(Regressor, _HONAM):
    """A Higher-order Neural Additive Model (Kim et al., 2022) for regression.

    Its score is a sum of main effects and interactions, so every prediction has an exact explanation.

    Examples:
        >>> from honam import HONAMRegressor
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> X, y = table[["age", "debt_ratio", "housing"]], table["late_payments"]
        >>> estimator = HONAMRegressor(order=2, random_state=0).fit(X, y)
        >>> estimator.predict(X[:3]).shape
        (3,)
        >>> list(estimator.model_.explain(X[:1]).results[0].attributions)
        ['age', 'debt_ratio', 'housing']
    """


@document_parameters
@option_group
class HONAMClassifier(Classifier, _HONAM):
    """A Higher-order Neural Additive Model (Kim et al., 2022) for classification.

    Its score is a sum of main effects and interactions, so every prediction has an exact explanation.

    Examples:
        >>> from honam import HONAMClassifier
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> X, y = table[["age", "debt_ratio", "housing"]], table["outcome"]
        >>> estimator = HONAMClassifier(order=2, random_state=0).fit(X, y)
        >>> estimator.classes_.tolist()
        ['default', 'repaid']
        >>> estimator.predict_proba(X[:3]).shape
        (3, 2)
        >>> list(estimator.model_.explain(X[:1]).results[0].attributions)
        ['age', 'debt_ratio', 'housing']
    """


@document_parameters
@option_group
class HONAMSurvival(Survival, _HONAM):
    """A Higher-order Neural Additive Model of the time to an event, under proportional hazards.

    Its score is a sum of log hazard ratios, from which the risk by each horizon follows.

    Examples:
        >>> from honam import HONAMSurvival
        >>> from honam_training.simulated import simulated_patients
        >>> table = simulated_patients(500)
        >>> X, y = table[["age", "stage", "albumin"]], table[["died", "days"]]
        >>> estimator = HONAMSurvival(horizon=[1825, 365], random_state=0).fit(X, y)
        >>> estimator.predict_risk(X[:3]).shape
        (3, 2)
        >>> list(estimator.model_.explain(X[:1]).results[0].risks)
        ['1825', '365']
    """


@document_parameters
@option_group
class NITRegressor(Regressor, _NIT):
    """Neural Interaction Transparency (Tsang et al., 2018) for regression.

    Its score is a sum of small networks, each of which learns which few features to see.

    Examples:
        >>> from honam import NITRegressor
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> X, y = table[["age", "debt_ratio", "housing"]], table["late_payments"]
        >>> estimator = NITRegressor(blocks=4, epochs=3, random_state=0).fit(X, y)
        >>> estimator.predict(X[:3]).shape
        (3,)
        >>> list(estimator.model_.explain(X[:1]).results[0].attributions)
        ['age', 'debt_ratio', 'housing']
    """


@document_parameters
@option_group
class NITClassifier(Classifier, _NIT):
    """Neural Interaction Transparency (Tsang et al., 2018) for classification.

    Its score is a sum of small networks, each of which learns which few features to see.

    Examples:
        >>> from honam import NITClassifier
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> X, y = table[["age", "debt_ratio", "housing"]], table["outcome"]
        >>> estimator = NITClassifier(blocks=4, epochs=3, random_state=0).fit(X, y)
        >>> estimator.classes_.tolist()
        ['default', 'repaid']
        >>> estimator.predict_proba(X[:3]).shape
        (3, 2)
        >>> list(estimator.model_.explain(X[:1]).results[0].attributions)
        ['age', 'debt_ratio', 'housing']
    """


@document_parameters
@option_group
class CrossNetRegressor(Regressor, _CrossNet):
    """CrossNet, or with `feature_networks` HONAM*, for regression.

    It is trained by the paper recipe, for comparison only: `model_` cannot be explained, masked or saved.

    Examples:
        >>> from honam import CrossNetRegressor
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> X, y = table[["age", "debt_ratio", "housing"]], table["late_payments"]
        >>> estimator = CrossNetRegressor(epochs=1, random_state=0).fit(X, y)
        >>> estimator.predict(X[:3]).shape
        (3,)
    """


@document_parameters
@option_group
class CrossNetClassifier(Classifier, _CrossNet):
    """CrossNet, or with `feature_networks` HONAM*, for classification.

    It is trained by the paper recipe, for comparison only: `model_` cannot be explained, masked or saved.

    Examples:
        >>> from honam import CrossNetClassifier
        >>> from honam_training.simulated import simulated_credit
        >>> table = simulated_credit(500)
        >>> X, y = table[["age", "debt_ratio", "housing"]], table["outcome"]
        >>> estimator = CrossNetClassifier(epochs=1, random_state=0).fit(X, y)
        >>> estimator.classes_.tolist()
        ['default', 'repaid']
        >>> estimator.predict_proba(X[:3]).shape
        (3, 2)
    """
