"""A version as a file. It holds no one's row, so the `read` scope is enough."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field

from honam.errors import ForbiddenError
from honam.export import FORMATS, Dialect, ExportFormat
from honam.scoring.results import Reference
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.routes.models import ModelIdInPath

router = guarded_router("read", "Models")


class ExportQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: ExportFormat = "honam"
    dialect: Dialect | None = Field(None, description="SQL: the database, `postgres` by default.")
    table: str | None = Field(None, description="SQL: the table to score, `input` by default.")
    keep: list[str] | None = Field(None, description="SQL: a column to carry through. Repeat the key for each.")
    explain: bool | None = Field(None, description="SQL: false leaves out the terms and the reasons.")
    reference: Reference | None = Field(None, description="SQL: whom reasons compare a row with.")
    points: str | None = Field(None, description="xlsx: a scorecard's scale, such as `600:50:20`.")


@router.get(
    "/models/{id}/export",
    response_class=Response,
    responses={200: {"content": {spec.media_type: {} for spec in FORMATS.values()}}},
)
def export_model(request: GuardedRequest, id: ModelIdInPath, query: Annotated[ExportQuery, Query()]) -> Response:
    """The version as a model file, as SQL, as ONNX or as a workbook. All but the first need a compact model."""
    registry = request.services.registry
    version = registry.describe(id)
    if any(column.pooled for column in registry.load(version.id).schema.columns):
        message = (
            f"{version.id}'s file names its rare categories, as release 1's do, and those can identify people. "
            "Export it with `honam models export`, which needs the database itself."
        )
        raise ForbiddenError("rare_categories", message)
    export = registry.exported(version.id, **dict(query))
    disposition = f'attachment; filename="{version.name}-{version.version}.{export.format}"'
    return Response(export.data, media_type=export.media_type, headers={"Content-Disposition": disposition})
