"""`honam login`, `logout` and `whoami`."""

import os
import webbrowser
from typing import TYPE_CHECKING, Annotated

from typer import Option

from honam.errors import InputError, UnavailableError
from honam_cli.connection import connect, server_url
from honam_cli.options import JsonFlag
from honam_cli.output import cell_text, print_json, print_table, say

if TYPE_CHECKING:
    from honam.api.login import Login


def _login() -> "Login":
    from honam.api.client import checked_url  # imports httpx
    from honam.api.login import Login

    if not (url := server_url()):
        raise InputError("invalid_url", "A login is to a server. Set HONAM_URL to its address.")
    return Login(checked_url(url))


def login(
    port: Annotated[int, Option(min=0, max=65535, help="The browser returns to 127.0.0.1:PORT/callback.")] = 8400,
    browser: Annotated[bool, Option(help="Open the provider's page, as well as printing its address.")] = True,
    again: Annotated[bool, Option("--again", help="Have the provider ask who you are, even if it remembers.")] = False,
) -> None:
    """Sign in to the server of HONAM_URL in your browser, for this command and for Client."""

    def show(url: str) -> None:
        say(f"Sign in at {url}")
        if browser:
            webbrowser.open(url)

    _login().begin(port, show, ask_again=again)
    if os.environ.get("HONAM_API_KEY"):
        say("You are signed in, but HONAM_API_KEY comes first until you unset it.")
    whoami()


def logout() -> None:
    """Forget your login to the server of HONAM_URL, and have the provider revoke it."""
    try:
        _login().end()
    except UnavailableError as error:
        say(f"Warning: the login is gone from this machine, but was not revoked. {error}")
    print("You are signed out")


def whoami(as_json: JsonFlag = False) -> None:
    """Who the history would name, and what you may do to which models."""
    with connect() as registry:
        caller = registry.whoami()
    if as_json:
        print_json(caller)
        return
    print(cell_text(f"You are {caller.actor}"))
    if caller.rights:
        print_table(("SCOPE", "MODELS"), caller.rights.items())
    else:
        say("You have no rights, as none of your groups is in the server's HONAM_ROLES_FILE.")
