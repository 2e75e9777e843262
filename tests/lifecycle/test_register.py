from concurrent.futures import ThreadPoolExecutor

import pytest

from honam import Registry, load
from honam.errors import ConflictError


def test_only_the_first_version_takes_production(api, small_model):
    first, second = api.register("m", small_model), api.register("m", small_model)
    assert first.id == "m@1"
    assert first.aliases == ["production"]
    assert second.id == "m@2"
    assert second.aliases == []
    assert api.load("m").id == api.load("m@production").id == "m@1"


def test_concurrent_registrations_get_distinct_versions(database_url, small_model):
    def register(_):
        with Registry(database_url) as own:
            return own.register("m", small_model).version

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(register, range(24))) == list(range(1, 25))


def test_a_registration_that_fails_midway_leaves_nothing(registry, small_model, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("honam.storage.versions.set_alias", interrupt)
        with pytest.raises(KeyboardInterrupt):
            registry.register("m", small_model)
    assert registry.models().items == []
    assert registry.register("m", small_model).id == "m@1"


def test_a_name_that_differs_only_by_case_is_refused_and_leaves_nothing(api, small_model):
    api.register("m", small_model)
    with pytest.raises(ConflictError, match="letter case"):
        api.register("M", small_model)
    assert [version.id for version in api.models().items] == ["m@1"]
    assert {event.name for event in api.history().items if event.name} == {"m"}


def test_an_export_carries_lineage_and_an_import_is_a_new_version(stocked_api, applicant):
    stocked_api.mask("credit", ["sex"], reason="Fair lending review")
    stocked_api.export("credit@2", "out.honam")
    assert [entry["id"] for entry in load("out.honam").lineage] == ["credit@2", "credit@1"]
    imported, original = (
        stocked_api.describe(stocked_api.import_file("out.honam", "copy").id),
        stocked_api.describe("credit@2"),
    )
    assert imported.origin == "imported"
    assert imported.sha256 == original.sha256
    assert imported.metrics == original.metrics
    assert imported.imported_lineage[0]["reason"] == "Fair lending review"
    assert stocked_api.holdout("copy") is None
