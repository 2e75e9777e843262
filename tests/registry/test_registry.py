import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import select, text, update

from honam import Registry, load
from honam.errors import ConflictError, InputError, ModelFileError, NotFoundError, UnavailableError
from honam.registry import sql_schema
from tests.support.random_models import random_model


@pytest.fixture(scope="module")
def small_model():
    return random_model(0, 2)[0]


def test_only_the_first_version_takes_production(registry, small_model):
    first, second = registry.register("m", small_model), registry.register("m", small_model)
    assert (first.id, first.aliases, second.id, second.aliases) == ("m@1", ["production"], "m@2", [])
    assert registry.load("m").id == registry.load("m@production").id == "m@1"


def test_promotions_and_rollbacks_are_history(registry, small_model):
    for _ in range(2):
        registry.register("m", small_model)
    registry.promote("m@2", reason="better", actor="approver")
    assert registry.load("m").id == "m@2"
    registry.promote("m@1", reason="worse after all")
    events = [(e.action, e.version, e.previous_version, e.actor, e.reason) for e in registry.history("m").items]
    assert events[:2] == [("rolled_back", 1, 2, "tester", "worse after all"), ("promoted", 2, 1, "approver", "better")]
    assert len(events) == 5


def test_concurrent_registrations_get_distinct_versions(database_url, small_model):
    def register(_):
        with Registry(database_url) as own:
            return own.register("m", small_model).version

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(register, range(24))) == list(range(1, 25))


def test_a_new_sqlite_registry_sets_itself_up_even_when_jobs_race(small_model):
    def register(_):
        with Registry() as own:
            return own.register("m", small_model).version

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(register, range(6))) == [1, 2, 3, 4, 5, 6]
    assert Path("honam.db").exists()


def test_a_new_postgresql_registry_asks_for_the_migration(postgres_url):
    with pytest.raises(UnavailableError, match="honam db upgrade"):
        Registry(postgres_url)


def test_a_registry_from_a_newer_release_is_refused():
    Registry().close()
    with closing(sqlite3.connect("honam.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnavailableError, match="newer release"):
        Registry()


def test_the_tables_match_the_migrations(registry):
    with registry.database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), sql_schema.metadata) == []


def test_a_registration_that_fails_midway_leaves_nothing(registry, small_model, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("honam.registry.versions.set_alias", interrupt)
        with pytest.raises(KeyboardInterrupt):
            registry.register("m", small_model)
    assert registry.models().items == []
    assert registry.register("m", small_model).id == "m@1"


def test_a_mask_is_published_once_with_its_lineage(stocked):
    with ThreadPoolExecutor(4) as pool:
        variants = list(
            pool.map(lambda names: stocked.mask("credit", names, reason="r"), [["sex", "age"], ["AGE", "sex"]] * 2)
        )
    assert ({variant.id for variant in variants}, sum(variant.created for variant in variants)) == ({"credit@2"}, 1)
    again = stocked.mask("credit@2", ["district"], reason="a proxy")
    assert again.report["before"]["metrics"] == variants[0].report["after"]["metrics"]
    detail = stocked.describe(again.id)
    assert (detail.lineage, detail.masked) == (["credit@2", "credit@1"], ["age", "sex", "district"])
    assert stocked.load("credit").id == "credit@1"


def test_a_version_without_held_out_rows_can_be_masked(registry, small_model):
    registry.register("m", small_model)
    assert "without held-out rows" in registry.mask("m", ["n0"], reason="r").report["notes"][0]


def test_an_export_carries_lineage_and_an_import_is_a_new_version(stocked, applicant):
    stocked.mask("credit", ["sex"], reason="Fair lending review")
    stocked.export("credit@2", "out.honam")
    assert [entry["id"] for entry in load("out.honam").lineage] == ["credit@2", "credit@1"]
    imported, original = stocked.describe(stocked.import_file("out.honam", "copy").id), stocked.describe("credit@2")
    assert (imported.origin, imported.sha256, imported.metrics) == ("imported", original.sha256, original.metrics)
    assert (imported.imported_lineage[0]["reason"], stocked.holdout("copy")) == ("Fair lending review", None)


def test_an_altered_model_is_refused(registry, small_model):
    registry.register("m", small_model)
    with registry.database.transaction() as connection:
        connection.execute(update(sql_schema.versions).values(model_file=random_model(1, 2)[0].to_bytes()))
    with pytest.raises(ModelFileError, match="m@1 fails its checksum"):
        registry.load("m")


def test_pages_cover_every_version_once(registry, small_model):
    for name in "abbab":
        registry.register(name, small_model)
    first = registry.models(limit=3)
    second = registry.models(limit=3, cursor=first.next)
    assert ([v.id for v in first.items + second.items], second.next) == (["a@1", "a@2", "b@1", "b@2", "b@3"], None)


def test_bad_and_unknown_ids_say_so(stocked):
    for model_id in ("", "1a", "a b", "credit@", "credit@0", "credit@1@2", "a" * 64, "credit\n", "credit@" + "9" * 30):
        with pytest.raises(InputError):
            stocked.load(model_id)
    for model_id in ("other", "credit@2", "credit@staging"):
        with pytest.raises(NotFoundError):
            stocked.load(model_id)


def test_keys_are_stored_hashed_and_their_names_are_never_reused(registry):
    secret = registry.keys.create("app", ["predict"])
    with registry.database.transaction() as connection:
        assert secret not in str(connection.execute(select(text("*")).select_from(sql_schema.api_keys)).all())
    registry.keys.revoke("app")
    with pytest.raises(ConflictError):
        registry.keys.create("app", ["admin"])
