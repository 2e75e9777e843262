"""A real provider, its people, and their roles."""

from pathlib import Path

import httpx
import pytest

from benchmarks.oidc_provider import AUDIENCE, LIBRARY, OidcProvider, new_signing_key

__all__ = ["AUDIENCE", "needs_provider", "new_provider", "new_signing_key", "return_from", "sign_on_settings"]

needs_provider = pytest.mark.skipif(not LIBRARY.exists(), reason="it needs `make install-npm`")

GROUPS = {"ana": ["modellers", "risk"], "ben": ["risk", "unknown"], "dev": ["modellers"], "boss": ["admins"]}
ROLES = """
[groups.modellers]
scopes = ["read", "reports", "predict", "develop"]
models = ["credit*"]

[groups.risk]
scopes = ["read", "reports", "audit", "approve"]
models = ["*"]

[groups.admins]
scopes = ["all"]
models = ["*"]

[subjects.loan-app]
scopes = ["predict"]
models = ["credit"]
"""


def new_provider(**options):
    return OidcProvider(GROUPS, **options)


def sign_on_settings(provider):
    (path := Path("roles.toml").absolute()).write_text(ROLES)
    return provider.settings(path) | {"open": False}


def return_from(url, name):
    """Signs in on the provider's page, and gives the address that it sends the browser back to."""
    with httpx.Client() as browser:
        page = browser.get(url, follow_redirects=True)
        return browser.send(browser.post(page.url, data={"name": name}).next_request).next_request.url
