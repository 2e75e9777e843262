"""Records decisions as the service would, but at any time and with no server. For the demo, benchmarks and tests."""

from collections.abc import Sequence
from datetime import datetime
from typing import cast
from uuid import uuid4

import pandas as pd

from honam import Registry, __version__
from honam.records.entries import AuditRecord
from honam.records.ids import ModelId
from honam.schema.json_rows import json_rows
from honam.scoring.json_types import RecordedOptions
from honam.scoring.options import ScoringOptions
from honam.scoring.results import RowId
from honam.storage.audit import new_audit_id, prepare

EXPLAIN = ScoringOptions(attributions=True)


def record_decisions(
    registry: Registry,
    model_id: str,
    table: pd.DataFrame,
    ids: Sequence[RowId],
    time: datetime,
    options: ScoringOptions = EXPLAIN,
    *,
    source: str = "/explain",
) -> list[AuditRecord]:
    model, sha256 = registry.load_with_hash(model_id)
    version, rows = ModelId.parse(str(model.id)), json_rows(table[list(model.schema.inputs)])[0]
    records = []
    for row, result in zip(rows, model.scorer.answer(model.id, rows, ids, options).to_dict()["results"], strict=True):
        audit_id = new_audit_id()
        record = AuditRecord(
            audit_id=audit_id,
            time=time,
            key_name=None,
            id=result["id"],
            model=str(version),
            model_sha256=sha256,
            source=source,
            request_id=uuid4().hex,
            options=cast(RecordedOptions, {"model": version.name, **options._asdict()}),
            inputs=row,
            result={**result, "audit_id": audit_id},
            warnings=[],
            backend="cpu",
            release=__version__,
        )
        records.append(record)
    registry.audit.append([prepare(record, version) for record in records])
    return records
