"""Ends the report of a file's problems with the command that would work."""

from collections.abc import Iterator
from contextlib import contextmanager

from typer import Context

from honam.errors import InputError
from honam_cli.connection import URL_FLAG
from honam_training.flags import flag_words, shell_text
from honam_training.problems import FileProblems, OptionValues


@contextmanager
def advising_command(context: Context) -> Iterator[None]:
    try:
        yield
    except FileProblems as error:
        if not error.changes:
            raise
        is_complete = all(problem.remedy for problem in error.problems)
        lead = "This command makes those changes:" if is_complete else "Correct the rest, and then run:"
        message = f"{error.message}\n{lead}\n{_command(context, error.changes)}"
        raise InputError(error.code, message, feature=error.feature) from None


def _command(context: Context, changes: OptionValues) -> str:
    """The command that was run, with some options changed."""
    arguments, flags = [], []
    for parameter in context.command.params:
        name = str(parameter.name)
        value = changes.get(name, context.params.get(name))
        if parameter.param_type_name == "argument" and value is not None:
            arguments.append(f"./{value}" if str(value).startswith("-") else str(value))
        elif value not in (None, parameter.default) and (value or name not in changes):
            flags += flag_words(parameter.opts[0].removeprefix("--"), value)
    program, *command = context.command_path.split()
    server = flag_words("url", url) if (url := URL_FLAG.get()) else []
    return shell_text([program, *server, *command, *arguments, *flags])
