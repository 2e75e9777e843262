"""Runs `honam train` as far as the fit, and follows the command that a refusal advises."""

import shlex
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


class FitReached(Exception):
    pass


def fit_inputs(*arguments):
    """What the command would fit on."""

    def stop(frame, outcomes, target, units, **_):
        raise FitReached(FitInputs(frame, outcomes, target, units))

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
