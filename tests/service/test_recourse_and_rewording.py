"""The client gives what the registry gives."""

import threading

import pytest

from honam import Client, Model, Wording
from honam.errors import ForbiddenError, InputError, LimitError
from tests.support.servers import Server

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

CHANGEABLE = {"debt_ratio": {"direction": "decreasing", "min": 0.2}, "has_guarantor": {}}


@sqlite_only
def test_recourse_is_the_same_by_every_way_in_and_is_not_recorded(server, stocked, credit):
    rows = credit[4000:4040].drop(columns="outcome")
    rows.loc[4000, ["late_payments", "income", "debt_ratio", "has_guarantor", "sex", "years_employed"]] = (
        6,
        9000,
        0.21,
        True,
        "female",
        0,
    )
    expected = stocked.recourse("credit", rows, CHANGEABLE, ids=rows.index)
    assert {result.status for result in expected.results} == {"favourable", "found", "none"}
    with Client(server.url) as client:
        assert client.recourse("credit", rows, CHANGEABLE, ids=rows.index) == expected
        with pytest.raises(InputError, match="'sex' is protected"):
            client.recourse("credit", rows, ["sex"])
        with pytest.raises(InputError, match="must be finite"):
            client.recourse("credit", rows, {"income": {"max": float("nan")}})
        with pytest.raises(LimitError, match="HONAM_MAX_RECOURSE_ROWS"):
            client.recourse("credit", credit[:101], CHANGEABLE)
    assert stocked.search_audit().items == []


@sqlite_only
def test_a_search_does_not_hold_up_other_requests(server, applicant, monkeypatch):
    has_started, may_end, search = threading.Event(), threading.Event(), Model.recourse

    def slow_search(*arguments, **options):
        has_started.set()
        assert may_end.wait(60)
        return search(*arguments, **options)

    monkeypatch.setattr(Model, "recourse", slow_search)
    body, answers = {"model": "credit", "rows": [applicant]}, []
    asker = threading.Thread(
        target=lambda: answers.append(server.post("/recourse", json=body | {"changeable": CHANGEABLE}))
    )
    asker.start()
    assert has_started.wait(60)
    assert server.post("/predict", json=body, timeout=30).status_code == 200
    may_end.set()
    asker.join()
    assert answers[0].json()["results"][0].keys() >= {"plans", "nearest", "status"}


@sqlite_only
def test_recourse_is_a_what_if(stocked, applicant):
    key = stocked.keys.create("app", ["predict"])
    with Server(what_if_needs_admin=True) as server, Client(server.url, key) as client, pytest.raises(ForbiddenError):
        client.recourse("credit", [applicant], CHANGEABLE)


@pytest.mark.slow
def test_a_rewording_is_a_variant_with_the_same_scores_whose_parent_still_replays(server, stocked, credit_holdout):
    wordings = {
        "income": Wording("Too little to repay", "MEANS"),
        "debt_ratio": {"text": "Too little to repay", "code": "MEANS"},
    }
    options = {
        "value_reasons": [{"feature": "late_payments", "from": 1, "code": "LATE", "text": "Late"}],
        "max_reasons": 2,
    }
    rows = credit_holdout.rows
    with Client(server.url) as client:
        before = client.explain("credit", rows[:20])
        assert client.reword("credit", wordings, **options, dry_run=True) == stocked.reword(
            "credit", wordings, **options, dry_run=True
        )
        variant = client.reword("credit", wordings, **options, reason="For letters")
        after = client.explain(variant.id, rows[:20])
        assert not stocked.reword("credit", wordings, **options, reason="Again").created
        with pytest.raises(InputError, match="limits already"):
            client.reword(variant.id, wordings, max_reasons=2, reason="Again")
    assert [result.score for result in after.results] == [result.score for result in before.results]
    assert after.to_frame().drop(columns="audit_id").equals(stocked.load(variant.id).explain(rows[:20]).to_frame())
    assert stocked.replay_all().matched == 40

    declines = [result for result in stocked.load(variant.id).explain(rows).results if result.prediction == "default"]
    means = next(count for count in variant.reason_counts if count.code == "MEANS")
    assert (means.before, means.after) == (0, sum("MEANS" in [r.code for r in each.reasons] for each in declines))
    described = stocked.describe(variant.id)
    assert (described.origin, described.reason_settings["max_reasons"]) == ("reworded", 2)
    assert "Worded income as “Too little to repay”, with the code MEANS" in stocked.card(variant.id)


@sqlite_only
def test_a_rewording_adds_to_its_parent_unless_it_starts_from_scratch(server, stocked, applicant):
    late, young = {"feature": "late_payments", "from": 1, "text": "Late"}, {"feature": "age", "to": 21, "text": "Young"}
    with Client(server.url) as client:
        client.reword("credit", {"income": Wording("Low", "INC")}, value_reasons=[late], reason="First")
        client.reword("credit@2", {"income": "Too low"}, value_reasons=[young], changeable=["income"], reason="Second")
        client.reword("credit@3", value_reasons=[young], from_scratch=True, reason="Third")
        assert client.recourse("credit@4", [applicant]) == stocked.recourse("credit@4", [applicant], ["income"])
    added = stocked.load("credit@3")
    assert added.wordings == {"income": Wording("Too low", "INC")}
    assert [reason.text for reason in added.reason_rules.value_reasons] == ["Young", "Late"]
    assert stocked.describe("credit@4").derivation["descriptions"] == [
        "Dropped the wording of income",
        "Dropped the wording of late_payments from 1",
    ]
