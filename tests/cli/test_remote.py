"""The command with only a server's address and a key."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import typer

from honam import Client
from honam.records.rights import SCOPES
from honam_cli.main import command_tree
from honam_training.simulated import simulated_credit
from tests.support.commands import attempt, honam, refusal
from tests.support.insurance import register_parts
from tests.support.rollouts import raise_alert
from tests.support.servers import HONAM, Server, free_port, serving

ONE_DATABASE = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
TRAIN = "train loans.csv --target outcome --name loans --positive default --favourable repaid --protected sex --order 1"


@pytest.fixture
def go_remote(registry, monkeypatch, tmp_path):
    """Moves to an empty folder, where the only thing known of the registry is a key."""

    def go(url, name="analyst", scopes=SCOPES):
        monkeypatch.setenv("HONAM_API_KEY", registry.keys.create(name, scopes))
        monkeypatch.setenv("HONAM_URL", str(url))
        monkeypatch.delenv("HONAM_DATABASE_URL")
        (tmp_path / "laptop").mkdir()
        monkeypatch.chdir(tmp_path / "laptop")

    return go


@pytest.mark.slow
def test_the_main_job_needs_only_a_key(go_remote, registry):
    with serving(command=(*HONAM, "serve")) as server:
        go_remote(server.base_url)
        simulated_credit(2000).to_csv("loans.csv", index=False)
        assert honam(*TRAIN.split()).out.startswith("loans@1")
        cutoffs = json.loads(honam("models", "cutoffs", "loans", "--json").out)
        honam("mask", "loans", "--features", "age", "--reason", "Fair lending review")
        honam("models", "promote", "loans@2", "--reason", "Approved")
        later = simulated_credit(300, seed=1).rename_axis("id")
        with Client() as client:
            assert client.explain("loans", later, ids=later.index).model == "loans@2"
        later.to_csv("later.csv")
        assert honam("outcomes", "add", "loans", "later.csv", "--id", "id").out.startswith("300 added")
        report = json.loads(honam("models", "performance", "loans", "--json").out)
        honam("retrain", "loans", "later.csv")
    assert registry.describe("loans@4").derivation["features"] == ["age"]
    trained = registry.describe("loans@1")
    assert cutoffs["rows"] == trained.holdout_rows == trained.training["rows"]["test"] == 400
    assert (trained.origin, trained.protected) == ("trained", ["sex"])
    assert report["rows"] == 300
    assert report["metrics"]["auroc"] == pytest.approx(registry.evaluate("loans", later).metrics["auroc"], abs=1e-3)
    assert {event.actor for event in registry.history("loans").items} == {"analyst"}
    assert sorted(path.name for path in Path().iterdir()) == ["later.csv", "loans.csv"]


@ONE_DATABASE
def test_a_free_form_training_record_stops_no_report(registry, credit_model, credit):
    registry.register("odd", credit_model, training={"settings": "v2"})
    credit[:200].to_csv("rows.csv", index=False)
    assert "200 of 200" in honam("models", "evaluate", "odd", "rows.csv").out


def test_db_makes_no_database_beside_a_server(monkeypatch):
    monkeypatch.setenv("HONAM_URL", "http://127.0.0.1:8000")
    assert "HONAM_DATABASE_URL" in refusal("db", "upgrade")
    assert not Path("honam.db").exists()


def every_command(command, path=()):
    for name, child in command.commands.items():
        yield from every_command(child, (*path, name)) if hasattr(child, "commands") else [" ".join((*path, name))]


COMMANDS = """
models list
models show credit
mask credit --features sex --reason r
threshold credit --approval-rate 0.7 --reason r
edit credit edits.toml --reason r
reword credit --max-reasons 2 --reason r
models promote credit@2 --alias staging --reason r
models remove-alias credit staging --reason r
models delete credit@3 --reason r
models export credit -o credit.honam
models import credit.honam --name copy
models history
models summary credit
models fairness credit --data rows.csv
models drift credit
models compare credit credit@2
models cutoffs credit
models alternatives credit
models evaluate credit rows.csv
models card credit
combine frequency severity --name premium
predict credit rows.csv --explain -o scored.csv
recourse credit rows.csv --changeable debt_ratio -o plans.csv
outcomes add credit rows.csv --id id
models performance credit
audit show AUDIT_ID
audit notice AUDIT_ID --copy file
audit search
audit feed --json
audit export -o log.parquet --cursor-file cursor
audit replay
predict credit rows.csv --record --id id -o recorded.csv
outcomes withdraw credit --id 4001 --reason r
audit erase --id 4002 --reason r
audit checkpoint -o checkpoint.txt
audit public-key -o key.txt
audit rotate-key --reason r
audit verify --checkpoint checkpoint.txt --public-key key.txt
audit evidence AUDIT_ID -o evidence.zip
verify evidence.zip --public-key key.txt
audit prune --older-than 0d --reason r
keys create app --models credit* --expires 30d --owner ana
keys list
keys revoke app
whoami
rollouts start credit@4 --shadow --reason r
rollouts list
rollouts show credit
rollouts stop credit --reason r
rollouts start credit@5 --percent 10 --reason r
rollouts finish credit
alerts check
alerts list
alerts acknowledge 1 --reason r
models protect credit --reason r
models unprotect credit --reason r
requests list
requests show REQUEST_ID
requests withdraw REQUEST_ID --reason r
models promote credit@2 --reason r
requests reject REQUEST_ID --reason r
""".strip().splitlines()


@pytest.mark.slow
@ONE_DATABASE
def test_every_command_works_through_the_server_and_opens_no_database(stocked, server, go_remote, credit, monkeypatch):
    untried = [
        name
        for name in every_command(typer.main.get_command(command_tree()))
        if not any(map(re.compile(name).match, COMMANDS))
    ]
    assert sorted(untried) == [
        *("audit recover", "db upgrade", "db vacuum", "demo", "keys show"),
        *("login", "logout", "requests approve", "retrain", "serve", "train"),
    ]
    rows = credit[4000:4300].rename_axis("id")
    audit_id = stocked.explain("credit", rows, ids=rows.index).results[0].audit_id
    raise_alert(stocked, "credit")
    register_parts(stocked)
    go_remote(server.url)
    before = len(stocked.history().items)
    rows.to_csv("rows.csv")
    Path("edits.toml").write_text('[[edits]]\nop = "cap"\nfeature = "age"\nabove = 60\n')
    monkeypatch.setattr("honam.storage.database.Database.__init__", lambda *_: pytest.fail("a database was opened"))
    for command in COMMANDS:
        latest = "".join(str(each.id) for each in stocked.requests.list(limit=1).items)
        honam(*command.replace("AUDIT_ID", audit_id).replace("REQUEST_ID", latest).split())
    assert pd.read_csv("scored.csv")["score"].tolist() == pytest.approx(stocked.load("credit").scores(rows)[:, 0])
    assert len(pd.read_parquet("log.parquet")) == 300
    events = stocked.history().items[:-before]
    assert {event.actor for event in events} == {"analyst"}
    assert {"imported", "edited", "deleted", "pruned", "key_created", "key_revoked"} < {
        event.action for event in events
    }


@pytest.mark.parametrize("command", ["models list", "audit search", "keys list", TRAIN, "predict loans loans.csv"])
def test_an_unreachable_server_never_falls_back_to_a_database(command, monkeypatch):
    url = f"http://127.0.0.1:{free_port()}"
    simulated_credit(100).to_csv("loans.csv", index=False)
    assert f"No answer from {url}" in refusal("--url", url, *command.split())
    assert "http://" in refusal("--url", "", *command.split())
    monkeypatch.setenv("HONAM_URL", url)
    assert f"No answer from {url}" in refusal(*command.split())
    assert [path.name for path in Path().iterdir()] == ["loans.csv"]


def test_commands_on_the_database_itself_refuse_the_flag_and_ignore_the_variable(monkeypatch):
    monkeypatch.setenv("HONAM_URL", url := f"http://127.0.0.1:{free_port()}")
    assert "takes no --url" in refusal("--url", url, "db", "upgrade")
    monkeypatch.setenv("HONAM_DATABASE_URL", "sqlite:///named.db")
    assert "revision" in honam("db", "upgrade").out


@ONE_DATABASE
def test_a_key_that_cannot_upload_is_told_before_the_fit(server, go_remote):
    go_remote(server.url, scopes=["read"])
    simulated_credit(300).to_csv("loans.csv", index=False)
    assert refusal(*TRAIN.split()).startswith("Error: The key 'analyst' lacks the scope 'develop'.")


@ONE_DATABASE
def test_a_fit_whose_upload_fails_is_kept(registry, go_remote, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with Server(max_upload_bytes=1000) as server:
        go_remote(server.url)
        simulated_credit(300).to_csv("loans.csv", index=False)
        said = refusal(*TRAIN.split())
    assert "HONAM_MAX_UPLOAD_BYTES" in said
    assert registry.models().items == []
    assert registry.import_file(re.search(r"\S+\.honam", said)[0], "loans").training["rows"]["test"] == 60


@ONE_DATABASE
def test_an_advised_command_keeps_to_the_server(server, credit):
    Path("rows.csv").write_text(credit[:5].to_csv(index=False, sep="~"))
    said = attempt("--url", server.url, "predict", "credit", "rows.csv").err
    assert f"honam --url {server.url} predict credit rows.csv" in said
