"""Runs the application on uvicorn."""

import os
from contextlib import nullcontext
from tempfile import TemporaryDirectory

import uvicorn

from honam import Registry
from honam.errors import ForbiddenError
from honam.kernels.devices import Device, resolve_device
from honam_service.access import is_loopback
from honam_service.batching import BatchedHttpProtocol
from honam_service.logs import LOG_CONFIG
from honam_service.settings import read_settings


def serve(host: str, port: int, workers: int = 1, device: Device | None = None) -> None:
    """Check what a worker would fail on, so that the cause is said once and plainly, and then serve until stopped."""
    if device:
        os.environ["HONAM_DEVICE"] = device  # workers are new processes, which read only the environment
    settings = read_settings()
    resolve_device(settings.device)
    with Registry(settings.database_url) as registry:
        if not is_loopback(host) and not registry.keys.list():
            message = f"The server will not listen on {host!r} without a key. Make one with `honam keys create`."
            raise ForbiddenError("open_server", message)
    with TemporaryDirectory(prefix="honam-metrics-") if workers > 1 else nullcontext() as folder:
        if folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            "honam_service.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            lifespan="on",
            http=BatchedHttpProtocol,
            ws="none",
            log_config=LOG_CONFIG,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=30,
            timeout_worker_healthcheck=60,
        )
