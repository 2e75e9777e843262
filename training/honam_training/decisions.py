"""Records decisions as the service would, but at any time and with no server. For the demo, benchmarks and tests."""

from collections.abc import Sequence
from datetime import datetime
from uuid import uuid4

import msgspec
import pandas as pd
from msgspec.structs import replace

from honam import Registry
from honam.lifecycle.decisions import audit_records
from honam.lifecycle.scoring import Loaded, ScoringRequest, answer
from honam.lifecycle.shadow import shadow_now
from honam.records.entries import AuditRecord
from honam.schema.json_rows import json_rows
from honam.scoring.options import ScoringOptions
from honam.scoring.results import RowId
from honam.storage.audit import AuditLog, Submission, prepare
from honam.storage.snapshot import resolve
from honam.storage.store import VersionStore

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
    resolution = resolve(registry.database, model_id)
    store = VersionStore(registry.database)
    decider = Loaded(resolution.version, *store.load_with_hash(str(resolution.version)))
    rows, _ = json_rows(table[list(decider.model.schema.inputs)])
    answered = answer(ScoringRequest(model_id, rows, ids, options, source, record=True), resolution, decider, None)
    records = [replace(record, time=time, request_id=uuid4().hex) for record in audit_records(answered.parts[0])]
    prepared = [prepare(record, resolution.version) for record in records]
    stored = [msgspec.json.decode(each.json, type=AuditRecord) for each in prepared]
    AuditLog(registry.database).append(prepared)
    if resolution.rollout:
        shadow_now(store, resolution.rollout, answered, Submission(prepared))
    return stored
