from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import func, select

from honam.errors import InputError, NotFoundError
from honam.storage.sql_schema import audit_outcomes
from honam_training.decisions import record_decisions

MARCH = datetime(2026, 3, 1, tzinfo=UTC)
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def decide(stocked_api, registry, credit):
    def decide(*ids, model="credit"):
        return [record.audit_id for record in record_decisions(registry, model, credit[: len(ids)], ids, MARCH)]

    return decide


def send(registry, *pairs):
    """The counts: added, unchanged, corrected, with no decision, and missing."""
    return astuple(registry.add_outcomes("credit", [{"id": id, "outcome": outcome} for id, outcome in pairs]))[:5]


def outcomes(registry, audit_ids):
    return [[each.outcome for each in registry.audit_record(audit_id).outcomes] for audit_id in audit_ids]


def stored(registry):
    with registry.database.transaction() as connection:
        return connection.scalar(select(func.count()).select_from(audit_outcomes))


def test_sending_twice_changes_nothing_and_a_correction_keeps_what_it_replaces(stocked_api, decide):
    ids = decide("a", 7, "c")
    records = stocked_api.search_audit().items
    batch = ("a", "default"), ("7", " Repaid"), ("a", "DEFAULT"), ("nobody", "repaid"), ("c", None)
    assert send(stocked_api, *batch) == (2, 1, 0, 1, 1)
    assert send(stocked_api, *batch) == (0, 3, 0, 1, 1)
    assert send(stocked_api, ("a", "repaid")) == (0, 0, 1, 0, 0)
    assert outcomes(stocked_api, ids) == [["repaid", "default"], ["repaid"], []]
    current, replaced = stocked_api.audit_record(ids[0]).outcomes
    assert (current.actor, current.replaced_at, replaced.replaced_at) == ("tester", None, current.time)
    assert stocked_api.search_audit().items == records


def test_an_id_with_several_decisions_gives_each_versions_latest_its_outcome_and_keeps_to_those(stocked_api, decide):
    stocked_api.set_threshold("credit", 0.3, reason="A challenger")
    ids = [*decide("a"), *decide("a", model="credit@2"), *decide("a")]
    assert stocked_api.add_outcomes("credit", [{"id": "a", "outcome": "default"}]).several_decisions == 1
    ids += decide("a")
    assert send(stocked_api, ("a", "default")) == (0, 1, 0, 0, 0)
    assert outcomes(stocked_api, ids) == [[], ["default"], ["default"], []]
    assert stocked_api.add_outcomes("credit", [{"audit_id": ids[3], "outcome": "repaid"}]).added == 1
    assert send(stocked_api, (ids[0], "repaid")) == (1, 0, 0, 0, 0)
    assert outcomes(stocked_api, ids) == [["repaid"], ["default"], ["default"], ["repaid"]]


def test_a_second_outcome_for_an_id_with_a_second_decision_never_replaces_the_first(stocked_api, decide):
    ids = decide("a", "b")
    send(stocked_api, ("a", "repaid"))
    ids += decide("a")
    with pytest.raises(InputError, match="audit id") as refusal:
        send(stocked_api, ("b", "repaid"), ("a", "default"))
    assert (refusal.value.code, refusal.value.row) == ("ambiguous_outcome", 1)
    assert stocked_api.add_outcomes("credit", [{"id": "a", "outcome": "repaid"}]).decided_since == 1
    assert outcomes(stocked_api, ids) == [["repaid"], [], []]
    send(stocked_api, (ids[2], "default"))
    assert outcomes(stocked_api, ids) == [["repaid"], [], ["default"]]


@sqlite_only
def test_nor_does_it_where_a_new_version_made_the_second_decision(stocked_api, decide):
    stocked_api.set_threshold("credit", 0.3, reason="The next version")
    ids = decide("a")
    send(stocked_api, (ids[0], "repaid"))
    ids += decide("a", model="credit@2")
    with pytest.raises(InputError, match="audit id"):
        send(stocked_api, ("a", "default"))
    assert outcomes(stocked_api, ids) == [["repaid"], []]


@sqlite_only
def test_an_iterator_of_tables_and_rows_is_one_batch(stocked_api, decide):
    ids = decide("a", "b", "c")
    parts = [pd.DataFrame({"id": ["a", "b"], "outcome": "repaid"}), {"id": "c", "outcome": "default"}]
    with pytest.raises(InputError, match="Row 3: 'a' has the outcome 'default' here"):
        stocked_api.add_outcomes("credit", iter([*parts, {"id": "a", "outcome": "default"}]))
    assert stocked_api.add_outcomes("credit", iter(parts)).added == 3
    assert outcomes(stocked_api, ids) == [["repaid"], ["repaid"], ["default"]]


@sqlite_only
@pytest.mark.parametrize("ids", [["same"] * 5, None])
def test_one_applicant_sent_five_times_is_one_person(stocked, applicant, ids):
    results = stocked.explain("credit", [applicant] * 5, ids=ids).results
    stocked.add_outcomes("credit", [{"audit_id": result.audit_id, "outcome": "default"} for result in results])
    report = stocked.performance("credit")
    assert (report.rows, report.metrics, report.calibration, report.periods[0].metrics) == (5, {}, [], {})
    assert report.fairness.columns[0].groups == []


def test_another_models_decision_is_not_matched(stocked_api, decide, credit_model):
    stocked_api.register("other", credit_model)
    [audit_id] = decide("a", model="other")
    counts = stocked_api.add_outcomes("credit", [{"id": each, "outcome": "default"} for each in ("a", audit_id, "\0")])
    assert counts.no_decision_ids == ["a", audit_id, "\0"]
    with pytest.raises(NotFoundError):
        stocked_api.add_outcomes("absent", [])


@sqlite_only
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"id": "b", "outcome": "defualt"}, "'defualt' is not one of the labels"),
        ({"id": "b", "outcome": 1}, "1 is not one of the labels"),
        ({"id": "b", "outcome": ["default"]}, "expected a category"),
        ({"id": "a", "outcome": "repaid"}, "'a' has the outcome 'repaid' here, and 'default'"),
        ({"id": " ", "outcome": "repaid"}, "the id is missing"),
        ({"id": 1.2345678901234567e17, "outcome": "repaid"}, "kept all its digits"),
        ({"id": np.float32(2**25), "outcome": "repaid"}, "kept all its digits"),
        ({"id": True, "outcome": "repaid"}, "an id is text"),
        ({"id": "b", "label": "repaid"}, "has no 'outcome'"),
    ],
)
def test_one_bad_outcome_stores_none(registry, stocked_api, decide, monkeypatch, row, cause):
    monkeypatch.setattr("honam.lifecycle.outcomes.BATCH", 1)
    decide("a", "b")
    with pytest.raises(InputError, match=cause) as refusal:
        stocked_api.add_outcomes("credit", [{"id": "a", "outcome": "default"}, row])
    assert refusal.value.row == 1
    assert stored(registry) == 0


@sqlite_only
def test_faults_that_only_the_decisions_show_store_nothing_either(
    registry, stocked_api, decide, credit_model, monkeypatch
):
    monkeypatch.setattr("honam.lifecycle.outcomes.BATCH", 1)
    relabelled = replace(credit_model, target=replace(credit_model.target, classes=("good", "bad"), favourable="good"))
    stocked_api.register("credit", relabelled)
    [audit_id], _ = decide("a"), decide("b", model="credit@2")
    with pytest.raises(InputError, match="credit@2 made this decision"):
        send(stocked_api, ("a", "default"), ("b", "default"))
    with pytest.raises(InputError, match="in another row"):
        send(stocked_api, ("a", "default"), (audit_id, "repaid"))
    assert stored(registry) == 0
    assert send(stocked_api, ("a", "default"), (audit_id, "default"), ("b", "bad")) == (2, 1, 0, 0, 0)


@sqlite_only
def test_whole_numbers_that_a_frame_made_into_floats_still_match(stocked_api, decide):
    decide(12, "007")
    counts = stocked_api.add_outcomes("credit", pd.DataFrame({"id": [12.0, 7.0], "outcome": "default"}))
    assert counts.no_decision_ids == ["7"]


@sqlite_only
def test_a_float_written_as_text_matches_its_whole_number_unless_it_is_an_id_itself(stocked_api, decide):
    ids = decide(12, "3", "3.0", 12345678901234568)
    assert send(stocked_api, ("12.0", "default"), ("3.0", "repaid"), ("12345678901234568.0", "repaid")) == (
        2,
        0,
        0,
        1,
        0,
    )
    assert outcomes(stocked_api, ids) == [["default"], [], ["repaid"], []]
    with pytest.raises(InputError, match="in another row"):
        send(stocked_api, ("12.0", "default"), ("12", "repaid"))


def test_senders_who_race_add_each_outcome_once(stocked_api, decide):
    decide(*range(40))
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda _: send(stocked_api, *((id, "default") for id in range(40))), range(4))
    assert sorted(added for added, *_ in counts) == [0, 0, 0, 40]


def test_a_prune_takes_a_decisions_outcomes_with_it_and_frees_its_version(registry, stocked_api, decide, credit_model):
    stocked_api.register("credit", credit_model)
    decide("a", model="credit@2")
    send(stocked_api, ("a", "default"))
    stocked_api.prune_audit(timedelta(0))
    assert stored(registry) == 0
    stocked_api.delete("credit@2", reason="Unused")
