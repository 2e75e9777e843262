"""`honam audit export`, `honam audit replay` and `honam models list` as whole commands, beside release 2's.

Release 2 is taken from Git, and runs on the same libraries. It records explained decisions in SQLite, and this release
reads an upgraded copy of that file, so both have the same model and the same records. This release lists models
through a server on loopback. Release 2 had no such command, and lists them straight from its database.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cache import BENCHMARKS, RESULTS, cached
from benchmarks.contenders import Contenders, contenders, parser_with_sets, summary_rows
from benchmarks.markdown import print_table
from benchmarks.servers import HONAM, serving
from honam import Model
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table, TableAxis
from honam.storage.database import KEY_SETTING

COMMIT = "347efe1"
OLD_CODE = RESULTS / COMMIT
PACKAGE_FOLDERS = ".", "cli", "service", "training", "migrations"
RECORDS, WIDE = 10_000, 25  # a set with more columns has fewer records
COMMANDS = {
    "Parquet": ("audit", "export", "-o", "records.parquet"),
    "JSON Lines": ("audit", "export", "-o", "records.jsonl"),
    "CSV": ("audit", "export", "-o", "records.csv"),
    "Replay": ("audit", "replay"),  # which fails unless every record matches
}
LIST_TURNS = 5

RECORD = """
from datetime import UTC, datetime
import pandas as pd
from honam import Model, Registry
from honam_training.decisions import record_decisions
rows = pd.read_pickle("rows.pickle")
with Registry() as registry, open("model.honam", "rb") as file:
    registry.register("model", Model.from_bytes(file.read()))
    for first in range(0, len(rows), 1000):
        part = rows[first : first + 1000]
        record_decisions(registry, "model", part, list(part.index), datetime.now(UTC))
    registry.replay_all(id=0)  # compiles the kernels that this model needs
"""


def extract_old_code() -> None:
    if not OLD_CODE.exists():
        draft = OLD_CODE.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        packages = "honam", *PACKAGE_FOLDERS[1:]  # the linters would find its settings
        archive = subprocess.check_output(["git", "archive", COMMIT, *packages], cwd=BENCHMARKS.parent)
        subprocess.run(["tar", "-x"], input=archive, cwd=draft, check=True)
        draft.rename(OLD_CODE)


def in_format_2(model: Model) -> Model:
    """The same scores in a file that release 2 reads: each curve has every knot, and the draws pass for estimators."""

    def on_every_level(table: Table) -> Table:
        if len(table.axes) > 1:
            return table
        (few,) = table.axes
        axis = TableAxis(few.column, np.arange(few.column.levels))
        counts = np.zeros(axis.size, np.int64)
        counts[few.rows] = table.counts
        values, estimates = (table.interpolate(each, [axis.rows]) for each in (table.values, table.estimator_values))
        return replace(table, axes=(axis,), values=values, counts=counts, estimator_values=estimates.astype(np.float32))

    own = model.function
    tables = map(on_every_level, own.tables.values())
    function = CompactFunction(own.schema, own.order, own.baseline, own.estimator_baselines, tables, own.directions)
    return replace(model, function=function)


def prepare(each: Contenders, records: int, folder: str) -> tuple[dict[str, str], dict[str, str]]:
    """Fills a registry for release 2 and one for this release, and returns each one's environment."""
    shared = {key: value for key, value in os.environ.items() if not key.startswith("HONAM_")}
    shared.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed release is compiled already
    old_path = os.pathsep.join(str(OLD_CODE / each) for each in PACKAGE_FOLDERS)
    old = shared | {"HONAM_DATABASE_URL": f"sqlite:///{folder}/old.db", "PYTHONPATH": old_path}
    new = shared | {"HONAM_DATABASE_URL": f"sqlite:///{folder}/new.db", KEY_SETTING: f"{folder}/signing.pem"}
    model_file = in_format_2(each.model).to_bytes()
    Model.from_bytes(model_file).explain(each.records(10), strict=False)  # compiles the kernels that it needs
    Path(folder, "model.honam").write_bytes(model_file)
    each.frame(records).to_pickle(Path(folder, "rows.pickle"))
    subprocess.run([sys.executable, "-c", RECORD], env=old, cwd=folder, check=True)
    shutil.copy(Path(folder, "old.db"), Path(folder, "new.db"))
    seconds_of(("db", "upgrade"), new, folder)
    return old, new


def seconds_of(arguments: tuple[str, ...], env: dict[str, str], folder: str) -> float:
    for output in Path(folder).glob("records.*"):  # deleting the last one's file is no part of the work
        output.unlink()
    started = time.perf_counter()
    run = subprocess.run([*HONAM, *arguments], env=env, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return time.perf_counter() - started


def by_turns(arguments: tuple[str, ...], envs: Sequence[dict[str, str]], folder: str, turns: int) -> list[float]:
    """The median seconds in each environment."""
    timings = [[seconds_of(arguments, env, folder) for env in envs] for _ in range(turns)]
    return list(map(median, zip(*timings, strict=True)))


def measure(name: str, records: int, turns: int) -> tuple[int, dict[str, list[float]]]:
    """How many records there were, and for each command the seconds of release 2 and of this release."""
    each = contenders(name)
    records = min(records, records * WIDE // each.rows.shape[1])
    with TemporaryDirectory() as folder:
        envs = prepare(each, records, folder)
        return records, {title: by_turns(arguments, envs, folder, turns) for title, arguments in COMMANDS.items()}


def measure_short_commands() -> tuple[dict[str, list[float]], list[float]]:
    """The seconds of each command with ten records, and of `models list`. Neither depends on the set."""
    with TemporaryDirectory() as folder:
        old, new = prepare(contenders("german_credit"), 10, folder)
        for title in ("Parquet", "Replay"):  # compiles both releases' modules and kernels
            by_turns(COMMANDS[title], (old, new), folder, 1)
        starts = {title: by_turns(arguments, (old, new), folder, 1) for title, arguments in COMMANDS.items()}
        with serving(env=new | {"HONAM_ACCESS_LOG": "false"}) as http:
            through_server = new | {"HONAM_URL": str(http.base_url)}
            return starts, by_turns(("models", "list"), (old, through_server), folder, LIST_TURNS)


def main() -> None:
    parser = parser_with_sets(__doc__)
    parser.add_argument("--records", type=int, default=RECORDS, help="in each set's log, unless it is wide")
    parser.add_argument("--turns", type=int, default=1, help="how often to run each command")
    arguments = parser.parse_args()
    extract_old_code()
    starts, (old_list, new_list) = cached("audit_speed/short", measure_short_commands)
    rows, whole, less_start = [], [], []
    for name in arguments.sets:
        key = f"audit_speed/{name}-{arguments.records}-{arguments.turns}"
        records, figures = cached(key, partial(measure, name, arguments.records, arguments.turns))
        cells = (f"{old / new:.1f} ({old:.2f} s, {new:.2f} s)" for old, new in figures.values())
        rows.append([name, f"{records:,}", *cells])
        whole.append([old / new for old, new in figures.values()])
        less_start.append([np.subtract(figures[title], starts[title]) for title in COMMANDS])
    summary = summary_rows([None, *map(list, zip(*whole, strict=True))])
    print_table("Times as fast as release 2 (its time, this release's)", ["", "Records", *COMMANDS], rows + summary)
    rows = [
        [title, "{:.2f} s, {:.2f} s".format(*starts[title]), f"{old / new:.1f}"]
        for title, (old, new) in zip(COMMANDS, np.sum(less_start, axis=0), strict=True)
    ]
    print_table("The start, and the rest", ["", "With ten records", "Times as fast beyond that, over all sets"], rows)
    print(f"\n`models list` is {old_list / new_list:.1f} times as fast ({old_list:.2f} s, {new_list:.2f} s).")


if __name__ == "__main__":
    main()
