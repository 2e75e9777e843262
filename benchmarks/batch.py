"""Time and peak memory of `honam predict` on 1,000,000 and 10,000,000 simulated rows."""

from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.markdown import print_table
from benchmarks.memory import cost_of
from honam import HONAMClassifier, Registry
from honam.io.frame_writer import write_file
from honam_training.simulated import simulated_credit

PART, SIZES = 100_000, (1_000_000, 10_000_000)


def main() -> None:
    rows = simulated_credit(PART)
    labels = rows.pop("outcome")
    with TemporaryDirectory() as name, Registry(url := f"sqlite:///{name}/honam.db") as registry:
        registry.register("credit", HONAMClassifier(2, random_state=0).fit(rows, labels).model_)

        def score(kind: str, size: int) -> str:
            source, result = Path(name, f"rows.{kind}"), Path(name, f"scored.{kind}")
            write_file(repeat(rows, size // PART), source)
            return cost_of(url, "predict", "credit", source, "-o", result)

        table = [[kind, *(score(kind, size) for size in SIZES)] for kind in ("parquet", "csv")]
    print_table("Batch scoring", ["In and out", *(f"{size:,} rows" for size in SIZES)], table)


if __name__ == "__main__":
    main()
