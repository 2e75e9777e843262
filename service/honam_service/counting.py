"""A worker's counts of requests and of a rollout's rows, which it adds to the registry's after answering."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from honam.storage.database import Database
from honam.storage.traffic import REQUESTS, Tallied, add_counts
from honam_service.metrics import Metrics

INTERVAL_SECONDS = 0.5
QUIET_TURNS = 20  # a plain count of requests can wait, and storing it at every turn takes 3% of a busy worker


class Counting:
    """Callers wait for none of it.

    Attributes:
        counts: Those that have yet to be stored. Only the event loop may add to them.
    """

    def __init__(self, database: Database, metrics: Metrics) -> None:
        self._database, self._metrics, self.counts = database, metrics, Counter[Tallied]()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="honam-counting")

    async def run(self) -> None:
        """Until it is cancelled."""
        for turn in count(1):
            await asyncio.sleep(INTERVAL_SECONDS)
            if turn % QUIET_TURNS == 0 or any(tallied.kind != REQUESTS for tallied in self.counts):
                await self._store()

    async def _store(self) -> None:
        if not (counts := +self.counts):
            return
        self.counts.clear()
        for (name, rollout, kind), rows in counts.items():
            if rollout:
                self._metrics.rollout_rows(name, kind).inc(rows)
        with suppress(Exception):  # as on a registry that is down or read-only, where callers are still answered
            await asyncio.get_running_loop().run_in_executor(self._thread, add_counts, self._database, counts)

    async def close(self, *, may_store: bool) -> None:
        if may_store:
            await self._store()
        self._thread.shutdown()
