"""Each worker's view of the registry's aliases and keys, kept fresh so that a request needs no query."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

from honam.errors import NotFoundError, UnavailableError
from honam.records.ids import ModelId, unknown_name
from honam.storage.database import Database
from honam.storage.log.tree import contradiction
from honam.storage.snapshot import Resolution, take_snapshot

POLL_SECONDS = 0.2
REFRESH_WAIT_SECONDS = 1.0

log = logging.getLogger(__name__)


class RegistryCache:
    """A snapshot of the registry's versions, aliases and keys, refreshed by polling."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.snapshot = take_snapshot(database)
        self.is_reachable = True
        self._confirmed_at = time.monotonic()
        self._refreshing = asyncio.Lock()
        # A thread of its own, so that no other work can delay the poll that revokes keys.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="honam-poll")

    def close(self) -> None:
        self._thread.shutdown()

    @property
    def age(self) -> float:
        """Seconds since the database last confirmed the snapshot."""
        return time.monotonic() - self._confirmed_at

    async def poll(self) -> None:
        """Refresh the snapshot at intervals, until cancelled."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.refresh()

    async def refresh(self) -> None:
        """Take in every change committed before this call. Callers who wait together share one query."""
        asked_at = time.monotonic()
        async with self._refreshing:
            if self._confirmed_at >= asked_at:
                return
            started_at = time.monotonic()
            try:
                loop = asyncio.get_running_loop()
                self.snapshot = await loop.run_in_executor(self._thread, take_snapshot, self._database, self.snapshot)
            except Exception as error:  # whatever the cause, the poller must live to see the database return
                if self.is_reachable:
                    log.warning("Serving from the last known aliases and keys. %s", error)
                self.is_reachable = False
            else:
                self._confirmed_at, self.is_reachable = started_at, True

    async def refresh_or_fail(self) -> None:
        """Refresh now, as a model or key that seems unknown may be a moment old. Raises `UnavailableError`."""
        if self.is_reachable:
            done, _ = await asyncio.wait([asyncio.ensure_future(self.refresh())], timeout=REFRESH_WAIT_SECONDS)
            if done and self.is_reachable:
                return
        raise UnavailableError("database_unavailable", "The registry cannot be reached to look this up.")

    async def resolve(self, model_id: str) -> Resolution:
        """What an id such as `credit` or `credit@staging` stands for. Raises `NotFoundError`."""
        if model_id not in self.snapshot.resolutions:
            name, selector = ModelId.parse(model_id)
            await self.refresh_or_fail()
            if fault := self.snapshot.refusals.get(ModelId(name, selector)):
                raise contradiction(fault)
            if model_id not in self.snapshot.resolutions:
                if name not in self.snapshot.names:
                    raise unknown_name(name)
                noun = "version" if isinstance(selector, int) else "alias"
                raise NotFoundError("unknown_model", f"The model {name!r} has no {noun} {selector!r}.")
        return self.snapshot.resolutions[model_id]
