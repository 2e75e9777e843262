import json

import pytest

from honam import Client
from tests.support.commands import honam


def test_drift_reads_the_versions_own_records(server, credit):
    with Client(server.url) as client:
        assert "needs 100" in client.drift("credit").notes[0]
        client.explain("credit", credit[:300].assign(late_payments=3))
        client.explain("credit", credit[:50], record=False)
        report = client.drift("credit")
    assert report.records == 300
    assert report.features[0].feature == "late_payments"
    assert json.loads(honam("models", "drift", "credit", "--until", "2020-01-01", "--json").out)["records"] == 0
    assert "major" in honam("models", "drift", "credit").out


@pytest.mark.slow
def test_replay_against_another_version_says_who_would_flip(client, stocked, credit):
    rows = credit[:1100]
    before = client.explain("credit", rows, ids=list(rows.index)).to_frame()["prediction"]
    after = client.predict(stocked.mask("credit", ["sex"], reason="r").id, rows).to_frame()["prediction"]
    summary = client.replay_all(against="credit@2")
    assert summary == stocked.replay_all(against="credit@2")
    assert {item.id for item in summary.items} == set(rows.index[before != after])
    women, men = summary.groups["sex"]["female"], summary.groups["sex"]["male"]
    assert women.to_favourable == ((before != after) & (after == "repaid") & (rows["sex"] == "female")).sum() > 10
    assert men.to_unfavourable > 10 > men.to_favourable
    assert "sex = female" in honam("audit", "replay", "--against", "credit@2").out
    ages = client.replay_all(against="credit@2", by="age").groups["age"]
    assert len(ages) == 4
    for flips in ages.values():
        assert 200 < flips.records < 350
    lacking = client.replay(client.explain("credit@2", rows[:1]).results[0].audit_id, against="credit@1")
    assert lacking.matches is False
    assert lacking.flipped is False
    assert lacking.error["feature"] == "sex"
