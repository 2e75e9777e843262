"""A worker's shadow. It takes a bounded share of the worker's time, after answering, and drops what piles up."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from time import monotonic, thread_time

from honam.lifecycle.scoring import Answer
from honam.lifecycle.shadow import Decided, Pairing, Shadow, logging_failure, shadow_work
from honam.records.rollouts import Rollout
from honam.storage.audit import Submission
from honam.storage.store import VersionStore
from honam.storage.traffic import Tallied

INTERVAL_SECONDS, MAX_IDLE_SECONDS = 0.25, 300
MAX_CPU_SHARE = 0.15
MAX_WAITING_BYTES, MIN_ROW_BYTES = 2**23, 200  # of the requests' bodies. One that is larger waits alone.
BATCH_ROWS = 1000


class Shadowing:
    def __init__(self, store: VersionStore, counts: Counter[Tallied]) -> None:
        self._store, self._counts = store, counts
        self._waiting: dict[Pairing, list[Decided]] = {}
        self._waiting_bytes = 0
        self._shadows: dict[Pairing, Shadow] = {}
        self._last_used: dict[Pairing, float] = {}
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="honam-shadow")

    def add(self, rollout: Rollout, answered: Answer, submission: Submission, body_bytes: int) -> None:
        size = max(body_bytes, MIN_ROW_BYTES * len(submission.records))
        has_room = not self._waiting or self._waiting_bytes + size <= MAX_WAITING_BYTES
        self._waiting_bytes += size * has_room
        for pairing, decided in shadow_work(rollout, answered, submission):
            if has_room:
                self._waiting.setdefault(pairing, []).extend(decided)
            else:
                self._counts.update(pairing.counted(len(decided), None))

    async def run(self) -> None:
        """Until it is cancelled."""
        loop = asyncio.get_running_loop()
        while True:
            await asyncio.sleep(INTERVAL_SECONDS)
            waiting, self._waiting, self._waiting_bytes = self._waiting, {}, 0
            for pairing, decided in waiting.items():
                for first in range(0, len(decided), BATCH_ROWS):
                    batch = decided[first : first + BATCH_ROWS]
                    taken, seconds = await loop.run_in_executor(self._thread, self._score, pairing, batch)
                    self._counts.update(pairing.counted(len(batch), taken))
                    await asyncio.sleep(seconds * (1 / MAX_CPU_SHARE - 1))
            for pairing in [each for each, time in self._last_used.items() if monotonic() - time > MAX_IDLE_SECONDS]:
                del self._shadows[pairing], self._last_used[pairing]

    def _score(self, pairing: Pairing, batch: list[Decided]) -> tuple[int | None, float]:
        """How many rows it took, or None if it failed, and its seconds on the CPU."""
        taken, started = None, thread_time()
        with logging_failure(pairing):
            if pairing not in self._shadows:
                self._shadows[pairing] = Shadow(self._store, pairing)
                started = thread_time()  # loading is rare, and a pause in proportion would drop the first rows
            self._last_used[pairing] = monotonic()
            taken = self._shadows[pairing].run(batch)
        return taken, thread_time() - started

    def close(self) -> None:
        for pairing, decided in self._waiting.items():
            self._counts.update(pairing.counted(len(decided), None))
        self._thread.shutdown()
