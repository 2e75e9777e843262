"""Routers whose every route checks its scope before it reads a body, and reads that body by the service's rules."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from honam.entries import Scope
from honam_service.access import Caller
from honam_service.bodies import parse_json, read_body
from honam_service.errors import ERROR_RESPONSES
from honam_service.services import Services

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class GuardedRequest(Request):
    """What a guarded route receives."""

    services: Services
    caller: Caller
    content: bytes = b""
    document: Any = None

    async def body(self) -> bytes:
        return self.content

    async def json(self) -> Any:
        return self.document


class GuardedRoute(APIRoute):
    scope: Scope

    def __init__(self, *arguments: Any, openapi_extra: dict[str, Any] | None = None, **options: Any) -> None:
        extra = {"security": [{"key": [self.scope]}], **(openapi_extra or {})}
        super().__init__(*arguments, openapi_extra=extra, **options)

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def guarded(raw: Request) -> Response:
            services: Services = raw.app.state.services
            caller = await services.gate.identify(raw.headers, raw.client and raw.client.host)
            caller.require(self.scope)
            request = GuardedRequest(raw.scope)
            request.services, request.caller = services, caller
            if self.body_field:
                request.content = await read_body(raw, services.settings)
                if request.content or self.body_field.field_info.is_required():
                    request.document = parse_json(request.content)
                # `curl -d` and some model clients label JSON as a form, or not at all.
                others = [header for header in raw.scope["headers"] if header[0] != b"content-type"]
                request.scope["headers"] = [*others, (b"content-type", b"application/json")]
            return await handle(request)

        return guarded


def guarded_router(scope: Scope, tag: str) -> APIRouter:
    route_class = type(f"{scope.title()}Route", (GuardedRoute,), {"scope": scope})
    return APIRouter(route_class=route_class, tags=[tag], responses=ERROR_RESPONSES)
