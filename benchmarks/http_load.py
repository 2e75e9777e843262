"""Servers on one core and wrk on another, for the benchmarks over HTTP. It needs Linux and wrk."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import httpx

from benchmarks.servers import HONAM, eventually, free_port
from honam import Model, Registry
from honam.storage.database import Database

SERVER_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))[:2]
MILLISECONDS = {"us": 1e-3, "ms": 1, "s": 1e3}
SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  if arguments[2] then wrk.headers["Idempotency-Key"] = arguments[2] .. "########" end
  for body in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format("POST", nil, nil, body) end
end
function request()
  sent = sent + 1
  return (requests[sent % #requests + 1]:gsub("########", string.format("%08d", sent), 1))
end
"""


class Load(NamedTuple):
    url: str
    bodies: Sequence[Any]
    """They are sent in turn."""
    key: str = "none"
    has_keys: bool = False
    """Whether each request has an `Idempotency-Key` of its own."""


class Worker(NamedTuple):
    url: str
    key: str
    process: int
    seconds_to_start: float

    def load(self, route: str, bodies: Sequence[Any]) -> Load:
        return Load(f"{self.url}{route}", bodies, self.key)

    def peak_mebibytes(self) -> float:
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process}/status").read_text())[0]) / 1024


@contextmanager
def running(command: list[Any], ready: str, log: Path, **env: str) -> Iterator[int]:
    def answers() -> bool:
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return prober.get(ready).is_success
        return False

    with log.open("w") as output, httpx.Client() as prober:
        pinned = list(map(str, ["taskset", "-c", SERVER_CORE, *command]))
        process = subprocess.Popen(pinned, stdout=output, stderr=output, env=os.environ | env, cwd=log.parent)
        try:
            eventually(answers)
            yield process.pid
        finally:
            process.terminate()
            process.wait(60)


def start_honam(stack: ExitStack, log: Path, database: str, models: Mapping[str, Model], **env: str) -> Worker:
    """At its defaults, with a key to check and a log line for each request."""
    Database(database).upgrade()
    with Registry(database) as registry:
        for name, model in models.items():
            registry.register(name, model)
        key, url = (
            registry.keys.create("load", ["predict", "read", "reports"]),
            f"http://127.0.0.1:{(port := free_port())}",
        )
    started, command = time.perf_counter(), [*HONAM, "serve", "--port", port, "--device", "cpu"]
    process = stack.enter_context(running(command, f"{url}/health/ready", log, HONAM_DATABASE_URL=database, **env))
    return Worker(url, key, process, time.perf_counter() - started)


def start_wrk(load: Load, folder: Path, *, connections: int, seconds: int) -> "subprocess.Popen[str]":
    script, bodies = folder / "load.lua", folder / "bodies.jsonl"
    script.write_text(SCRIPT)
    bodies.write_text("".join(f"{json.dumps(body)}\n" for body in load.bodies))
    headers = ["-H", "Content-Type: application/json", "-H", f"Authorization: Bearer {load.key}"]
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "60s", "--latency", "-s", script, *headers]
    command = ["taskset", "-c", str(LOAD_CORE), "wrk", *options, load.url, "--", bodies]
    command += [uuid4().hex] if load.has_keys else []
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def wrk_figures(wrk: "subprocess.Popen[str]") -> tuple[float, float]:
    """Once it ends: requests a second, and the 99th percentile in milliseconds."""
    report = wrk.communicate(timeout=120)[0]
    assert "Non-2xx" not in report, report
    assert "Socket errors" not in report, report
    slowest, unit = re.findall(r"99%\s+([\d.]+)(\w+)", report)[0]
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0]), float(slowest) * MILLISECONDS[unit]
