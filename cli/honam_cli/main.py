"""The command tree, and the one place where errors become messages and exit codes."""

import atexit
import gc
import os
import sys
import warnings
from functools import partial
from typing import Annotated, Any

from typer import Context, Exit, Option, Typer

from honam import __version__
from honam.errors import DataWarning, HonamError, InputError
from honam_cli import (
    admin,
    alerts,
    approvals,
    audit,
    combine,
    edit,
    login,
    models,
    outcomes,
    predict,
    proofs,
    recourse,
    reports,
    reword,
    rollouts,
    serve,
    train,
    variants,
)
from honam_cli.connection import URL_FLAG
from honam_cli.options import text_flag
from honam_cli.output import say

YOUNG_OBJECTS = 20_000

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    serve.demo,
    train.train,
    train.retrain,
    combine.combine,
    predict.predict,
    recourse.recourse,
    variants.mask,
    edit.edit,
    reword.reword,
    variants.threshold,
    serve.serve,
    proofs.verify,
    login.login,
    login.logout,
    login.whoami,
):
    app.command()(command)
for of_a_model in (
    approvals.protect,
    approvals.unprotect,
    reports.summary,
    reports.fairness,
    reports.drift,
    reports.compare,
    reports.performance,
    reports.evaluate,
    reports.cutoffs,
    reports.alternatives,
    reports.card,
):
    models.app.command()(of_a_model)
app.add_typer(models.app, name="models")
app.add_typer(approvals.app, name="requests")
app.add_typer(rollouts.app, name="rollouts")
app.add_typer(alerts.app, name="alerts")
app.add_typer(audit.app, name="audit")
app.add_typer(outcomes.app, name="outcomes")
app.add_typer(admin.keys, name="keys")
app.add_typer(admin.db, name="db")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise Exit


@app.callback()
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
    with warnings.catch_warnings():
        warnings.simplefilter("default", DataWarning)
        warnings.showwarning = _show_warning
        try:
            app(prog_name="honam")
        except (HonamError, OSError) as error:
            say(f"Error: {error}")
            sys.exit(1)
