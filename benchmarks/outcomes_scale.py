"""Loading outcomes, and the performance report, with 100,000 and with 1,000,000 decisions in PostgreSQL.

Every decision is a different simulated applicant's, over twelve months, and has an outcome. It makes and drops its
databases on the server that HONAM_TEST_POSTGRES_URL names.
"""

import os
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.databases import new_database
from benchmarks.markdown import print_table
from benchmarks.memory import cost_of
from honam import HONAMClassifier, Registry
from honam.storage.database import Database
from honam_training.decisions import record_decisions
from honam_training.simulated import simulated_credit

SIZES, CHUNK = (100_000, 1_000_000), 2000


def measure(url: str, size: int, folder: Path) -> list[str]:
    Database(url).upgrade()
    training, table = simulated_credit(), simulated_credit(size, seed=1).rename_axis("id")
    estimator = HONAMClassifier(positive="default", favourable="repaid", random_state=0)
    model = estimator.fit(training[:9600].drop(columns="outcome"), training["outcome"][:9600]).model_
    table[["outcome"]].to_csv(folder / "outcomes.csv")
    with Registry(url) as registry:
        registry.register("credit", model, holdout=training[9600:], protected=["sex"])
        for first in range(0, size, CHUNK):
            rows, month = table[first : first + CHUNK], 1 + 12 * first // size
            record_decisions(registry, "credit", rows, list(rows.index), datetime(2025, month, 15, tzinfo=UTC))
        analyse(registry)
        loading = cost_of(url, "outcomes", "add", "credit", folder / "outcomes.csv", "--id", "id")
        analyse(registry)
        reporting = cost_of(url, "models", "performance", "credit")
        report = registry.performance("credit")
    exact = roc_auc_score(table["outcome"] == "default", model.scores(table)[:, 0])
    assert report.rows == size
    return [loading, reporting, f"{np.abs(report.metrics['auroc'] - exact):.0e}"]


def analyse(registry: Registry) -> None:
    """As autovacuum would have, on a log that grew over a year."""
    with registry.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")


def main() -> None:
    rows = []
    for size in SIZES:
        with new_database(os.environ["HONAM_TEST_POSTGRES_URL"]) as url, TemporaryDirectory() as folder:
            rows.append([f"{size:,}", *measure(url, size, Path(folder))])
    print_table("Outcomes", ["Decisions", "`outcomes add`", "`models performance`", "AUROC's error"], rows)


if __name__ == "__main__":
    main()
