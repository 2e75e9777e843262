"""Who is calling, and what they may do."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from time import monotonic
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from honam.errors import AuthenticationError, ForbiddenError, HonamError
from honam.records.addresses import is_loopback
from honam.records.rights import ALL_RIGHTS, Caller
from honam.storage.database import Database
from honam.storage.history import actor_or_default
from honam.storage.keys import digest, record_use
from honam_service.registry_cache import RegistryCache
from honam_service.settings import Settings

if TYPE_CHECKING:
    from honam_service.sign_on.tokens import SignOn

LAST_USE_SECONDS = 60
MISSING_KEY = (
    "Send a key, as `Authorization: Bearer KEY`, or for the command and `Client` in HONAM_API_KEY. Where the server "
    "was first started, `honam keys show` prints its owner's."
)
MISSING_LOGIN = "Sign in with `honam login`, or send a key or an access token, as `Authorization: Bearer KEY`."


class Authenticator:
    """Checks tokens, and API keys against the cached registry, which it trusts for a while if the database is down."""

    def __init__(self, settings: Settings, registry_cache: RegistryCache, sign_on: "SignOn | None") -> None:
        self._registry_cache, self._sign_on = registry_cache, sign_on
        self._grace_seconds = settings.key_grace_seconds
        self._local_user = Caller(actor_or_default(None), ALL_RIGHTS) if settings.open else None
        self._used_keys: set[str] = set()

    async def identify(self, headers: Mapping[bytes, bytes], peer: str | None) -> Caller:
        """The caller whose key or token is in `headers`. On an open server, anyone on this machine needs none."""
        registry_cache, sign_on = self._registry_cache, self._sign_on
        if registry_cache.age > self._grace_seconds:
            await registry_cache.refresh_or_fail()
        scheme, _, secret = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        key_digest = digest(secret) if scheme.lower() == "bearer" and (secret := secret.strip()) else None
        if key_digest and sign_on and "." in secret:  # no key has one
            return _unexpired(sign_on.known.get(key_digest) or await sign_on.caller_of(secret), "token")
        if key_digest and key_digest not in registry_cache.snapshot.keys:
            await registry_cache.refresh_or_fail()
        if self._local_user and not (key_digest and registry_cache.snapshot.keys):
            _require_local({name.decode("latin-1"): value.decode("latin-1") for name, value in headers.items()}, peer)
            return self._local_user
        if key_digest is None:
            raise AuthenticationError("missing_key", MISSING_LOGIN if sign_on else MISSING_KEY)
        key = registry_cache.snapshot.keys.get(key_digest)
        if key is None or key.revoked_at:
            raise AuthenticationError("invalid_key", "The key is unknown or revoked.")
        caller = _unexpired(registry_cache.snapshot.callers[key_digest], "key")
        self._used_keys.add(key.name)
        return caller

    async def record_uses(self, database: Database) -> None:
        """Until cancelled. A key's first use is stored within a second, and later ones once a minute."""
        stored_at: dict[str, float] = {}
        while True:
            await asyncio.sleep(1)
            used, self._used_keys, now = self._used_keys, set(), monotonic()
            if due := [name for name in used if name not in stored_at or now - stored_at[name] >= LAST_USE_SECONDS]:
                stored_at |= dict.fromkeys(due, now)
                with suppress(HonamError):  # such as a database that is down, or only for reading
                    await asyncio.to_thread(record_use, database, due)


def _unexpired(caller: Caller, noun: str) -> Caller:
    if caller.expires_at and caller.expires_at <= datetime.now(UTC):
        raise AuthenticationError(f"invalid_{noun}", f"The {noun} expired at {caller.expires_at:%Y-%m-%d %H:%M} UTC.")
    return caller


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
