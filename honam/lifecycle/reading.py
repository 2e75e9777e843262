"""What is read from versions and their history. Nothing here changes anything."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import msgspec

from honam.api.aliases import AliasRequest, HistoryRequest, ModelHistoryRequest
from honam.api.operation import File
from honam.api.reports import Report
from honam.api.versions import (
    DescribeRequest,
    ExportRequest,
    HoldoutRequest,
    ImportancesRequest,
    ModelsRequest,
    ShapeRequest,
)
from honam.export import export_model
from honam.export.options import options_from
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.disclosure import disclosed, disclosed_model, disclosed_model_file, require_right_to_file
from honam.model.importances import Importances
from honam.model.shapes import Shape
from honam.records.entries import Event, Version, VersionDetail
from honam.records.pages import Page
from honam.storage import history, versions


@carry_out.register(Report)
def report(request: Report[Any], context: Context) -> Any:
    return request.measure(context.reviewed(request.id))


@carry_out.register
def models(request: ModelsRequest, context: Context) -> Page[Version]:
    with context.database.transaction() as connection:
        names = [request.name] if request.name else context.names
        page = versions.list_versions(connection, names, limit=request.limit, cursor=request.cursor)
    return replace(page, items=[disclosed(each, context.caller.scopes_for(each.name)) for each in page.items])


@carry_out.register
def describe(request: DescribeRequest, context: Context) -> VersionDetail:
    return context.store.describe(request.id)


@carry_out.register
def importances(request: ImportancesRequest, context: Context) -> Importances:
    return context.served(request.id).importances(explained_class=request.explained_class)


@carry_out.register
def shape(request: ShapeRequest, context: Context) -> Shape:
    model, features = context.served(request.id), request.features
    if len(features) == 1 and features[0] not in model.features:  # a feature's own name may hold a comma
        features = features[0].split(",")
    return model.shape(*features, explained_class=request.explained_class)


@carry_out.register
def export(request: ExportRequest, context: Context) -> File:
    """A version's own file holds the descriptions of it and its ancestors."""
    descriptions = [disclosed(each, context.scopes) for each in context.store.describe_lineage(request.id)]
    version = descriptions[0]
    model = replace(context.store.load(version.id), lineage=tuple(map(msgspec.to_builtins, descriptions)))
    require_right_to_file(model, context.scopes)
    options: Any = request.model_dump(exclude={"id", "format"})
    written = export_model(
        disclosed_model(model, version, context.scopes), request.format, options_from(options), version=version
    )
    data = disclosed_model_file(written.data, context.scopes) if written.format == "honam" else written.data
    return File(data, written.media_type, f"{version.name}-{version.version}.{written.format}")


@carry_out.register
def holdout(request: HoldoutRequest, context: Context) -> File:
    return File(context.store.holdout_file(request.id) or b"", "application/vnd.apache.parquet", "holdout.parquet")


@carry_out.register
def model_history(request: ModelHistoryRequest, context: Context) -> Page[Event]:
    return context.store.history(request.name, limit=request.limit, cursor=request.cursor)


@carry_out.register
def whole_history(request: HistoryRequest, context: Context) -> Page[Event]:
    with context.database.transaction() as connection:
        return history.list_events(connection, context.names, limit=request.limit, cursor=request.cursor)


@carry_out.register
def promotion(request: AliasRequest, context: Context) -> Event:
    time = request.at or datetime.max.replace(tzinfo=UTC)
    with context.database.transaction() as connection:
        versions.require_name(connection, request.name)
        return history.promotion_at(connection, request.name, request.alias, time)
