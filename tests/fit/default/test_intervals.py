import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor, Model


def limits(model, name, **options):
    return np.array(model.shape(name, **options).interval).T


def coverage(model, name, truth, **options):
    low, high = limits(model, name, **options)
    return ((low <= truth) & (truth <= high)).mean()


@pytest.mark.parametrize("interactions", ["auto", "all"])
@pytest.mark.slow
def test_intervals_cover_true_curves_and_widen_where_rows_are_few(interactions):
    shares = []
    for seed in range(5):  # a small model's curve has only a few points
        rng = np.random.default_rng(seed)
        x = pd.DataFrame({"skewed": rng.exponential(size=1000), "even": rng.uniform(-1, 1, 1000)})
        curves = {"skewed": np.log1p, "even": lambda values: np.sin(3 * values)}
        y = sum(curve(x[name]) for name, curve in curves.items()) + rng.normal(size=len(x))
        model = HONAMRegressor(1, interactions=interactions, random_state=0).fit(x, 100 * y).model_
        for name, curve in curves.items():
            truth = 100 * (curve(np.array(model.shape(name).axes[0].values)) - curve(x[name]).mean())
            shares.append(coverage(model, name, truth))
        widths = np.diff(limits(model, "skewed"), axis=0)[0]
        assert widths[-1] > 3 * np.median(widths)
        assert np.median(widths) < 60
    assert np.mean(shares) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("levels", [20, 250])
def test_a_categorys_interval_is_about_that_of_its_mean(levels):
    rng = np.random.default_rng(0)
    codes, effects = np.repeat(np.arange(levels), 16), rng.normal(size=levels)
    x = pd.DataFrame({"group": [f"g{code:03}" for code in codes]})
    model = HONAMRegressor(1, random_state=0).fit(x, effects[codes] + rng.normal(size=len(x))).model_
    assert np.diff(limits(model, "group"), axis=0).mean() == pytest.approx(2 * 1.96 / 4, rel=0.25)
    assert coverage(model, "group", effects - effects.mean()) >= 0.9


def test_repeated_rows_of_one_group_do_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"a": rng.integers(0, 3, 100)})
    y, repeats = x["a"] + rng.normal(size=100), np.repeat(np.arange(100), 9)
    once = HONAMRegressor(1, random_state=0).fit(x, y).model_
    repeated = HONAMRegressor(1, random_state=0).fit(x.iloc[repeats], y.iloc[repeats], groups=repeats).model_
    assert np.diff(limits(repeated, "a"), axis=0) == pytest.approx(np.diff(limits(once, "a"), axis=0), rel=0.3)


def test_multiclass_intervals_cover_and_survive_a_file_and_a_mask():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.uniform(-1, 1, (1500, 2)), columns=["a", "b"])
    slopes = np.array([1.5, -0.5, -1.0])
    labels = (np.outer(x["b"], slopes) + rng.gumbel(size=(len(x), 3))).argmax(axis=1)
    model = HONAMClassifier(1, random_state=0).fit(x, labels).model_
    centred = np.array(model.shape("b").axes[0].values) - x["b"].mean()
    assert np.mean([coverage(model, "b", slope * centred, explained_class=k) for k, slope in enumerate(slopes)]) >= 0.9
    assert limits(Model.from_bytes(model.mask(["a"]).to_bytes()), "b").tolist() == limits(model, "b").tolist()
