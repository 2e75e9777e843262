"""`honam keys` and `honam db`."""

from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from tqdm import tqdm
from typer import Option, Typer

import honam
from honam import saved_keys
from honam.errors import ConflictError, NotFoundError
from honam.records.rights import SCOPES
from honam_cli.connection import connect, server_url
from honam_cli.options import JsonFlag, age_flag, text_flag
from honam_cli.output import cell_text, print_json, print_table, say
from honam_training.names import split_names

keys = Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
db = Typer(help="Maintain the registry's database.", no_args_is_help=True)


@keys.command()
def create(
    name: str,
    scopes: Annotated[str, Option(metavar="A,B", help=f"all, or any of {', '.join(SCOPES)}.")] = "predict,read",
    models: Annotated[str | None, text_flag("Only these, as in 'credit*'. By default, all of yours.", "A,B")] = None,
    expires: Annotated[timedelta | None, age_flag("Such as 30d. Without admin, 90d by default and at most.")] = None,
    owner: Annotated[str | None, text_flag("Who answers for it, if not you. It needs admin.", "PERSON")] = None,
    if_first: Annotated[bool, Option("--if-first", help="Do nothing if a key was ever made.")] = False,
) -> None:
    """Make a key and print it, this once."""
    wanted, patterns = map(str.strip, scopes.split(",")), None if models is None else split_names(models)
    with connect() as registry:
        try:
            print(
                registry.keys.create(name, wanted, models=patterns, expires=expires, owner=owner, only_first=if_first)
            )
        except ConflictError as error:
            if error.code != "keys_exist":
                raise
            say(error.message)


@keys.command()
def show() -> None:
    """Print the key that the first `honam serve` of this registry saved for you, as for curl."""
    from honam.api.client import DEFAULT_URL
    from honam.storage.database import database_url  # which, unlike opening one, makes no file

    server = server_url()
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
    """The keys that you may manage, with their rights, owners and last use."""
    with connect() as registry:
        listed = registry.keys.list()
    if as_json:
        print_json(listed)
        return
    rows = [
        (key.name, key.scopes, key.models, key.owner, key.created_at, key.expires_at, key.last_used_at, key.revoked_at)
        for key in listed
    ]
    print_table(("NAME", "SCOPES", "MODELS", "OWNER", "CREATED", "EXPIRES", "LAST USED", "REVOKED"), rows)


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
