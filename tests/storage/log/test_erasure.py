"""Erasing, pruning and withdrawing leave a log that verifies."""

from datetime import timedelta
from pathlib import Path

import pytest

from honam.errors import ConflictError, InputError, NotFoundError
from honam.storage.audit_search import caller_digest
from tests.support.commands import honam, refusal
from tests.support.sealed_log import faults, run_sql


def test_one_person_is_erased_and_the_event_does_not_hold_their_id(stocked, decided):
    kept = stocked.checkpoint().text
    assert "1 record(s) and 2 outcome(s) would be" in honam("audit", "erase", "--id", "person-4", "--dry-run").out
    assert "holds the person's id" in refusal("audit", "erase", "--id", "person-4", "--reason", "Asked by Person-4.")
    assert "holds the person's id" in refusal("audit", "erase", "--audit-id", decided[4], "--reason", "person-4")
    assert "takes a reason" in refusal("audit", "erase", "--id", "person-4")
    honam("audit", "erase", "--id", "person-4", "--reason", "Request 12")
    assert {record.audit_id for record in stocked.audit_records()} == {*decided} - {decided[4]}
    event, found = stocked.history().items[0], stocked.verify_audit(kept)
    assert (event.action, event.actor, event.reason) == ("erased", "tester", "Request 12")
    assert not any(text in repr(event) for text in ("person-4", caller_digest("person-4"), decided[4]))
    assert (found.problems, found.erased, found.intact["decision"]) == ([], 3, 5)
    assert run_sql(stocked, "SELECT count(*) FROM log_entries WHERE salt IS NULL") == [(3,)]
    assert stocked.erase("person-4", reason="Again").records == 0
    assert stocked.history().items[0] == event


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_sqlites_files_hold_nothing_of_them(stocked, decided):
    def files():
        return b"".join(path.read_bytes() for path in Path().glob("registry.db*"))

    ((record, salt),) = run_sql(
        stocked,
        "SELECT compressed, salt FROM audit_records JOIN log_entries ON subject = sequence WHERE audit_id = :own",
        own=decided[1],
    )
    traces = record[-40:], salt, caller_digest("person-1").encode()
    assert all(trace in files() for trace in traces)
    stocked.erase("person-1", reason="r")
    assert not any(trace in files() for trace in traces)


def test_an_id_under_several_names_may_be_several_people(stocked_api, credit_model, applicant):
    api = stocked_api
    for name in ("cards", "cars"):
        api.register(name, credit_model)
    for name in ("credit", "cards", "cars"):
        api.explain(name, [applicant], ids=[7])
    nameless = api.explain("credit", [applicant]).results[0].audit_id
    with pytest.raises(ConflictError, match="cards, cars, credit"):
        api.erase(7, reason="r")
    with pytest.raises(InputError, match="either an id or an audit id"):
        api.erase(all_models=True, reason="r")
    assert api.erase("7", model="cards", reason="r").models == ["cards"]
    assert api.erase(7, all_models=True, reason="r").records == 2
    assert api.erase(audit_id=nameless, reason="r").records == 1
    api.checkpoint()
    assert (api.search_audit().items, faults(api)) == ([], set())


def test_an_erasure_that_is_not_sealed_or_is_widened_is_a_removal(stocked, decided, monkeypatch):
    monkeypatch.setattr("honam.storage.log.sealing.WAIT_SECONDS", 0.1)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("HONAM_SIGNING_KEY", "absent.pem")
        stocked.erase("person-1", reason="r")
    assert faults(stocked) == {("removed", f"decision {decided[1]}")}
    stocked.checkpoint()
    assert faults(stocked) == set()
    ((other,),) = run_sql(stocked, "SELECT sequence FROM audit_records WHERE audit_id = :own", own=decided[2])
    run_sql(
        stocked,
        f"UPDATE events SET details = replace(details, ']', ',{other}]') WHERE action = 'erased'",
        f"DELETE FROM audit_records WHERE sequence = {other}",
    )
    assert ("removed", f"decision {decided[2]}") in faults(stocked)


def test_a_cursor_at_an_erased_record_goes_on(stocked, decided, applicant):
    cursor = stocked.audit_feed().cursor
    stocked.erase("person-5", reason="r")
    stocked.explain("credit", [applicant], ids=["next"])
    assert [record.id for record in stocked.audit_feed(cursor=cursor).items] == ["next"]
    assert faults(stocked) == set()


def test_a_prune_and_a_deleted_version_verify_and_excuse_nothing_later(stocked, decided, applicant):
    stocked.delete(stocked.set_threshold("credit", 0.3, reason="r").id, reason="Not needed")
    assert stocked.prune_audit(timedelta(0), reason="Retention") == 6
    later = stocked.explain("credit", [applicant]).results[0].audit_id
    found = stocked.verify_audit()
    assert (found.problems, found.pruned, found.erased) == ([], 9, 0)
    run_sql(stocked, "DELETE FROM audit_records")
    assert faults(stocked) == {("removed", f"decision {later}")}


def test_an_outcome_is_withdrawn_and_can_be_sent_again(stocked, decided):
    def outcomes():
        return [(each.outcome, each.replaced_at is None) for each in stocked.audit_record(decided[4]).outcomes]

    assert (
        "1 outcome(s) withdrawn"
        in honam("outcomes", "withdraw", "credit", "--id", "person-4", "--reason", "Mix-up").out
    )
    assert outcomes() == [(None, False), ("default", False), ("repaid", False)]
    assert (stocked.performance("credit").rows, faults(stocked)) == (1, set())
    assert "Withdrawn, as reported" in stocked.notice(decided[4], copy="file")
    assert stocked.history().items[0].reason == "Mix-up"
    with pytest.raises(NotFoundError, match="has no outcome"):
        stocked.withdraw_outcome("credit", "person-4", reason="Again")
    assert stocked.add_outcomes("credit", [{"id": "person-4", "outcome": "repaid"}]).added == 1
    assert (outcomes()[0], faults(stocked)) == (("repaid", True), set())
