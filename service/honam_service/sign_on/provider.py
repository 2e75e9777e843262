"""Every call to the provider. Each blocks, and raises `UnavailableError` if it gets no proper answer."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from secrets import token_urlsafe
from typing import Any, NamedTuple

import httpx
from authlib.oauth2 import OAuth2Client, OAuth2Error
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from honam import saved_keys
from honam.api.sign_in import Attempt
from honam.errors import AuthenticationError, UnavailableError, quoted
from honam_service.settings import Settings

WAIT_SECONDS = 5


class Published(NamedTuple):
    """The provider's two public documents."""

    metadata: dict[str, Any]
    jwks: Any

    def keys(self) -> KeySet:
        return KeySet.import_key_set(self.jwks)


class Grant(NamedTuple):
    access_token: str
    refresh_token: str | None


class Provider:
    """It keeps no state of any sign-in, so one replica can finish what another began."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._issuer = settings, str(settings.oidc_issuer)
        self._http = httpx.Client(timeout=WAIT_SECONDS)
        self._copy = saved_keys.provider_file(self._issuer)
        self.published: Published | None = None
        with suppress(ValueError, TypeError):  # so that tokens outlast a restart while the provider is down
            self.published = Published(*json.loads(saved_keys.read(self._copy) or ""))

    def close(self) -> None:
        self._http.close()

    def fetch(self) -> Published:
        with self._answering():
            metadata = self._get(f"{self._issuer.rstrip('/')}/.well-known/openid-configuration")
            if metadata["issuer"] != self._issuer:
                message = f"The provider calls itself {quoted(metadata['issuer'])}, and HONAM_OIDC_ISSUER must too."
                raise UnavailableError("provider_unavailable", message)
            published = Published(metadata, self._get(metadata["jwks_uri"]))
            published.keys()  # a set that cannot be used must not replace one that can
        if published != self.published:
            self.published = published
            with suppress(OSError):
                saved_keys.write(self._copy, json.dumps(published))
        return published

    def begin(self, return_address: str, *, ask_again: bool) -> Attempt:
        verifier, prompt = token_urlsafe(48), {"prompt": "login"} if ask_again else {}
        with self._answering():
            url, state = self._client().create_authorization_url(
                self.fetch().metadata["authorization_endpoint"],  # afresh, so that nobody is sent to a dead page
                code_verifier=verifier,
                redirect_uri=return_address,
                scope=self._settings.oidc_scopes,
                **prompt,
            )
        return Attempt(url, state, verifier)

    def finish(self, code: str, verifier: str, return_address: str) -> Grant:
        return self._grant("authorization_code", code=code, code_verifier=verifier, redirect_uri=return_address)

    def renew(self, refresh_token: str) -> Grant:
        grant = self._grant("refresh_token", refresh_token=refresh_token)
        return grant._replace(refresh_token=grant.refresh_token or refresh_token)

    def revoke(self, refresh_token: str) -> None:
        with self._answering():
            if endpoint := (self.published or self.fetch()).metadata.get("revocation_endpoint"):
                body = httpx.QueryParams(client_id=self._settings.oidc_client_id)
                self._client().revoke_token(endpoint, refresh_token, "refresh_token", str(body), self._auth())

    def _grant(self, grant_type: str, **fields: Any) -> Grant:
        with self._answering():
            answer = self._client().fetch_token(
                (self.published or self.fetch()).metadata["token_endpoint"],
                grant_type=grant_type,
                client_id=self._settings.oidc_client_id,
                auth=self._auth(),
                **fields,
            )
            return Grant(answer["access_token"], answer.get("refresh_token"))

    def _client(self) -> OAuth2Client:
        """One for each call, since it remembers the last token."""
        return OAuth2Client(self._http, self._settings.oidc_client_id, code_challenge_method="S256")

    def _auth(self) -> httpx.Auth:
        secret = self._settings.oidc_client_secret
        return (
            httpx.BasicAuth(str(self._settings.oidc_client_id), secret.get_secret_value()) if secret else httpx.Auth()
        )

    def _get(self, url: str) -> Any:
        return self._http.get(url).raise_for_status().json()

    @contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except OAuth2Error as error:
            message = f"The provider refused the sign-in ({quoted(error.error)}). Sign in again."
            raise AuthenticationError("sign_in_refused", message) from None
        except (httpx.HTTPError, JoseError, ValueError, KeyError, TypeError) as error:
            cause = (
                str(error).splitlines()[0]
                if isinstance(error, httpx.HTTPError) and str(error)
                else type(error).__name__
            )
            message = f"The sign-on provider, {self._issuer}, gave no usable answer: {cause}"
            raise UnavailableError("provider_unavailable", message) from None
