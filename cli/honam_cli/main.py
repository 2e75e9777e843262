"""The command tree, and the one place where errors become messages and exit codes."""

import atexit
import gc
import sys
import warnings
from typing import Annotated, Any

from typer import Exit, Option, Typer

from honam import __version__
from honam.errors import DataWarning, HonamError
from honam_cli import admin, audit, edit, models, outcomes, predict, recourse, reports, reword, serve, train, variants
from honam_cli.output import say

YOUNG_OBJECTS = 20_000

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    serve.demo,
    train.train,
    predict.predict,
    recourse.recourse,
    variants.mask,
    edit.edit,
    reword.reword,
    variants.threshold,
    serve.serve,
):
    app.command()(command)
for report in (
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
    models.app.command()(report)
app.add_typer(models.app, name="models")
app.add_typer(audit.app, name="audit")
app.add_typer(outcomes.app, name="outcomes")
app.add_typer(admin.keys, name="keys")
app.add_typer(admin.db, name="db")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise Exit


@app.callback()
def main(version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True)] = False) -> None:
    """Train, register and serve models that explain every decision.

    HONAM_DATABASE_URL picks the registry. The default is the SQLite file honam.db in the working folder.
    """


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
