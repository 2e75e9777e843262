"""Loaded models, the least recently used dropped first."""

import asyncio
import logging
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import NamedTuple

import numpy as np

from honam.kernels.devices import Device
from honam.lifecycle.moves import check_servable
from honam.lifecycle.scoring import Loaded
from honam.model.model import Model
from honam.records.ids import ModelId
from honam.storage.store import VersionStore
from honam_service.settings import Settings

COPIES_IN_MEMORY = 3  # the stored tensors, and the kernel's layout of them for each decomposition
RETRY_SECONDS = 10

log = logging.getLogger(__name__)


class LoadedModel(NamedTuple):
    version: ModelId
    model: Model
    size: int
    work_per_row: int
    decider: Loaded


class ModelCache:
    def __init__(self, store: VersionStore, settings: Settings, device: Device) -> None:
        self._store, self._settings, self._device = store, settings, device
        self._loaded: OrderedDict[ModelId, LoadedModel] = OrderedDict()
        self._loading: dict[ModelId, asyncio.Future[LoadedModel]] = {}
        self._retry_at: dict[ModelId, float] = {}
        # Threads of its own, since work in the shared pool may be waiting for a model.
        self._threads = ThreadPoolExecutor(thread_name_prefix="honam-load")

    def close(self) -> None:
        self._threads.shutdown()

    def peek(self, version: ModelId) -> LoadedModel | None:
        """The version, if it is loaded already."""
        if version not in self._loaded:
            return None
        self._loaded.move_to_end(version)
        return self._loaded[version]

    async def get(self, version: ModelId) -> LoadedModel:
        """Requests that arrive while a version loads wait for that one load."""
        if loaded := self.peek(version):
            return loaded
        if version not in self._loading:
            self._loading[version] = asyncio.ensure_future(self._admit(version))
        return await asyncio.shield(self._loading[version])

    async def get_if_able(self, version: ModelId) -> LoadedModel | None:
        """For a challenger, which callers can do without. One that fails is left alone for a while."""
        if monotonic() >= self._retry_at.get(version, 0):
            try:
                return await self.get(version)
            except Exception as error:
                log.error("%s cannot be loaded, so its rows stay with the champion: %r", version, error)
                self._retry_at[version] = monotonic() + RETRY_SECONDS
        return None

    def devices(self) -> set[str]:
        """Where the loaded models' large batches go now."""
        return {loaded.model.scorer.dispatcher.placement.device for loaded in self._loaded.values()}

    async def _admit(self, version: ModelId) -> LoadedModel:
        try:
            loop = asyncio.get_running_loop()
            loaded = self._loaded[version] = await loop.run_in_executor(self._threads, self._load, version)
        finally:
            del self._loading[version]
        room = self._settings.model_cache_bytes
        while len(self._loaded) > 1 and sum(entry.size for entry in self._loaded.values()) > room:
            self._loaded.popitem(last=False)
        return loaded

    def _load(self, version: ModelId) -> LoadedModel:
        model, sha256 = self._store.load_with_hash(str(version))
        model = model.to(self._device)
        self._settings.enforce("max_features", len(model.features), "features")
        # Laying out its tables here, off the event loop, spares the first request.
        check_servable(model)
        size = sum(np.asarray(tensor).nbytes for tensor in model.function.tensors().values())
        return LoadedModel(
            version, model, COPIES_IN_MEMORY * size, model.function.work_per_row, Loaded(version, model, sha256)
        )
