import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from honam.errors import InputError
from honam_training.dataset import load_dataset
from honam_training.job_parsing import make_job
from tests.support.commands import honam
from tests.support.simulations import simulated_claims, small_problem


@pytest.fixture
def visits():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 100, 500), "D")
    frame = pd.DataFrame(
        {"patient": rng.integers(0, 60, 500), "day": days, "x": rng.random(500), "ill": np.arange(500) < 50}
    )
    frame.to_csv("visits.csv", index=False)
    return frame.set_axis(frame.index + 2)


def split(**flags):
    return load_dataset(make_job({"file": "visits.csv", "target": "ill", "name": "m", "features": "x"} | flags), print)


def test_the_default_split_keeps_each_class_in_proportion(visits):
    assert np.bincount(split().test.outcomes.astype(int)).tolist() == [90, 10]


def test_a_grouped_split_keeps_each_group_on_one_side_and_in_one_fold(visits):
    data = split(group_by="patient")
    assert not set(visits["patient"][data.train.rows.index]) & set(visits["patient"][data.test.rows.index])
    assert 85 < len(data.test) < 115
    folds = replace(small_problem(), groups=data.groups[:300]).folds(8, np.random.default_rng(0))
    assert pd.Series(folds).groupby(data.groups[:300]).nunique().max() == 1
    assert np.bincount(folds).min() > 25


def test_a_split_in_time_holds_out_the_latest_rows(visits):
    data = split(order_by="day")
    assert visits["day"][data.train.rows.index].max() < visits["day"][data.test.rows.index].min()
    assert 85 < len(data.test) < 115
    visits.assign(day=visits["day"].dt.strftime("%d/%m/%Y")).to_csv("visits.csv", index=False)
    with pytest.raises(InputError, match=r"Line 2, 'day'.*2024-01-31"):
        split(order_by="day")


def test_a_job_takes_weights_an_exposure_and_constraints():
    rng, frame, rates = simulated_claims(1500)
    frame.assign(claims=rng.poisson(rates * frame["years"]), w=rng.integers(0, 3, 1500)).to_csv(
        "claims.csv", index=False
    )
    flags = (
        "--target claims --name claims --loss poisson --exposure years --weight w --decreasing age --special-codes 18"
    )
    metrics = json.loads(honam("train", "claims.csv", *flags.split(), "--json").out)["metrics"]
    schema = json.loads(honam("models", "show", "claims").out)["schema"]
    assert [feature["name"] for feature in schema["features"]] == ["age", "region"]
    assert schema["offset"]["name"] == "years"
    assert schema["features"][0]["special_codes"] == [18]
    assert 0 < metrics["poisson_deviance"] < 1.2
    report = json.loads(honam("mask", "claims", "--features", "region", "--reason", "r", "--json").out)["report"]
    assert report["before"]["metrics"] == metrics
