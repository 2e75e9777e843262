"""Sign-on, against a real provider."""

import json
import socket
import time
from base64 import urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import OctKey

from honam import Client, saved_keys
from honam.errors import AuthenticationError, ForbiddenError, InputError
from honam_service.sign_on.roles import read_roles
from tests.support.commands import honam, refusal
from tests.support.http import bearer, error_of
from tests.support.servers import Server, eventually
from tests.support.sign_on import (
    AUDIENCE,
    ROLES,
    needs_provider,
    new_provider,
    new_signing_key,
    return_from,
    sign_on_settings,
)

pytestmark = [pytest.mark.slow, needs_provider]


@pytest.fixture
def database_url(tmp_path, monkeypatch):
    monkeypatch.setenv("HONAM_DATABASE_URL", url := f"sqlite:///{tmp_path}/registry.db")
    return url


@pytest.fixture
def provider():
    with new_provider() as running:
        yield running


@pytest.fixture
def server(stocked, provider):
    with Server(**sign_on_settings(provider)) as running:
        yield running


def finishing(server, name):
    """The body that would finish this person's sign-in."""
    address = {"return_address": f"{server.url}/"}
    attempt = server.post("/sign-in/start", json=address).json()
    assert httpx.URL(attempt["url"]).params["code_challenge_method"] == "S256"
    answer = return_from(attempt["url"], name).params
    assert answer["state"] == attempt["state"]
    return address | {"code": answer["code"], "verifier": attempt["verifier"]}


def token_of(server, name):
    return server.post("/sign-in/finish", json=finishing(server, name)).json()["access_token"]


def status_with(server, token):
    return server.get("/me", headers=bearer(token)).status_code


def log_in(server, name, monkeypatch):
    monkeypatch.setenv("HONAM_URL", server.url)
    monkeypatch.setattr("webbrowser.open", lambda url: httpx.get(return_from(url, name)))
    return honam("login", "--port", 0)


def test_groups_and_subjects_give_scopes_on_their_own_models(server, provider, stocked, applicant):
    with Client(server.url, token_of(server, "ana")) as ana:
        me = ana.whoami()
        assert (me.actor.person, me.actor.subject, me.actor.via) == ("ana", "id-ana", "sign_on")
        assert (me.rights["develop"], me.rights["approve"], "admin" in me.rights) == (["credit*"], ["*"], False)
        with Client(server.url, ana.keys.create("script", ["read", "develop"])) as script:
            assert script.whoami().rights == {"read": ["credit*"], "develop": ["credit*"]}
            stocked.protect("credit", reason="r")
            request = stocked.promote(script.set_threshold("credit", 0.4, reason="r").id, reason="r").request
        with pytest.raises(ForbiddenError, match="made this version"):
            ana.requests.approve(request.id, reason="r")
    with Client(server.url, provider.application_token()) as application:
        assert (
            stocked.audit_record(application.explain("credit", [applicant]).results[0].audit_id).key_name == "loan-app"
        )
    assert error_of(server.get("/models", headers=bearer(token_of(server, "stranger")))) == (403, "missing_scope")


def test_every_bad_token_is_refused_by_its_cause(server, provider):
    key, now = provider.keys[0], int(time.time())
    claims = {"iss": provider.url, "aud": AUDIENCE, "sub": "loan-app", "exp": now + 600}

    def signed(by=key, alg="RS256", **changes):
        kept = {name: value for name, value in (claims | changes).items() if value is not None}
        return jwt.encode({"alg": alg, "kid": key.kid}, kept, by, algorithms=[alg])

    def part(value):
        return urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    head, _, signature = signed().split(".")
    stranger = new_signing_key()
    bad = {
        "expired": [signed(exp=now - 1), signed(exp=now - 3600), signed(exp=None), signed(exp="never")],
        "audience": [provider.application_token("urn:other"), signed(aud=None), signed(aud="honam"), signed(aud=[])],
        "issuer": [signed(iss=f"{provider.url}/other"), signed(iss=None)],
        "signature is wrong": [signed(by=stranger), f"{head}.{part(claims | {'sub': 'id-boss'})}.{signature}"],
        "a key of the provider's": [jwt.encode({"alg": "RS256", "kid": stranger.kid}, claims, stranger)],
        "public-key algorithm": [
            f"{part({'alg': 'none', 'kid': key.kid})}.{part(claims)}.",
            signed(by=OctKey.import_key(key.as_dict()["n"]), alg="HS256"),
            *(
                f"{part(header)}.{part(claims)}.{signature}"
                for header in ([], 1, {}, {"alg": []}, {"alg": "RS256", "crit": 1})
            ),
            *("..", "a.b.c", "a.b", "a.b.c.d.e"),
        ],
        "'nbf'": [signed(nbf=now + 600)],
        "'sub'": [signed(sub=None), signed(sub=""), signed(sub=1)],
        "plain text": [signed(preferred_username="ana\nben"), signed(preferred_username=["ana"])],
    }
    assert status_with(server, signed()) == status_with(server, signed(aud=["other", AUDIENCE], exp=1e300)) == 200
    for cause, tokens in bad.items():
        for token in tokens:
            answer = server.get("/me", headers=bearer(token))
            assert error_of(answer) == (401, "invalid_token"), cause
            assert cause in answer.text
            assert len(token) < 20 or token not in answer.text

    brief = signed(exp=time.time() + 2)
    assert status_with(server, brief) == 200
    eventually(lambda: status_with(server, brief) == 401, 10)


def test_a_code_works_once_and_only_with_its_verifier(server):
    body = finishing(server, "ana")
    assert server.post("/sign-in/finish", json=body).headers["cache-control"] == "no-store"
    stolen = finishing(server, "ana") | {"verifier": body["verifier"]}
    for again in (body, stolen):
        assert error_of(server.post("/sign-in/finish", json=again)) == (401, "sign_in_refused")
    assert server.post("/sign-in/finish", content=b" " * 100_000).status_code == 413


def test_a_foreign_return_address_is_refused(server):
    own = server.url.removeprefix("http://")
    for address in (
        *("https://example.org/", f"http://{own}@example.org/", f"http://example.org\\@{own}/", "//example.org"),
        *("http://127.0.0.1.example.org/", f"{server.url}/?next=example.org", "javascript://localhost/%0a1", ""),
    ):
        body = {"return_address": address, "code": "c", "verifier": "v"}
        for step in ("start", "finish"):
            assert error_of(server.post(f"/sign-in/{step}", json=body)) == (403, "foreign_return_address"), address


def test_a_confidential_client_sends_its_secret(stocked, provider):
    settings = sign_on_settings(provider) | {"oidc_client_id": "honam-confidential"}
    with Server(**settings, oidc_client_secret=provider.secret) as server:
        assert status_with(server, token_of(server, "ana")) == 200


def test_signing_keys_rotate(server, provider):
    old = provider.application_token()
    assert status_with(server, old) == 200
    for kept, status in ((provider.keys, 200), ([], 401)):
        provider.stop()
        provider.keys = [new_signing_key(), *kept]
        provider.start()
        assert [status_with(server, token) for token in (provider.application_token(), old)] == [200, status]


def test_a_provider_that_is_down_or_hangs_stops_no_key_and_no_valid_token(server, provider, stocked):
    key, tokens = stocked.keys.create("app", ["read"]), [provider.application_token() for _ in range(3)]
    unknown = jwt.encode({"alg": "RS256", "kid": "new"}, {}, new_signing_key())
    assert status_with(server, tokens[0]) == 200
    provider.stop()
    assert [status_with(server, each) for each in (unknown, key, *tokens[:2])] == [503, 200, 200, 200]
    start = {"return_address": f"{server.url}/"}
    assert error_of(server.post("/sign-in/start", json=start)) == (503, "provider_unavailable")
    with (
        ThreadPoolExecutor(8) as pool,
        Server(**sign_on_settings(provider)) as restarted,
        socket.create_server(("127.0.0.1", provider.port)),  # which never answers
    ):
        waiting = [pool.submit(restarted.post, "/sign-in/start", json=start) for _ in range(6)]
        assert [status_with(restarted, each) for each in (key, tokens[2])] == [200, 200]
        assert not any(each.done() for each in waiting)


def test_a_login_serves_the_command_and_the_client_and_renews_itself(stocked, monkeypatch):
    with new_provider(token_seconds=3) as provider, Server(**sign_on_settings(provider)) as server:
        said = log_in(server, "dev", monkeypatch)
        path = saved_keys.login_file(server.url)
        first = json.loads(path.read_text())
        assert said.out.startswith("You are dev\n")
        assert path.stat().st_mode & 0o777 == 0o600
        assert first["access_token"] not in said.out + said.err
        honam("threshold", "credit", "--to", 0.4, "--reason", "r")
        assert stocked.describe("credit@2").actor == "dev"

        eventually(lambda: status_with(server, first["access_token"]) == 401)
        with Client() as client, ThreadPoolExecutor(6) as pool:  # a refresh token that is used twice ends the login
            assert {me.actor.name for me in pool.map(lambda _: client.whoami(), range(6))} == {"dev"}
            with Client(server.url.replace("127.0.0.1", "localhost")) as other, pytest.raises(AuthenticationError):
                other.whoami()
            latest = {"refresh_token": json.loads(path.read_text())["refresh_token"]}
            honam("logout")
            with pytest.raises(AuthenticationError, match="honam login"):
                client.whoami()
        assert server.post("/sign-in/renew", json=latest).status_code == 401
        assert "honam login" in refusal("models", "list")


def test_wrong_settings_are_named(stocked, provider, monkeypatch):
    with Server() as plain:
        assert "no sign-on" in refusal("--url", plain.url, "login", "--port", 0)
    with Server(**sign_on_settings(provider) | {"oidc_audience": "urn:other"}) as server:
        assert "HONAM_OIDC_AUDIENCE" in server.post("/sign-in/finish", json=finishing(server, "ana")).text
        assert "--port" in refusal("--url", server.url, "login", "--port", provider.port)
    with Server(**sign_on_settings(provider) | {"oidc_issuer": f"{provider.url}/"}) as server:
        assert "HONAM_OIDC_ISSUER" in server.post("/sign-in/start", json={"return_address": server.url}).text
    assert "HONAM_URL" in refusal("login")
    monkeypatch.setattr("httpx.post", lambda *_, **__: pytest.fail("it would have been sent"))
    assert "unencrypted" in refusal("--url", "http://honam.invalid", "login")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[groups.risk]\nscopes = ["read"]', "groups.risk.models: Field required"),
        ('[groups.risk]\nscopes = ["reed"]\nmodels = ["*"]', "Scopes are"),
        ('[groups.risk]\nscopes = "read"\nmodels = ["*"]', "valid list"),
        ('[groups.risk]\nscopes = ["read"]\nmodels = ["credit@1"]', "no version"),
        ('[group.risk]\nscopes = ["read"]\nmodels = ["*"]', "group: Extra"),
        ("risk: read", "TOML"),
        ("", "nobody could sign in"),
    ],
)
def test_a_wrong_roles_file_is_refused_by_its_cause(text, cause):
    Path("roles.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_roles(Path("roles.toml"))


def test_a_roles_file_from_notepad_reads_the_same():
    Path("plain.toml").write_text(ROLES)
    Path("notepad.toml").write_text(ROLES, "utf-8-sig", newline="\r\n")
    assert read_roles(Path("notepad.toml")) == read_roles(Path("plain.toml"))
