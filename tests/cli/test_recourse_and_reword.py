import io
import json
import os
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from honam import Registry
from honam.fit import fitting
from tests.support.commands import honam, refusal

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

EXAMPLE = Path(__file__).parents[2] / "examples" / "fico.toml"
JOB = 'file = "credit.csv"\ntarget = "outcome"\nname = "credit"\nfavourable = "repaid"\norder = 1\n'


def test_recourse_reads_a_file_and_writes_the_librarys_plans(stocked, credit):
    rows = credit[4000:4030].rename_axis("id").reset_index()
    rows.to_csv("rows.csv", index=False, sep=";", decimal=",")
    Path("limits.toml").write_text('[changeable]\ndebt_ratio = {min = 0.2}\nhousing = {levels = ["own"]}\n')
    command = "recourse", "credit", "rows.csv", "--decimal", ",", "--keep", "id"
    honam(*command, "--config", "limits.toml", "-o", "plans.parquet")
    expected = stocked.recourse("credit", rows, {"debt_ratio": {"min": 0.2}, "housing": {"levels": ["own"]}}).to_frame()
    written = pd.read_parquet("plans.parquet")
    assert written.pop("error").isna().all()
    pd.testing.assert_frame_equal(written.drop(columns="id"), expected, check_dtype=False)
    printed = pd.read_csv(io.StringIO(honam(*command, "--changeable", "income,debt_ratio", "--max-changes", 1).out))
    assert {len(json.loads(changes)) for changes in printed["plan.1.changes"].dropna()} == {1}
    assert "No feature was named" in refusal(*command)
    assert "'sex' is protected" in refusal(*command, "--changeable", "sex")


def test_reword_takes_a_job_file_and_says_what_it_ignores(stocked):
    Path("job.toml").write_text(JOB + 'min-shortfall = 0.1\n[reasons]\nincome = "Too low"\n')
    outcome = honam("reword", "credit", "job.toml", "--max-reasons", 3, "--reason", "Letters")
    assert "Too low" in outcome.out
    assert "ignored: file, target, name, favourable, order" in outcome.err
    assert stocked.describe("credit@2").reason_settings == {
        "value_reasons": [],
        "wordings": {"income": {"text": "Too low", "code": None}},
        "max_reasons": 3,
        "min_shortfall": 0.1,
    }
    Path("job.toml").write_text('[reasns]\nincome = "Too low"\n')
    assert "Did you mean 'reasons'" in refusal("reword", "credit", "job.toml", "--dry-run")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('[[value-reasons]]\nfeature = "housing"\nlevel = "rnt"\ntext = "t"', "Did you mean 'rent'"),
        ("[value-reasons]\nlevel = -9", "double brackets"),
        ('features = ["sex", "age"]\nprotected = ["sex"]\nchangeable = ["sex"]', "'sex' is protected"),
        ("[changeable]\nhousing = {min = 1}", "no min"),
        ("[changeable]\nincome = true", "a table of limits"),
        ('[reasons]\nage = {text = "a", cod = "X"}', "The wording of 'age': There is no key 'cod'"),
        ('[reasons]\nage = "a"\nmax-reasons = 2', "Move it to the top"),
        ('[labels.outcomes]\ndefalt = "Declined"', "The labels: There is no class 'defalt'"),
        ('[labels.values.housing]\nrnt = "Rented"', "Did you mean 'rent'"),
        ("max-reasons = 0", "max_reasons"),
    ],
)
def test_a_slip_in_a_job_is_refused_before_the_fit(database_url, credit, monkeypatch, keys, message):
    monkeypatch.setitem(fitting.RECIPES, "default", fitting.RECIPES["default"]._replace(fit=None))
    credit[:300].to_csv("credit.csv", index=False)
    Path("job.toml").write_text(JOB + keys)
    assert message in refusal("train", "--config", "job.toml")


def made_up_heloc():
    """FICO's columns and codes, with an effect for each in the direction that the example expects."""
    job, rng = tomllib.loads(EXAMPLE.read_text()), np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.integers(0, 10, 2500) for name in job["reasons"]})
    risk = (frame[job["increasing"]] - 4.5).sum(axis=1) - (frame[job["decreasing"]] - 4.5).sum(axis=1)
    is_bad = rng.random(len(frame)) < 1 / (1 + np.exp(-0.12 * risk))
    frame = frame.mask(rng.random(frame.shape) < 0.02, -8).mask(rng.random(frame.shape) < 0.02, -7)
    frame[:200], is_bad[:200] = -9, rng.random(200) < 0.8
    return frame.assign(RiskPerformance=np.where(is_bad, "Bad", "Good"))


@pytest.mark.slow
@pytest.mark.parametrize("data", ["made up", "public"])
def test_the_fico_example_repeats_no_reason_names_no_credit_file_and_gives_plans(database_url, data):
    if data == "public" and "HONAM_DATA_DIR" not in os.environ:
        pytest.skip("HONAM_DATA_DIR is not set")
    table = made_up_heloc() if data == "made up" else pd.read_csv(Path(os.environ["HONAM_DATA_DIR"], "fico_heloc.csv"))
    table.to_csv("heloc.csv", index=False)
    honam("train", "heloc.csv", "--config", EXAMPLE)
    with Registry() as registry:
        model = registry.load("heloc")
        rows = table[list(model.features)]
        declined = rows[~model.target.favours(model.scores(rows))]
        never_late = declined[declined["MSinceMostRecentDelq"] == -7][:1]
        notice = registry.notice(registry.explain("heloc", never_late, ids=["a"]).results[0].audit_id)
    assert "Declined" in notice
    assert "No late payment" in notice
    assert [name for name in (*table, "Bad", "−7", "−8") if name in notice] == []
    for result in model.explain(declined).results:
        assert len({reason.text for reason in result.reasons}) == len(result.reasons)
    (reason,) = model.explain([dict.fromkeys(model.features, -9)]).results[0].reasons
    assert "no credit file" in reason.text
    sample = declined[-50:].to_dict("records")
    changed = [
        row | plan.changes
        for row, each in zip(sample, model.recourse(sample).results, strict=True)
        for plan in each.plans
    ]
    assert len(changed) > 50
    assert {result.prediction for result in model.predict(changed).results} == {"Good"}
