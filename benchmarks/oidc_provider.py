"""A real OpenID provider on loopback, from npm, which `make install-npm` installs. The tests use it too."""

import json
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Any, Self

import httpx
from joserfc.jwk import RSAKey

from benchmarks.servers import eventually, free_port

LIBRARY = Path(__file__).parents[1] / ".venv/npm/node_modules/oidc-provider/lib/index.js"
AUDIENCE = "urn:honam"


def new_signing_key() -> RSAKey:
    return RSAKey.generate_key(auto_kid=True)


class OidcProvider:
    """Any name can sign in, with the `groups` given for it. The application `loan-app` has client credentials."""

    def __init__(self, groups: Mapping[str, list[str]] = {}, token_seconds: int = 3600) -> None:
        self.port, self.secret = free_port(), token_hex()
        self.url = f"http://127.0.0.1:{self.port}"
        self.keys = [new_signing_key()]
        """It signs with the first. A change takes effect at the next start."""
        self.groups, self.token_seconds = groups, token_seconds

    def start(self) -> None:
        settings = {
            "library": LIBRARY.as_uri(),
            "port": self.port,
            "jwks": {"keys": [key.as_dict(private=True) for key in self.keys]},
            "groups": self.groups,
            "audience": AUDIENCE,
            "seconds": self.token_seconds,
            "returnAddresses": ["http://127.0.0.1/", "http://127.0.0.1/callback"],
            "secret": self.secret,
        }
        command = ["node", Path(__file__).with_suffix(".mjs")]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)
        with self.process.stdin as pipe:
            json.dump(settings, pipe)
        eventually(self._answers)

    def _answers(self) -> bool:
        assert self.process.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/jwks").is_success
        return False

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def settings(self, roles_file: Path) -> dict[str, Any]:
        return {"oidc_issuer": self.url, "oidc_client_id": "honam", "oidc_audience": AUDIENCE, "roles_file": roles_file}

    def application_token(self, audience: str = AUDIENCE) -> str:
        form = {"grant_type": "client_credentials", "resource": audience}
        return httpx.post(f"{self.url}/token", data=form, auth=("loan-app", self.secret)).json()["access_token"]
