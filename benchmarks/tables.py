"""A table of 10,000 rows through `Client`, beside the same call in process and MLServer serving EBM, on each data set.

Each call goes from a frame to a frame of results. The server records to SQLite, and it shares the cores with its
sealer and with the client. MLServer returns EBM's prediction alone, and its time includes writing and reading JSON.
"""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import msgspec

from benchmarks.cache import cached
from benchmarks.contenders import contenders, parser_with_sets, summary_rows
from benchmarks.markdown import print_table
from benchmarks.servers import HONAM, serving
from benchmarks.serving import start_mlserver
from honam import Client, Registry

ROWS, TURNS = 10_000, 5
PEER = "MLServer"


def seconds_each(calls: dict[str, Callable[[], object]], settle: Callable[[], object]) -> dict[str, float]:
    """Medians. `settle` runs between calls, so that none is charged for the sealing of another's records."""

    def timed(call: Callable[[], object]) -> float:
        settle()
        started = time.perf_counter()
        call()
        return time.perf_counter() - started

    turns = [{title: timed(call) for title, call in calls.items()} for _ in range(TURNS + 1)][1:]
    return {title: median(turn[title] for turn in turns) for title in calls}


def measure(name: str) -> dict[str, float]:
    each = contenders(name)
    frame, model = each.frame(ROWS), each.model
    with TemporaryDirectory() as folder, ExitStack() as stack:
        database = f"sqlite:///{folder}/honam.db"
        registry = stack.enter_context(Registry(database))
        registry.register(name, model)
        key = registry.keys.create("load", ["predict"])
        environment = os.environ | {"HONAM_DATABASE_URL": database, "HONAM_ACCESS_LOG": "false"}
        server = stack.enter_context(serving("--device", "cpu", command=(*HONAM, "serve"), env=environment))
        client = stack.enter_context(Client(str(server.base_url), key))
        peer, http = (
            start_mlserver(stack, Path(folder, "mlserver"), each),
            stack.enter_context(httpx.Client(timeout=300)),
        )
        tensor = peer.bodies[0]["inputs"][0] | {"shape": list(frame.shape)}

        def ask_peer() -> None:
            cells = frame.astype(object).where(frame.notna(), None).to_numpy().ravel().tolist()
            body = msgspec.json.encode({"inputs": [tensor | {"data": cells}]})
            answer = http.post(peer.url, content=body, headers={"Content-Type": "application/json"})
            msgspec.json.decode(answer.raise_for_status().content)

        calls = {
            "predict, in process": lambda: model.predict(frame).to_frame(),
            "predict": lambda: client.predict(name, frame).to_frame(),
            "explain, in process": lambda: model.explain(frame).to_frame(),
            "explain": lambda: client.explain(name, frame).to_frame(),
            PEER: ask_peer,
        }
        return seconds_each(calls, registry.checkpoint)


def main() -> None:
    names = parser_with_sets(__doc__).parse_args().sets
    seconds = [cached(f"tables/{name}", partial(measure, name)) for name in names]
    header, columns, ratios = [""], [], []
    for work in ("predict", "explain"):
        local, remote = ([1e3 * each[title] for each in seconds] for title in (f"{work}, in process", work))
        header += [f"`{work}`, in process", "Through `Client`", "Ratio"]
        ratios += [None, None, [far / near for near, far in zip(local, remote, strict=True)]]
        columns += [local, remote, ratios[-1]]
    header += [PEER, "÷ `Client.predict`"]
    columns += [[1e3 * each[PEER] for each in seconds], [each[PEER] / each["predict"] for each in seconds]]
    rows = [[name, *(f"{figure:,.1f}" for figure in row)] for name, *row in zip(names, *columns, strict=True)]
    mean, worst = summary_rows([*ratios, None, columns[-1]], worst=max)
    print_table(f"{ROWS:,} rows, ms", header, [*rows, mean, [*worst[:-1], f"**{min(columns[-1]):.1f}**"]])


if __name__ == "__main__":
    main()
