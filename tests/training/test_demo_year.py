import pytest

from honam_training.demo import CREDIT_REASON
from honam_training.demo_year import simulate_year


@pytest.mark.slow
def test_a_year_is_simulated_once_and_says_so_wherever_it_is_shown(registry, credit_model, credit_holdout):
    registry.register("credit", credit_model, holdout=credit_holdout, reason=CREDIT_REASON)
    registry.checkpoint()  # as a server would have
    assert simulate_year(registry).startswith("Simulated")
    assert simulate_year(registry).startswith("Nothing more")
    report, record = registry.performance("credit"), registry.search_audit(limit=1).items[0]
    assert (report.decisions, report.approved_outcome_share, report.declined_outcome_share) == (7800, 1, 0)
    alarms = {alarm.period for alarm in report.alarms} - {None}
    assert alarms
    assert alarms <= {period.period for period in report.periods[-4:]}
    notice = registry.notice(record.audit_id, copy="file")
    for text in (report.notes[0], registry.drift("credit").notes[0], notice):
        assert "simulated" in text.lower()
    assert [event.action for event in registry.audit_record(record.audit_id).history] == ["promoted", "trained"]
    assert registry.verify_audit(registry.checkpoint().text).problems == []
    assert registry.replay(record.audit_id).matches
    assert {alert.kind for alert in registry.alerts.list(status="open").items} == {"drift", "performance"}
    trial = registry.rollouts.show("credit")
    assert trial.rollout.summary == "credit@3 is running as a shadow, beside credit@1."
    assert trial.counts.shadowed == 13 * 150


def test_a_users_own_model_of_that_name_is_left_alone(stocked):
    history = stocked.history().items
    assert simulate_year(stocked).startswith("Nothing more")
    assert (stocked.history().items, stocked.search_audit().items) == (history, [])
