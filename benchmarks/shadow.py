"""One-row `/explain` during a rollout, beside the same server with none. The server and its companions share one core.

With HONAM_TEST_POSTGRES_URL set, it measures PostgreSQL too.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import permutations
from statistics import median
from typing import Any

from benchmarks.evidence import CONNECTIONS, credit_model, place
from benchmarks.http_load import start_honam, start_wrk, wrk_figures
from benchmarks.markdown import print_table
from honam import Registry
from honam_training.simulated import simulated_credit

SECONDS, SETTLING_SECONDS = 6, 4
ROLLOUTS: dict[str, dict[str, Any]] = {"None": {}, "A shadow": {"shadow": True}, "A 10% canary": {"percent": 10}}


def lines(kind: str) -> Iterator[list[str]]:
    rows = simulated_credit(2000, seed=1).drop(columns="outcome").dropna()[:1000].to_dict("records")
    bodies = [{"model": "credit", "rows": [row], "ids": [number]} for number, row in enumerate(rows)]
    with place(kind) as (folder, url), ExitStack() as stack:
        worker = start_honam(stack, folder / "log", url, {"credit": credit_model()}, XDG_CONFIG_HOME=str(folder))
        registry = stack.enter_context(Registry(url))
        challenger = str(registry.mask("credit", ["sex"], reason="Benchmark").id)

        def measure(options: dict[str, Any]) -> tuple[float, float, float]:
            """Requests a second, their 99th percentile, and the share that the shadow dropped."""
            if options:
                registry.rollouts.start(challenger, reason="Benchmark", **options)
            time.sleep(1)
            load = worker.load("/explain", bodies)
            rate, slowest = wrk_figures(start_wrk(load, folder, connections=CONNECTIONS, seconds=SECONDS))
            time.sleep(SETTLING_SECONDS)
            if not options:
                return rate, slowest, 0
            registry.rollouts.stop("credit")
            counts = registry.rollouts.show("credit").counts
            return rate, slowest, 1 - counts.shadowed / (counts.champion + counts.challenger)

        measure({})
        turns = []
        for order in permutations(ROLLOUTS):  # so that none always follows the same one
            measured = {title: measure(ROLLOUTS[title]) for title in order}
            turns.append([measured[title] for title in ROLLOUTS])
    for column, title in enumerate(ROLLOUTS):
        rates, slowest, dropped = zip(*(turn[column] for turn in turns), strict=True)
        shares = [rate / turn[0][0] for rate, turn in zip(rates, turns, strict=True)]
        spread = f"{median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})"
        yield [kind, title, f"{median(rates):,.0f}", spread, f"{median(slowest):.0f}", f"{median(dropped):.0%}"]


def main() -> None:
    kinds = ["SQLite", *["PostgreSQL"] * ("HONAM_TEST_POSTGRES_URL" in os.environ)]
    header = ["Database", "Rollout", "Requests a second", "Share of none", "p99, ms", "Not shadowed"]
    print_table("/explain during a rollout", header, [line for kind in kinds for line in lines(kind)])


if __name__ == "__main__":
    main()
