"""A feature in no term keeps its key, with 0, and a row may leave it out by any way in."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from honam import Client, Registry
from honam.errors import InputError
from honam.reports.drift.report import drift
from honam.reports.holdout import Holdout
from honam.schema.target import Target
from tests.support.commands import honam
from tests.support.random_compact import compact_frame, random_compact
from tests.support.servers import Server

OPTIONAL = ["n1", "colour", "flag"]  # one of each type
TARGET = Target("y", "log-odds", ("no", "yes"), 0.5, "no")


@pytest.fixture(scope="module")
def whole():
    rows = compact_frame(np.random.default_rng(0), 200)
    return rows[(rows[["n0", "n2", "n3"]].abs().max(axis=1) < 2.5) & ~rows["n1"].abs().between(2.5, 7)]


@pytest.fixture(scope="module")
def short(whole):
    return whole.drop(columns=OPTIONAL)


@pytest.fixture(scope="module")
def model(whole):
    return random_compact(0, 3, TARGET, optional=OPTIONAL)[0].with_population(whole)


@pytest.fixture
def registry(model, whole):
    with Registry() as opened:
        holdout = Holdout(whole, np.arange(len(whole)) % 2.0, whole[["flag"]])
        opened.register("m", model, holdout=holdout)
        yield opened


def test_it_keeps_its_key_with_zero_and_is_never_a_reason(model, whole, short):
    for rows in (whole, short):
        for reference in ("all", "cutoff"):
            results = model.explain(rows, reference=reference).results
            for result in results:
                assert tuple(result.features) == tuple(result.attributions) == model.features
                assert {part[name] for part in (result.features, result.attributions) for name in OPTIONAL} == {0}
            assert {reason.feature for result in results for reason in result.reasons} == {"n0", "n2", "n3"}
    assert not np.any(model.shape("colour").contributions)


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
def test_frames_and_dicts_may_leave_it_out_with_no_warning(model, whole, short, device):
    model = replace(model, device=device)
    expected = model.explain(whole, strict=True, uncertainty=True).results
    mixed = [
        {name: cell for name, cell in row.items() if name not in OPTIONAL[: number % 4]}
        for number, row in enumerate(whole.to_dict("records"))
    ]
    respelt = short.rename(columns=str.upper)
    for rows in (short, short.to_dict("records"), mixed, respelt, respelt.to_dict("records")):
        answer = model.explain(rows, strict=True, uncertainty=True)
        assert answer.results == expected
        assert answer.warnings == []


def test_one_row_without_it_takes_the_short_path(model, whole, monkeypatch):
    expected = model.predict(whole).results[1:2]
    monkeypatch.delattr("honam.scoring.scorer.Scorer._score_batch")
    for count in range(len(OPTIONAL) + 1):
        assert model.predict(whole[1:2].drop(columns=OPTIONAL[:count]).to_dict("records")).results == expected


@pytest.mark.parametrize("as_rows", [list, pd.DataFrame])
def test_other_mistakes_are_still_named(model, short, as_rows):
    row = short.to_dict("records")[1]
    with pytest.raises(InputError, match="'n2' is absent"):
        model.predict(as_rows([{"n0": 0, "n1": 0, "n3": 0}]))
    for cell in ("banana", float("inf")):
        with pytest.raises(InputError, match="'n1'"):
            model.predict(as_rows([row | {"n1": cell}]))
    with pytest.raises(InputError, match="'n2'"):
        model.predict(as_rows([row | {"n2": float("inf")}]))
    misspelt = row | {"color": "red", "n1": 0, "flag": True}  # as many keys as a whole row
    assert [warning.code for warning in model.predict(as_rows([misspelt])).warnings] == ["extra_column"]


def test_it_stays_optional_in_a_masked_variant(model, whole, short):
    masked = model.mask(["n0", "colour"])
    assert masked.schema.optional == ("n1", "flag")
    answer = masked.explain(short.drop(columns="n0"))
    assert answer.results == masked.explain(whole).results
    assert answer.warnings == []


def test_drift_judges_it_on_the_rows_that_sent_it(model, whole, short):
    def by_feature(rows):
        return {each.feature: each for each in drift(model, rows).features}

    sent, absent = whole.to_dict("records"), short.to_dict("records")
    assert by_feature(absent).keys() == {"n0", "n2", "n3"}
    assert by_feature(sent + absent)["colour"] == by_feature(sent)["colour"]


def test_the_command_scores_a_file_without_it(registry, whole, short):
    whole.to_csv("whole.csv", index=False)
    short.to_csv("short.csv", index=False)
    outcome = honam("predict", "m", "short.csv", "--explain")
    assert outcome.out == honam("predict", "m", "whole.csv", "--explain").out
    assert "Warning" not in outcome.err
    assert not pd.read_csv(io.StringIO(outcome.out))["attribution.colour"].any()
    features = json.loads(honam("models", "show", "m").out)["schema"]["features"]
    assert [feature["name"] for feature in features if feature.get("optional")] == OPTIONAL


def test_every_route_answers_records_and_replays_without_it(registry, model, whole, short):
    expected, rows = model.predict(whole).results, short.dropna()[:3]
    scores = model.scores(rows)[:, 0].tolist()
    with Server(record_predictions=True) as server, Client(server.url) as client:
        for answer in (client.predict("m", short), client.predict("m", short[:1])):
            assert [result.features for result in answer.results] == [each.features for each in expected[: len(answer)]]
            assert answer.warnings == []
        record = client.audit_record(client.explain("m", rows).results[0].audit_id)
        assert record.inputs == rows.to_dict("records")[0]
        assert record.warnings == []

        tensors = [{"name": name, "datatype": "FP64", "shape": [3], "data": rows[name].tolist()} for name in rows]
        body = server.post("/v2/models/m/infer", json={"inputs": tensors, "outputs": [{"name": "score"}]}).json()
        assert body["outputs"][0]["data"] == scores
        assert body["parameters"]["warnings"] == "[]"
        for form, orient in (("dataframe_split", "split"), ("instances", "records"), ("inputs", "list")):
            request = {form: rows.to_dict(orient), "params": {"contributions": True}}
            found = server.post("/invocations?model=m", json=request).json()["predictions"]
            assert [result["score"] for result in found] == scores

        assert {each.feature for each in client.drift("m").features} == {"n0", "n2", "n3"}
        variant = client.mask("m", ["n0"], reason="r").id
        assert client.explain(variant, rows[["n2", "n3"]]).warnings == []
    assert registry.replay_all().matched == len(short) + 1 + 6 * len(rows)
