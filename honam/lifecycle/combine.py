"""How two versions become one."""

from collections.abc import Mapping
from typing import Any

import msgspec

from honam.api.combining import CombineRequest
from honam.edits.joint_schema import cannot_combine
from honam.errors import InputError, quoted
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

STEP_FIELDS = "id", "origin", "created_at", "actor", "person", "reason", "sha256"


@carry_out.register
def combine(request: CombineRequest, context: Context) -> VersionDetail:
    first, second = parts = [context.reviewed(part) for part in request.parts]
    if context.caller.may("reports", request.name):  # which would show the parts' exact ranges and small counts
        context.caller.require("reports", names=[part.version.name for part in parts])
    factors = [name for part in parts for name in _factors(part.version)]
    if repeated := [name for name in factors if factors.count(name) > 1]:
        raise cannot_combine(f"Both predict {quoted(repeated[0])}, or are its product, so it would count twice.")
    inherited = {
        "protected": list(dict.fromkeys(name for part in parts for name in part.version.named_protected)),
        "group_by": first.version.setting("group_by") or second.version.setting("group_by"),
    }
    model = product.combine(first.model, second.model, request.target or request.name)
    context.enforce("max_features", len(model.features), "features")
    check_servable(model)
    holdout, metrics = None, {}
    if request.holdout is not None:
        from honam.reports.rows.held_out import held_out_metrics, holdout_of_product  # imports pandas

        columns = RowChoice(request.holdout, None, request.weight, request.protected, request.bands)
        holdout = holdout_of_product(model, parts, columns, request.keep, inherited)
        model = model.with_protected(protected_features(model.schema, map(str, holdout.protected.columns)))
        model, metrics = model.with_population(holdout.rows, holdout.weights), held_out_metrics(model, holdout)
    elif request.keep or request.weight or request.protected or request.bands:
        raise InputError("invalid_option", "keep, weight, protected and bands name columns of the held-out rows.")
    ids = [part.version.id for part in parts]
    kept = [name for name in holdout.rows if name not in model.schema.inputs] if holdout else []
    change: DerivationDict = {"parts": ids, "descriptions": [f"Multiplied {ids[0]} by {ids[1]}"]}
    details: VersionDetails = {
        **summarise(model),
        "metrics": metrics,
        "training": {"settings": inherited, "factors": factors, "kept_columns": kept},
        "derivation": change,
        "holdout_rows": len(holdout) if holdout else 0,
        "protected": list(map(str, holdout.protected.columns)) if holdout else [],
        "imported_lineage": [
            _step(vars(each)) for part in reversed(ids) for each in context.store.describe_lineage(part)
        ],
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


def _factors(version: VersionDetail) -> list[str]:
    """The targets of which it is the product, or else its own."""
    stored = version.training.get("factors")
    return list(map(str, stored)) if isinstance(stored, list) else [version.target["name"]]


def _step(version: Mapping[str, Any]) -> dict[str, Any]:
    """Who made it and how, without its measurements, which a reader of the product may have no right to."""
    step: dict[str, Any] = msgspec.to_builtins({name: version.get(name) for name in STEP_FIELDS})
    change, earlier = version.get("derivation"), version.get("imported_lineage")  # after an import, any JSON
    step["derivation"] = {key: change[key] for key in change if key != "report"} if isinstance(change, dict) else None
    step["imported_lineage"] = (
        [_step(each) for each in earlier if isinstance(each, dict)] if isinstance(earlier, list) else []
    )
    return step
