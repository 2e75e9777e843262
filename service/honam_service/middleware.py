"""What every request passes through: its id, its metrics and its log line."""

import logging
import random
import re
from collections.abc import Awaitable
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from honam.errors import HonamError
from honam_service import logs
from honam_service.errors import error_response
from honam_service.request_log import Answered
from honam_service.services import Services

REQUEST_ID = re.compile(rb"[A-Za-z0-9._:=-]{1,128}")
NO_SNIFFING = b"x-content-type-options", b"nosniff"
_RANDOM = random.Random()  # an id need not be secret, and this takes no system call

log = logging.getLogger(__name__)


class RequestMiddleware:
    """Gives each request an id, turns uncaught errors into responses, and records the metrics and the log line."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = perf_counter()
        status = 0  # until the response starts
        scope["honam.headers"] = headers = dict(scope["headers"])
        sent_id = headers.get(b"x-request-id")
        id_bytes = sent_id if sent_id and REQUEST_ID.fullmatch(sent_id) else b"%016x" % _RANDOM.getrandbits(64)
        logs.request_id.set(request_id := id_bytes.decode())

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", id_bytes), NO_SNIFFING]
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            if not isinstance(error, HonamError):
                log.exception("A request failed")
                error = HonamError("internal_error", "The server failed. Its log has the cause, by request id.")
            if not status:
                await error_response(error, scope["path"])(scope, receive, send_with_id)
        services: Services = scope["honam.services"]
        route = getattr(scope.get("route"), "path", "other")
        method, seconds = scope["method"] if route != "other" else "other", perf_counter() - started
        return services.request_log.add(Answered(method, route, status, seconds, request_id, scope.get("honam.key")))
