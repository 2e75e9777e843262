from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from honam import Client, HONAMRegressor, Model, Registry
from honam.reports.drift.report import drift
from honam.reports.holdout import Holdout
from honam.scoring.reference_stats import ReferenceStats
from honam_training.simulated import simulated_credit
from tests.support.servers import Server


def test_drift_finds_what_moved_and_nothing_else(credit_model):
    fresh = simulated_credit(3000, seed=1)
    calm = drift(credit_model, fresh.to_dict("records"))
    assert max(calm.score_psi, calm.features[0].psi) < 0.02
    moved = fresh.assign(income=fresh["income"] * 0.6, housing=fresh["housing"].mask(fresh.index % 5 == 0, "boat"))
    moved.loc[::10, "age"] = np.nan
    report = drift(credit_model, moved.to_dict("records"))
    found = {feature.feature: feature for feature in report.features}
    assert {name for name, feature in found.items() if feature.shift != "stable"} == {"income", "housing", "age"}
    assert found["housing"].unseen_rate == 0.2
    assert found["age"].gap_rate == 0.1
    assert found["age"].training_gap_rate == 0
    assert report.score_shift != "stable"
    assert report.score_direction == "higher"
    directions = {name: feature.direction for name, feature in found.items() if feature.direction}
    assert directions == {"income": "lower values", "housing": "more unseen categories", "age": "more missing values"}
    renters = drift(credit_model, fresh.assign(housing="rent").to_dict("records")).features[0]
    assert (renters.direction, calm.score_direction) == ("more 'rent'", None)
    edges = np.quantile(simulated_credit(6000)["income"][:4000], np.arange(1, 10) / 10)
    shares = np.bincount(np.searchsorted(edges, moved["income"])) / len(moved)
    assert found["income"].psi == pytest.approx(((shares - 0.1) * np.log(shares / 0.1)).sum(), rel=0.05)


def model_of(frame, weights=None):
    """A model with this frame as its training rows. Drift reads its schema and reference, so any fit will do."""
    target = frame["x"] + np.random.default_rng(1).normal(size=len(frame))
    return HONAMRegressor(1, recipe="paper", epochs=1, random_state=0).fit(frame, target, sample_weight=weights).model_


def shifts(model, frame):
    report = drift(model, frame.to_dict("records"))
    return {"(score)": report.score_shift} | {feature.feature: feature.shift for feature in report.features}


@pytest.fixture(scope="module")
def accounts():
    rng = np.random.default_rng(0)
    return (
        pd.DataFrame({"x": rng.normal(size=1000), "fees": rng.random(1000) < 0.01, "cards": rng.integers(0, 2, 1000)})
        * 1.0
    )


@pytest.mark.parametrize(
    ("feature", "change"),
    [("cards", lambda cards: cards * 9), ("fees", lambda fees: fees - 500), ("x", lambda x: x.mask(x > 1.3, 99))],
)
def test_values_that_left_the_range_are_a_major_shift(accounts, feature, change):
    found = shifts(model_of(accounts), accounts.assign(**{feature: change(accounts[feature])}))
    assert found.pop(feature) == "major"
    assert {found[name] for name in accounts if name != feature} == {"stable"}


def test_sample_weights_raise_no_alarm(accounts):
    model = model_of(accounts, np.where(accounts["x"] > 0, 10.0, 1.0))
    for version in (model, Model.from_bytes(model.mask(["fees"]).to_bytes())):
        report = drift(version, accounts.to_dict("records"))
        assert max(report.score_psi or 0, report.features[0].psi) < 1e-9


def test_a_weighted_version_from_release_1_is_compared_with_its_held_out_rows(accounts):
    weights = np.where(accounts["x"] > 0, 10.0, 1.0)
    old = replace(model_of(accounts, weights), population=ReferenceStats())
    assert shifts(old, accounts)["x"] == "major"
    with Registry() as registry:
        registry.register("old", old, holdout=Holdout(accounts, np.zeros(1000), accounts[[]], weights))
        with Server() as server, Client(server.url) as client:
            client.explain("old", accounts[:300])
        report = registry.drift("old")
    assert report.model == "old@1"
    assert {feature.shift for feature in report.features} == {"stable"}


def test_small_samples_of_many_features_raise_no_alarm_but_show_a_real_shift():
    rng = np.random.default_rng(0)
    rare_levels = {f"kind{index}": rng.zipf(1.7, 5000).clip(0, 40).astype(str) for index in range(20)}
    skewed = {f"size{index}": rng.lognormal(size=5000) * (rng.random(5000) < 0.4) for index in range(20)}
    frame = pd.DataFrame({"x": rng.normal(size=5000), **rare_levels, **skewed})
    model = model_of(frame[:1000])
    samples = [frame[start : start + 100] for start in range(1000, 3000, 100)]
    assert sum(set(shifts(model, sample).values()) != {"stable"} for sample in samples) <= 1
    assert shifts(model, samples[0].assign(x=samples[0]["x"] + 1))["x"] == "major"


def test_new_rare_categories_are_no_shift_where_training_had_as_many():
    rng = np.random.default_rng(0)
    employer = np.where(np.arange(2000) % 10 == 0, [f"firm {row}" for row in range(2000)], rng.choice(["a", "b"], 2000))
    frame = pd.DataFrame({"x": rng.normal(size=2000), "employer": employer})
    model = model_of(frame[:1000])
    assert shifts(model, frame[1000:])["employer"] == "stable"
    assert shifts(model, frame[1000:].assign(employer=[f"new {row}" for row in range(1000)]))["employer"] == "major"
