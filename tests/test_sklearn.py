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


@parametrize_with_checks(
    [HONAMRegressor(), HONAMClassifier()],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES,
    xfail_strict=True,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_finds_the_order():
    _rng, frame = uniform_frame(0, 400)
    labels = np.where(frame["a"] * frame["b"] > 0, "same", "opposite")
    pipeline = make_pipeline(
        FunctionTransformer(lambda rows: rows.assign(c=rows["c"] > 0)), HONAMClassifier(random_state=0)
    )
    search = GridSearchCV(pipeline, {"honamclassifier__order": [1, 2]}, scoring="roc_auc", cv=2).fit(frame, labels)
    assert (search.best_params_, search.best_score_ > 0.95) == ({"honamclassifier__order": 2}, True)
