from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from honam.errors import ConflictError, HonamError, ModelFileError, NotFoundError, UnavailableError
from honam.registry import sql_schema
from tests.support.commands import refusal


def test_promotions_and_rollbacks_are_history(registry, small_model):
    for _ in range(2):
        registry.register("m", small_model)
    registry.promote("m@2", reason="better", actor="approver")
    assert registry.load("m").id == "m@2"
    registry.promote("m@1", reason="worse after all")
    events = [(e.action, e.version, e.previous_version, e.actor, e.reason) for e in registry.history("m").items]
    assert events[:2] == [("rolled_back", 1, 2, "tester", "worse after all"), ("promoted", 2, 1, "approver", "better")]
    assert len(events) == 5


def test_a_version_that_cannot_be_served_is_promoted_by_no_front_end(client, stocked, credit_model):
    stocked.register("credit", credit_model)
    with stocked.database.transaction() as connection:
        connection.execute(update(sql_schema.versions).filter_by(version=2).values(model_file=b"damaged"))
    with pytest.raises(ModelFileError, match="credit@2 fails its checksum"):
        stocked.promote("credit@2", reason="r")
    assert "credit@2 fails its checksum" in refusal("models", "promote", "credit@2", "--reason", "r")
    with pytest.raises(HonamError, match="credit@2 fails its checksum"):
        client.promote("credit@2", reason="r")
    assert stocked.promotion("credit").version == 1


def test_a_version_that_loads_but_cannot_score_is_not_promoted(registry, small_model, monkeypatch):
    def fail(*_):
        raise UnavailableError("device_unavailable", "The kernel cannot be built.")

    for _ in range(2):
        registry.register("m", small_model)
    monkeypatch.setattr("honam.Model.explain", fail)
    with pytest.raises(UnavailableError):
        registry.promote("m@2", reason="r")
    assert registry.promotion("m").version == 1


def test_an_alias_that_differs_only_by_case_is_refused(registry, small_model):
    registry.register("m", small_model)
    with pytest.raises(ConflictError, match="letter case"):
        registry.promote("m", alias="Production", reason="r")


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
