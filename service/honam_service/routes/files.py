"""Outcomes and reports from a file as it was saved. These routes are the console's own, and no part of the API.

Each is an operation that takes a file in place of rows, and reads it as the commands do. The reader is imported on
first use, so that a server that only scores does without pandas.
"""

from abc import abstractmethod
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import msgspec
from fastapi import APIRouter
from pydantic import BeforeValidator, Field, TypeAdapter

from honam.api.decisions import OutcomesRequest
from honam.api.operation import Id, Name, Operation
from honam.api.reports import ComparisonRequest, DriftRequest, EvaluationRequest, FairnessRequest, Report, RowsReport
from honam.lifecycle.context import Context, carry_out
from honam.records.rights import Scope
from honam.schema.target import Target
from honam_service.routes.operations import OperationRoute
from honam_service.uploads import saved_privately
from honam_training.names import split_names
from honam_training.outcome_notes import outcome_notes, outcome_warning
from honam_training.reading.options import ReadOptions

if TYPE_CHECKING:
    from honam_training.outcomes import Log


def _read_options(given: Any) -> ReadOptions:
    """A form gives its numbers and its lists as text, as a command's flags do."""
    if isinstance(given, dict):
        given = given | {name: split_names(given[name]) for name in ("columns", "missing") if name in given}
    return TypeAdapter(ReadOptions).validate_python(given)


class Upload(Operation[Any]):
    files, is_upload, is_heavy = ("file",), True, True

    file: bytes = Field(repr=False)
    file_name: str = Field("", max_length=1024)
    reading: Annotated[ReadOptions, BeforeValidator(_read_options)] = ReadOptions()

    def fixed_by(self) -> list[str]:
        return []  # the answer depends on the file, so the server must not keep it

    def check_size(self, context: Context, rows: int, cells: int) -> None:
        context.enforce(self.row_limit, rows, "or more rows")
        context.enforce("max_holdout_cells", cells, "or more cells")

    @abstractmethod
    def answer(self, path: Path, context: Context, log: "Log") -> dict[str, Any]:
        """`log` is told what was assumed in reading."""


@carry_out.register
def read_upload(request: Upload, context: Context) -> dict[str, Any]:
    from honam_training.reading.formats import check_unpacked_size

    assumed: list[str] = []
    with saved_privately(request.file, request.file_name) as path:
        check_unpacked_size(path, lambda size: context.enforce("max_upload_bytes", size, "or more bytes, unpacked,"))
        return {**request.answer(path, context, assumed.append), "assumed": assumed}


class ForOutcomes(Upload):
    scope: ClassVar[Scope] = "outcomes"
    row_limit = OutcomesRequest.row_limit

    name: Name

    def model_ids(self) -> list[str]:
        return [self.name]

    def target(self, context: Context) -> Target:
        return msgspec.convert(context.store.describe(self.name).target, Target)


class OutcomeColumns(ForOutcomes):
    route = "POST /outcomes/{name}/file/columns"

    def answer(self, path: Path, context: Context, log: "Log") -> dict[str, Any]:
        from honam_training.reading.part import Expected
        from honam_training.report_files import read_column_names

        target = self.target(context)
        names = ["id", "audit_id", "outcome", target.name, *filter(None, [target.duration])]
        expected = Expected(names, check_size=partial(self.check_size, context))
        return {"columns": read_column_names(path, self.reading, expected, log)}


class OutcomesFile(ForOutcomes):
    route = "POST /outcomes/{name}/file"

    id: str
    are_audit_ids: bool = False
    outcome: str | None = None
    duration: str | None = None

    def answer(self, path: Path, context: Context, log: "Log") -> dict[str, Any]:
        from honam_training.reading.part import naming_lines_of
        from honam_training.report_files import read_outcomes_file

        parts = read_outcomes_file(
            path,
            self.reading,
            self.target(context),
            log,
            id_column=self.id,
            are_audit_ids=self.are_audit_ids,
            outcome_column=self.outcome,
            duration_column=self.duration,
            check_size=partial(self.check_size, context),
        )
        with naming_lines_of(parts) as outcomes:
            counts = carry_out(OutcomesRequest.of(model=self.name, outcomes=outcomes), context)
        return {"counts": counts, "warning": outcome_warning(counts), "notes": outcome_notes(counts, self.name)}


class ReportColumns(Upload):
    route, scope = "POST /models/{id}/file/columns", "reports"

    id: Id

    def answer(self, path: Path, context: Context, log: "Log") -> dict[str, Any]:
        from honam_training.model_inputs import expected_by
        from honam_training.report_files import read_column_names

        expected = expected_by([context.store.load(self.id)])._replace(check_size=partial(self.check_size, context))
        return {"columns": read_column_names(path, self.reading, expected, log)}


class ReportFile(Upload):
    """Goes before a report's own class, whose fields it keeps."""

    def answer(self, path: Path, context: Context, log: "Log") -> dict[str, Any]:
        from honam_training.reading.part import naming_lines
        from honam_training.report_files import read_report_file

        assert isinstance(self, Report)
        reviewed = [context.reviewed(model_id) for model_id in self.model_ids()]
        table = read_report_file(
            path,
            self.reading,
            [each.model for each in reviewed],
            [each.version for each in reviewed],
            log,
            choice=self.choice() if isinstance(self, RowsReport) else None,
            more=[*self.by, self.against_column] if isinstance(self, EvaluationRequest) else [],
            date=self.date if isinstance(self, EvaluationRequest) else None,
            check_size=partial(self.check_size, context),
        )
        with naming_lines(table):
            return {"report": self.model_copy(update={"data": table}).measure(reviewed[0])}


class EvaluationFile(ReportFile, EvaluationRequest):
    route = "POST /models/{id}/file/evaluate"


class FairnessFile(ReportFile, FairnessRequest):
    route = "POST /models/{id}/file/fairness"


class DriftFile(ReportFile, DriftRequest):
    route = "POST /models/{id}/file/drift"


class ComparisonFile(ReportFile, ComparisonRequest):
    route = "POST /models/{id}/file/comparison"


router = APIRouter(include_in_schema=False)
for upload in (OutcomeColumns, OutcomesFile, ReportColumns, EvaluationFile, FairnessFile, DriftFile, ComparisonFile):
    route_class = type("Route", (OperationRoute,), {"operation": upload, "scopes": upload.accepted_scopes()})
    router.add_api_route(upload.path(), lambda: None, methods=["POST"], route_class_override=route_class)
