"""A route for each operation that `honam.api` declares, but for those that score rows."""

from asyncio import to_thread
from collections.abc import AsyncIterator, Iterator
from contextlib import nullcontext
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import Any, ClassVar

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from honam.api.base import OPERATIONS
from honam.api.decisions import RowsRequest
from honam.api.operation import File, Operation, validated
from honam.arrays import plain
from honam.errors import InputError, ModelFileError, quoted
from honam.lifecycle.context import carry_out
from honam.lifecycle.disclosure import disclosed
from honam.storage.audit_reading import StoredPage
from honam_service.bodies import NO_STORE
from honam_service.errors import error_response
from honam_service.guard import GuardedRequest, GuardedRoute, Handler
from honam_service.openapi import describe_route, list_fields
from honam_service.uploads import read_upload, receive_upload
from honam_service.workload import LARGE_BYTES


class OperationRoute(GuardedRoute):
    """It reads the request itself, by the operation's fields, and FastAPI only routes to it and describes it."""

    operation: ClassVar[type[Operation[Any]]]

    @cached_property
    def is_heavy(self) -> bool:
        return self.operation.is_heavy

    @cached_property
    def is_upload(self) -> bool:
        return self.operation.is_upload and self.methods == {"POST"}

    def get_route_handler(self) -> Handler:
        async def guarded(raw: Request) -> Response:
            return await self.authorise_and_handle(GuardedRequest(raw.scope, raw.receive), self._handle)

        return guarded

    async def _handle(self, request: GuardedRequest) -> Response:
        settings, workload = request.services.settings, request.services.workload
        # Outcomes and a prune take several transactions, so once begun they are finished.
        turn = workload.heavy_turn(request.receive, may_stop=self.operation.scope not in ("outcomes", "admin"))
        if not self.is_upload:
            async with turn if self.is_heavy else nullcontext():
                return await self._answer(request, await self._fields(request))
        length = request.headers.get("content-length")
        is_small = length is not None and int(length) <= LARGE_BYTES
        place = nullcontext() if is_small else workload.large_heavy_requests
        with place, SpooledTemporaryFile(settings.max_body_bytes) as file:
            await receive_upload(request, file, settings)
            async with turn:
                fields = await to_thread(read_upload, request, file, self.operation, settings)
                try:
                    return await self._answer(request, fields)
                except ModelFileError as error:
                    # A file that was sent is the caller's to mend, and a stored one the server's.
                    return error_response(error, request.scope["path"], 422 if self.operation.files else None)

    async def _fields(self, request: GuardedRequest) -> Any:
        if request.method in ("GET", "DELETE"):
            query, lists = request.query_params, list_fields(self.operation)
            return {name: query.getlist(name) if name in lists else value for name, value in query.items()}
        return await to_thread(request.parse) if request.content else {}

    def _read(self, request: GuardedRequest, fields: Any) -> Operation[Any]:
        """An option in the wrong place is refused: `?dry_run=true` that was passed over would publish."""
        is_query = request.method in ("GET", "DELETE")
        if not is_query and request.query_params:
            raise InputError("invalid_request", f"{quoted(list(request.query_params))} must be in the JSON body.")
        if isinstance(fields, dict):
            if repeated := fields.keys() & request.path_params.keys():
                raise InputError("invalid_request", f"{quoted(sorted(repeated))} must be in the path alone.")
            fields |= request.path_params
        rows_field = self.operation.rows_field
        if isinstance(fields, dict) and isinstance(stream := fields.get(rows_field), Iterator):
            return validated(self.operation, fields | {rows_field: []}).model_copy(update={str(rows_field): stream})
        asked = validated(self.operation, fields, strict=not is_query)
        if asked.rows_field:
            rows = getattr(asked, asked.rows_field) or ()
            request.services.settings.enforce(asked.row_limit, len(rows), "rows")
        return asked

    async def _answer(self, request: GuardedRequest, fields: Any) -> Response:
        asked = self._read(request, fields)

        def respond() -> Response:
            context = request.context(asked)
            if pinned := {name: context.store.describe(getattr(asked, name)).id for name in asked.fixed_by()}:
                fixed = asked.model_copy(update=pinned)
                result = request.services.reports.get(repr(fixed), lambda: carry_out(fixed, context))
            else:
                result = carry_out(asked, context)
            return _response(request, asked, disclosed(result, context.scopes))

        response = await to_thread(respond)
        if asked.makes_change(request.method):  # so that this worker's next answer knows of the change
            await request.services.registry_cache.refresh()
        return response


def _response(request: GuardedRequest, asked: Operation[Any], result: Any) -> Response:
    if result is None:
        return Response(status_code=204)
    if isinstance(result, StoredPage):
        return StreamingResponse(_in_turns(request, result.json_parts()), 200, NO_STORE, "application/json")
    if isinstance(result, File):
        saved = {"Content-Disposition": f'attachment; filename="{result.name}"'} if result.name else {}
        return Response(result.data, 200, NO_STORE | saved, result.media_type)
    status = 201 if asked.creates and getattr(result, "created", True) else 200
    if getattr(result, "request", None):  # it waits for approval
        status = 202
    return Response(msgspec.json.encode(result, enc_hook=plain), status, NO_STORE, "application/json")


async def _in_turns(request: GuardedRequest, parts: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Reading each part is heavy work, but waiting for the caller is not."""
    while True:
        async with request.services.workload.heavy_threads:
            part = await to_thread(next, parts, b"")
        if not part:
            return
        yield part


def _router() -> APIRouter:
    routes = APIRouter()
    # `/audit/feed` must be tried before `/audit/{audit_id}`.
    for operation in sorted(OPERATIONS, key=lambda each: bool(each.path_fields())):
        if not issubclass(operation, RowsRequest):
            route_class = type(
                "Route", (OperationRoute,), {"operation": operation, "scopes": operation.accepted_scopes()}
            )
            for method in operation.methods():
                described = describe_route(operation, method)
                routes.add_api_route(operation.path(), lambda: None, route_class_override=route_class, **described)
    return routes


router = _router()
