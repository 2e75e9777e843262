"""How two versions become one."""

from typing import Any

import msgspec

from honam.api.combining import CombineRequest
from honam.errors import InputError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.moves import check_servable
from honam.lifecycle.register import add_version
from honam.model import product
from honam.model.protected import protected_features
from honam.records.description import summarise
from honam.records.entries import VersionDetail
from honam.records.stored_types import DerivationDict, VersionDetails
from honam.reports.rows.choice import RowChoice
from honam.storage import versions

STEP_FIELDS = "id", "origin", "created_at", "actor", "person", "reason", "sha256", "imported_lineage"


@carry_out.register
def combine(request: CombineRequest, context: Context) -> VersionDetail:
    first, second = parts = [context.reviewed(part) for part in request.parts]
    model = product.combine(first.model, second.model, request.target or request.name)
    context.enforce("max_features", len(model.features), "features")
    check_servable(model)
    holdout, metrics = None, {}
    if request.holdout is not None:
        from honam.reports.rows.held_out import held_out_metrics, holdout_of_product  # imports pandas

        columns = RowChoice(request.holdout, None, request.weight, request.protected, request.bands)
        holdout = holdout_of_product(model, parts, columns, request.keep)
        model = model.with_protected(protected_features(model.schema, map(str, holdout.protected.columns)))
        model, metrics = model.with_population(holdout.rows, holdout.weights), held_out_metrics(model, holdout)
    elif request.keep or request.weight or request.protected or request.bands:
        raise InputError("invalid_option", "keep, weight, protected and bands name columns of the held-out rows.")
    ids = [part.version.id for part in parts]
    change: DerivationDict = {"parts": ids, "descriptions": [f"Multiplied {ids[0]} by {ids[1]}"]}
    details: VersionDetails = {
        **summarise(model),
        "metrics": metrics,
        "training": {
            "kept_columns": [name for name in holdout.rows if name not in model.schema.inputs] if holdout else []
        },
        "derivation": change,
        "holdout_rows": len(holdout) if holdout else 0,
        "protected": list(map(str, holdout.protected.columns)) if holdout else [],
        "imported_lineage": [_step(each) for part in reversed(ids) for each in context.store.describe_lineage(part)],
    }
    new = versions.NewVersion(
        name=request.name,
        origin="combined",
        actor=context.actor,
        reason=request.reason,
        model_file=model.to_bytes(),
        details=details,
        holdout=holdout.to_bytes() if holdout else None,
    )
    with context.database.change() as connection:
        return versions.describe(connection, add_version(connection, new, change))


def _step(version: VersionDetail) -> dict[str, Any]:
    """Who made it and how, without its measurements, which a reader of the product may have no right to."""
    change = {key: value for key, value in (version.derivation or {}).items() if key != "report"}
    fields = {name: getattr(version, name) for name in STEP_FIELDS}
    step: dict[str, Any] = msgspec.to_builtins(fields | {"derivation": change or None})
    return step
