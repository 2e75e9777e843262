import re
from pathlib import Path
from threading import Event

import pytest
from sqlalchemy import update

from honam import Client
from honam.lifecycle.shadow import Shadow
from honam.scoring.scorer import Scorer
from honam.storage.sql_schema import versions
from tests.support.rollouts import applications
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

RULES = Path(__file__).parents[2] / "deploy/prometheus-rules.yml"


def scores(server, rows, ids, route="/explain", **fields):
    answer = server.post(route, json={"model": "credit", "rows": rows, "ids": ids, **fields}).raise_for_status().json()
    return answer["model"], [result["score"] for result in answer["results"]]


def counts_once(registry, condition):
    return eventually(lambda: condition(counts := registry.rollouts.show("credit").counts) and counts, seconds=30)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"shadow": True}, {"percent": 100}])
@pytest.mark.parametrize("fault", ["file", "scorer"])
def test_a_broken_challenger_changes_no_answer(stocked, options, fault, monkeypatch):
    rows, ids, _ = applications(4)
    expected = "credit@1", [result.score for result in stocked.predict("credit", rows).results]
    stocked.rollouts.start(stocked.mask("credit", ["sex"], reason="r").id, reason="r", **options)
    if fault == "file":
        with stocked.database.transaction() as connection:
            connection.execute(update(versions).filter_by(version=2).values(model_file=b"damaged"))
    else:
        evaluate = Scorer._evaluate
        monkeypatch.setattr(
            Scorer, "_evaluate", lambda own, *more: evaluate(own, *more) if len(own._feature_names) != 8 else 1 / 0
        )
    with Server() as server:
        assert scores(server, rows, ids) == expected
        eventually(lambda: 'kind="dropped",model="credit"} 4.0' in server.get("/metrics").text, seconds=30)
        assert ('kind="kept",model="credit"} 4.0' in server.get("/metrics").text) == ("percent" in options)


@pytest.mark.slow
def test_a_shadow_that_cannot_keep_up_drops_rows_and_counts_them(stocked, monkeypatch):
    def held_up(*arguments):
        has_begun.set()
        assert may_go.wait(60)
        return run(*arguments)

    run, has_begun, may_go, (rows, ids, _) = Shadow.run, Event(), Event(), applications(100)
    monkeypatch.setattr(Shadow, "run", held_up)
    monkeypatch.setattr("honam_service.shadowing.MAX_WAITING_BYTES", 50_000)
    stocked.rollouts.start(stocked.mask("credit", ["sex"], reason="r").id, shadow=True, reason="r")
    with Server() as server:
        first = scores(server, rows, ids)
        assert has_begun.wait(30)
        assert [scores(server, rows, ids) for _ in range(5)] == [first] * 5
        may_go.set()
        counts = counts_once(stocked, lambda own: own.shadowed + own.dropped == 600)
    assert (counts.champion, counts.shadowed, counts.dropped) == (600, 300, 300)


@pytest.mark.slow
def test_a_table_in_parts_keeps_each_ids_version_and_a_pinned_request_stays(stocked, monkeypatch):
    rows, ids, _ = applications(700)
    stocked.rollouts.start(stocked.set_threshold("credit", 0.4, reason="r").id, percent=50, reason="r")
    with Server() as server, Client(server.url) as client:
        whole = client.explain("credit", rows, ids=ids, record=False)
        assert scores(server, rows, ids, version=1)[0] == "credit@1"
        counts = counts_once(stocked, lambda own: own.shadowed == 700)
        assert (counts.champion, counts.challenger) == (700, 0)
        for size in (300, 1):
            monkeypatch.setattr("honam.api.parts.MAX_REQUEST_ROWS", size)
            some = slice(700 if size > 1 else 12)
            parts = client.explain("credit", rows[some], ids=ids[some], record=False)
            assert [(each.id, each.model) for each in parts.results] == [
                (each.id, each.model) for each in whole.results[some]
            ]
            assert parts.model == "credit@1"


@pytest.mark.slow
def test_refused_inputs_are_an_alert_and_the_example_rules_use_real_metrics(stocked, server, applicant):
    stocked.rollouts.start(stocked.set_threshold("credit", 0.4, reason="r").id, percent=50, reason="r")
    eventually(lambda: "honam_canary_percent{" in server.get("/metrics").text)
    for number in range(60):
        row = applicant | {"housing": "secret place"} if number % 4 == 0 else applicant
        server.post("/predict", json={"model": "credit", "rows": [row], "ids": [number]})
        server.post("/explain", json={"model": "credit", "rows": [{}], "record": False})
    counts_once(stocked, lambda own: own.champion + own.challenger == 45)
    (alert,) = stocked.alerts.check().items
    assert re.fullmatch("15 of 60 requests to credit .* most often for 'housing'.", alert.message)
    text = server.get("/metrics").text
    assert 'honam_open_alerts{kind="refused_inputs",model="credit"} 1.0' in text
    assert all(f"# TYPE {name} " in text for name in re.findall(r"honam_\w+", RULES.read_text()))
    stocked.alerts.acknowledge(alert.id, reason="r")
    assert "honam_open_alerts{" not in server.get("/metrics").text
