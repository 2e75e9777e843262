"""What the sealed log costs: a million recorded rows, verified and exported, and `/explain` beside its sealer.

With HONAM_TEST_POSTGRES_URL set, it measures PostgreSQL too.
"""

import argparse
import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event
from unittest.mock import patch

from benchmarks.cache import cached
from benchmarks.databases import new_database
from benchmarks.http_load import Worker, start_honam, start_wrk, wrk_figures
from benchmarks.markdown import print_table
from benchmarks.memory import run_command
from benchmarks.servers import children_of, eventually
from honam import Client, HONAMClassifier, Model, Registry
from honam.storage.database import Database
from honam.storage.log.sealing import count_unsealed
from honam_training.simulated import simulated_credit

TURNS, SECONDS, CONNECTIONS, LARGE_ROWS = 5, 3, 16, 10_000


def credit_model() -> Model:
    rows = simulated_credit(5000)
    labels = rows.pop("outcome")
    return HONAMClassifier(2, favourable="repaid", random_state=0).fit(rows, labels).model_


@contextmanager
def place(kind: str) -> Iterator[tuple[Path, str]]:
    """A folder, which has the signing key, and an empty database."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        stack.enter_context(patch.dict(os.environ, HONAM_SIGNING_KEY=str(folder / "key.pem")))
        if kind == "SQLite":
            yield folder, f"sqlite:///{folder}/honam.db"
        else:
            yield folder, stack.enter_context(new_database(os.environ["HONAM_TEST_POSTGRES_URL"]))


def write_rows(path: Path, count: int) -> Path:
    simulated_credit(count, seed=1).drop(columns="outcome").to_csv(path, index_label="id")
    return path


def local_costs(kind: str, count: int) -> dict[str, tuple[float, float]]:
    """Each command's peak MiB and seconds."""
    with place(kind) as (folder, url):
        Database(url).upgrade()
        with Registry(url) as registry:
            registry.register("credit", credit_model())
        file = write_rows(folder / "rows.csv", count)
        commands = {
            "Recording and sealing": (
                "predict",
                "credit",
                file,
                "--record",
                "--id",
                "id",
                "-o",
                folder / "out.parquet",
            ),
            "Verifying": ("audit", "verify"),
            "Exporting, to `.jsonl`": ("audit", "export", "-o", folder / "out.jsonl"),
        }
        return {title: run_command(url, *command) for title, command in commands.items()}


def remote_costs(kind: str, count: int) -> dict[str, tuple[float, float]]:
    """`Client.explain` is given the frame ready, in parts that it need not keep, and its memory is not measured."""
    with place(kind) as (folder, url), ExitStack() as stack:
        worker = start_honam(stack, folder / "log", url, {"credit": credit_model()})
        file, rows = write_rows(folder / "rows.csv", count), simulated_credit(count, seed=1).drop(columns="outcome")
        with patch.dict(os.environ, HONAM_URL=worker.url, HONAM_API_KEY=worker.key):
            batch = run_command(url, "predict", "credit", file, "--record", "--id", "id", "-o", folder / "out.parquet")
        started = time.perf_counter()
        with Client(worker.url, worker.key) as client:
            for first in range(0, count, LARGE_ROWS):
                part = rows[first : first + LARGE_ROWS]
                client.explain("credit", part, ids=part.index).to_frame()
        return {"Recording through a server": batch, "`Client.explain`": (0, time.perf_counter() - started)}


def serving(kind: str) -> dict[str, list[float]]:
    """For each load, the median requests a second and p99. The server and its sealer share one core."""
    rows = simulated_credit(LARGE_ROWS, seed=1).drop(columns="outcome")
    bodies = [{"model": "credit", "rows": [row]} for row in rows.dropna()[:1000].to_dict("records")]
    with place(kind) as (folder, url), ExitStack() as stack:
        worker, database = start_honam(stack, folder / "log", url, {"credit": credit_model()}), Database(url)
        stack.callback(database.close)

        def is_sealed() -> bool:
            with database.transaction() as connection:
                return not count_unsealed(connection)

        def run(**changes: bool) -> tuple[float, float]:
            load = worker.load("/explain", bodies)._replace(**changes)
            return wrk_figures(start_wrk(load, folder, connections=CONNECTIONS, seconds=SECONDS))

        def beside_large_requests() -> tuple[float, float]:
            def send_large() -> None:
                while not stop.is_set():
                    client.explain("credit", rows)

            stop = Event()
            with Client(worker.url, worker.key) as client, ThreadPoolExecutor(1) as pool:
                sending = pool.submit(send_large)
                try:
                    return run()
                finally:
                    stop.set()
                    sending.result()

        loads = {
            "Sealer paused": partial(_paused, worker, run),
            "Sealed": run,
            "Sealed, each with a key": partial(run, has_keys=True),
            "Beside requests of 10,000 rows": beside_large_requests,
        }
        run()
        turns = [{title: eventually(is_sealed) and load() for title, load in loads.items()} for _ in range(TURNS)]
        return {title: [median(turn[title][figure] for turn in turns) for figure in (0, 1)] for title in loads}


def _paused(worker: Worker, run: partial) -> tuple[float, float]:
    (sealer,) = children_of(worker.process, "sealer")
    os.kill(sealer, signal.SIGSTOP)
    try:
        return run()
    finally:
        os.kill(sealer, signal.SIGCONT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="*", default=[400_000, 1_000_000])
    counts = parser.parse_args().records
    for kind in ("SQLite", "PostgreSQL")[: 1 + ("HONAM_TEST_POSTGRES_URL" in os.environ)]:
        loads = cached(f"evidence/{kind}-serving", partial(serving, kind))
        unsealed = loads["Sealer paused"][0]
        rows = [[title, f"{rate:,.0f}", f"{rate / unsealed:.0%}", f"{p99:.1f}"] for title, (rate, p99) in loads.items()]
        print_table(f"`/explain` on {kind}", ["", "Requests a second", "Share", "p99, ms"], rows)
        costs = {count: cached(f"evidence/{kind}-{count}", partial(local_costs, kind, count)) for count in counts}
        for most in counts[-1:]:
            costs[most] |= cached(f"evidence/{kind}-{most}-remote", partial(remote_costs, kind, most))
            rows = [[title, *(_cost_text(*own.get(title, (0, 0))) for own in costs.values())] for title in costs[most]]
            print_table(kind, ["", *(f"{count:,} records" for count in counts)], rows)


def _cost_text(mebibytes: float, seconds: float) -> str:
    return ", ".join(f"{figure:.0f} {unit}" for figure, unit in ((seconds, "s"), (mebibytes, "MiB")) if figure)


if __name__ == "__main__":
    main()
