import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import honam
from honam import HONAMClassifier, HONAMRegressor
from honam.errors import InputError
from tests.support.simulations import uniform_frame

pytestmark = pytest.mark.filterwarnings("ignore::honam.errors.DataWarning")

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "Repeats change the folds and batches, and weights do not.",
}


def with_every_check(*estimators):
    return parametrize_with_checks(estimators, expected_failed_checks=lambda _: EXPECTED_FAILURES, xfail_strict=True)


@pytest.mark.slow
@with_every_check(HONAMRegressor(1), HONAMClassifier(1))
def test_scikit_learns_own_checks_at_the_order_that_is_quickest_to_fit(estimator, check):
    check(estimator)


@pytest.mark.long
@with_every_check(HONAMRegressor(), HONAMClassifier())
def test_scikit_learns_own_checks_at_the_defaults(estimator, check):
    check(estimator)


@pytest.mark.slow
def test_a_grid_search_over_a_pipeline_finds_the_order():
    _rng, frame = uniform_frame(0, 400)
    labels = np.where(frame["a"] * frame["b"] > 0, "same", "opposite")
    pipeline = make_pipeline(
        FunctionTransformer(lambda rows: rows.assign(c=rows["c"] > 0)), HONAMClassifier(random_state=0)
    )
    search = GridSearchCV(pipeline, {"honamclassifier__order": [1, 2]}, scoring="roc_auc", cv=2).fit(frame, labels)
    assert search.best_params_ == {"honamclassifier__order": 2}
    assert search.best_score_ > 0.95


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "keys"), [("boolean", ("false", "true")), ("Int64", ("0", "1"))])
def test_nullable_labels_keep_their_type(dtype, keys):
    _rng, frame = uniform_frame(0, 60)
    assert HONAMClassifier(1).fit(frame, (frame["a"] > 0).astype(dtype)).model_.target.class_keys == keys


@pytest.mark.parametrize(
    "options", [{"categorical": [0]}, {"monotone": {0: "increasing"}}, {"special_codes": {"a": -9}}]
)
def test_a_parameter_of_the_wrong_form_is_named(options):
    _rng, frame = uniform_frame(0, 60)
    with pytest.raises(InputError, match=r"goes by name|lists of numbers"):
        HONAMRegressor(1, **options).fit(frame, frame["a"])


@pytest.mark.parametrize("name", [name for name in honam.__all__ if name.endswith(("Regressor", "Classifier"))])
def test_help_describes_every_parameter(name):
    estimator = getattr(honam, name)()
    for parameter in [*estimator.get_params(), "model_"]:
        assert f"\n    {parameter}: " in estimator.__doc__
