"""`honam predict` beside a process in which Arrow only reads the same input and writes the same output."""

import subprocess
import sys
from functools import partial
from itertools import product, repeat
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.cache import cached
from benchmarks.contenders import contenders, parser_with_sets, summary_rows
from benchmarks.markdown import print_table
from benchmarks.memory import cost_of, run_command
from honam import Registry
from honam.io.frame_writer import write_file

PART_ROWS, TURNS = 100_000, 3
CELLS, EXPLAINED_CELLS = 60_000_000, 10_000_000  # of input
MAX_ROWS, MAX_EXPLAINED_ROWS = 4_000_000, 500_000
MEMORY_ROWS = (500_000, 5_000_000)
WAYS = list(product(("csv", "parquet"), (False, True)))

# Arrow is charged for neither its start nor loading the results that it is to write.
ARROW = """
import sys, time, pyarrow.csv, pyarrow.parquet
source, results, copy = sys.argv[1:]
is_csv = source.endswith(".csv")
read = pyarrow.csv.read_csv if is_csv else pyarrow.parquet.read_table
write = pyarrow.csv.write_csv if is_csv else pyarrow.parquet.write_table
table = read(results)
started = time.perf_counter()
read(source)
write(table, copy)
print(time.perf_counter() - started)
"""


def measure(name: str) -> dict[str, list[float]]:
    """For each way: the rows, and the median seconds of the whole command, of its start alone, and of Arrow."""
    each, figures = contenders(name), {}
    part = each.frame(PART_ROWS)
    with TemporaryDirectory() as folder, Registry(url := f"sqlite:///{folder}/honam.db") as registry:
        registry.register(name, each.model)
        for kind, explains in WAYS:
            source, few, results, copy = (Path(folder, f"{stem}.{kind}") for stem in ("in", "few", "out", "copy"))
            cells, most = (EXPLAINED_CELLS, MAX_EXPLAINED_ROWS) if explains else (CELLS, MAX_ROWS)
            parts = max(1, min(cells // part.shape[1], most) // PART_ROWS)
            write_file(repeat(part, parts), source)
            write_file([part[:10]], few)
            flags, turns = ["-o", results, *["--explain"] * explains], []
            for _ in range(TURNS):
                start, whole = (run_command(url, "predict", name, file, *flags).seconds for file in (few, source))
                arrow = float(subprocess.check_output([sys.executable, "-c", ARROW, source, results, copy]))
                turns.append((whole, start, arrow))
            figures[title_of(kind, explains)] = [parts * PART_ROWS, *map(median, zip(*turns, strict=True))]
    return figures


def title_of(kind: str, explains: bool) -> str:
    return ("CSV" if kind == "csv" else "Parquet") + ", `--explain`" * explains


def memory_of(kind: str, explains: bool) -> list[str]:
    each = contenders("fico")
    with TemporaryDirectory() as folder, Registry(url := f"sqlite:///{folder}/honam.db") as registry:
        registry.register("fico", each.model)
        source, results, costs = Path(folder, f"in.{kind}"), Path(folder, f"out.{kind}"), []
        for rows in MEMORY_ROWS:
            write_file(repeat(each.frame(PART_ROWS), rows // PART_ROWS), source)
            costs.append(cost_of(url, "predict", "fico", source, "-o", results, *["--explain"] * explains))
    return costs


def main() -> None:
    parser = parser_with_sets(__doc__)
    parser.add_argument("--memory", action="store_true", help="measure peak memory as a FICO file grows, instead")
    arguments = parser.parse_args()
    titles = [title_of(*way) for way in WAYS]
    if arguments.memory:
        rows = [[title_of(*way), *cached(f"batch/memory-{way}", partial(memory_of, *way))] for way in WAYS]
        print_table("Peak memory and time", ["In and out", *(f"{size:,} rows" for size in MEMORY_ROWS)], rows)
        return
    figures = {name: cached(f"batch/{name}", partial(measure, name)) for name in arguments.sets}
    columns = []
    for title in titles:
        ways = [each[title] for each in figures.values()]
        columns.append([whole / arrow for _, whole, _, arrow in ways])
        columns.append([(whole - start) / arrow for _, whole, start, arrow in ways])
    rows = [
        [name, " / ".join(f"{each[title][0] / 1e6:g}" for title in titles[:2]), *(f"{ratio:.1f}" for ratio in ratios)]
        for (name, each), *ratios in zip(figures.items(), *columns, strict=True)
    ]
    header = ["", "Million rows, plain / explained", *(cell for title in titles for cell in (title, "Less its start"))]
    print_table("Times Arrow's read and write", header, rows + summary_rows([None, *columns], worst=max))
    print(f"\nThe command starts in {median(way[2] for each in figures.values() for way in each.values()):.1f} s.")


if __name__ == "__main__":
    main()
