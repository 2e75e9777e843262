import re
from dataclasses import replace

import pytest
from sqlalchemy import func, select, update

from honam import HONAMClassifier, Registry
from honam.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from honam.storage.sql_schema import shadow_results, versions
from tests.support.people import team_of
from tests.support.rollouts import AGAINST_WOMEN, applications
from tests.support.servers import eventually

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(scope="module")
def narrow_model(credit):
    """It reads neither `sex` nor `income`."""
    estimator = HONAMClassifier(order=1, positive="default", favourable="repaid", random_state=0)
    return estimator.fit(credit[["debt_ratio", "late_payments"]][:1000], credit["outcome"][:1000]).model_


def deciders(api, rows, ids, **options):
    return [result.model for result in api.predict("credit", rows, ids=ids, **options).results]


def stored_shadows(registry):
    with registry.database.transaction() as connection:
        return connection.scalar(select(func.count()).select_from(shadow_results))


@pytest.mark.slow
def test_a_shadow_changes_no_answer_and_its_report_is_of_the_same_decisions(stocked_api):
    api, (rows, ids, outcomes) = stocked_api, applications(400)
    masked = api.mask("credit", ["sex"], reason="r").id
    before = api.explain("credit", rows, ids=ids, record=False)
    api.rollouts.start(masked, shadow=True, reason="r")
    assert api.explain("credit", rows, ids=ids, record=False) == before
    results = api.explain("credit", rows, ids=ids).results
    assert [replace(result, audit_id=None) for result in results] == before.results
    eventually(lambda: api.rollouts.show("credit").counts.shadowed == 400)
    api.add_outcomes("credit", outcomes)

    report, theirs = api.rollouts.show("credit"), api.predict(masked, rows).results
    pairs = [(ours.prediction, other.prediction) for ours, other in zip(results, theirs, strict=True)]
    flipped = report.comparison["flipped"]
    assert (flipped["to_favourable"], flipped["to_unfavourable"]) == (
        pairs.count(("default", "repaid")),
        pairs.count(("repaid", "default")),
    )
    assert report.comparison["after"]["approval_rate"] == pytest.approx(sum(new == "repaid" for _, new in pairs) / 400)
    assert [terms[0]["term"] for terms in (report.behind_favourable, report.behind_unfavourable)] == ["sex", "sex"]
    assert report.champion.metrics["auroc"] == pytest.approx(api.performance("credit").metrics["auroc"])
    low, high = report.challenger.intervals["auroc"]
    assert low < report.comparison["after"]["metrics"]["auroc"] < high
    shadow = api.audit_record(results[7].audit_id).shadow
    assert (shadow.model, shadow.prediction, shadow.score) == (
        masked,
        theirs[7].prediction,
        pytest.approx(theirs[7].score),
    )
    assert (len(list(api.audit_records())), api.performance(masked).decisions) == (400, 0)
    assert masked not in api.notice(results[7].audit_id, copy="file")


def test_a_shadow_gets_the_inputs_that_the_champion_ignores_and_is_erased_with_the_person(
    registry, narrow_model, credit_model, credit_holdout
):
    registry.register("credit", narrow_model)
    registry.register("credit", credit_model, holdout=credit_holdout)
    registry.rollouts.start("credit@2", shadow=True, reason="r")
    rows, ids, _ = applications(60)
    rows[0] = {name: cell for name, cell in rows[0].items() if name != "income"}
    rows[1] = {name.upper(): cell for name, cell in rows[1].items()} | {"note": "private"}
    results = registry.explain("credit", rows, ids=ids).results
    report = registry.rollouts.show("credit")
    assert (report.counts.shadowed, report.counts.refused, report.comparison["rows"]) == (59, 1, 59)
    assert report.comparison["after"]["fairness"]["columns"][0]["column"] == "sex"
    record = registry.audit_record(results[1].audit_id)
    assert record.shadow.score == pytest.approx(credit_model.scores(rows[1:2]).item())
    assert set(record.inputs) == {"DEBT_RATIO", "LATE_PAYMENTS"}
    assert set(record.shadow.other_inputs) == set(rows[1]) - {"note", *record.inputs}

    registry.erase(ids[1], reason="Asked to be")
    assert stored_shadows(registry) == registry.rollouts.show("credit").comparison["rows"] == 58
    registry.rollouts.stop("credit")
    registry.rollouts.start("credit@2", shadow=True, reason="Again")
    registry.alerts.check()
    assert stored_shadows(registry) == 0


@on_sqlite
def test_a_canary_takes_its_share_of_ids_and_a_greater_share_moves_nobody_back(stocked_api):
    api, (rows, ids, _) = stocked_api, applications(1000)
    challenger = api.set_threshold("credit", 0.4, reason="r").id
    taken = {}
    for percent in (10, 50, 100):
        api.rollouts.start(challenger, percent=percent, reason="r")
        taken[percent] = {
            each for each, model in zip(ids, deciders(api, rows, ids), strict=True) if model == challenger
        }
    assert taken[10] < taken[50] < taken[100] == set(ids)
    assert (len(taken[10]), len(taken[50])) == (pytest.approx(100, abs=30), pytest.approx(500, abs=50))

    api.rollouts.start(challenger, percent=10, reason="r")
    assert deciders(api, rows[:50], list(range(50))) == deciders(api, rows[:50], list(map(str, range(50))))
    mixed, alone = api.predict("credit", rows, ids=ids), api.predict("credit", rows[:1], ids=[min(taken[10])])
    assert (mixed.model, mixed.threshold, alone.model, alone.threshold) == ("credit@1", 0.5, challenger, 0.4)
    assert {(result.model, result.threshold) for result in mixed.results} == {("credit@1", 0.5), (challenger, 0.4)}
    assert set(deciders(api, rows, None)) == {"credit@1"}
    assert api.predict("credit@1", rows[:1], ids=[min(taken[10])]).model == "credit@1"
    api.rollouts.stop("credit")
    assert api.predict("credit", rows, ids=ids) == api.predict("credit@1", rows, ids=ids)


def test_each_row_under_a_canary_is_its_own_versions_and_is_recorded_so(registry, narrow_model, credit_model):
    registry.register("credit", narrow_model)
    registry.register("credit", credit_model)
    registry.rollouts.start("credit@2", percent=50, reason="Half")
    rows, ids, _ = applications(40)
    chosen = [row for row, model in enumerate(deciders(registry, rows, ids)) if model == "credit@2"]
    del rows[chosen[0]]["income"]
    rows[chosen[1]]["housing"] = "houseboat"
    rows[chosen[2]]["age"] = 90
    answer = registry.explain("credit", rows, ids=ids, idempotency_key="once")
    assert [row for row, result in enumerate(answer.results) if result.model == "credit@2"] == chosen[2:]
    assert (chosen[2], f"Row {chosen[2]}, 'age'") in [
        (each.row, each.message.split(":")[0]) for each in answer.warnings
    ]
    for row, result in zip(rows, answer.results, strict=True):
        own, record = (
            registry.explain(result.model, [row], record=False).results[0],
            registry.audit_record(result.audit_id),
        )
        assert (result.score, result.attributions) == (pytest.approx(own.score), pytest.approx(own.attributions))
        assert (record.model, record.id, record.result["model"]) == (result.model, result.id, result.model)
    assert "50% canary" in registry.audit_record(answer.results[chosen[2]].audit_id).approval
    assert registry.replay_all().matched == 40
    assert registry.explain("credit", rows, ids=ids, idempotency_key="once") == answer
    counts = registry.rollouts.show("credit").counts
    assert (counts.kept, counts.challenger, counts.champion) == (2, len(chosen) - 2, 42 - len(chosen))
    frame = answer.to_frame()
    assert frame["id"].tolist() == ids
    assert frame["feature.income"].notna().tolist() == (frame["model"] == "credit@2").tolist()

    rows[chosen[3]]["debt_ratio"] = "much"
    with pytest.raises(InputError) as refused:
        registry.explain("credit", rows, ids=ids)
    assert refused.value.row == chosen[3]


@on_sqlite
def test_recourse_under_a_canary_is_for_the_version_that_decides(stocked):
    challenger, (rows, ids, _) = stocked.set_threshold("credit", 0.2, reason="r").id, applications(12)
    stocked.rollouts.start(challenger, percent=50, reason="r")
    plans, decisions = (
        stocked.recourse("credit", rows, ["debt_ratio"], ids=ids),
        stocked.predict("credit", rows, ids=ids),
    )
    assert [(each.model, each.threshold, each.prediction) for each in plans.results] == [
        (each.model, each.threshold, each.prediction) for each in decisions.results
    ]
    assert {each.model for each in plans.results} == {"credit@1", challenger}


@on_sqlite
def test_a_canary_makes_no_request_for_recourse_fail(stocked, narrow_model):
    rows, ids, _ = applications(6)
    stocked.register("credit", narrow_model)
    warnings = [warning.code for warning in stocked.preview_promotion("credit@2").warnings]
    stocked.rollouts.start("credit@2", percent=100, reason="r", accept=warnings)
    for changeable in (["INCOME", "debt_ratio"], {"income": {}, "debt_ratio": {}}):
        assert stocked.recourse("credit", rows, changeable, ids=ids).model == "credit@2"
    assert stocked.recourse("credit", rows, ["income"], ids=ids).model == "credit@1"
    with stocked.database.transaction() as connection:
        connection.execute(update(versions).filter_by(version=2).values(model_file=b"damaged"))
    with Registry() as fresh:
        assert fresh.recourse("credit", rows, ["debt_ratio"], ids=ids).model == "credit@1"


@on_sqlite
def test_what_cannot_be_tried_is_refused_and_a_promotion_ends_a_rollout(stocked, credit_model):
    start, masked = stocked.rollouts.start, stocked.mask("credit", ["sex"], reason="r").id
    other = stocked.register("credit", replace(credit_model, target=replace(credit_model.target, name="fraud"))).id
    for model_id, options, code in (
        (masked, {}, "invalid_request"),
        (masked, {"shadow": True, "percent": 5}, "invalid_request"),
        (masked, {"percent": 101}, "invalid_request"),
        (masked, {"percent": float("nan")}, "invalid_request"),
        ("credit@1", {"shadow": True}, "no_champion"),
        (other, {"shadow": True}, "incomparable_models"),
    ):
        with pytest.raises((InputError, ConflictError)) as refused:
            start(model_id, reason="r", **options)
        assert refused.value.code == code
    with pytest.raises(NotFoundError, match="no rollout"):
        stocked.rollouts.finish("credit")

    start(masked, shadow=True, reason="r")
    with pytest.raises(ConflictError, match="on trial"):
        stocked.delete(masked, reason="r")
    assert stocked.rollouts.finish("credit").version == 2
    assert (stocked.rollouts.show("credit").rollout.status, stocked.rollouts.list().items) == ("finished", [])
    with pytest.raises(ConflictError, match="Masked features come back"):
        start("credit@1", percent=5, reason="r")
    start("credit@1", percent=5, reason="r", accept=["masked_features_return"], max_ratio_drop=0.3)
    assert start("credit@1", percent=20, reason="r").rollout.limits.max_ratio_drop == 0.3
    third = stocked.set_threshold("credit", 0.4, reason="r").id
    with pytest.raises(ConflictError, match="Finish or stop that first"):
        start(third, shadow=True, reason="r")
    stocked.promote(third, reason="r")
    assert stocked.rollouts.show("credit").rollout.status == "stopped"


@pytest.mark.slow
def test_on_a_protected_name_a_canary_and_any_more_of_it_need_approval(stocked):
    rows, ids, _ = applications(200)
    with team_of(stocked) as team:
        challenger = team.dev.set_threshold("credit", 0.4, reason="r").id
        with pytest.raises(ForbiddenError):
            team.dev.rollouts.start(challenger, percent=10, reason="r")
        team.ben.rollouts.start(challenger, percent=10, reason="r")
        team.boss.protect("credit", reason="r")
        assert team.dev.rollouts.list().items == []

        team.ben.rollouts.start(challenger, shadow=True, reason="r")
        request = team.ana.rollouts.start(challenger, percent=10, reason="A tenth").request
        assert (request.summary, set(deciders(team.dev, rows, ids))) == ("give credit@2 a 10% canary", {None})
        with pytest.raises(ForbiddenError, match="asked for this"):
            team.ana.requests.approve(request.id, reason="r")
        team.ben.requests.approve(request.id, reason="r")
        own = next(result for result in team.dev.explain("credit", rows, ids=ids).results if result.model == challenger)
        assert "approved by ben" in team.dev.audit_record(own.audit_id).approval
        with pytest.raises(ConflictError, match="has not been approved"):
            team.dev.explain(challenger, rows[:1])

        assert team.ana.rollouts.start(challenger, percent=5, reason="r").rollout.percent == 5
        assert re.search(
            r"5% canary.* by ana.* after ben.* a 10% canary", team.dev.history("credit").items[0].descriptions[0]
        )
        looser = team.ana.rollouts.start(challenger, percent=5, reason="r", max_ratio_drop=1).request
        assert "other limits" in looser.summary
        assert "ratio of favourable rates falls by over 0.1" in looser.proposal.differences[0]
        assert "No fall in a group's ratio stops it" in looser.proposal.stops_if
        more = team.ana.rollouts.start(challenger, percent=50, reason="r")
        assert (more.rollout.percent, more.request.status) == (5, "open")
        assert team.ana.rollouts.finish("credit").request
        team.cy.rollouts.stop("credit")
        assert {each.status for each in team.dev.requests.list().items} == {"approved", "lapsed"}

        team.ben.requests.approve(team.dev.rollouts.start(challenger, percent=10, reason="r").request.id, reason="r")
        team.ben.requests.reject(team.dev.rollouts.finish("credit").request.id, reason="Not yet")
        team.cy.requests.withdraw(team.cy.rollouts.finish("credit").request.id, reason="r")
        team.ben.requests.approve(team.dev.rollouts.start(challenger, percent=20, reason="r").request.id, reason="r")
        assert team.cy.rollouts.finish("credit").changed
        assert team.dev.explain("credit", rows[:1]).model == challenger
        assert re.search(r"by cy.* after ben.* of dev.* a 20% canary$", team.dev.promotion("credit").descriptions[0])
    assert stocked.verify_audit().problems == []


@on_sqlite
def test_a_canary_that_declines_one_group_far_more_stops_itself(stocked):
    """Neither the champion nor the record has `sex`, and one caller's slip in it changes nothing."""
    stocked.promote(stocked.mask("credit", ["sex"], reason="r").id, reason="r")
    unfair = stocked.edit("credit@1", AGAINST_WOMEN, reason="r").id
    stocked.rollouts.start(unfair, percent=5, reason="r", accept=["masked_features_return"])
    rows, ids, _ = applications(300)
    rows[0]["sex"] = {"not": "text"}
    stocked.explain("credit", rows, ids=ids)
    (alert,) = stocked.alerts.check().items
    assert (alert.kind, alert.model) == ("canary", unfair)
    assert "'female' in 'sex'" in alert.message
    rollout = stocked.rollouts.show("credit").rollout
    assert (rollout.status, rollout.ended.by.name) == ("stopped", "the canary's limits")
    assert set(deciders(stocked, rows, ids)) == {None}
    assert stocked.alerts.check().items == []


@pytest.mark.slow
@on_sqlite
def test_the_other_limits_stop_a_canary_and_a_shadow_is_only_told(stocked):
    stricter = stocked.edit("credit", [{"op": "calibrate", "mean": 0.6}], reason="r").id
    stocked.rollouts.start(stricter, shadow=True, reason="r", max_ratio_drop=1, max_approval_change=1)
    rows, ids, outcomes = applications(400)
    stocked.explain("credit", rows, ids=ids)
    assert stocked.rollouts.show("credit").breaches == []
    stocked.add_outcomes("credit", outcomes)
    stocked.rollouts.start(stricter, shadow=True, reason="r", max_approval_change=0.2)
    assert [breach.split()[0] for breach in stocked.rollouts.show("credit").breaches] == ["It", "Log"]
    assert stocked.alerts.check().items == []
    stocked.rollouts.start(stricter, percent=1, reason="r")
    assert [alert.kind for alert in stocked.alerts.check().items] == ["canary"]


@on_sqlite
def test_a_canary_that_declines_everyone_stops_itself_and_cannot_then_be_finished(stocked, monkeypatch):
    stocked.rollouts.start(stocked.set_threshold("credit", 0.001, reason="r").id, percent=5, reason="r")
    rows, ids, _ = applications(100)
    stocked.explain("credit", rows, ids=ids)
    monkeypatch.setattr("honam.lifecycle.promote.make_ready", lambda *_: stocked.alerts.check())
    with pytest.raises(NotFoundError, match="was stopped"):
        stocked.rollouts.finish("credit")
    assert "It is favourable in 0.0% of 100 decisions" in stocked.alerts.list().items[0].message


@on_sqlite
@pytest.mark.parametrize("protected", [["sex"], []])
def test_versions_without_held_out_rows_keep_their_jobs_protected_columns(registry, credit_model, protected):
    for model in (credit_model.mask(["sex"]), credit_model.edit(AGAINST_WOMEN)):
        registry.register("credit", model, training={"settings": {"protected": protected}})
    registry.rollouts.start("credit@2", shadow=True, reason="r", max_approval_change=1)
    rows, ids, _ = applications(200)
    registry.explain("credit", rows, ids=ids)
    report = registry.rollouts.show("credit")
    assert ("'female' in 'sex'" in "".join(report.breaches)) == bool(protected)
    assert ("no limit sees any" in "".join(report.notes)) != bool(protected)
