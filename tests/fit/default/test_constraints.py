import numpy as np
import pytest

from honam import HONAMClassifier, HONAMRegressor
from tests.support.simulations import uniform_frame


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_monotone_features_hold_for_the_whole_score(seed):
    rng, frame = uniform_frame(seed, 800, "abcd")
    # The truth breaks both constraints, alone and through interactions.
    truth = (
        frame["a"] + np.sin(9 * frame["a"]) + 3 * frame["a"] * frame["c"] + frame["b"] ** 2 + frame["c"] * frame["d"]
    )
    noisy, monotone = truth + rng.normal(0, 0.3, 800), {"a": "increasing", "b": "decreasing"}
    kind, outcomes = (HONAMClassifier, noisy > 0) if seed % 2 else (HONAMRegressor, noisy)
    model = kind(2 + seed // 2, monotone=monotone, random_state=seed).fit(frame, outcomes).model_
    rows = uniform_frame(seed + 10, 5000, "abcd")[1] * 1.2
    for variant in (model, model.mask(["d"])):
        for name, sign in (("a", 1), ("b", -1)):
            changes = sign * (
                variant.scores(rows.assign(**{name: rows[name] + rng.exponential(0.2, 5000)})) - variant.scores(rows)
            )
            assert changes.min() > -1e-12
            assert changes.max() > 0.05


def test_a_feature_can_be_kept_out_of_interactions():
    rng, frame = uniform_frame(0, 800)
    outcomes = frame["a"] * frame["b"] + frame["b"] * frame["c"] + frame["a"] ** 2 + rng.normal(0, 0.1, 800)
    model = HONAMRegressor(no_interactions=["a"], random_state=0).fit(frame, outcomes).model_
    result = model.explain(frame[:1], top_interactions="all").results[0]
    assert [term.features for term in result.interactions] == [("b", "c")]
    assert result.attributions["a"] == pytest.approx(result.features["a"])
