"""What every request passes through: its id, its metrics and log line, and a fast path for the scoring routes."""

import logging
import random
import re
from collections.abc import Iterable
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from honam.errors import HonamError
from honam_service import logs
from honam_service.errors import error_response
from honam_service.guard import GuardedRequest, GuardedRoute
from honam_service.request_log import Answered
from honam_service.services import Services

REQUEST_ID = re.compile(rb"[A-Za-z0-9._:=-]{1,128}")
SECURITY_HEADERS = [(b"x-content-type-options", b"nosniff")]
_RANDOM = random.Random()  # an id need not be secret, and this takes no system call

log = logging.getLogger(__name__)


class RequestMiddleware:
    """Gives each request an id, turns uncaught errors into responses, and records the metrics and the log line.

    `fast_routes` skip FastAPI's routing and dependency solving, which cost several times what scoring a row does.
    """

    def __init__(self, app: ASGIApp, fast_routes: Iterable[GuardedRoute]) -> None:
        self._app = app
        self._fast_routes = {("POST", route.path): route for route in fast_routes}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = perf_counter()
        status = 0  # until the response starts
        request_id = _request_id(scope)
        logs.request_id.set(request_id.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id), *SECURITY_HEADERS]
            await send(message)

        try:
            if route := self._fast_routes.get((scope["method"], scope["path"])):
                scope["route"] = route
                response = await route.answer_directly(GuardedRequest(scope, receive))
                await response(scope, receive, send_with_id)
            else:
                await self._app(scope, receive, send_with_id)
        except Exception as error:
            if not isinstance(error, HonamError):
                log.exception("A request failed")
                error = HonamError("internal_error", "The server failed. Its log has the cause, by request id.")
            if not status:
                await error_response(error, scope["path"])(scope, receive, send_with_id)
        return _record_request(scope, status, perf_counter() - started, request_id.decode())


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and REQUEST_ID.fullmatch(value):
            return bytes(value)
    return b"%016x" % _RANDOM.getrandbits(64)


def _record_request(scope: Scope, status: int, seconds: float, request_id: str) -> None:
    services: Services = scope["app"].state.services
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if route != "other" else "other"
    services.request_log.add(Answered(method, route, status, seconds, request_id, scope.get("honam.key")))
