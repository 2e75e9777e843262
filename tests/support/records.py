"""Audit records that are made without a server."""

from dataclasses import replace
from datetime import UTC, datetime

import msgspec
from sqlalchemy import bindparam, select, update

from honam.records.entries import AuditRecord
from honam.records.ids import ModelId
from honam.records.raw_records import StoredRecord
from honam.scoring.options import ScoringOptions
from honam.storage.audit import AuditLog, new_audit_ids, prepare
from honam.storage.audit_json import stored_json
from honam.storage.sql_schema import audit_records
from tests.support.random_models import random_model


def registered_sample(registry, name="m", numbers=4, order=2):
    """Registers a random model, and gives a record of its decision, with every interaction listed."""
    model, frame = random_model(0, order, numbers=numbers)
    model, sha256 = registry._store.load_with_hash(registry.register(name, model).id)
    row, options = frame[1:2].to_dict("records")[0], ScoringOptions(top_interactions="all")
    result = model.scorer.answer(model.id, [row], None, options).to_dict()["results"][0]
    return AuditRecord(
        audit_id=new_audit_ids(1)[0],
        time=datetime.now(UTC),
        key_name=None,
        id=None,
        model=model.id,
        model_sha256=sha256,
        source="/predict",
        request_id=None,
        options={"model": name, **options._asdict()},
        inputs=row,
        result=msgspec.json.decode(msgspec.json.encode(result)),
        warnings=[],
        backend="cpu",
        release="0",
    )


def as_stored(record):
    """An `AuditRecord` as `prepare` takes it."""
    return StoredRecord(**{name: getattr(record, name) for name in StoredRecord.__struct_fields__})


def copies(sample, ids, **changes):
    """Rows for `AuditLog.append`, one for each caller's id."""
    records = (replace(sample, audit_id=new_audit_ids(1)[0], id=each, **changes) for each in ids)
    return [prepare(as_stored(record), ModelId.parse(record.model)) for record in records]


def table_rows(registry, sample, ids):
    """Copies as `insert_records` takes them, for a test that holds the transaction itself."""
    records = copies(sample, ids)
    AuditLog(registry.database)._compress(records)
    return records


def store_as_release_1(registry, rewrite=lambda text: text):
    """Turns every record into the form that release 1 wrote: plain JSON, and no columns for the score."""
    empty = dict.fromkeys(("score", "score_offset", "prediction", "json_bytes", "compressed"))
    with registry.database.transaction() as connection:
        sequences = list(connection.scalars(select(audit_records.c.sequence)))
        texts = stored_json(connection, sequences)
        statement = update(audit_records).where(audit_records.c.sequence == bindparam("number")).values(**empty)
        rows = [{"number": sequence, "record": rewrite(text.decode())} for sequence, text in texts.items()]
        connection.execute(statement, rows)


def ids_of(records):
    return [record.id for record in records]
