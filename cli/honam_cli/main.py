"""The command tree, and the one place where errors become messages and exit codes."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from copy import copy
from functools import partial
from importlib import import_module
from typing import Annotated, Any

from typer import Context, Exit, Option, Typer

import honam
from honam.errors import DataWarning, HonamError, InputError
from honam_cli.connection import URL_FLAG
from honam_cli.options import text_flag
from honam_cli.output import say

YOUNG_OBJECTS = 20_000
# Each command's module and its name there, in the order of the help. Only the one that is run is imported.
COMMANDS = {
    "demo": "serve.demo",
    "train": "train.train",
    "retrain": "train.retrain",
    "combine": "combine.combine",
    "predict": "predict.predict",
    "recourse": "recourse.recourse",
    "mask": "variants.mask",
    "edit": "edit.edit",
    "reword": "reword.reword",
    "threshold": "variants.threshold",
    "serve": "serve.serve",
    "verify": "proofs.verify",
    "login": "login.login",
    "logout": "login.logout",
    "whoami": "login.whoami",
    "models": "models.app",
    "requests": "approvals.app",
    "rollouts": "rollouts.app",
    "alerts": "alerts.app",
    "audit": "proofs.app",  # which adds its commands to those of `audit.py`
    "outcomes": "outcomes.app",
    "keys": "admin.keys",
    "db": "admin.db",
}
# Those that a group takes from other modules, after its own.
BORROWED_COMMANDS = {
    "models": {
        "protect": "approvals.protect",
        "unprotect": "approvals.unprotect",
        "summary": "reports.summary",
        "fairness": "reports.fairness",
        "drift": "reports.drift",
        "compare": "reports.compare",
        "performance": "reports.performance",
        "evaluate": "reports.evaluate",
        "cutoffs": "reports.cutoffs",
        "alternatives": "reports.alternatives",
        "card": "reports.card",
    }
}


def command_tree(arguments: Sequence[str] = ()) -> Typer:
    """The command that the arguments run. If they name none, then all, for the help or for the nearest name."""
    first, second = _command_words(arguments)
    app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(main)
    for name in [first] if first in COMMANDS else COMMANDS:
        command = _imported(COMMANDS[name])
        if isinstance(command, Typer):
            app.add_typer(_group(command, BORROWED_COMMANDS.get(name, {}), second if name == first else ""), name=name)
        else:
            app.command(name)(command)
    return app


def _command_words(arguments: Sequence[str]) -> tuple[str, str]:
    """The first two after any `--url`, with an empty text for one that is not there."""
    words = [*arguments, "", "", "", ""]
    start = 2 if words[0] == "--url" else 1 if words[0].startswith("--url=") else 0
    return words[start], words[start + 1]


def _group(whole: Typer, borrowed: dict[str, str], wanted: str) -> Typer:
    """A copy of a group, with only the wanted command if it has one of that name."""
    group = copy(whole)
    group.registered_commands = [each for each in whole.registered_commands if _name_of(each) == wanted]
    if wanted in borrowed:
        group.command(wanted)(_imported(borrowed[wanted]))
    elif not group.registered_commands:
        group.registered_commands = list(whole.registered_commands)
        for name, path in borrowed.items():
            group.command(name)(_imported(path))
    return group


def _name_of(command: Any) -> str:
    return str(command.name or command.callback.__name__.replace("_", "-"))


def _imported(path: str) -> Any:
    module, name = path.split(".")
    return getattr(import_module(f"honam_cli.{module}"), name)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(honam.__version__)
        raise Exit


def main(
    context: Context,
    url: Annotated[str | None, text_flag("Work through this server, in place of HONAM_URL.", "URL")] = None,
    version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True)] = False,
) -> None:
    """Train, register and serve models that explain every decision.

    With HONAM_URL, and HONAM_API_KEY or a login, every command but serve, demo and db works through that server.

    Otherwise HONAM_DATABASE_URL picks the registry. The default is the SQLite file honam.db in the working folder.
    """
    if url is not None and context.invoked_subcommand in ("serve", "demo", "db"):
        message = f"`honam {context.invoked_subcommand}` works on the database itself, so it takes no --url."
        raise InputError("invalid_option", message)
    if context.invoked_subcommand == "db" and os.environ.get("HONAM_URL") and not os.environ.get("HONAM_DATABASE_URL"):
        message = "`honam db` works on a database, and not through HONAM_URL. Name it in HONAM_DATABASE_URL."
        raise InputError("invalid_option", message)
    context.call_on_close(partial(URL_FLAG.reset, URL_FLAG.set(url)))


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"Warning: {message}")


def run() -> None:
    # The libraries make a great many objects that never go. Collecting among them, again and again while they load
    # and once more at the exit, would be a quarter of a short command's time.
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)
    # httpx loads its own command, with Click, Rich and Pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    with warnings.catch_warnings():
        warnings.simplefilter("default", DataWarning)
        warnings.showwarning = _show_warning
        try:
            command_tree(sys.argv[1:])(prog_name="honam")
        except (HonamError, OSError) as error:
            say(f"Error: {error}")
            sys.exit(1)
