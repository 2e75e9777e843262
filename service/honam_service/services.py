"""A worker's collaborators, and their lifetime."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import Context
from typing import TYPE_CHECKING

from honam.kernels.devices import resolve_device
from honam.lifecycle.protection import protect_all_if_asked
from honam.model.model import Model
from honam.records.rollouts import Rollout
from honam.storage.audit import AuditLog
from honam.storage.database import open_database
from honam.storage.store import VersionStore
from honam_service.access import Authenticator
from honam_service.audit_writer import AuditWriter
from honam_service.counting import Counting
from honam_service.deadlines import Deadlines
from honam_service.decisions import Decisions
from honam_service.metrics import Metrics
from honam_service.model_cache import LoadedModel, ModelCache
from honam_service.one_row import OneRowPath
from honam_service.pauses import keep_pauses_short
from honam_service.registry_cache import RegistryCache
from honam_service.report_cache import ReportCache
from honam_service.request_log import RequestLog
from honam_service.settings import Settings
from honam_service.shadowing import Shadowing
from honam_service.warm_up import WarmUp
from honam_service.workload import Workload

if TYPE_CHECKING:
    from honam_service.sign_on.tokens import SignOn


class Services:
    """The objects that one worker's routes share."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._checked_device = resolve_device(settings.device)
        # Polls and audit commits each have a pool of their own, so that neither ever waits for a free connection.
        self._databases = shared, for_polls, for_audit = [open_database(settings.database_url) for _ in range(3)]
        self._loop = asyncio.get_running_loop()
        self.store = VersionStore(shared)
        protect_all_if_asked(shared)
        self.registry_cache = RegistryCache(for_polls)
        self.sign_on = _sign_on(settings)
        self.authenticator = Authenticator(settings, self.registry_cache, self.sign_on)
        self.cache = ModelCache(
            self.store, settings, device="cpu" if self._checked_device == "cpu" else settings.device
        )
        self.reports = ReportCache()
        self._writers = small, bulk = [AuditWriter(AuditLog(for_audit), settings.max_audit_seconds) for _ in range(2)]
        self.workload, self.metrics = Workload(settings), Metrics()
        self._counting = Counting(self.store.database, self.metrics)
        self._shadowing = Shadowing(self.store, self._counting.counts)
        self.request_log = RequestLog(self.metrics, settings.access_log)
        self.uploads = Deadlines(settings.max_upload_seconds)
        self.decisions = Decisions(
            settings,
            shared,
            self.registry_cache,
            self.cache,
            small,
            bulk,
            self.workload,
            self.metrics,
            self._counting.counts,
            self._shadowing,
        )
        self.one_row = OneRowPath(self.registry_cache, self.cache, self.metrics, self._counting.counts)
        self.warm_up = WarmUp(self.registry_cache, self.cache)

    @property
    def device(self) -> str:
        """`cuda` if the card has worked, unless every loaded model has stayed on the CPU, or gone back to it."""
        devices = self.cache.devices()
        return "cpu" if devices == {"cpu"} else self._checked_device

    async def loaded(self, model_id: str) -> LoadedModel:
        """The model that an id stands for, from the cache or else the database."""
        return await self.cache.get((await self.registry_cache.resolve(model_id)).version)

    def served(self, model_id: str) -> Model:
        """As `loaded`, from a thread."""
        # In an empty context: others may wait for the same load, so one caller's hanging up must not stop it.
        return Context().run(asyncio.run_coroutine_threadsafe, self.loaded(model_id), self._loop).result().model

    def rollout_of(self, model_id: str) -> Rollout | None:
        resolution = self.registry_cache.snapshot.resolutions.get(model_id)
        return resolution.rollout if resolution else None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Run the background tasks for the length of the block, and then close everything."""
        chores = [self.registry_cache.poll(), self.warm_up.run(), keep_pauses_short()]
        chores.append(self.authenticator.record_uses(self.store.database))
        chores += self._shadowing.run(), self._counting.run()
        if self.sign_on:
            chores.append(self.sign_on.poll())
        tasks = list(map(asyncio.create_task, chores))
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for writer in self._writers:
                await writer.close()
            self._shadowing.close()
            await self._counting.close(may_store=self.registry_cache.is_reachable)
            self.workload.close()
            if self.sign_on:
                self.sign_on.close()
            await asyncio.get_running_loop().shutdown_default_executor()  # a query may still be running there
            self.cache.close()
            self.registry_cache.close()
            for database in self._databases:
                database.close()


def _sign_on(settings: Settings) -> "SignOn | None":
    if not settings.has_sign_on():
        return None
    from honam_service.sign_on.tokens import SignOn  # imports Authlib and httpx

    return SignOn(settings)
