"""Who is calling, and what they may do."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from honam.errors import AuthenticationError, ForbiddenError
from honam.records.entries import Scope
from honam.storage.keys import IMPLIED_BY_ADMIN, SCOPES, digest
from honam_service.registry_cache import RegistryCache


class Caller(NamedTuple):
    """An authenticated caller: the key's name, and its scopes."""

    key_name: str | None
    """None for a caller with no key, on a server that runs open."""
    scopes: Collection[Scope]

    def require(self, scope: Scope) -> None:
        if scope not in self.scopes:
            message = f"The key {self.key_name!r} lacks the scope {scope!r}. Ask an admin for a key that has it."
            raise ForbiddenError("missing_scope", message)


LOCAL_USER = Caller(None, SCOPES)
MISSING_KEY = (
    "Send a key, as `Authorization: Bearer KEY`, or for the command and `Client` in HONAM_API_KEY. Where the server "
    "was first started, `honam keys show` prints its owner's."
)


class Authenticator:
    """Checks API keys against the cached registry, which it trusts for `grace_seconds` if the database is down."""

    def __init__(self, registry_cache: RegistryCache, grace_seconds: float, *, is_open: bool) -> None:
        self._registry_cache, self._grace_seconds, self._is_open = registry_cache, grace_seconds, is_open

    async def identify(self, headers: Mapping[bytes, bytes], peer: str | None) -> Caller:
        """The caller whose bearer key is in `headers`. On an open server, anyone on this machine needs none."""
        registry_cache = self._registry_cache
        if registry_cache.age > self._grace_seconds:
            await registry_cache.refresh_or_fail()
        scheme, _, secret = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        key_digest = digest(secret) if scheme.lower() == "bearer" and (secret := secret.strip()) else None
        if key_digest and key_digest not in registry_cache.snapshot.keys:
            await registry_cache.refresh_or_fail()
        if self._is_open and not (key_digest and registry_cache.snapshot.keys):
            _require_local({name.decode("latin-1"): value.decode("latin-1") for name, value in headers.items()}, peer)
            return LOCAL_USER
        if key_digest is None:
            raise AuthenticationError("missing_key", MISSING_KEY)
        key = registry_cache.snapshot.keys.get(key_digest)
        if key is None or key.revoked_at:
            raise AuthenticationError("invalid_key", "The key is unknown or revoked.")
        return Caller(key.name, [*key.scopes, *IMPLIED_BY_ADMIN] if "admin" in key.scopes else key.scopes)


def _require_local(headers: Mapping[str, str], peer: str | None) -> None:
    """With no key to tell callers apart, a page on another site must not be able to use the user's browser."""
    host, origin = headers.get("host", ""), headers.get("origin")
    if not (peer and is_loopback(peer) and _is_loopback_host_header(host) and origin in (None, f"http://{host}")):
        message = "With no key, only this machine may call an open server, and no other site's pages."
        raise ForbiddenError("foreign_origin", message)


@lru_cache(maxsize=64)
def _is_loopback_host_header(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
