"""A command loads only what it needs."""

import json
import os
import subprocess
import sys

import pytest
import typer

from honam.records.rights import SCOPES
from honam_cli.main import command_tree
from tests.support.commands import attempt

COMMANDS = """
--help
--version
whoami
models list
models show credit
models history
models export credit -o credit.honam
keys create app
keys list
keys revoke app
requests list
rollouts list
alerts list
audit search
audit feed --json
audit export -o log.jsonl
audit export -o log.csv
audit export -o log.parquet
audit checkpoint -o checkpoint.txt
audit verify
""".strip().splitlines()
RUN_EACH = """
import json, sys
from tests.support.commands import honam

loaded = {}
for command in sys.argv[1:]:
    honam(*command.split())
    loaded[command] = sorted({"numba", "llvmlite", "pandas", "torch", "alembic", "scipy.sparse"} & sys.modules.keys())
print(json.dumps(loaded))
"""


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_command_that_scores_nothing_loads_no_heavy_library(stocked, credit, is_remote, request, monkeypatch):
    stocked.explain("credit", credit[:3])
    if is_remote:
        monkeypatch.setenv("HONAM_API_KEY", stocked.keys.create("analyst", SCOPES))
        monkeypatch.setenv("HONAM_URL", str(request.getfixturevalue("server").url))
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=os.pathsep)
    output = subprocess.check_output([sys.executable, "-c", RUN_EACH, *COMMANDS], text=True)
    assert json.loads(output) == {command: [] for command in COMMANDS}


def paths_of(command, path=()):
    children = getattr(command, "commands", {})
    return [each for name, child in children.items() for each in paths_of(child, (*path, name))] or [path]


def paths_loaded_for(*arguments):
    return paths_of(typer.main.get_command(command_tree(arguments)))


def test_each_command_is_loaded_alone():
    for path in paths_loaded_for():
        assert paths_loaded_for(*path, "--help") == [path]


@pytest.mark.parametrize("url", [["--url", "audit"], ["--url=audit"]])
def test_an_address_is_not_taken_for_the_command(url):
    assert paths_loaded_for(*url, "models", "list") == [("models", "list")]


@pytest.mark.parametrize(("typed", "meant"), [("modles", "models"), ("models sumary", "summary")])
def test_a_misspelt_command_is_told_the_nearest(typed, meant):
    outcome = attempt(*typed.split())
    assert outcome.code == 2
    assert meant in outcome.err
