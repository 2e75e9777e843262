"""Lookups, late pages and export memory with 10,000 and with 1,000,000 audit records, in PostgreSQL.

It makes and drops two databases on the server that HONAM_TEST_POSTGRES_URL names.
"""

import os
import random
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from tempfile import TemporaryDirectory

from sqlalchemy import text

from benchmarks.databases import new_database
from benchmarks.markdown import print_table
from benchmarks.memory import cost_of
from benchmarks.servers import Server
from benchmarks.timing import seconds_each
from honam import Client, HONAMClassifier, Registry
from honam.storage.database import Database
from honam_training.simulated import simulated_credit

SIZES, REAL = (10_000, 1_000_000), 1000
# Copies of real records, each indexed under ids of its own and an earlier time.
MULTIPLY = """
INSERT INTO audit_records
    (audit_id, time, name, version, caller_digest, record, score, prediction, json_bytes, compressed)
SELECT md5(audit_id || copy), time - copy * interval '1 minute', name, version, md5(caller_digest || copy),
       record, score, prediction, json_bytes, compressed
FROM audit_records, generate_series(1, :copies) AS copy ORDER BY 2
"""


def fill(url: str, size: int) -> Registry:
    Database(url).upgrade()
    registry, rows = Registry(url), simulated_credit(REAL)
    labels = rows.pop("outcome")
    registry.register("credit", HONAMClassifier(2, favourable="repaid", random_state=0).fit(rows, labels).model_)
    with Server(database_url=url) as server, Client(server.url) as client:
        client.explain("credit", rows, ids=list(rows.index))
    with registry.database.transaction() as connection:
        connection.execute(text(MULTIPLY), {"copies": size // REAL - 1})
        connection.execute(text("ANALYZE"))
    return registry


def lookups(registry: Registry, size: int) -> dict[str, partial]:
    with registry.database.transaction() as connection:
        ids = connection.scalars(text("SELECT audit_id FROM audit_records ORDER BY random() LIMIT 5000")).all()
    near_the_end = registry.search_audit(limit=1).items[0].time - timedelta(minutes=size // REAL - 2)
    late = registry.search_audit(until=near_the_end).next
    return {
        "By audit id": partial(lambda: registry.audit_record(random.choice(ids))),
        "By the caller's id": partial(lambda: registry.search_audit(id=random.randrange(REAL))),
        "A page of 100 near the end": partial(registry.search_audit, cursor=late),
        "The same for one version": partial(registry.search_audit, cursor=late, model="credit@1"),
    }


def export(url: str, suffix: str) -> str:
    with TemporaryDirectory() as folder:
        return cost_of(url, "audit", "export", "-o", f"{folder}/records.{suffix}")


def main() -> None:
    with ExitStack() as stack:
        urls = {size: stack.enter_context(new_database(os.environ["HONAM_TEST_POSTGRES_URL"])) for size in SIZES}
        calls = {size: lookups(stack.enter_context(fill(url, size)), size) for size, url in urls.items()}
        rows = []
        for name in calls[SIZES[0]]:
            seconds = seconds_each({str(size): calls[size][name] for size in SIZES}, turns=5)
            rows.append([name, *(f"{taken * 1000:.1f} ms" for taken in seconds.values())])
        rows += [
            [f"Export to .{kind}", *(export(url, kind) for url in urls.values())]
            for kind in ("jsonl", "csv", "parquet")
        ]
    print_table("Audit log", ["", *(f"{size:,} records" for size in SIZES)], rows)


if __name__ == "__main__":
    main()
