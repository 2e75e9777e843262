"""What a worker does before it reports ready: compile the kernels, and load the `production` models."""

import asyncio
import logging

import numpy as np

from honam.errors import HonamError, UnavailableError
from honam.kinds.compact.function import CompactFunction
from honam.kinds.dense.function import DenseFunction
from honam.model.model import Model
from honam.records.ids import ModelId
from honam.schema.columns import Column
from honam.schema.encoder import Encoder
from honam.schema.inputs import Schema
from honam.schema.target import Target
from honam_service import json_pieces
from honam_service.model_cache import ModelCache
from honam_service.pauses import collect_start_up_garbage
from honam_service.registry_cache import RegistryCache

RETRY_SECONDS = 10.0

log = logging.getLogger(__name__)


class WarmUp:
    """A worker's start-up work, and how far it has come. No caller's input is involved, so errors are logged whole."""

    def __init__(self, registry_cache: RegistryCache, models: ModelCache) -> None:
        self._registry_cache, self._models = registry_cache, models
        self._device_failed = False
        self._is_done = False
        self._kernels_failed = False

    def require_done(self) -> None:
        """Raise an `UnavailableError` that says why the worker is not ready, unless it is."""
        if self._kernels_failed:
            raise UnavailableError(
                "warm_up_failed", "The kernels could not be compiled. The server's log has the cause."
            )
        if self._device_failed:
            raise UnavailableError("no_cuda", "A model failed its check on the GPU. The server's log has the cause.")
        if not self._is_done:
            raise UnavailableError("not_ready", "The production models are loading.")

    async def run(self) -> None:
        await self._compile_until_done()
        for model_id, resolution in self._registry_cache.snapshot.resolutions.items():
            if model_id == resolution.version.name:  # a bare name stands for the production alias
                await self._load(resolution.version)
        for rollout in self._registry_cache.snapshot.rollouts.values():
            if rollout.percent:
                await self._models.get_if_able(ModelId.parse(rollout.challenger))
        collect_start_up_garbage()
        self._is_done = True

    async def _compile_until_done(self) -> None:
        """Nothing can be served without the kernels, and a cause such as a full disk may pass."""
        while True:
            try:
                await asyncio.to_thread(compile_kernels)
            except Exception as error:
                log.exception("The kernels could not be compiled. Trying again in %g s. %r", RETRY_SECONDS, error)
                self._kernels_failed = True
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self._kernels_failed = False
                return

    async def _load(self, version: ModelId) -> None:
        """One model that cannot be loaded must not keep the others from being served, unless the card is at fault."""
        try:
            await self._models.get(version)
        except HonamError as error:
            log.error("%s cannot be served: %s", version, error)
            self._device_failed |= error.code == "no_cuda"
        except Exception as error:
            log.exception("%s cannot be served: %r", version, error)


def compile_kernels() -> None:
    """Score a model of zeros of each compiled kind. Numba keeps the result on disk, so only one start is slow."""
    schema = Schema((Column("a", "boolean"), Column("b", "boolean")))
    functions = (
        CompactFunction(schema, 2, np.zeros(1), np.zeros((2, 1)), tables=[]),
        DenseFunction(schema, np.zeros((8, 1)), np.ones((1, 3, 1))),
    )
    target = Target("y", "log-odds", (0, 1), threshold=0.5, favourable=1)
    for function in functions:
        model, rows = Model(function, target, np.zeros(8)), [{"a": True, "b": True}]
        model.explain(rows)
        model.explain(rows * 2)
    encoder = Encoder(Schema((Column("a", "boolean"), Column("b", "numeric", knots=(0.0,), formula="a"))))
    encoder.read_row({"a": True})
    encoder.read([{"a": True}])
    json_pieces.parse(b"[%s0]" % (b"0," * json_pieces.PIECE_BYTES))
