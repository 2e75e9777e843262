"""Who may make a key, for whom, and with which rights."""

from datetime import timedelta

import pytest

from honam import Client
from honam.errors import AuthenticationError, ForbiddenError, InputError, NotFoundError
from tests.support.sealed_log import faults, run_sql

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def named(api, name):
    return next(key for key in api.keys.list() if key.name == name)


def test_ones_own_key_has_no_more_rights_or_life(stocked, server):
    secret = stocked.keys.create("ana", ["read", "develop"], models=["credit*"], expires=timedelta(5), owner="Ana")
    with Client(server.url, secret) as ana:
        for wider in ({"scopes": ["approve"]}, {"models": ["*"]}, {"models": ["cred*"]}, {"owner": "ben"}):
            with pytest.raises(ForbiddenError):
                ana.keys.create("wider", **{"scopes": ["read"], **wider})
        with pytest.raises(InputError, match="90 days"):
            ana.keys.create("longer", ["read"], expires=timedelta(91))
        script = Client(server.url, ana.keys.create("script", ["read"]))
        own, made = named(ana, "ana"), named(ana, "script")
        assert (made.owner, made.models, made.expires_at) == ("Ana", ["credit*"], own.expires_at)
        assert made.issued_by == own.issued_by == "tester at the database"
        stocked.keys.create("others", ["read"], models=["credit"])
        with pytest.raises(NotFoundError):
            ana.keys.revoke("others")
    with script:
        with pytest.raises(ForbiddenError):  # an application's key, which may have leaked
            script.keys.create("copy", ["read"])
        with Client(server.url) as holder:
            holder.keys.revoke("ana")
        with pytest.raises(AuthenticationError):
            script.models()


def test_an_admin_names_another_owner_within_their_own_models(stocked, server):
    with Client(server.url, stocked.keys.create("boss", ["admin"], models=["credit*"], owner="Bo")) as boss:
        boss.keys.create("for-ben", ["approve"], owner="ben")
        with pytest.raises(ForbiddenError):
            boss.keys.create("wider", ["read"], models=["*"], owner="ben")
    key = named(stocked, "for-ben")
    assert (key.owner, key.models, key.expires_at) == ("ben", ["credit*"], None)
    assert key.issued_by.startswith("Bo (key boss")


@pytest.mark.parametrize("change", ["owner = 'ben'", """models = '["*"]'""", "expires_at = NULL", "issued_by = 'x'"])
def test_a_key_that_is_changed_in_its_table_fails_the_proof(registry, change):
    registry.keys.create("ana", ["approve"], models=["credit"], expires=timedelta(1), owner="ana")
    assert not faults(registry)
    run_sql(registry, f"UPDATE api_keys SET {change}")
    assert faults(registry)
