"""Runs `honam train` as far as the fit, and follows the command that a refusal advises."""

import re
import shlex
import sys
from typing import Any, NamedTuple
from unittest.mock import patch

import pytest

from honam_training.dataset import load_dataset
from honam_training.job_parsing import make_job
from tests.support.commands import honam, refusal


class FitInputs(NamedTuple):
    frame: Any
    outcomes: Any
    target: Any
    units: dict
    assumed: str | None
    """What the command said that it assumed of the file."""


class FitReached(Exception):
    pass


def fit_inputs(*arguments):
    """What the command would fit on."""

    def stop(frame, outcomes, target, types, **_):
        units = {name: each.unit for name, each in types.items() if each.unit}
        assumed = re.search(r"^Assumed of the file: (.*)\.$", sys.stderr.getvalue(), re.MULTILINE)
        raise FitReached(FitInputs(frame, outcomes, target, units, assumed and assumed[1]))

    with patch("honam_training.train.fit_model", stop), pytest.raises(FitReached) as reached:
        honam(*arguments)
    return reached.value.args[0]


def advised(*arguments):
    """The refusal's report, and the arguments of the command on its last line."""
    *report, lead, command = refusal(*arguments).splitlines()
    assert lead == "This command makes those changes:", [*report, lead, command]
    program, *words = shlex.split(command)
    assert program == "honam"
    return "\n".join(report), words


def dataset(file, target="y", **flags):
    return load_dataset(make_job({"file": file, "target": target, "name": "m"} | flags), lambda message: None)
