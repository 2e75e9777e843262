"""Routers whose every route checks its scope before it reads a body, and reads that body by the service's rules."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from functools import cached_property
from inspect import iscoroutinefunction
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from honam.api.operation import Operation
from honam.lifecycle.authorise import authorised
from honam.lifecycle.context import Context
from honam.lifecycle.scoring import ScoringRequest
from honam.records.ids import checked_idempotency_key
from honam.records.rights import Caller, Scope
from honam.storage.idempotency import Repeatable
from honam_service.bodies import decompress, parse_json, read_body
from honam_service.errors import ERROR_RESPONSES
from honam_service.services import Services
from honam_service.workload import LARGE_BYTES, Size, size_of_body

MAX_KEY_CHARACTERS = 255

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class GuardedRequest(Request):
    """A request whose caller is authorised, and whose body has been read into `content`."""

    services: Services
    caller: Caller
    content: bytes = b""
    document: Any = None

    @property
    def size(self) -> Size:
        return size_of_body(len(self.content))

    def parse(self) -> Any:
        return parse_json(self.content, self.services.settings)

    def idempotency_key(self) -> str | None:
        key = self.scope["honam.headers"].get(b"idempotency-key")
        return None if key is None else checked_idempotency_key(key.decode("latin-1"), MAX_KEY_CHARACTERS)

    def repeatable(self, scoring: ScoringRequest) -> Repeatable | None:
        """If it records, and has a key."""
        if not (scoring.record and (key := self.idempotency_key())):
            return None
        sent = self.scope["path"].encode(), self.scope["query_string"], self.content
        return Repeatable(self.caller.lasting_id, key, sent)

    def context(self, operation: Operation[Any]) -> Context:
        """For carrying out an operation, if the caller may. Both must be done on a thread."""
        services, settings = self.services, self.services.settings
        context = Context(
            services.store,
            self.caller,
            services.served,
            services.rollout_of,
            enforce=settings.enforce,
            strict=settings.strict,
        )
        return authorised(operation, context)

    def require_right_to_ask_what_if(self, model_id: str) -> None:
        if self.services.settings.what_if_needs_admin:
            self.caller.require_model(model_id, "admin")

    async def body(self) -> bytes:
        return self.content

    async def json(self) -> Any:
        return self.document


class GuardedRoute(APIRoute):
    """A route that authenticates the caller, checks its `scopes`, applies the limits, and only then calls its endpoint.

    An endpoint that is a plain `def` is heavy work, such as a report, and waits its turn for a thread. A quick one is
    `async def`, and hands its query to `asyncio.to_thread`.
    """

    scopes: list[Scope]
    """Any one of them will do, and with none any valid key. Its patterns are checked once the model is known."""

    def __init__(self, *arguments: Any, openapi_extra: dict[str, Any] | None = None, **options: Any) -> None:
        extra = {"security": [{"key": [scope]} for scope in self.scopes] or [{"key": []}], **(openapi_extra or {})}
        super().__init__(*arguments, openapi_extra=extra, **options)

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handle_with_fastapi(request: GuardedRequest) -> Response:
            async with request.services.workload.heavy_turn(request.receive) if self.is_heavy else nullcontext():
                if self.body_field and (request.content or self.body_field.field_info.is_required()):
                    request.document = await to_thread(request.parse)
                    # `curl -d` and some model clients label JSON as a form, or not at all.
                    other_headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
                    request.scope["headers"] = [*other_headers, (b"content-type", b"application/json")]
                return await handle(request)

        async def guarded(raw: Request) -> Response:
            return await self.authorise_and_handle(GuardedRequest(raw.scope, raw.receive), handle_with_fastapi)

        return guarded

    @cached_property
    def is_heavy(self) -> bool:
        return not iscoroutinefunction(self.endpoint)

    @cached_property
    def is_upload(self) -> bool:
        """Whether the handler receives the body itself, to the limit of an upload."""
        return False

    async def authorise_and_handle(
        self, request: GuardedRequest, handle: Callable[[GuardedRequest], Awaitable[Response]]
    ) -> Response:
        scope = request.scope
        services: Services = scope["honam.services"]
        headers, client = scope["honam.headers"], scope.get("client")
        workload, settings = services.workload, services.settings
        request.services = services
        request.caller = caller = await services.authenticator.identify(headers, client[0] if client else None)
        scope["honam.key"] = caller.recorded_name
        if self.scopes:
            caller.require(*self.scopes)
        content_length = int(headers.get(b"content-length", 0))
        encoding = headers.get(b"content-encoding", b"identity").decode("latin-1")
        settings.enforce("max_upload_bytes" if self.is_upload else "max_body_bytes", content_length, "bytes")
        # The size of a compressed or chunked body is not known until it has been read.
        is_small = content_length <= LARGE_BYTES and encoding == "identity" and b"transfer-encoding" not in headers
        with workload.heavy_requests if self.is_heavy else workload.requests:
            if self.is_upload:
                return await handle(request)
            if is_small:
                request.content = (
                    await read_body(request.receive, settings, services.uploads) if content_length else b""
                )
                return await handle(request)
            with workload.large_heavy_requests if self.is_heavy else workload.large_requests:
                request.content = await read_body(request.receive, settings, services.uploads)
                if encoding != "identity":
                    size = request.size if request.size == "large" else "medium"
                    request.content = await workload.run(size, decompress, request.content, encoding, settings)
                return await handle(request)


def guarded_router(
    scope: Scope | None, tag: str, responses: dict[int | str, dict[str, Any]] = ERROR_RESPONSES
) -> APIRouter:
    """A router whose routes all need a key with `scope`, listed under `tag` in the API reference."""
    route_class = type("Route", (GuardedRoute,), {"scopes": [scope] if scope else []})
    return APIRouter(route_class=route_class, tags=[tag], responses=responses)
