"""How long small requests wait while the same worker, on one core, is kept busy with large ones.

With HONAM_TEST_POSTGRES_URL set, it also records to PostgreSQL.
"""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import numpy as np

from benchmarks.cache import cached
from benchmarks.contenders import contenders, parser_with_sets
from benchmarks.databases import new_database
from benchmarks.http_load import LOAD_CORE, Load, start_honam, start_wrk, wrk_figures
from benchmarks.markdown import print_table

LARGE_ROWS, CONNECTIONS = 10_000, 2
SECONDS = 15  # long enough for the widest set to finish a large request
PROBES_A_SECOND, CALLERS = 50, 10


def probe(load: Load) -> float:
    """The p99 in milliseconds. Requests go out on time, even if earlier ones are not back."""
    url, bodies = urlsplit(load.url), [json.dumps(body).encode() for body in load.bodies]
    started = time.perf_counter()

    def caller(first: int) -> list[float]:
        waits = []
        with closing(HTTPConnection(url.netloc, timeout=60)) as connection:
            for number in range(first, SECONDS * PROBES_A_SECOND, CALLERS):
                due = started + number / PROBES_A_SECOND
                time.sleep(max(0, due - time.perf_counter()))
                headers = {"Authorization": f"Bearer {load.key}"}
                connection.request("POST", url.path, bodies[number % len(bodies)], headers)
                response = connection.getresponse()
                text = response.read()
                assert response.status == 200, text
                waits.append(time.perf_counter() - due)
        return waits

    with ThreadPoolExecutor(CALLERS) as pool:
        return float(np.percentile(np.concatenate(list(pool.map(caller, range(CALLERS)))), 99)) * 1e3


def measure(name: str) -> dict[str, list[float]]:
    """For each large load: the p99 of a one-row /predict, of a one-row /explain and of 17 rows, and its own rate."""
    each = contenders(name)
    rows = each.records(LARGE_ROWS)
    singles = [{"model": name, "rows": [row]} for row in rows[:100]]
    batch = [{"model": name, "rows": rows}]
    labelled = [row | {"outcome": outcome} for row, outcome in zip(rows, each.outcomes(LARGE_ROWS), strict=True)]
    figures = {}
    with TemporaryDirectory() as temporary, ExitStack() as stack:
        folder = Path(temporary)
        worker = start_honam(stack, folder / "log", f"sqlite:///{folder}/honam.db", {name: each.model})
        large = {
            "`/predict`": (worker, "/predict", batch),
            "A report": (worker, f"/models/{name}/evaluate", [{"data": labelled, "outcome": "outcome"}]),
            "`/explain`, SQLite": (worker, "/explain", batch),
        }
        if server := os.environ.get("HONAM_TEST_POSTGRES_URL"):
            database = stack.enter_context(new_database(server))
            other = start_honam(stack, folder / "postgres.log", database, {name: each.model})
            large["`/explain`, PostgreSQL"] = other, "/explain", batch
        for title, (own, route, bodies) in large.items():
            probes = [own.load("/predict", singles), own.load("/explain", singles)]
            probes.append(own.load("/predict", [{"model": name, "rows": rows[:17]}]))
            wrk = start_wrk(own.load(route, bodies), folder, connections=CONNECTIONS, seconds=SECONDS + 1)
            with ThreadPoolExecutor(len(probes), initializer=os.sched_setaffinity, initargs=(0, [LOAD_CORE])) as pool:
                figures[title] = [*pool.map(probe, probes), wrk_figures(wrk)[0]]
            time.sleep(3)  # the worker finishes what wrk left
    return figures


def main() -> None:
    names = parser_with_sets(__doc__).parse_args().sets
    figures = {name: cached(f"fair_service/{name}", partial(measure, name)) for name in names}
    assert all(load[-1] > 0 for each in figures.values() for load in each.values()), "no large request was answered"
    rows = [
        [name, *(" / ".join(f"{p99:.0f}" for p99 in load[:-1]) for load in each.values())]
        for name, each in figures.items()
    ]
    print_table("p99 in ms: one-row /predict / one-row /explain / 17 rows", ["Beside", *figures[names[0]]], rows)


if __name__ == "__main__":
    main()
