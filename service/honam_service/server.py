"""Runs the application on uvicorn, and lets its owner in."""

import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing import get_context
from tempfile import TemporaryDirectory

import uvicorn
from uvicorn.supervisors import Multiprocess

from honam import Registry, saved_keys
from honam.errors import ConflictError, ForbiddenError, UnavailableError
from honam.kernels.devices import Device, resolve_device
from honam.records.addresses import is_loopback
from honam.storage.keys import digest
from honam.storage.snapshot import take_snapshot
from honam_service.batching import BatchedHttpProtocol
from honam_service.companions import companion
from honam_service.logs import LOG_CONFIG
from honam_service.settings import read_settings
from honam_service.sign_on.roles import read_roles

LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(host: str, port: int, workers: int = 1, device: Device | None = None, *, is_open: bool = False) -> None:
    """Check what a worker would fail on, so that the cause is said once and plainly, and then serve until stopped."""
    # Workers are new processes, which read only the environment.
    os.environ.update(({"HONAM_DEVICE": device} if device else {}) | ({"HONAM_OPEN": "true"} if is_open else {}))
    settings = read_settings()
    if settings.has_sign_on() and settings.roles_file:
        read_roles(settings.roles_file)
    if workers == 1:
        resolve_device(settings.device)
    elif settings.device == "cuda":
        # In a process of its own, or the supervisor would hold a CUDA context that it never uses.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(resolve_device, "cuda").result()
    if settings.open and not is_loopback(host):
        raise ForbiddenError("open_server", f"A server with --open listens only on loopback, and not on {host!r}.")
    with Registry(settings.database_url) as registry:
        key = None if settings.open or settings.oidc_issuer else _owners_key(registry)
        if settings.oidc_issuer:
            _name_personal_keys(registry)
    config = uvicorn.Config(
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
    # uvicorn raises the signal again once it has stopped, which must not skip the cleaning up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        socket = stack.enter_context(config.bind_socket())
        socket.listen(config.backlog)  # the port must be ours before any client is given the key for it
        host, port = socket.getsockname()[:2]
        for name in ("sealer", "monitor"):
            stack.enter_context(companion(name))
        if key and is_loopback(host := LOOPBACK_OF_WILDCARD.get(host, host)):
            code = stack.enter_context(saved_keys.offered(key, host, port))
            address = f"[{host}]" if ":" in host else host
            print(
                f"Open the console with this link, which signs you in once: http://{address}:{port}/#code={code}",
                flush=True,
            )
        elif settings.oidc_issuer:
            print(f"People sign in through {settings.oidc_issuer}, in the console or with `honam login`.", flush=True)
        elif not settings.open:
            print("Every call needs a key. To make one: honam keys create NAME --scopes all", flush=True)
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory(prefix="honam-metrics-"))
            Multiprocess(config, sockets=[socket]).run()
            return
        server = uvicorn.Server(config)
        server.run([socket])
        if not server.started:
            sys.exit(1)


def _owners_key(registry: Registry) -> str | None:
    """Made if the registry has never had a key. None if this user has not saved one that still works."""
    path = saved_keys.key_file(registry.location)
    if not registry.keys.list():
        try:
            saved_keys.write(path.with_suffix(".new"), "")  # before the key is made, since it cannot be shown again
            path.with_suffix(".new").unlink(missing_ok=True)
        except OSError as error:
            message = f"The first key cannot be saved in {path.parent}: {error}. Make one with `honam keys create`."
            raise UnavailableError("no_key", message) from None
        with suppress(ConflictError):  # another server was first
            saved_keys.write(path, registry.keys.create("owner", ["all"], only_first=True))
    secret = saved_keys.read(path)
    key = take_snapshot(registry.database).keys.get(digest(secret or ""))
    return secret if key and not key.revoked_at else None


def _name_personal_keys(registry: Registry) -> None:
    """Only a name ties such a key to a person who signs on, and it may not be the provider's name for them."""
    for key in registry.keys.list():
        if {"develop", "approve", "admin"} & set(key.scopes) and not (key.owner_subject or key.revoked_at):
            advice = "If that is a person who signs on under another name, revoke it, or they count as two."
            print(f"The key {key.name} belongs to {key.owner!r}. {advice}", file=sys.stderr)
