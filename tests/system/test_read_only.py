"""The command on a read-only file system, as in a container that is run with `--read-only`."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import honam
from honam import Registry
from tests.support.random_compact import random_compact
from tests.support.servers import HONAM, serving

PRIVATE_MOUNTS = ["unshare", "--mount", "--map-root-user"]
NAMELESS_USER = ["unshare", "--map-user=54321", "--map-group=54321"]


@pytest.fixture
def read_only(tmp_path, monkeypatch):
    """The `honam` command, under a user id with no name, where the installation and the home are mounted read-only."""
    try:
        subprocess.run([*PRIVATE_MOUNTS, *NAMELESS_USER, "true"], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("a mount namespace cannot be made here")
    for variable in ("HOME", "TMPDIR"):
        (tmp_path / variable).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / variable))
    for variable in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "USER", "LOGNAME"):
        monkeypatch.delenv(variable, raising=False)
    folders = [shlex.quote(str(path)) for path in (Path(honam.__file__).parent, sys.prefix, os.environ["HOME"])]
    mounts = "".join(f"mount --bind {folder} {folder}; mount -o remount,bind,ro {folder}; " for folder in folders)
    return [*PRIVATE_MOUNTS, "sh", "-ec", f'{mounts} exec "$@"', "sh", *NAMELESS_USER, *HONAM]


@pytest.fixture
def model():
    model, frame = random_compact(0, order=2)
    frame.to_csv("rows.csv", index=False)
    with Registry() as registry:
        registry.register("risk", model)
    return model


def compiled_kernels(folder):
    return list(Path(folder).rglob("*.nbc"))


def test_the_command_starts(read_only):
    assert subprocess.check_output([*read_only, "--version"], text=True).strip() == honam.__version__


@pytest.mark.slow
def test_a_user_with_no_home_scores_and_leaves_no_pickle_in_the_working_or_temporary_folder(
    read_only, model, monkeypatch
):
    monkeypatch.delenv("HOME")
    subprocess.run([*read_only, "predict", "risk", "rows.csv", "-o", "scored.csv"], check=True)
    assert pd.read_csv("scored.csv")["score"].tolist() == pytest.approx(model.scores(pd.read_csv("rows.csv"))[:, 0])
    assert not compiled_kernels(".")


@pytest.mark.slow
def test_it_draws_a_card_and_keeps_kernels_in_a_folder_that_is_named(read_only, model, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    subprocess.run([*read_only, "models", "card", "risk", "-o", "card.html"], check=True)
    assert "data:image/svg+xml" in Path("card.html").read_text()
    assert compiled_kernels("kernels")
    assert not list(Path(os.environ["TMPDIR"]).iterdir())


@pytest.mark.long
def test_it_trains_and_serves(read_only, credit, applicant):
    credit[:1000].to_csv("credit.csv", index=False)
    subprocess.run([*read_only, "train", "credit.csv", "--target", "outcome", "--name", "credit"], check=True)
    with serving(command=[*read_only, "serve", "--open"]) as http:
        assert http.post("/explain", json={"model": "credit", "rows": [applicant]}).status_code == 200
        assert http.get("/models/credit/card").status_code == 200
    assert not compiled_kernels(".")
