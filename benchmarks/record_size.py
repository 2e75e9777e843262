"""The bytes that an audit record takes on each public data set, beside the same record stored as release 1 did.

It makes and drops its databases on the PostgreSQL server that HONAM_TEST_POSTGRES_URL names.
"""

import os
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pandas as pd
from sqlalchemy import bindparam, func, select, text, update

from benchmarks.databases import new_database
from benchmarks.datasets import SOURCES, is_scored, load_dataset
from benchmarks.markdown import print_table
from honam import HONAMClassifier, HONAMRegressor, Model, Registry
from honam.storage.database import Database
from honam.storage.sql_schema import audit_records
from honam_training.decisions import record_decisions

RECORDS = 5000


def bytes_on_disk(registry: Registry) -> int:
    """With the indexes, after a rewrite that leaves no dead space."""
    if registry.database.is_sqlite:
        registry.vacuum()
        return Path(str(registry.database.url.database)).stat().st_size
    with registry.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM FULL audit_records")
        return int(connection.scalar(text("SELECT pg_total_relation_size('audit_records')")))


def sizes(url: str, model: Model, rows: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """For the record alone and on disk: the bytes as release 1 stored it, and now."""
    Database(url).upgrade()
    with Registry(url) as registry:
        registry.register("model", model)
        empty = bytes_on_disk(registry)
        records = record_decisions(registry, "model", rows, [f"case-{n}" for n in range(RECORDS)], datetime.now(UTC))
        now = bytes_on_disk(registry) - empty
        texts = [{"key": record.audit_id, "record": msgspec.json.encode(record).decode()} for record in records]
        cleared = dict.fromkeys(("score", "score_offset", "prediction", "json_bytes", "compressed"))
        with registry.database.transaction() as connection:
            columns = audit_records.c
            alone = connection.execute(
                select(func.avg(columns.json_bytes), func.avg(func.length(columns.compressed)))
            ).one()
            connection.execute(
                update(audit_records).where(columns.audit_id == bindparam("key")).values(**cleared), texts
            )
        before = bytes_on_disk(registry) - empty
    return {"alone": (float(alone[0]), float(alone[1])), "disk": (before / RECORDS, now / RECORDS)}


def cell(before: float, now: float) -> str:
    return f"{before:,.0f} → {now:,.0f} ({now / before:.2f})"


def main() -> None:
    table = []
    for name in SOURCES:
        train, test = load_dataset(name).split(0)
        if train.task == "regression":
            estimator = HONAMRegressor(favourable="low", random_state=0)
        else:
            estimator = HONAMClassifier(favourable=0, random_state=0)
        model = estimator.fit(train.features, train.target).model_
        rows = test.features[is_scored(model, test.features)].sample(RECORDS, replace=True, random_state=0)
        with new_database(os.environ["HONAM_TEST_POSTGRES_URL"]) as url, TemporaryDirectory() as folder:
            postgresql, sqlite = sizes(url, model, rows), sizes(f"sqlite:///{folder}/records.db", model, rows)
        table.append([name, cell(*sqlite["alone"]), cell(*sqlite["disk"]), cell(*postgresql["disk"])])
    print_table("Bytes a record", ["Data", "The record", "In SQLite", "In PostgreSQL"], table)


if __name__ == "__main__":
    main()
