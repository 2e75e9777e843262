"""A mixed load on two workers and PostgreSQL, for ten minutes by default: errors, and memory minute by minute."""

import argparse
import json
import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.databases import new_database
from benchmarks.markdown import print_table
from benchmarks.servers import serving
from honam import HONAMClassifier, Registry
from honam.reports.holdout import Holdout
from honam.storage.database import Database
from honam_training.simulated import simulated_credit

CLIENTS, MAX_REQUESTS = 4, 500_000


def mix(rows: list[dict]) -> dict[str, tuple]:
    """Each kind's weight, expected status, method, path and body."""

    def scoring(count: int) -> dict:
        return {"model": random.choice(["credit", "credit@1", "credit@2"]), "rows": random.sample(rows, count)}

    return {
        "Predict one row": (600, 200, "POST", "/predict", lambda: scoring(1)),
        "Explain one row": (300, 200, "POST", "/explain", lambda: scoring(1)),
        "Predict 500 rows": (10, 200, "POST", "/predict", lambda: scoring(500)),
        "MLflow": (20, 200, "POST", "/invocations?model=credit", lambda: {"instances": random.sample(rows, 5)}),
        "A bad row": (30, 422, "POST", "/predict", lambda: {"model": "credit", "rows": [{"age": random.random()}]}),
        "Search": (10, 200, "GET", "/audit?limit=20", lambda: None),
        "Replay": (2, 200, "POST", "/audit/replay", lambda: {"limit": 20}),
        "Mask, dry": (1, 200, "POST", "/models/credit@1/mask", lambda: {"features": ["age"], "dry_run": True}),
        "Promote": (
            2,
            200,
            "PUT",
            "/models/credit/aliases/production",
            lambda: {"version": random.choice([1, 2]), "reason": "Load", "accept": ["masked_features_return"]},
        ),
        "Metrics": (2, 200, "GET", "/metrics", lambda: None),
    }


def ask_until(deadline: float, url: str, kinds: dict[str, tuple]) -> Counter:
    tally, names, weights = Counter(), list(kinds), [kind[0] for kind in kinds.values()]
    with httpx.Client(base_url=url, timeout=60) as http:
        while time.monotonic() < deadline and tally.total() < MAX_REQUESTS:
            name = random.choices(names, weights)[0]
            _, status, method, path, body = kinds[name]
            # Reconnecting now and then spreads the clients over both workers.
            headers = {"Connection": "close"} if random.random() < 0.01 else {}
            tally[name, http.request(method, path, json=body(), headers=headers).status_code == status] += 1
    return tally


def resident_mib(process: int) -> int:
    """Of the server and its workers together."""
    family = [process, *Path(f"/proc/{process}/task/{process}/children").read_text().split()]
    return (
        sum(int(Path(f"/proc/{member}/status").read_text().split("VmRSS:")[1].split()[0]) for member in family) // 1024
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    minutes, frame = parser.parse_args().minutes, simulated_credit(4000)
    labels = frame.pop("outcome")
    model = HONAMClassifier(2, favourable="repaid", random_state=0).fit(frame[:3000], labels[:3000]).model_
    with new_database(os.environ["HONAM_TEST_POSTGRES_URL"]) as url:
        Database(url).upgrade()
        with Registry(url) as registry:
            holdout = Holdout(frame[3000:], (labels[3000:] == "repaid").to_numpy(float), frame[3000:][["sex"]])
            registry.register("credit", model, holdout=holdout)
            registry.mask("credit", ["sex"], reason="Load")
        env = os.environ | {"HONAM_DATABASE_URL": url, "HONAM_ACCESS_LOG": "false"}
        kinds = mix(json.loads(frame.to_json(orient="records")))
        with serving("--workers", "2", env=env) as http, ThreadPoolExecutor(CLIENTS) as pool:
            clients = [
                pool.submit(ask_until, time.monotonic() + 60 * minutes, http.base_url, kinds) for _ in range(CLIENTS)
            ]
            memory = []
            for _ in range(minutes):
                time.sleep(60)
                memory.append(resident_mib(http.process.pid))
            tally = sum((client.result() for client in clients), Counter())
    print_table(
        "Mixed load", ["", "As expected", "Errors"], [[name, tally[name, True], tally[name, False]] for name in kinds]
    )
    print(f"\n{tally.total():,} requests. Resident MiB by minute: {memory}")


if __name__ == "__main__":
    main()
