"""Real uvicorn servers on loopback: in a thread, or as the `honam serve` process. The tests use these too."""

import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import httpx
import uvicorn
from fastapi import FastAPI

from honam_service.app import create_app
from honam_service.batching import BatchedHttpProtocol
from honam_service.settings import Settings

HONAM = [sys.executable, "-m", "honam_cli"]
IDLE_APPS: list[FastAPI] = []  # building the routes takes most of a start, and they hold no state


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition: Callable[[], Any], seconds: float = 120) -> Any:
    """Poll until `condition` returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return outcome


def children_of(process: int, command: str = "") -> list[int]:
    """Those with this in their command. A server with one worker has a `sealer` and a `monitor`. It needs Linux."""
    children = []
    for file in Path(f"/proc/{process}/task").glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):  # a thread or a child has just ended
            children += [
                int(child)
                for child in file.read_text().split()
                if command in Path(f"/proc/{child}/cmdline").read_text()
            ]
    return children


def is_ready(http: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return http.get("/health/ready").status_code == 200
    return False


class Server(httpx.Client):
    """An HTTP client whose `with` block runs its own server, in a thread. It is open, unless `settings` say not."""

    def __init__(self, **settings: Any) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        super().__init__(base_url=self.url, timeout=120)
        self.app = IDLE_APPS.pop() if IDLE_APPS else create_app()
        self.app.state.settings = Settings(**{"access_log": False, "open": True, **settings})
        self._server = uvicorn.Server(
            uvicorn.Config(self.app, port=port, log_config=None, http=BatchedHttpProtocol, ws="none")
        )
        self._thread = threading.Thread(target=self._server.run)

    def __enter__(self) -> Self:
        super().__enter__()
        self._thread.start()
        eventually(lambda: not self._thread.is_alive() or is_ready(self))
        assert self._thread.is_alive()
        return self

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        self._server.should_exit = True
        self._thread.join()
        IDLE_APPS.append(self.app)


@contextmanager
def serving(
    *flags: str,
    command: Sequence[str] = (*HONAM, "serve", "--open"),
    env: Mapping[str, str] | None = None,
    port: int | None = None,
) -> Iterator[httpx.Client]:
    """Yields an HTTP client that has the process as `process`."""
    port = port or free_port()
    process = subprocess.Popen([*command, "--port", str(port), *flags], env=env)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as http:
            eventually(lambda: process.poll() is not None or is_ready(http))
            assert process.poll() is None
            http.process = process
            yield http
    finally:
        process.terminate()
        process.wait(60)
