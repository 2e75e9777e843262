import pytest
from sqlalchemy import select, text

from honam.errors import ConflictError
from honam.storage import sql_schema


def test_keys_are_stored_hashed_and_their_names_are_never_reused(registry):
    secret = registry.keys.create("app", ["predict"])
    with registry.database.transaction() as connection:
        assert secret not in str(connection.execute(select(text("*")).select_from(sql_schema.api_keys)).all())
    registry.keys.revoke("app")
    with pytest.raises(ConflictError):
        registry.keys.create("app", ["admin"])
