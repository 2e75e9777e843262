"""Runs the `honam` command in this process, which spares each test the imports."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from honam_cli.main import run


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def attempt(*arguments):
    out, err = io.StringIO(), io.StringIO()
    argv = patch.object(sys, "argv", ["honam", *map(str, arguments)])
    with argv, redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        run()
    return Outcome(stop.value.code, out.getvalue(), err.getvalue())


def honam(*arguments):
    outcome = attempt(*arguments)
    assert outcome.code == 0, outcome.err
    return outcome


def refusal(*arguments):
    outcome = attempt(*arguments)
    assert outcome.code == 1, outcome
    return outcome.err
