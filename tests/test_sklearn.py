import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from honam import HONAMClassifier, HONAMRegressor
from tests.test_modelling import uniform_frame

pytestmark = pytest.mark.filterwarnings("ignore::honam.errors.DataWarning")

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "Repeats change the folds and batches, and weights do not.",
}


def with_every_check(*estimators):
    return parametrize_with_checks(estimators, expected_failed_checks=lambda _: EXPECTED_FAILURES, xfail_strict=True)


@with_every_check(HONAMRegressor(1), HONAMClassifier(1))
def test_scikit_learns_own_checks_at_the_order_that_is_quickest_to_fit(estimator, check):
    check(estimator)


@pytest.mark.long
@with_every_check(HONAMRegressor(), HONAMClassifier())
def test_scikit_learns_own_checks_at_the_defaults(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_finds_the_order():
    _rng, frame = uniform_frame(0, 400)
    labels = np.where(frame["a"] * frame["b"] > 0, "same", "opposite")
    pipeline = make_pipeline(
        FunctionTransformer(lambda rows: rows.assign(c=rows["c"] > 0)), HONAMClassifier(random_state=0)
    )
    search = GridSearchCV(pipeline, {"honamclassifier__order": [1, 2]}, scoring="roc_auc", cv=2).fit(frame, labels)
    assert (search.best_params_, search.best_score_ > 0.95) == ({"honamclassifier__order": 2}, True)
