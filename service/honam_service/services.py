"""A worker's collaborators, and their lifetime."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from honam import Registry
from honam.errors import HonamError
from honam.kernels.devices import resolve_device
from honam_service.access import Authenticator
from honam_service.audit_writer import AuditWriter
from honam_service.decisions import Decisions
from honam_service.metrics import Metrics
from honam_service.model_cache import LoadedModel, ModelCache, warm_up_kernels
from honam_service.registry_cache import RegistryCache
from honam_service.settings import Settings
from honam_service.workload import Workload

log = logging.getLogger(__name__)


class Services:
    """The objects that one worker's routes share."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.device = resolve_device(settings.device)
        self.registry = Registry(settings.database_url)
        self.registry_cache = RegistryCache(self.registry)
        self.authenticator = Authenticator(self.registry_cache, settings.key_grace_seconds)
        self.cache = ModelCache(self.registry, settings)
        self._writer = AuditWriter(self.registry.audit, settings.max_audit_seconds)
        self.workload, self.metrics = Workload(settings), Metrics()
        self.decisions = Decisions(settings, self.registry_cache, self.cache, self._writer, self.workload, self.metrics)
        self.is_warm = False

    async def loaded(self, model_id: str) -> LoadedModel:
        """The model that an id stands for, from the cache or else the database."""
        return await self.cache.get(await self.registry_cache.resolve(model_id))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Run the background tasks for the length of the block, and then close everything."""
        tasks = [asyncio.create_task(self.registry_cache.poll()), asyncio.create_task(self._warm_up())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._writer.close()
            self.workload.close()
            await asyncio.get_running_loop().shutdown_default_executor()  # a query may still be running there
            self.registry.close()

    async def _warm_up(self) -> None:
        """Load every `production` model. One that cannot be loaded must not keep the others from being served."""
        await asyncio.to_thread(warm_up_kernels)
        for model_id, version in self.registry_cache.snapshot.versions.items():
            if model_id == version.name:  # a bare name stands for the production alias
                try:
                    await self.cache.get(version)
                except HonamError as error:
                    log.error("%s cannot be served: %s", version, error)
        self.is_warm = True
