"""Checks access tokens against the provider's keys, with no call to it while those are known."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from time import monotonic
from typing import Any, TypeVar

from joserfc import jwt
from joserfc.errors import BadSignatureError, ClaimError, InvalidKeyIdError, JoseError
from joserfc.jws import JWSRegistry

from honam.errors import AuthenticationError, UnavailableError
from honam.records.actors import Actor
from honam.records.rights import Caller
from honam.storage.keys import digest
from honam_service.settings import Settings
from honam_service.sign_on.provider import Provider, Published
from honam_service.sign_on.roles import read_roles

Result = TypeVar("Result")

# No HMAC, or a token could be forged with the public key as its secret.
ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "Ed25519"]
POLL_SECONDS, MIN_PAUSE_SECONDS = 60, 1
CLOCK_SKEW_SECONDS = 60
MAX_KNOWN_TOKENS, MAX_NAME, PROVIDER_THREADS = 10_000, 256, 4
NAME_CLAIMS = "preferred_username", "email", "sub"

log = logging.getLogger(__name__)


class SignOn:
    """One worker's link to the provider."""

    def __init__(self, settings: Settings) -> None:
        assert settings.roles_file
        self._settings, self._roles = settings, read_roles(settings.roles_file)
        self.provider = Provider(settings)
        self.known: dict[str, Caller] = {}
        """By the token's digest. A signature costs as much as scoring a row, so each is checked once."""
        self._take(self.provider.published)
        # Providers add headers of their own. Any that is marked as critical is still refused.
        self._registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
        self._registry.max_header_length = 8192
        # Threads of its own, so that a provider that hangs holds up nothing else. Keys never wait for sign-ins.
        self._threads, self._key_thread = ThreadPoolExecutor(PROVIDER_THREADS), ThreadPoolExecutor(1)
        self._refreshing, self._asked_at, self._answered_at = asyncio.Lock(), -float("inf"), -float("inf")
        self._failure: UnavailableError | None = None

    def close(self) -> None:
        for threads in (self._threads, self._key_thread):
            threads.shutdown(cancel_futures=True)
        self.provider.close()

    async def ask(self, call: Callable[[Provider], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, call, self.provider)

    async def poll(self) -> None:
        """Until cancelled. It is how a key that the provider has withdrawn stops working."""
        while True:
            await self._refresh()
            await asyncio.sleep(POLL_SECONDS)

    async def _refresh(self) -> None:
        """Callers who wait together share one fetch, and made-up key ids can cause only one a second."""
        wanted_at = monotonic()
        async with self._refreshing:
            if self._asked_at >= wanted_at or (self._failure and self._answered_at + MIN_PAUSE_SECONDS >= wanted_at):
                return
            await asyncio.sleep(max(0, self._answered_at + MIN_PAUSE_SECONDS - monotonic()))
            self._asked_at = monotonic()
            try:
                published = await asyncio.get_running_loop().run_in_executor(self._key_thread, self.provider.fetch)
            except UnavailableError as error:
                if not self._failure:
                    log.warning("Checking tokens with the last known signing keys. %s", error)
                self._failure = error
            else:
                self._failure = None
                if published.jwks != self._jwks:
                    self._take(published)
            self._answered_at = monotonic()

    def _take(self, published: Published | None) -> None:
        self._jwks = published.jwks if published else None
        self._keys = published.keys() if published else None
        self.known.clear()

    async def caller_of(self, token: str) -> Caller:
        """Its `expires_at` must be checked at each use."""
        if (claims := self._claims(token)) is None:  # the provider may have a new key
            await self._refresh()
            if (claims := self._claims(token)) is None:
                if self._failure:
                    raise UnavailableError(self._failure.code, self._failure.message)
                raise _refusal("it is not signed with a key of the provider's")
        if len(self.known) >= MAX_KNOWN_TOKENS:
            del self.known[next(iter(self.known))]
        self.known[digest(token)] = caller = self._caller(claims)
        return caller

    def _claims(self, token: str) -> dict[str, Any] | None:
        """None if it names a signing key that is not known."""
        if not self._keys:
            return None
        required = jwt.JWTClaimsRegistry(
            leeway=CLOCK_SKEW_SECONDS,
            iss={"essential": True, "value": str(self._settings.oidc_issuer)},
            aud={"essential": True, "value": str(self._settings.oidc_audience)},
            sub={"essential": True},
            exp={"essential": True},
        )
        try:
            claims = jwt.decode(token, self._keys, registry=self._registry).claims
            required.validate(claims)
        except InvalidKeyIdError:
            return None
        except ClaimError as error:
            causes = {
                "exp": "it has expired, or has no expiry",
                "aud": "its audience is not HONAM_OIDC_AUDIENCE",
                "iss": "its issuer is not HONAM_OIDC_ISSUER",
            }
            raise _refusal(causes.get(error.claim, f"its claim {error.claim!r} is missing or wrong")) from None
        except BadSignatureError:
            raise _refusal("its signature is wrong") from None
        except (JoseError, ValueError, TypeError, KeyError, AssertionError, RecursionError):
            raise _refusal("it is not a JWT that is signed with a public-key algorithm") from None
        return claims

    def _caller(self, claims: dict[str, Any]) -> Caller:
        chosen, subject = self._settings.oidc_name_claim, claims["sub"]
        name = next(filter(None, map(claims.get, (chosen, "sub") if chosen else NAME_CLAIMS)))
        if not all(isinstance(text, str) and text.isprintable() and len(text) <= MAX_NAME for text in (name, subject)):
            raise _refusal(f"its holder's name is not plain text of up to {MAX_NAME} characters")
        given = claims.get(self._settings.oidc_groups_claim)
        groups = [group for group in (given if isinstance(given, list) else [given]) if isinstance(group, str)]
        expires_at = datetime.fromtimestamp(min(claims["exp"], 2**35), UTC)
        return Caller(Actor(name, "sign_on", name, subject), self._roles.rights(subject, groups), expires_at)


def _refusal(cause: str) -> AuthenticationError:
    return AuthenticationError("invalid_token", f"The token is refused: {cause}.")
