"""`honam keys` and `honam db`."""

import os
from dataclasses import astuple
from typing import Annotated, get_args
from urllib.parse import urlsplit

from tqdm import tqdm
from typer import Option, Typer

import honam
from honam import saved_keys
from honam.errors import ConflictError, NotFoundError
from honam.records.entries import Scope
from honam_cli.connection import URL_FLAG, connect
from honam_cli.options import JsonFlag
from honam_cli.output import cell_text, print_json, print_table, say

keys = Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
db = Typer(help="Maintain the registry's database.", no_args_is_help=True)


@keys.command()
def create(
    name: str,
    scopes: Annotated[
        str, Option(metavar="A,B", help=f"all, or any of {', '.join(get_args(Scope))}.")
    ] = "predict,read",
    if_first: Annotated[bool, Option("--if-first", help="Do nothing if a key was ever made.")] = False,
) -> None:
    """Make a key and print it, this once."""
    with connect() as registry:
        try:
            print(registry.keys.create(name, map(str.strip, scopes.split(",")), only_first=if_first))
        except ConflictError as error:
            if error.code != "keys_exist":
                raise
            say(error.message)


@keys.command()
def show() -> None:
    """Print the key that the first `honam serve` of this registry saved for you, as for curl."""
    from honam.api.client import DEFAULT_URL
    from honam.storage.database import database_url  # which, unlike opening one, makes no file

    server = URL_FLAG.get() or os.environ.get("HONAM_URL")
    address = urlsplit(server or DEFAULT_URL)
    key = None if server else saved_keys.read(saved_keys.key_file(database_url().render_as_string()))
    if not (key := key or saved_keys.key_of_server(address.hostname or "", address.port or 80)):
        message = (
            "You have no saved key. Run this in the registry's folder, or there make one with `honam keys create`."
        )
        raise NotFoundError("unknown_key", message)
    print(key)


@keys.command("list")
def list_keys(as_json: JsonFlag = False) -> None:
    """Every key's name and scopes."""
    with connect() as registry:
        listed = registry.keys.list()
    if as_json:
        print_json(listed)
    else:
        print_table(("NAME", "SCOPES", "CREATED", "REVOKED"), [astuple(key) for key in listed])


@keys.command()
def revoke(name: str) -> None:
    """Stop a key from working, on every worker within a second."""
    with connect() as registry:
        registry.keys.revoke(name)
    print(f"{name} is revoked")


@db.command()
def upgrade() -> None:
    """Make the registry's schema, or bring it up to this release's, and seal what it holds. It can be run again."""
    from honam.storage.database import Database
    from honam.storage.log import sealing, tree
    from honam.storage.log.signer import KeyFile

    database = Database()
    print(f"The registry is at revision {database.upgrade()}")
    with database.transaction() as connection:
        unsealed = sealing.count_unsealed(connection)
    if not unsealed:
        return
    try:
        with tqdm(desc="Sealing", total=unsealed, unit=" entries", delay=1, leave=False) as bar:
            sealing.seal(database, progress=bar.update)
    except ConflictError as error:  # the schema is ready, and servers must be able to start
        say(f"Warning: {error}")
        return
    with database.transaction() as connection:
        began = tree.handovers(connection)[0]
    print(f"The log is sealed. Its proof holds from {cell_text(began.time)}, for older entries as they stood then")
    say(f"Back up the signing key, apart from the database: {KeyFile(began.key.name).path}")


@db.command()
def vacuum() -> None:
    """Shrink a SQLite registry's file, as after a prune. Decisions wait while it is rewritten."""
    with honam.Registry() as registry:
        registry.vacuum()
    print("The registry's free space is returned to the disk")
