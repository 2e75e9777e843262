from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from honam import HONAMClassifier
from honam.errors import ConflictError, InputError, ModelFileError, NotFoundError, UnavailableError
from honam.storage import sql_schema
from tests.support.commands import honam, refusal


def test_promotions_and_rollbacks_are_history(registry, small_model):
    for _ in range(2):
        registry.register("m", small_model)
    registry.promote("m@2", reason="better", actor="approver")
    assert registry.load("m").id == "m@2"
    registry.promote("m@1", reason="worse after all")
    events = [(e.action, e.version, e.previous_version, e.actor, e.reason) for e in registry.history("m").items]
    assert events[:2] == [("rolled_back", 1, 2, "tester", "worse after all"), ("promoted", 2, 1, "approver", "better")]
    assert len(events) == 5


@pytest.mark.parametrize(
    ("moves", "actions"),
    [
        ((3, 2), ["promoted", "promoted"]),
        ((3, 2, 3), ["promoted", "promoted", "rolled_back"]),
        ((2, 1, 2), ["promoted", "rolled_back", "promoted"]),
        ((2, 3, 2, 1), ["promoted", "promoted", "rolled_back", "rolled_back"]),
    ],
)
def test_only_a_return_to_an_earlier_holder_of_the_alias_is_a_rollback(api, small_model, moves, actions):
    for _ in range(3):
        api.register("m", small_model)
    api.promote("m@2", alias="staging", reason="Another alias does not count")
    for number in moves:
        api.promote(f"m@{number}", reason="r")
    assert [event.action for event in reversed(api.history("m", limit=len(moves)).items)] == actions


def test_promoting_the_live_version_says_that_nothing_changed(client, stocked):
    history = stocked.history().items
    assert stocked.promote("credit@1", reason="r").changed is False
    assert client.promote("credit@1", reason="r").changed is False
    assert "nothing changed" in honam("models", "promote", "credit@1", "--reason", "r").out
    assert stocked.history().items == history
    assert client.promote("credit@1", alias="staging", reason="r").changed is True


@pytest.mark.parametrize(
    ("version", "alias"),
    [(3, "production"), (1, "production"), (3, "staging")],
    ids=["promotion", "rollback", "new alias"],
)
def test_no_front_end_points_an_alias_at_a_damaged_version(client, stocked, credit_model, applicant, version, alias):
    for _ in range(2):
        stocked.register("credit", credit_model)
    stocked.promote("credit@2", reason="r")
    model_id, history = f"credit@{version}", stocked.history().items
    client.predict(model_id, [applicant])  # the server now has a sound copy in memory
    with stocked.database.transaction() as connection:
        connection.execute(update(sql_schema.versions).filter_by(version=version).values(model_file=b"damaged"))
    for front_end in (stocked, client):
        with pytest.raises(ModelFileError, match=f"{model_id} fails its checksum"):
            front_end.promote(model_id, alias=alias, reason="r")
    assert "fails its checksum" in refusal("models", "promote", model_id, "--alias", alias, "--reason", "r")
    assert stocked.history().items == history


def test_a_version_that_loads_but_cannot_score_is_not_promoted(api, small_model, monkeypatch):
    def fail(*_, **__):
        raise UnavailableError("device_unavailable", "The kernel cannot be built.")

    for _ in range(2):
        api.register("m", small_model)
    monkeypatch.setattr("honam.Model.explain", fail)
    with pytest.raises(UnavailableError):
        api.promote("m@2", reason="r")
    assert api.promotion("m").version == 1


def test_an_alias_that_differs_only_by_case_is_refused(api, small_model):
    api.register("m", small_model)
    with pytest.raises(ConflictError, match="letter case"):
        api.promote("m", alias="Production", reason="r")


def test_an_alias_can_be_removed_and_its_past_stays(client, stocked, applicant):
    stocked.promote(stocked.mask("credit", ["sex"], reason="r").id, alias="stagign", reason="r")
    then = datetime.now(UTC)
    client.remove_alias("credit", "stagign", reason="A typo")
    assert client.promotion("credit", "stagign", at=then).version == 2
    for ask in (lambda: client.promotion("credit", "stagign"), lambda: client.predict("credit@stagign", [applicant])):
        with pytest.raises(NotFoundError):
            ask()
    assert "not removed" in refusal("models", "remove-alias", "credit", "production", "--reason", "r")


def test_only_a_version_that_nothing_refers_to_can_be_deleted(client, stocked, applicant):
    for parent, feature in (("credit@1", "sex"), ("credit@2", "age"), ("credit@1", "age")):
        stocked.mask(parent, [feature], reason="r")
    client.explain("credit@3", [applicant])
    for version, use in ((1, "alias"), (2, "variant"), (3, "audit record")):
        with pytest.raises(ConflictError, match=use):
            client.delete(f"credit@{version}", reason="r")
    client.predict("credit@4", [applicant])
    client.delete("credit@4", reason="A mistake")
    with pytest.raises(NotFoundError):
        client.explain("credit@4", [applicant])
    assert stocked.history("credit").items[0].action == "deleted"
    assert stocked.mask("credit", ["age"], reason="r").id == "credit@5"


def messages(promotion):
    return [warning.message for warning in promotion.warnings]


def test_masked_features_come_back_only_once_that_is_accepted(client, stocked):
    stocked.mask("credit", ["sex"], reason="r")
    stocked.set_threshold("credit", 0.4, reason="r")
    warning = "Masked features come back: credit@2 masks 'sex', which credit@3 uses."
    for front_end in (stocked, client):
        masked = front_end.promote("credit@2", reason="r", accept="threshold_lost")
        assert masked.differences[-1] == "It does not use 'sex'."
        preview, history = front_end.preview_promotion("credit@3"), stocked.history().items
        assert (preview.previous_version, messages(preview)) == (2, [warning])
        for accept in ([], ["edits_lost"]):
            with pytest.raises(ConflictError, match="whose codes are masked_features_return") as refused:
                front_end.promote("credit@3", reason="r", accept=accept)
            assert refused.value.code == "unaccepted_warnings"
        assert (stocked.describe("credit").version, stocked.history().items) == (2, history)
        promotion = front_end.promote("credit@3", reason="r", accept=["masked_features_return"])
        assert promotion.differences == ["Its threshold is 0.4, in place of 0.5.", "It also uses 'sex'."]
        stored = stocked.promotion("credit").details["warnings"]
        assert stored == [*map(vars, promotion.warnings)] == [{"code": "masked_features_return", "message": warning}]
    stocked.promote("credit@2", reason="r", accept=["threshold_lost"])
    assert warning in refusal("models", "promote", "credit@3", "--reason", "r")
    for flags in (["--dry-run"], ["--reason", "r", "--accept", "masked_features_return"]):
        assert stocked.describe("credit").version == 2
        said = honam("models", "promote", "credit@3", *flags).err
        assert "It replaces credit@2." in said
        assert said.count(warning) == 1


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_retrain_that_loses_the_wording_or_reorders_the_inputs_is_warned_of(stocked, credit_model, credit):
    def codes(version):
        return [warning.code for warning in stocked.preview_promotion(version.id).warnings]

    stocked.promote(stocked.reword("credit", {"age": "Your age"}, reason="r").id, reason="r")
    assert codes(stocked.register("credit", credit_model)) == ["wording_lost"]
    assert codes(stocked.register("credit", credit_model.with_reasons({"age": "Your age"}))) == []
    assert codes(stocked.reword("credit", {"age": "How old you are"}, reason="r")) == []
    assert codes(stocked.mask("credit@1", ["age"], reason="r")) == []
    stocked.promote(stocked.reword("credit", labels={"features": {"income": "Income"}}, reason="r").id, reason="r")
    assert codes(stocked.describe("credit@2")) == ["wording_lost"]

    for columns in (["age", "income"], ["income", "age"], ["Age", "income"]):
        rows = credit[:200].rename(columns={"age": "Age"} if "Age" in columns else {})
        stocked.register("pair", HONAMClassifier(order=1, random_state=0).fit(rows[columns], rows["outcome"]).model_)
    assert messages(stocked.preview_promotion("pair@2")) == [
        "Inputs are in another order: a caller who sends no names would have 'age' read as 'income'."
    ]
    assert messages(stocked.preview_promotion("pair@3")) == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_whatever_else_a_promotion_undoes_is_warned_of_and_nothing_else(stocked_api, credit_model):
    masked = stocked_api.mask("credit", ["sex"], reason="r").id
    edited = stocked_api.edit(masked, [{"op": "cap", "feature": "age", "above": 60}], reason="r").id
    tightened = stocked_api.set_threshold(edited, 0.4, reason="r").id
    assert [stocked_api.promote(version, reason="r").warnings for version in (masked, edited, tightened)] == [[]] * 3
    refit = stocked_api.register("credit", credit_model).id
    assert messages(stocked_api.preview_promotion(refit)) == [
        "Masked features come back: credit@4 masks 'sex', which credit@5 uses.",
        "Edits are undone: credit@5 lacks these of credit@4's: Capped age above 60.",
        "The threshold that was set for credit@4, 0.4, goes back to 0.5.",
    ]
    stocked_api.export(tightened, "same.honam")
    assert stocked_api.preview_promotion(stocked_api.import_file("same.honam", "credit").id).warnings == []
    assert stocked_api.preview_promotion(refit, alias="staging").warnings == []


def test_a_promotion_can_insist_on_what_it_replaces(client, stocked):
    stocked.mask("credit", ["sex"], reason="r")
    for front_end in (stocked, client):
        for alias, replaces in (("production", 0), ("production", 7), ("staging", 1)):
            with pytest.raises(ConflictError, match="Review the promotion again"):
                front_end.promote("credit@2", alias=alias, reason="r", replaces=replaces)
        with pytest.raises(InputError, match="replaces"):
            front_end.promote("credit@2", reason="r", replaces="credit@1")
    assert "names credit@1 now" in refusal("models", "promote", "credit@2", "--reason", "r", "--replaces", 7)
    assert [client.promote("credit@2", reason="r", replaces=1).changed for _ in range(2)] == [True, False]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_older_threshold_is_a_loss_and_a_newer_one_is_not(stocked_api):
    older = stocked_api.set_threshold("credit", 0.4, reason="r").id
    stocked_api.promote(stocked_api.set_threshold(older, 0.3, reason="r").id, reason="r")
    preview = stocked_api.preview_promotion(stocked_api.mask(older, ["sex"], reason="r").id)
    assert ([warning.code for warning in preview.warnings], preview.is_rollback) == (["threshold_lost"], False)
    assert stocked_api.preview_promotion(stocked_api.set_threshold(older, 0.2, reason="r").id).warnings == []
    assert stocked_api.preview_promotion("credit@1").is_rollback


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_edit_of_a_masked_feature_is_not_lost_and_the_order_of_edits_is_a_difference(stocked_api):
    edits = [{"op": op, "feature": "age", "from": 60, "value": 0.1} for op in ("set", "shift")]
    edited = stocked_api.edit("credit@1", edits, reason="r").id
    stocked_api.promote(edited, reason="r")
    reordered = stocked_api.preview_promotion(stocked_api.edit("credit@1", edits[::-1], reason="r").id)
    assert reordered.differences == ["It makes the same edits in another order."]
    stocked_api.promote(
        stocked_api.mask(edited, [], interactions=[("debt_ratio", "housing")], reason="r").id, reason="r"
    )
    assert stocked_api.preview_promotion(stocked_api.mask("credit@1", ["age", "housing"], reason="r").id).warnings == []
    assert "Removed the interaction debt_ratio × housing" in messages(stocked_api.preview_promotion(edited))[0]
