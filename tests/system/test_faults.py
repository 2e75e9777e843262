"""What happens to real processes when something breaks."""

import json
import random
import shutil
import signal
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pandas as pd
import psycopg
import pytest
from sqlalchemy import update

from honam import Client, Registry
from honam.records.rights import SCOPES
from honam.storage import sql_schema
from tests.support.commands import honam, refusal
from tests.support.databases import POSTGRES_PROGRAMS, own_postgres
from tests.support.http import bearer, error_of
from tests.support.loads import statuses, under_load, wait_for_more
from tests.support.servers import HONAM, Server, eventually, serving


@pytest.mark.slow
@pytest.mark.parametrize("kills", [1, pytest.param(20, marks=pytest.mark.long)])
def test_every_audit_id_that_was_received_survives_sigkill(stocked, applicant, kills):
    received, rng = set(), random.Random(0)
    for _ in range(kills):
        request = {"model": "credit", "rows": [applicant | {"income": rng.randrange(10**5)}] * 3}
        with serving() as http, under_load(http.base_url, "/explain", request, clients=8) as outcomes:
            wait_for_more(outcomes, rng.randrange(30, 150))
            http.process.kill()
            eventually(lambda: isinstance(outcomes[-1], httpx.TransportError))
        answers = [outcome.json() for outcome in outcomes if isinstance(outcome, httpx.Response)]
        received |= {result["audit_id"] for answer in answers for result in answer["results"]}
    summary = stocked.replay_all()
    assert received <= {record.audit_id for record in stocked.audit_records()}
    assert summary.matched == summary.records >= len(received) > 90 * kills
    print(f"{len(received):,} ids received, {summary.records:,} records, all replayed as matches")


@pytest.fixture
def postgres(monkeypatch):
    if not POSTGRES_PROGRAMS:
        pytest.skip("PostgreSQL's server programs are not installed")
    with own_postgres() as server:
        monkeypatch.setenv("HONAM_DATABASE_URL", server.url)
        yield server


def stock(model, holdout):
    honam("db", "upgrade")
    with Registry() as registry:
        registry.register("credit", model, holdout=holdout)
        return bearer(registry.keys.create("app", SCOPES))


@pytest.mark.slow
def test_the_database_goes_away_under_load_and_comes_back(postgres, credit_model, credit_holdout, applicant):
    key, request = stock(credit_model, credit_holdout), {"model": "credit", "rows": [applicant]}
    mask = {"url": "/models/credit/mask", "json": {"features": ["sex"], "reason": "r"}, "headers": key}
    with serving(command=(*HONAM, "serve")) as http:
        with (
            under_load(http.base_url, "/predict", request, 2, key) as predictions,
            under_load(http.base_url, "/explain", request, 2, key) as decisions,
        ):
            eventually(lambda: len(decisions) > 30)
            postgres.crash()
            eventually(lambda: not http.get("/health/ready").json()["database"])
            wait_for_more(predictions, 100)
            assert error_of(http.post("/explain", json=request, headers=key)) == (503, "audit_unavailable")
            assert error_of(http.post(**mask)) == (503, "database_unavailable")
            assert [http.post("/predict", json=request, headers=h).status_code for h in ({}, bearer("x"))] == [401, 503]
            postgres.start()
            eventually(lambda: decisions[-1].is_success)
        assert http.post(**mask).status_code == 201
    assert statuses(predictions) == {200}
    assert statuses(decisions) == {200, 503}
    with Registry() as registry:
        stored = {record.audit_id for record in registry.audit_records()}
    assert {answer.json()["results"][0]["audit_id"] for answer in decisions if answer.is_success} <= stored


def test_a_database_that_hangs_withholds_decisions_and_recovers(stocked, applicant):
    request = {"model": "credit", "rows": [applicant]}
    with Server(max_audit_seconds=0.3) as server:
        with stocked.database.transaction() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if stocked.database.is_sqlite else "LOCK audit_records")
            assert {error_of(server.post("/explain", json=request)) for _ in range(3)} == {(503, "audit_unavailable")}
            assert server.post("/predict", json=request).is_success
        eventually(lambda: server.post("/explain", json=request).is_success)


@pytest.fixture
def small_disk():
    with TemporaryDirectory() as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "tmpfs", folder]).returncode:
            pytest.skip("mounting a small file system takes root")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.long
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_disk_fills_and_is_cleared(small_disk, database, request, monkeypatch, credit_model, credit, applicant):
    url = f"sqlite:///{small_disk}/honam.db"
    if database == "postgresql":
        url = request.getfixturevalue("postgres").url
        shutil.chown(small_disk, "postgres")
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE TABLESPACE small LOCATION '{small_disk}'")
            connection.execute("ALTER DATABASE postgres SET default_tablespace = small")
    monkeypatch.setenv("HONAM_DATABASE_URL", url)
    key, body = stock(credit_model, None), {"model": "credit", "rows": [applicant] * 100}
    credit_model.save("credit.honam")
    credit.to_csv("rows.csv", index=False)
    (scored := small_disk / "scored.csv").write_text("before")
    with serving() as http, Registry() as registry:
        http.headers.update(key)
        with pytest.raises(OSError, match="No space"):
            (small_disk / "filler").write_bytes(bytes(2**25))
        answers = [http.post("/explain", json=body) for _ in range(30)]
        assert error_of(answers[-1]) == (503, "audit_unavailable")
        assert http.post("/predict", json=body).status_code == 200
        assert "cannot be used" in refusal("models", "import", "credit.honam", "--name", "credit")
        assert "No space" in refusal("predict", "credit", "rows.csv", "-o", scored)
        (small_disk / "filler").unlink()
        answers.append(http.post("/explain", json=body))
        assert answers[-1].status_code == 200
        assert scored.read_text() == "before"
        assert len(registry.models().items) == 1
        assert registry.replay_all().matched == 100 * sum(answer.is_success for answer in answers)


@pytest.mark.slow
def test_a_job_killed_while_it_registers_leaves_nothing(registry, credit_model):
    credit_model.save("credit.honam")
    script = (
        "import os, honam.storage.versions as versions;"
        "versions.set_alias = lambda *_: os.kill(os.getpid(), 9);"  # after the version's row, before the commit
        "import honam; honam.Registry().import_file('credit.honam', 'credit')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert registry.models().items == []
    assert registry.history().items == []
    assert registry.import_file("credit.honam", "credit").aliases == ["production"]


@pytest.mark.slow
def test_damaged_models_are_refused_while_others_keep_serving(stocked, credit_model, applicant):
    whole = credit_model.to_bytes()
    for name, damaged in {"cut": whole[:-10], "altered": whole[:-1] + bytes([whole[-1] ^ 1])}.items():
        stocked.register(name, credit_model)
        with stocked.database.transaction() as connection:
            connection.execute(update(sql_schema.versions).filter_by(name=name).values(model_file=damaged))
    with serving() as http:
        cut, altered, sound = (
            http.post("/predict", json={"model": n, "rows": [applicant]}) for n in ("cut", "altered", "credit")
        )
    assert {error_of(cut), error_of(altered)} == {(500, "checksum_mismatch")}
    assert sound.status_code == 200


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, pytest.param(20, marks=pytest.mark.long)])
def test_jobs_register_one_name_while_clients_mask_and_promote(stocked, credit_model, count):
    credit_model.save("credit.honam")
    masks = list(combinations(credit_model.features, 2))[:count]

    def register(_):
        return subprocess.check_output(
            [*HONAM, "models", "import", "credit.honam", "--name", "credit"], text=True
        ).strip()

    def mask_and_promote(features):
        with Client(str(http.base_url), timeout=300) as client:
            variant = client.mask("credit@1", features, reason="r")
            client.promote(variant.id, reason="r", accept=["masked_features_return", "inputs_reordered"])
            return variant.id

    with serving("--workers", "2") as http, ThreadPoolExecutor(2 * count) as pool:
        made = [*chain(pool.map(register, range(count)), pool.map(mask_and_promote, masks))]
    assert sorted(int(each.partition("@")[2]) for each in made) == list(range(2, 2 * count + 2))
    assert {version.id for version in stocked.models().items} == {"credit@1", *made}
    promotions = [event for event in stocked.history("credit").items if event.alias]
    assert [event.previous_version for event in promotions] == [event.version for event in promotions[1:]] + [None]
    assert len(promotions) == count + 1
    assert promotions[0].version == stocked.describe("credit").version


@pytest.mark.slow
def test_a_revoked_key_stops_on_every_worker_within_a_second(stocked, applicant):
    headers = bearer(stocked.keys.create("app", ["predict"])) | {"Connection": "close"}
    request = {"model": "credit", "rows": [applicant]}
    with serving("--workers", "2") as http:
        with under_load(http.base_url, "/predict", request, headers=headers) as before:
            eventually(lambda: len(before) > 100)
        stocked.keys.revoke("app")
        time.sleep(1)
        with under_load(http.base_url, "/predict", request, headers=headers) as after:
            eventually(lambda: len(after) > 100)
    assert statuses(before) == {200}
    assert statuses(after) == {401}


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_bodies_far_past_the_limits_are_refused_within_a_cap_on_memory(stocked):
    squeezer = zlib.compressobj(1, wbits=31)
    bomb = b"".join([*(squeezer.compress(b" " * 2**20) for _ in range(1024)), squeezer.flush()])
    long_text = pd.DataFrame({"housing": pd.Categorical(["x" * 10**6]).repeat(50_000)}).to_parquet()
    wide = {"inputs": [{"name": "a", "datatype": "BOOL", "shape": [10**5, 10**5], "data": []}]}
    attempts = [
        ("/predict", bomb, {"Content-Encoding": "gzip"}, 413),
        ("/predict", b" " * (2**25 + 1), {}, 413),
        ("/predict", iter([b" " * 2**20] * 64), {}, 413),
        ("/predict", b"[" * 2**24, {}, 413),
        ("/predict", b"[" * 10**5, {}, 422),
        ("/predict", b'{"model": "credit", "rows": [' + b"{}," * 10**7 + b"{}]}", {}, 413),
        ("/predict", b'{"model": "credit", "rows": [{"age": ' + b"9" * 10**6 + b"}]}", {}, 422),
        ("/v2/models/credit/infer", json.dumps(wide), {}, 413),
        ("/invocations?model=credit", b"a\n" + b"1\n" * 10**7, {"Content-Type": "text/csv"}, 413),
        ("/invocations?model=credit", b"a\n" + b"," * 3 * 10**7, {"Content-Type": "text/csv"}, 413),
        ("/invocations?model=credit", long_text, {"Content-Type": "application/vnd.apache.parquet"}, 400),
    ]
    with serving() as http:
        found = [
            http.post(path, content=body, headers=headers, timeout=30).status_code
            for path, body, headers, _ in attempts
        ]
        peak = int(Path(f"/proc/{http.process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    assert found == [status for *_, status in attempts]
    assert peak < 600 * 1024
    print(f"The worker peaked at {peak / 1024:.0f} MiB")


def test_a_model_past_the_feature_limit_is_neither_fitted_nor_served(stocked, credit, applicant, monkeypatch):
    monkeypatch.setenv("HONAM_MAX_FEATURES", "8")
    credit.to_csv("credit.csv", index=False)
    assert "HONAM_MAX_FEATURES" in refusal("train", "credit.csv", "--target", "outcome", "--name", "credit")
    with Server() as server:
        assert error_of(server.post("/predict", json={"model": "credit", "rows": [applicant]})) == (
            413,
            "limit_exceeded",
        )
