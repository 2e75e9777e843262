"""How a model file becomes a version."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from honam.api.versions import RegisterRequest
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.moves import check_servable, move_alias, plan_move
from honam.lifecycle.protection import add_name
from honam.model.model import Model
from honam.model.protected import protected_features
from honam.records.description import summarise
from honam.records.entries import VersionDetail
from honam.records.ids import PRODUCTION, ModelId
from honam.records.lineage import FIRST_VERSION
from honam.records.stored_types import ChangeDict, VersionDetails
from honam.storage import versions
from honam.storage.history import record_event
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.standing import standing_of


@carry_out.register
def register(request: RegisterRequest, context: Context) -> VersionDetail:
    """All is checked before the one transaction, so that a refusal stores nothing."""
    model = Model.from_bytes(request.model)
    context.enforce("max_features", len(model.features), "features")
    check_servable(model)  # a name's first version is served with no promotion
    carried = model.lineage[0] if model.lineage and request.origin == "imported" else {}
    metrics, training = _table_in(carried, "metrics"), _table_in(carried, "training")
    holdout, protected = None, []
    if request.holdout is not None:
        from honam.reports.rows.held_out import held_out_metrics, read_holdout  # imports pandas

        holdout = read_holdout(model, request.holdout, context.enforce)
        metrics, protected = held_out_metrics(model, holdout), list(map(str, holdout.protected.columns))
    if holdout or request.origin == "trained":
        model = model.with_protected(protected_features(model.schema, protected))
    details: VersionDetails = {
        **summarise(model),
        "metrics": metrics if request.metrics is None else request.metrics,
        "training": training if request.training is None else request.training,
        "holdout_rows": len(holdout) if holdout else 0,
        "protected": protected,
        "imported_lineage": list(model.lineage),
    }
    new = versions.NewVersion(
        name=request.name,
        origin=request.origin,
        actor=context.actor,
        reason=request.reason,
        # The lineage is kept beside the file, so that an export and an import leave the file's hash unchanged.
        model_file=replace(model, lineage=()).to_bytes(),
        details=details,
        holdout=request.holdout,
    )
    with context.database.change() as connection:
        return versions.describe(connection, add_version(connection, new))


def _table_in(description: dict[str, Any], key: str) -> dict[str, Any]:
    """A file's lineage can be any JSON."""
    return value if isinstance(value := description.get(key), dict) else {}


def add_version(connection: Connection, new: versions.NewVersion, change: ChangeDict | None = None) -> ModelId:
    """Store a version and its event. Only an unprotected name's first becomes `production` without a promotion."""
    add_name(connection, new.name)
    number = versions.insert_version(connection, new)
    version = ModelId(new.name, number)
    record_event(
        connection,
        new.origin,
        actor=new.actor,
        reason=new.reason,
        version=version,
        previous_version=new.parent,
        details=change,
    )
    if number == 1 and not standing_of(SealedHistory(connection), new.name, with_requests=False).approvals:
        move_alias(connection, plan_move(connection, version, PRODUCTION), reason=FIRST_VERSION, actor=new.actor)
    return version
