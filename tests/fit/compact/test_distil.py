import numpy as np
import pytest

from honam import HONAMClassifier, HONAMRegressor
from honam.errors import DataWarning
from tests.support.simulations import uniform_frame


def interactions_of(estimator):
    return {term for term in estimator.model_.terms if len(term) > 1}


@pytest.fixture(scope="module")
def two_pairs():
    rng, x = uniform_frame(0, 1500, "abcde")
    return x, x.a + 3 * x.a * x.b + 1.5 * x.c * x.d + rng.normal(0, 0.5, len(x))


@pytest.fixture(scope="module")
def default_fit(two_pairs):
    return HONAMRegressor(random_state=0).fit(*two_pairs)


def test_auto_finds_the_planted_pairs_and_no_others(default_fit):
    assert interactions_of(default_fit) == {("a", "b"), ("c", "d")}
    assert default_fit.model_.schema.optional == ("e",)


def test_the_summary_says_what_each_interaction_bought(default_fit):
    summary = default_fit.fit_summary_["compact"]
    first, second, *left_out = summary["path"]
    assert [first["features"], second["features"]] == [["a", "b"], ["c", "d"]]
    # The pairs have variances of 1 and 1/4, and the noise 1/4.
    assert summary["main_effects_loss"] == pytest.approx(1.5**0.5, rel=0.07)
    assert first["loss"] == pytest.approx(0.5**0.5, rel=0.07)
    assert summary["loss"] == pytest.approx(0.5, rel=0.07)
    assert summary["loss"] < 1.005 * summary["dense_loss"]
    assert second["gain"] == pytest.approx((first["loss"] - second["loss"]) / first["loss"])
    assert left_out
    assert not any(step["kept"] for step in left_out)


def test_every_stored_table_is_centred_over_the_training_rows(default_fit, two_pairs):
    model, (x, _) = default_fit.model_, two_pairs
    for name in "ab":
        averaged = model.scores(x.assign(**{other: x[other][0] for other in x if other != name})).mean()
        assert model.mask([name]).scores(x[:1])[0, 0] == pytest.approx(averaged, abs=1e-9)


def test_a_tables_counts_are_the_training_rows(default_fit, two_pairs):
    for table in default_fit.model_.function.tables.values():
        assert table.counts.sum() == len(two_pairs[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"interactions": 0}, set()),
        ({"interactions": 1}, {("a", "b")}),
        ({"interactions": [("d", "c"), ("a", "b", "e")]}, {("c", "d"), ("a", "b", "e")}),
        ({"select": 2}, {("a", "b")}),
        ({"no_interactions": ["a"]}, {("c", "d")}),
    ],
)
def test_options_bound_the_terms(two_pairs, options, expected):
    x, y = two_pairs
    assert interactions_of(HONAMRegressor(random_state=0, **options).fit(x[:800], y[:800])) == expected


@pytest.mark.slow
@pytest.mark.parametrize(("order", "term"), [("auto", ("a", "b", "c")), (4, ("a", "b", "c", "d"))])
def test_a_planted_pure_term_of_three_or_four_features_is_found(order, term):
    rng, x = uniform_frame(0, 5000, "abcde")
    truth = 2 * 3 ** (len(term) / 2) * x[list(term)].prod(axis=1)
    estimator = HONAMRegressor(order, random_state=0).fit(x[:4000], (truth + rng.normal(size=len(x)))[:4000])
    assert interactions_of(estimator) == {term}
    assert estimator.score(x[4000:], truth[4000:]) > 0.9


@pytest.mark.slow
def test_a_multiclass_model_finds_its_pair_and_its_terms_sum_to_zero_over_the_classes():
    rng, x = uniform_frame(0, 1500, "abc")
    logits = np.column_stack([4 * x.a * x.b, 2 * x.c, np.zeros(len(x))])
    estimator = HONAMClassifier(2, random_state=0).fit(x, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1))
    assert interactions_of(estimator) == {("a", "b")}
    for table in estimator.model_.function.tables.values():
        assert table.values.sum(axis=-1) == pytest.approx(0, abs=1e-12)


def test_categories_past_an_axiss_limit_share_a_cell():
    rng, x = uniform_frame(0, 4000, "a")
    levels = np.minimum(rng.geometric(0.04, len(x)), 90)
    x["group"] = [f"g{level}" for level in levels]
    truth = x.a * np.where(levels % 2, 2, -2)
    estimator = HONAMRegressor(2, random_state=0).fit(x, truth + rng.normal(0, 0.5, len(x)))
    assert estimator.model_.function.tables[0, 1].axes[1].has_shared_cell
    with pytest.warns(DataWarning, match="too rarely to name"):
        assert estimator.score(x, truth) > 0.7


def test_a_poisson_models_predictions_sum_to_the_outcomes():
    rng, x = uniform_frame(0, 800, "ab")
    x["years"] = rng.uniform(0.2, 2, len(x))
    claims = rng.poisson(0.15 * x["years"] * np.exp(x["a"]))
    estimator = HONAMRegressor(1, loss="poisson", exposure="years", random_state=0).fit(x, claims)
    assert estimator.predict(x).sum() == pytest.approx(claims.sum())


def test_a_constant_feature_has_no_term_even_if_it_is_monotone():
    rng, x = uniform_frame(0, 200, "a")
    with pytest.warns(DataWarning, match="one value in every row"):
        model = HONAMRegressor(1, monotone={"b": "increasing"}).fit(x.assign(b=1), x.a + rng.normal(0, 0.1, 200)).model_
    assert model.terms == (("a",),)
