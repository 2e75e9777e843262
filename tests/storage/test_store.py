import pytest
from sqlalchemy import update

from honam.errors import InputError, ModelFileError, NotFoundError
from honam.storage import sql_schema
from tests.support.random_models import random_model


@pytest.fixture(scope="module")
def small_model():
    return random_model(0, 2)[0]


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
    assert [v.id for v in first.items + second.items] == ["a@1", "a@2", "b@1", "b@2", "b@3"]
    assert second.next is None


def test_bad_and_unknown_ids_say_so(stocked):
    for model_id in ("", "1a", "a b", "credit@", "credit@0", "credit@1@2", "a" * 64, "credit\n", "credit@" + "9" * 30):
        with pytest.raises(InputError):
            stocked.load(model_id)
    for model_id in ("other", "credit@2", "credit@staging"):
        with pytest.raises(NotFoundError):
            stocked.load(model_id)
