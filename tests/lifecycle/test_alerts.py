from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from honam.errors import ConflictError, NotFoundError
from honam.storage.alerts import Finding, settle_check
from honam.storage.schedule import run_if_due
from honam.storage.sql_schema import alerts, audit_records, check_schedule, webhook_outbox
from honam_training.decisions import record_decisions
from honam_training.simulated import simulated_credit
from tests.support.rollouts import applications

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def kinds(registry):
    return [alert.kind for alert in registry.alerts.check().items]


def everything_sent(registry):
    with registry.database.transaction() as connection:
        return "".join(connection.scalars(select(webhook_outbox.c.body)))


@pytest.mark.slow
def test_drift_is_one_alert_until_it_is_acknowledged_and_after(stocked_api):
    api, (rows, ids, _) = stocked_api, applications(300, debt_growth=1.8)
    api.explain("credit", rows, ids=ids)
    (alert,) = api.alerts.check().items
    assert (alert.kind, alert.name, alert.model, alert.status) == ("drift", "credit", "credit@1", "open")
    assert "'debt_ratio'" in alert.message
    assert (kinds(api), api.alerts.list("credit", status="open").items) == ([], [alert])
    seen = api.alerts.acknowledge(alert.id, reason="A new channel")
    assert (seen.status, seen.reason, "tester" in seen.acknowledged_by) == ("acknowledged", "A new channel", True)
    assert api.history("credit").items[0].descriptions == [f"Acknowledged alert {alert.id} (drift)"]
    assert (kinds(api), api.alerts.list(status="open").items) == ([], [])
    with pytest.raises(ConflictError):
        api.alerts.acknowledge(alert.id, reason="Again")
    with pytest.raises(NotFoundError):
        api.alerts.acknowledge(99, reason="r")


def test_a_cause_is_news_again_only_after_a_quiet_day(registry):
    def check(*found):
        with registry.database.change() as connection:
            return len(settle_check(connection, "log", None, found))

    finding = Finding("Something")
    assert [check(finding), check(finding), check(), check(finding), check()] == [1, 0, 0, 0, 0]
    assert registry.alerts.list().items[0].cleared_at
    with registry.database.transaction() as connection:
        connection.execute(update(alerts).values(cleared_at=datetime.now(UTC) - timedelta(hours=25)))
    assert [check(finding), check(finding, Finding("More", detail="more"))] == [1, 1]


@pytest.mark.slow
@on_sqlite
def test_worse_outcomes_and_a_fallen_ratio_raise_alerts_that_name_nobody(stocked):
    rows, ids, outcomes = applications(1500)
    for row in rows:
        row["late_payments"] += 2 * (row["sex"] == "female")
    stocked.explain("credit", rows, ids=ids)
    stocked.add_outcomes("credit", outcomes)
    assert sorted(kinds(stocked)) == ["drift", "group_ratio", "performance"]
    assert "person-" not in everything_sent(stocked)


def test_a_log_that_does_not_verify_is_an_alert_without_the_decision(stocked, applicant):
    audit_id = stocked.explain("credit", [applicant], ids=["ana"]).results[0].audit_id
    stocked.checkpoint()
    assert kinds(stocked) == []
    with stocked.database.transaction() as connection:
        connection.execute(update(audit_records).values(score=9))
    assert kinds(stocked) == ["log"]
    assert "1 altered" in everything_sent(stocked)
    assert audit_id not in everything_sent(stocked)


@on_sqlite
def test_decisions_that_nobody_seals_are_an_alert_unless_sealing_has_just_been_at_work(stocked, monkeypatch):
    record_decisions(stocked, "credit", simulated_credit(1), ["a"], datetime.now(UTC) - timedelta(hours=1))
    assert stocked.alerts.check().items == []
    record_decisions(stocked, "credit", simulated_credit(1), ["b"], datetime.now(UTC) - timedelta(hours=1))
    monkeypatch.setattr("honam.lifecycle.checks.MAX_UNSEALED_TIME", timedelta(0))
    assert "not being sealed" in stocked.alerts.check().items[0].message


def test_each_turn_of_a_check_goes_to_one_of_many(registry):
    def try_turn(_):
        return run_if_due(registry.database, "drift", lambda: None, interval=600, duty=1)

    for _ in range(2):
        with ThreadPoolExecutor(6) as pool:
            assert sum(pool.map(try_turn, range(12))) == 1
        with registry.database.transaction() as connection:
            connection.execute(update(check_schedule).values(due_at=datetime.now(UTC)))


@pytest.mark.long
@on_sqlite
def test_twenty_unshifted_runs_raise_at_most_one_alert_between_them(registry, credit_model, credit_holdout):
    """Each has a harmless canary, and is checked four times as its decisions and outcomes come in."""
    raised = []
    for run in range(20):
        name, (rows, ids, outcomes) = f"run{run}", applications(1200, seed=100 + run)
        registry.register(name, credit_model, holdout=credit_holdout)
        registry.rollouts.start(registry.set_threshold(name, 0.49, reason="r").id, percent=10, reason="r")
        for start, end in ((0, 120), (120, 300), (300, 600), (600, 1200)):
            registry.explain(name, rows[start:end], ids=ids[start:end])
            registry.add_outcomes(name, outcomes[start:end])
            raised += registry.alerts.check().items
        registry.rollouts.stop(name)
        registry.prune_audit(timedelta(0))  # so that the next run does not check this one again
    assert len(raised) <= 1, raised
