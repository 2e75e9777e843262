"""How a model becomes a version, from training or from a file, and how a version becomes a file."""

from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import msgspec
from sqlalchemy import Connection

from honam.arrays import Floats
from honam.errors import InputError
from honam.export import Export, ExportFormat, ExportOptions, export_model
from honam.lifecycle.promote import check_servable, move_alias, refuse_case_clash
from honam.model.model import Model, load
from honam.model.protected import protected_features
from honam.records.entries import Origin, Version
from honam.records.ids import PRODUCTION, ModelId, checked_name
from honam.records.lineage import FIRST_VERSION
from honam.records.stored_types import ChangeDict, FeatureDict, VersionDetails
from honam.reports.interface import ColumnOptions, RowChoice
from honam.schema.columns import Column
from honam.schema.conversion import Rows
from honam.scoring.results import Reference
from honam.storage import versions
from honam.storage.history import actor_or_default, checked_optional_reason, record_event
from honam.storage.store import VersionStore

if TYPE_CHECKING:
    from honam.reports.holdout import Holdout


def register(
    store: VersionStore,
    name: str,
    model: Model,
    *,
    holdout: "Holdout | Rows | None",
    columns: ColumnOptions,
    metrics: dict[str, Any] | None,
    training: dict[str, Any] | None,
    reason: str | None,
    actor: str | None,
) -> Version:
    """Store a trained model as the next version of `name`."""
    _require_model(model)
    if holdout is not None or columns:
        from honam.lifecycle.held_out import as_holdout, held_out_metrics  # imports pandas

        holdout = as_holdout(model, holdout, RowChoice(**columns))
        if metrics is None and holdout:
            metrics = held_out_metrics(model, holdout)
    protected = [str(column) for column in holdout.protected.columns] if holdout else []
    model = model.with_protected(protected_features(model.schema, protected))
    details: VersionDetails = {
        "metrics": metrics or {},
        "training": training or {},
        "holdout_rows": len(holdout) if holdout else 0,
        "protected": protected,
    }
    return _store(store, name, model, origin="trained", details=details, holdout=holdout, reason=reason, actor=actor)


def import_file(
    store: VersionStore, path: str | PathLike[str], name: str, *, reason: str | None, actor: str | None
) -> Version:
    """Store a model file as the next version of `name`, with the metrics and training details that it carries."""
    model = load(path)
    exported = model.lineage[0] if model.lineage else {}
    metrics, training = exported.get("metrics"), exported.get("training")
    details: VersionDetails = {
        "metrics": metrics if isinstance(metrics, dict) else {},
        "training": training if isinstance(training, dict) else {},
    }
    return _store(store, name, model, origin="imported", details=details, holdout=None, reason=reason, actor=actor)


def export_version(store: VersionStore, model_id: str, format: ExportFormat, options: ExportOptions) -> Export:
    """A version in one format. Its own file holds the descriptions of it and its ancestors."""
    descriptions = store.describe_lineage(model_id)
    version = descriptions[0]
    lineage = tuple(msgspec.to_builtins(description) for description in descriptions)
    return export_model(replace(store.load(version.id), lineage=lineage), format, options, version=version)


def _require_model(model: object) -> None:
    if not isinstance(model, Model):
        message = f"A registry stores a Model, such as an estimator's `model_`; got {type(model).__name__}."
        raise InputError("not_a_model", message)


def _store(
    store: VersionStore,
    name: str,
    model: Model,
    *,
    origin: Origin,
    details: VersionDetails,
    holdout: "Holdout | None",
    reason: str | None,
    actor: str | None,
) -> Version:
    new = versions.NewVersion(
        actor=actor_or_default(actor),
        reason=checked_optional_reason(reason),
        name=checked_name(name),
        origin=origin,
        # The lineage is kept beside the file, so that an export and an import leave the file's hash unchanged.
        model_file=replace(model, lineage=()).to_bytes(),
        details={**summarise(model), **details, "imported_lineage": list(model.lineage)},
        holdout=holdout.to_bytes() if holdout else None,
    )
    check_servable(model)  # a name's first version is served with no promotion
    with store.database.change() as connection:
        return versions.describe(connection, add_version(connection, new))


def add_version(connection: Connection, new: versions.NewVersion, change: ChangeDict | None = None) -> ModelId:
    """Store a version and its event. Only the first version of a name becomes `production` without a promotion."""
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
    if number == 1:
        refuse_case_clash(new.name, versions.model_names(connection))
        move_alias(connection, version, alias=PRODUCTION, reason=FIRST_VERSION, actor=new.actor)
    return version


def summarise(model: Model) -> VersionDetails:
    """The part of a version's description that comes from the model itself."""
    features = [
        _summarise_feature(column, model.density[model.schema.rows_of(index)])
        for index, column in enumerate(model.schema.columns)
    ]
    for feature in features:
        if feature["name"] in model.schema.optional:
            feature["optional"] = True
    references: list[Reference] = []
    if model.target.favourable is not None:
        references.append("all")
    if model.population.reference_cutoff is not None:
        references.append("cutoff")
    return {
        "kind": model.function.kind,
        "order": model.order,
        "task": model.target.task,
        "masked": list(model.schema.masked),
        "schema": {"features": features, "offset": msgspec.to_builtins(model.schema.offset), "references": references},
        "target": msgspec.to_builtins(model.target),
        "reason_settings": {"wordings": _as_json(model.wordings), **_as_json(model.reason_rules or {})},
        "changeable": _as_json(model.changeable),
    }


def _as_json(value: object) -> dict[str, Any]:
    """With lists for tuples, so that a new description equals one that is read back."""
    decoded: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(value))
    return decoded


def _summarise_feature(column: Column, density: Floats) -> FeatureDict:
    feature: FeatureDict = {
        "name": column.name,
        "kind": column.kind,
        "has_gaps": column.has_gaps,
        "typical": column.typical(density),
    }
    if column.knots:
        feature["min"] = column.knots[0]
        feature["max"] = column.knots[-1]
    if column.categories:
        feature["categories"] = list(column.categories)
    if column.pooled_count:
        feature["pooled_count"] = column.pooled_count
    if column.unit:
        feature["unit"] = column.unit
    if column.special_codes:
        feature["special_codes"] = list(column.special_codes)
    return feature
