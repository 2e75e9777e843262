import subprocess
import sys

import pytest

from honam.errors import InputError
from honam.fit.options import options_of
from honam_training.job import Job
from honam_training.job_parsing import make_job

REQUIRED = {"file": "loans.csv", "target": "outcome", "name": "loans"}


def test_every_field_is_described_by_an_option():
    assert set(options_of(Job)) == set(Job.model_fields)


def test_flags_reach_the_fit_and_the_reader():
    job = make_job(REQUIRED | {"no_interactions": "a, b", "special_codes": "-9,-8", "order": "3", "skip_rows": 2})
    assert job.fit_settings.no_interactions == ["a", "b"]
    assert job.fit_settings.special_codes == [-9, -8]
    assert job.fit_settings.order == 3
    assert job.read_options.skip_rows == 2


def test_an_option_without_a_flag_is_recorded_only_if_given():
    settings = make_job(REQUIRED | {"recipe": "paper", "joint": 3}).recorded_settings
    assert settings["joint"] == 3
    assert settings["unit"] is None
    assert settings["loss"] == "squared"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "paper", "unit": "relu"}, "The unit must be one of linear, exu, expdive, got 'relu'."),
        ({"model": "nit", "widths": 3}, "widths: Input should be a valid list."),
        ({"special_codes": "nan"}, "special-codes: Input should be a finite number."),
        ({"seed": -1}, "seed: Input should be greater than or equal to 0."),
        ({"epoch": 3}, "There is no option 'epoch'. Did you mean 'epochs'?"),
    ],
)
def test_an_invalid_option_is_named(options, message):
    with pytest.raises(InputError) as raised:
        _ = make_job(REQUIRED | options).fit_settings
    assert str(raised.value) == message


@pytest.mark.slow
def test_the_command_builds_its_flags_without_importing_torch():
    subprocess.run([sys.executable, "-c", "import sys, honam_cli.main; assert 'torch' not in sys.modules"], check=True)
