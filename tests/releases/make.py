"""Makes what a release leaves with its users, from simulated data: `python -m tests.releases.make FOLDER_NAME`.

Run it once for each release that changes a format or adds to the public surface. An existing folder is never remade.
It needs HONAM_TEST_POSTGRES_URL and pg_dump.
"""

import gzip
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import pandas as pd

import honam
from honam.reports.holdout import Holdout
from honam.storage.database import Database
from tests.releases.surface import public_surface
from tests.support.databases import new_database
from tests.support.servers import Server

FOLDER = Path(__file__).parent


def simulate(rows, seed=0):
    rng = np.random.default_rng(seed)
    debt, housing = rng.choice([-9, 0, 1, 2, 3.5, np.nan], rows), rng.choice(["own", "rent"], rows)
    return pd.DataFrame(
        {"debt": debt, "housing": housing, "insured": rng.random(rows) < 0.5, "years": rng.integers(1, 4, rows)}
    )


def outcomes(frame):
    noise = np.random.default_rng(1).normal(size=len(frame))
    return (frame["debt"].clip(0).fillna(1) * (1 + (frame["housing"] == "rent")) - frame["insured"] + noise).to_numpy()


def make_models():
    frame, common = simulate(400), {"random_state": 0, "special_codes": {"debt": [-9]}}
    risk = outcomes(frame)
    estimators = {
        "binary": (honam.HONAMClassifier(2, favourable="good", **common), np.where(risk > 2, "bad", "good")),
        "dense": (honam.HONAMRegressor(2, interactions="all", favourable="low", **common), risk),
        "monotone": (honam.HONAMRegressor(3, monotone={"debt": "increasing"}, select=2, **common), risk),
        "multiclass": (
            honam.HONAMClassifier(3, recipe="paper", epochs=20, favourable=0, **common),
            np.digitize(risk, [1, 3]),
        ),
        "poisson": (
            honam.HONAMRegressor(1, loss="poisson", exposure="years", threshold=2, **common),
            risk.clip(0).round(),
        ),
        "nit": (honam.NITRegressor(2, blocks=3, widths=[4, 3], epochs=30, favourable="low", **common), risk),
    }
    models = {name: estimator.fit(frame, target).model_ for name, (estimator, target) in estimators.items()}
    no_file = {"feature": "debt", "level": -9, "code": "D9", "text": "No credit file"}
    worded = models["binary"].with_reasons({"debt": honam.Wording("Too much debt", "D1")}, value_reasons=[no_file])
    binary = worded.with_changeable({"debt": {"direction": "decreasing"}, "housing": {}})
    return models | {"binary": binary, "banded": binary.edit([{"op": "band", "feature": "debt", "edges": [1, 3]}])}


def sample_rows():
    return [
        *json.loads(simulate(5, seed=2).to_json(orient="records")),
        {"debt": 2.2, "housing": "boat", "insured": None, "years": 9},
    ]


def answers_of(model):
    return as_json(model.explain(sample_rows(), top_interactions="all", strict=False).to_dict())


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def fill(url, model):
    with closing(Database(url)) as database:
        database.upgrade()
    held_out = simulate(120, seed=3)
    with honam.Registry(url) as registry:
        registry.register(
            "credit", model, holdout=Holdout(held_out, (outcomes(held_out) <= 2) * 1.0, held_out[["insured"]])
        )
        registry.mask("credit", ["insured"], reason="Review")
        registry.set_threshold("credit@2", 0.6, reason="Tighter")
        registry.edit("credit@3", [{"op": "cap", "feature": "debt", "above": 2}], reason="Policy")
        registry.reword("credit@4", {"housing": "Housing"}, max_reasons=2, reason="Wording")
        for number in (5, 1, 5):  # the rollback leaves warnings in the history
            codes = [warning.code for warning in registry.preview_promotion(f"credit@{number}").warnings]
            registry.promote(f"credit@{number}", reason="Approved", accept=codes)
        key = registry.keys.create("app", ["predict"])
        with Server(database_url=url) as server, honam.Client(server.url, key) as client:
            client.explain("credit", sample_rows(), ids=list("abcdef"), reference="cutoff", strict=False)
        for outcome in ("good", "bad"):  # the second corrects the first
            registry.add_outcomes("credit", [{"id": "a", "outcome": outcome}])
        registry.keys.revoke("app")
        registry.prune_audit(timedelta(days=1), reason="Retention")
        return contents_of(registry)


def contents_of(registry):
    ids = [version.id for version in registry.models().items]
    return as_json(
        {
            "versions": [registry.describe(model_id) for model_id in ids],
            "answers": [answers_of(registry.load(model_id)) for model_id in ids],
            "held_out": registry.holdout("credit").outcomes.tolist(),
            "history": registry.history().items,
            "keys": registry.keys.list(),
            "records": list(registry.audit_records()),
            "outcomes": [registry.audit_record(record.audit_id).outcomes for record in registry.audit_records()],
        }
    )


def main(folder):
    folder.mkdir()
    os.environ["HONAM_ACTOR"] = "release-script"
    models = make_models()
    for name, model in models.items():
        model.save(folder / f"{name}.honam")
    expected = {"models": {name: answers_of(model) for name, model in models.items()}}
    with TemporaryDirectory() as scratch, new_database(os.environ["HONAM_TEST_POSTGRES_URL"]) as url:
        expected |= {
            "sqlite": fill(f"sqlite:///{scratch}/r.db", models["binary"]),
            "postgresql": fill(url, models["binary"]),
        }
        with closing(sqlite3.connect(f"{scratch}/r.db")) as connection:
            (folder / "sqlite.sql.gz").write_bytes(gzip.compress("\n".join(connection.iterdump()).encode()))
        dump = [
            "pg_dump",
            "--format=custom",
            "--no-owner",
            "--file",
            folder / "postgresql.dump",
            url.replace("+psycopg", ""),
        ]
        subprocess.run(dump, check=True)
    (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))
    (folder / "surface.txt").write_text("".join(f"{line}\n" for line in sorted(public_surface())))


if __name__ == "__main__":
    main(FOLDER / sys.argv[1])
