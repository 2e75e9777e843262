"""One row a request, beside MLServer serving EBM, on each public data set.

It installs MLServer in an environment of its own. With HONAM_TEST_POSTGRES_URL set, it also records to PostgreSQL,
whose processes share the two cores.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import joblib

from benchmarks.cache import BENCHMARKS, RESULTS, cached
from benchmarks.contenders import Contenders, contenders, parser_with_sets, summary_rows
from benchmarks.databases import new_database
from benchmarks.http_load import Load, running, start_honam, start_wrk, wrk_figures
from benchmarks.markdown import print_table
from benchmarks.servers import free_port

CONNECTIONS, SECONDS, TURNS, ROWS = 16, 2, 3, 1000
PEER = "MLServer"


def mlserver_command() -> Path:
    home = RESULTS.resolve() / "mlserver"
    if not (home / "bin" / "mlserver").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        # Python 3.11's own pip finds no solution to MLServer's requirements.
        subprocess.run([home / "bin" / "pip", "install", "--quiet", "--upgrade", "pip"], check=True)
        packages = ["mlserver==1.7.1", f"interpret-core=={version('interpret-core')}"]
        subprocess.run([home / "bin" / "pip", "install", "--quiet", *packages], check=True)
    return home / "bin" / "mlserver"


def start_mlserver(stack: ExitStack, folder: Path, each: Contenders) -> Load:
    """In its fastest set-up: no worker processes, no access log, one plain tensor, and the prediction alone."""
    folder.mkdir()
    port, others = free_port(), {"grpc_port": free_port(), "metrics_port": free_port()}
    settings = {"host": "127.0.0.1", "http_port": port, **others, "parallel_workers": 0, "debug": False}
    model = {"name": "ebm", "implementation": "ebm_runtime.EbmRuntime", "parameters": {"uri": "ebm.joblib"}}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    joblib.dump(each.ebm, folder / "ebm.joblib")
    shutil.copy(BENCHMARKS / "ebm_runtime.py", folder)
    url = f"http://127.0.0.1:{port}/v2/models/ebm"
    stack.enter_context(running([mlserver_command(), "start", folder], f"{url}/ready", folder / "log", PYTHONPATH=""))
    tensor = {"name": "rows", "shape": [1, each.rows.shape[1]], "datatype": "BYTES" if each.has_text else "FP64"}
    return Load(f"{url}/infer", [{"inputs": [tensor | {"data": list(row.values())}]} for row in each.records(ROWS)])


def measure(name: str) -> dict[str, list[float]]:
    """For each load, the median requests a second and p99. Under "worker", its seconds to start and its peak MiB."""
    each = contenders(name)
    bodies = [{"model": "whole", "rows": [row]} for row in each.records(ROWS)]
    models = {"whole": each.model, "masked": each.model.mask(each.model.features[-1:])}
    with TemporaryDirectory() as temporary, ExitStack() as stack:
        folder = Path(temporary)
        worker = start_honam(stack, folder / "log", f"sqlite:///{folder}/honam.db", models)
        loads = {
            PEER: start_mlserver(stack, folder / "mlserver", each),
            "`/predict`": worker.load("/predict", bodies),
            "`/explain`, SQLite": worker.load("/explain", bodies),
        }
        if server := os.environ.get("HONAM_TEST_POSTGRES_URL"):
            other = start_honam(stack, folder / "postgres.log", stack.enter_context(new_database(server)), models)
            loads["`/explain`, PostgreSQL"] = other.load("/explain", bodies)
        changed = {
            "A masked key": [body | {"model": "masked"} for body in bodies],
            "An extra key": [body | {"rows": [body["rows"][0] | {"customer": 7}]} for body in bodies],
            "No contributions": [body | {"contributions": False} for body in bodies],
        }
        loads |= {title: worker.load("/predict", own) for title, own in changed.items()}

        def turn(seconds: int) -> dict[str, tuple[float, float]]:
            start = partial(start_wrk, folder=folder, connections=CONNECTIONS, seconds=seconds)
            return {title: wrk_figures(start(load)) for title, load in loads.items()}

        turn(seconds=1)  # warm-up
        turns = [turn(SECONDS) for _ in range(TURNS)]
        medians = {title: [median(each[title][figure] for each in turns) for figure in (0, 1)] for title in loads}
        return medians | {"worker": [worker.seconds_to_start, worker.peak_mebibytes()]}


def main() -> None:
    names = parser_with_sets(__doc__).parse_args().sets
    figures = {name: cached(f"serving/{name}", partial(measure, name)) for name in names}
    titles = [title for title in figures[names[0]] if title not in (PEER, "worker")]
    ratios = [[each[title][0] / each[PEER][0] for each in figures.values()] for title in titles]
    rows = [
        [name, f"{each[PEER][0]:,.0f}", *(f"{column[number]:.1f}" for column in ratios)]
        for number, (name, each) in enumerate(figures.items())
    ]
    header = ["", "MLServer's requests a second", *titles]
    print_table("Times MLServer's requests a second", header, rows + summary_rows([None, *ratios]))
    routes = [PEER, *(title for title in titles if title.startswith("`"))]
    rows = [[name, *(f"{each[title][1]:.1f}" for title in routes)] for name, each in figures.items()]
    print_table("p99, ms", ["", *routes], rows)
    seconds, peak = (max(each["worker"][figure] for each in figures.values()) for figure in (0, 1))
    print(f"\nA worker was ready in {seconds:.1f} s at most, and its memory peaked at {peak:.0f} MiB.")


if __name__ == "__main__":
    main()
