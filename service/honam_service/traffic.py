"""What a worker does with its traffic after answering: it counts it, and during a rollout it shadows it."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import thread_time

from honam.lifecycle.scoring import Answer
from honam.lifecycle.shadow import Decided, Pairing, Shadow, logging_failure, shadow_work
from honam.records.rollouts import Rollout
from honam.storage.audit import Submission
from honam.storage.store import VersionStore
from honam.storage.traffic import Tallied, add_counts
from honam_service.metrics import Metrics

INTERVAL_SECONDS = 0.5
MAX_CPU_SHARE = 0.15
MAX_WAITING_BYTES, MIN_ROW_BYTES = 2**23, 200  # of the requests' bodies. One that is larger waits alone.
BATCH_ROWS, MAX_SHADOWS = 1000, 16


class Traffic:
    """Callers wait for none of it. The shadow takes a bounded share of the worker's time, and drops what piles up.

    Attributes:
        counts: Those that have yet to be stored. Only the event loop may add to them.
    """

    def __init__(self, store: VersionStore, metrics: Metrics) -> None:
        self._store, self._metrics, self.counts = store, metrics, Counter[Tallied]()
        self._waiting: dict[Pairing, list[Decided]] = {}
        self._waiting_bytes = 0
        self._shadows: dict[Pairing, Shadow] = {}
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="honam-traffic")

    def shadow(self, rollout: Rollout, answered: Answer, submission: Submission, body_bytes: int) -> None:
        size = max(body_bytes, MIN_ROW_BYTES * len(submission.records))
        has_room = not self._waiting or self._waiting_bytes + size <= MAX_WAITING_BYTES
        self._waiting_bytes += size * has_room
        for pairing, decided in shadow_work(rollout, answered, submission):
            if has_room:
                self._waiting.setdefault(pairing, []).extend(decided)
            else:
                self.counts[pairing.tallied("dropped")] += len(decided)

    async def keep_shadowing(self) -> None:
        """Until it is cancelled."""
        loop = asyncio.get_running_loop()
        while True:
            await asyncio.sleep(INTERVAL_SECONDS / 2)
            waiting, self._waiting, self._waiting_bytes = self._waiting, {}, 0
            for pairing, decided in waiting.items():
                for first in range(0, len(decided), BATCH_ROWS):
                    batch = decided[first : first + BATCH_ROWS]
                    taken, seconds = await loop.run_in_executor(self._threads, self._run_shadow, pairing, batch)
                    self.counts.update(
                        {pairing.tallied("shadowed"): taken, pairing.tallied("refused"): len(batch) - taken}
                    )
                    await asyncio.sleep(seconds * (1 / MAX_CPU_SHARE - 1))

    def _run_shadow(self, pairing: Pairing, batch: list[Decided]) -> tuple[int, float]:
        """How many rows it took, and its seconds on the CPU."""
        taken, started = 0, thread_time()
        with logging_failure(pairing):
            if pairing not in self._shadows:
                self._shadows = dict([*self._shadows.items(), (pairing, Shadow(self._store, pairing))][-MAX_SHADOWS:])
                started = thread_time()  # loading happens once
            taken = self._shadows[pairing].run(batch)
        return taken, thread_time() - started

    async def keep_counting(self) -> None:
        """Until it is cancelled."""
        while True:
            await asyncio.sleep(INTERVAL_SECONDS)
            await self._store_counts()

    async def _store_counts(self) -> None:
        if not (counts := +self.counts):
            return
        self.counts.clear()
        for (name, rollout, kind), count in counts.items():
            if rollout:
                self._metrics.rollout_rows(name, kind).inc(count)
        with suppress(Exception):  # as on a registry that is down or read-only, where callers are still answered
            await asyncio.get_running_loop().run_in_executor(self._threads, add_counts, self._store.database, counts)

    async def close(self, *, may_store: bool) -> None:
        for pairing, decided in self._waiting.items():
            self.counts[pairing.tallied("dropped")] += len(decided)
        if may_store:
            await self._store_counts()
        self._threads.shutdown()
