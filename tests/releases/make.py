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
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import pandas as pd
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

import honam
from honam.errors import InputError
from honam.reports.holdout import Holdout
from honam.storage.alerts import Finding, settle_check
from honam.storage.database import KEY_SETTING, Database
from tests.releases.surface import public_surface
from tests.support.databases import new_database
from tests.support.servers import Server

FOLDER = Path(__file__).parent
DATES = {"opened": "2019-03-14", "applied": "2025-06-01"}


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
    banded = binary.edit([{"op": "band", "feature": "debt", "edges": [1, 3]}])
    return models | {"binary": binary, "banded": banded, **make_format_3_models(frame, risk, models["poisson"], common)}


def make_format_3_models(frame, risk, frequency, common):
    rng = np.random.default_rng(4)
    days = rng.integers(0, 4000, len(frame))
    dated = frame.assign(opened=np.datetime64(DATES["applied"]) - days, applied=DATES["applied"])
    derive = {"debt_a_year": "debt / years", "months_on_file": "months_between(opened, applied)"}
    derived = honam.HONAMRegressor(derive=derive, ordered={"housing": ["own", "rent"]}, favourable="low", **common)
    waits = rng.exponential(1000 * np.exp(-risk / 3))
    follow_up = pd.DataFrame({"died": waits < 900, "days": np.ceil(waits.clip(max=900))})
    sizes = pd.Series(np.exp(risk / 4), name="size")
    severity = honam.HONAMRegressor(1, loss="gamma", **common).fit(frame.drop(columns="years"), sizes)
    return {
        "derived": derived.fit(dated, risk + 2 * (days > 2000)).model_,
        "survival": honam.HONAMSurvival(horizon=[730, 365], **common).fit(frame, follow_up).model_,
        "premium": honam.combine(frequency, severity.model_, "cost"),
    }


def sample_rows():
    return [
        *json.loads(simulate(5, seed=2).to_json(orient="records")),
        {"debt": 2.2, "housing": "boat", "insured": None, "years": 9},
    ]


def answers_of(model):
    rows = [row | {name: DATES[name] for name in DATES if name in model.schema.inputs} for row in sample_rows()]
    answers = model.explain(rows, top_interactions="all", strict=False).to_dict()
    with suppress(InputError):  # not every kind has one
        spreads = model.predict(rows, contributions=False, strict=False, uncertainty=True)
        answers["uncertainty"] = spreads.to_dict()["results"]
    return as_json(answers)


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def write_signing_keys(count):
    """They follow from their numbers, so no key is stored with a release."""
    keys = (Ed25519PrivateKey.from_private_bytes(bytes([number]) * 32) for number in range(count))
    blocks = (key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) for key in keys)
    Path(os.environ[KEY_SETTING]).write_bytes(b"".join(blocks))


def fill(url, model, bundle):
    write_signing_keys(1)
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
            govern(registry, server.url)
        for outcome in ("good", "bad"):  # the second corrects the first
            registry.add_outcomes("credit", [{"id": "a", "outcome": outcome}])
        registry.keys.revoke("app")
        registry.prune_audit(timedelta(days=1), reason="Retention")
        proof = {"public_key": registry.public_key(), "checkpoint": registry.checkpoint().text}
        write_signing_keys(2)
        registry.rotate_signing_key(reason="Yearly")
        registry.erase("f", reason="Request")
        registry.evidence(registry.search_audit(id="a").items[0].audit_id, bundle)
        return contents_of(registry) | {"proof": proof}


def govern(registry, url):
    """A shadow, a batch, an alert, and an approved promotion of a protected name."""
    challenger = registry.set_threshold("credit", 0.55, reason="Looser").id
    registry.rollouts.start(challenger, shadow=True, reason="Trial")
    registry.explain("credit", sample_rows()[:2], ids=["g", 8], strict=False)
    registry.rollouts.stop("credit", reason="Seen enough")
    registry.record_batch("credit", sample_rows()[:2], ids=["i", "j"], idempotency_key="monthly", strict=False)
    with registry.database.change() as connection:
        settle_check(connection, "drift", "credit", [Finding("'debt' has moved.")])
    registry.alerts.acknowledge(registry.alerts.list().items[0].id, reason="A new channel")
    limits = {"models": ["credit*"], "expires": timedelta(days=36_500), "owner": "approver"}
    key = registry.keys.create("approver", ["approve", "read"], **limits)
    registry.protect("credit", reason="Policy")
    codes = [warning.code for warning in registry.preview_promotion(challenger).warnings]
    request = registry.promote(challenger, reason="Tried", accept=codes).request
    with honam.Client(url, key) as approver:
        approver.requests.approve(request.id, reason="Checked")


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
            "shadows": [registry.audit_record(record.audit_id).shadow for record in registry.audit_records()],
            "rollouts": registry.rollouts.list().items,
            "alerts": registry.alerts.list().items,
            "requests": registry.requests.list().items,
            "protection": registry.protection("credit"),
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
        os.environ[KEY_SETTING] = f"{scratch}/signing.pem"
        expected |= {
            "sqlite": fill(f"sqlite:///{scratch}/r.db", models["binary"], folder / "sqlite.zip"),
            "postgresql": fill(url, models["binary"], folder / "postgresql.zip"),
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
