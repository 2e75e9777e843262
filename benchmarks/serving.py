"""One FICO row over HTTP, beside MLServer serving EBM. Each server has one core, and wrk has another.

It needs Linux and wrk, and installs MLServer in an environment of its own. With HONAM_TEST_POSTGRES_URL set, it also
records to PostgreSQL, whose processes share the two cores.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import httpx
import joblib

from benchmarks.cache import RESULTS
from benchmarks.databases import new_database
from benchmarks.fico import Fico, fit_fico
from benchmarks.markdown import print_table
from benchmarks.servers import HONAM, eventually, free_port
from honam import Registry
from honam.registry.database import Database

CONNECTIONS, SECONDS, ROUNDS = 16, 8, 3
PEER = "MLServer with EBM, prediction alone"
SERVER_CORE, LOAD_CORE = map(str, sorted(os.sched_getaffinity(0))[:2])
MILLISECONDS = {"us": 1e-3, "ms": 1, "s": 1e3}


class Load(NamedTuple):
    url: str
    body: Any
    key: str = "none"


@contextmanager
def running(command: list[Any], ready: str, log: Path, **env: str) -> Iterator[int]:
    def answers() -> bool:
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return prober.post(ready).is_success if ready.endswith("echo") else prober.get(ready).is_success
        return False

    with log.open("w") as output, httpx.Client() as prober:
        pinned = ["taskset", "-c", SERVER_CORE, *map(str, command)]
        process = subprocess.Popen(pinned, stdout=output, stderr=output, env=os.environ | env, cwd=log.parent)
        try:
            eventually(answers)
            yield process.pid
        finally:
            process.terminate()
            process.wait(60)


def mlserver_command() -> Path:
    home = RESULTS.resolve() / "mlserver"
    if not (home / "bin" / "mlserver").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        # Python 3.11's own pip finds no solution to MLServer's requirements.
        subprocess.run([home / "bin" / "pip", "install", "--quiet", "--upgrade", "pip"], check=True)
        packages = ["mlserver==1.7.1", "mlserver-sklearn==1.7.1", f"interpret-core=={version('interpret-core')}"]
        subprocess.run([home / "bin" / "pip", "install", "--quiet", *packages], check=True)
    return home / "bin" / "mlserver"


def start_mlserver(stack: ExitStack, folder: Path, fico: Fico, row: dict[str, Any]) -> Load:
    """In its fastest set-up: no worker processes, no access log, and one plain tensor."""
    folder.mkdir()
    port, others = free_port(), {"grpc_port": free_port(), "metrics_port": free_port()}
    settings = {"host": "127.0.0.1", "http_port": port, **others, "parallel_workers": 0, "debug": False}
    model = {"name": "fico", "implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": "ebm.joblib"}}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    joblib.dump(fico.ebm, folder / "ebm.joblib")
    url = f"http://127.0.0.1:{port}/v2/models/fico"
    stack.enter_context(running([mlserver_command(), "start", folder], f"{url}/ready", folder / "log"))
    tensor = {"name": "rows", "shape": [1, len(row)], "datatype": "FP64", "data": list(row.values())}
    return Load(f"{url}/infer", {"inputs": [tensor], "outputs": [{"name": "predict_proba"}]})


def start_honam(stack: ExitStack, log: Path, database: str, fico: Fico, body: Any) -> tuple[Load, int]:
    """At its defaults, with a key to check and a log line for each request."""
    Database(database).upgrade()
    with Registry(database) as registry:
        registry.register("fico", fico.model)
        key, url = registry.keys.create("load", ["predict"]), f"http://127.0.0.1:{(port := free_port())}"
    started, command = time.perf_counter(), [*HONAM, "serve", "--port", port, "--device", "cpu"]
    process = stack.enter_context(running(command, f"{url}/health/ready", log, HONAM_DATABASE_URL=database))
    print(f"A worker was ready in {time.perf_counter() - started:.1f} s")
    return Load(url, body, key), process


def measure_load(load: Load, script: Path, seconds: int) -> tuple[float, float]:
    """Requests a second, and the 99th percentile in milliseconds."""
    script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{json.dumps(load.body)}]==]\n')
    headers = ["-H", "Content-Type: application/json", "-H", f"Authorization: Bearer {load.key}"]
    wrk = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--latency", "-s", script, *headers, load.url]
    report = subprocess.check_output(["taskset", "-c", LOAD_CORE, *wrk], text=True)
    assert "Non-2xx" not in report, report
    assert "Socket errors" not in report, report
    slowest, unit = re.findall(r"99%\s+([\d.]+)(\w+)", report)[0]
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0]), float(slowest) * MILLISECONDS[unit]


def main() -> None:
    fico = fit_fico()
    body = {"model": "fico", "rows": fico.rows[:1].to_dict("records")}
    with TemporaryDirectory() as name, ExitStack() as stack:
        folder, port = Path(name), free_port()
        ours, worker = start_honam(stack, folder / "log", f"sqlite:///{folder}/honam.db", fico, body)
        loads = {
            PEER: start_mlserver(stack, folder / "mlserver", fico, body["rows"][0]),
            "`/predict`, with contributions": ours._replace(url=f"{ours.url}/predict"),
            "`/explain`, committed to SQLite": ours._replace(url=f"{ours.url}/explain"),
        }
        if server := os.environ.get("HONAM_TEST_POSTGRES_URL"):
            other, _ = start_honam(
                stack, folder / "postgres.log", stack.enter_context(new_database(server)), fico, body
            )
            loads["`/explain`, committed to PostgreSQL"] = other._replace(url=f"{other.url}/explain")
        loads["A bare ASGI echo"] = echo = Load(f"http://127.0.0.1:{port}/echo", body)
        uvicorn = [sys.executable, "-m", "uvicorn", "echo:app", "--app-dir", Path(__file__).parent, "--port", port]
        stack.enter_context(running([*uvicorn, "--no-access-log", "--lifespan", "off"], echo.url, folder / "echo.log"))
        script = folder / "load.lua"
        for load in loads.values():
            measure_load(load, script, seconds=1)  # warm-up
        turns = [{name: measure_load(load, script, SECONDS) for name, load in loads.items()} for _ in range(ROUNDS)]
        peak = int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{worker}/status").read_text())[0])
    medians = {name: [median(turn[name][figure] for turn in turns) for figure in (0, 1)] for name in loads}
    rows = [
        [name, f"{rate:,.0f}", f"{rate / medians[PEER][0]:.1f}", f"{p99:.1f}"] for name, (rate, p99) in medians.items()
    ]
    print_table("Over HTTP", ["", "Requests a second", "Times MLServer's", "p99, ms"], rows)
    print(f"\nThe worker's memory peaked at {peak / 1024:.0f} MiB.")


if __name__ == "__main__":
    main()
