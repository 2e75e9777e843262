import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from honam import Registry
from honam.errors import InputError
from honam.reports.fairness.report import fairness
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


def test_groups_are_people_and_periods_are_not(visits):
    by_patient, by_day = split(group_by="patient"), split(order_by="day")
    for rows in (by_patient.train, by_patient.test):
        assert rows.groups.tolist() == pd.factorize(visits["patient"][rows.rows.index])[0].tolist()
    assert by_day.train.groups is by_day.test.groups is None


def test_a_test_file_need_not_name_its_people(visits, capsys):
    visits[:4].assign(patient=["b", None, "b", None]).to_csv("test.csv", index=False)
    assert split(group_by="patient", test="test.csv").test.groups.tolist() == [0, 1, 0, 1]
    visits[:4].drop(columns="patient").to_csv("test.csv", index=False)
    assert split(group_by="patient", test="test.csv").test.groups is None
    assert "reports count each row as a person" in capsys.readouterr().out


def test_a_grouped_job_discloses_no_single_patient():
    rng, patients = np.random.default_rng(0), np.arange(360) // 6
    own = [f"secret-{patient}" for patient in patients]
    frame = pd.DataFrame({"patient": patients, "x": rng.random(360), "y": rng.random(360), "origin": own})
    frame.assign(job=np.where(patients < 15, own, "clerk")).to_csv("visits.csv", index=False)
    flags = "--target y --name m --order 1 --features x,job --group-by patient --protected origin"
    honam("train", "visits.csv", *flags.split())
    with Registry() as registry:
        model, holdout = registry.load("m"), registry.holdout("m")
        bins = registry.describe("m").metrics["reliability"]
    assert b"secret" not in model.to_bytes()
    assert [group.group for group in fairness(model, holdout).columns[0].groups] == ["(all others)"]
    people_by_score = holdout.groups[model.scores(holdout.rows)[:, 0].argsort()]
    for people in np.split(people_by_score, np.cumsum([each["rows"] for each in bins])[:-1]):
        assert len(set(people)) >= 5


def test_a_split_in_time_holds_out_the_latest_rows(visits):
    data = split(order_by="day")
    assert visits["day"][data.train.rows.index].max() < visits["day"][data.test.rows.index].min()
    assert 85 < len(data.test) < 115
    visits.assign(day=visits["day"].dt.strftime("%d/%m/%Y")).to_csv("visits.csv", index=False)
    assert split(order_by="day").test.rows.index.equals(data.test.rows.index)
    visits.assign(day=visits["day"].dt.strftime("%m/01/%Y")).to_csv("visits.csv", index=False)
    with pytest.raises(InputError, match=r"'day'.*could have the day or the month first"):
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
