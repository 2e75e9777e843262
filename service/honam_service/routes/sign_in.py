"""The code flow with PKCE, for the console and `honam login`. Whoever signs in keeps the state and the verifier."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from honam.api.operation import validated
from honam.api.sign_in import Finish, Renewal, Start, Tokens
from honam.errors import ConflictError, ForbiddenError, InputError, LimitError
from honam.records.addresses import is_loopback
from honam_service.bodies import NO_STORE, JsonResponse, parse_json, read_body
from honam_service.services import Services

if TYPE_CHECKING:
    from honam_service.sign_on.provider import Grant, Provider
    from honam_service.sign_on.tokens import SignOn

Body = TypeVar("Body", bound=BaseModel)
Result = TypeVar("Result")

MAX_BYTES = 2**15  # nobody is known yet

router = APIRouter(prefix="/sign-in", include_in_schema=False)


@router.post("/start")
async def start(request: Request) -> Response:
    body = await _read(request, Start)
    address = _own_address(request, body.return_address)
    return JsonResponse(await _ask(request, lambda by: by.begin(address, ask_again=body.ask_again)), headers=NO_STORE)


@router.post("/finish")
async def finish(request: Request) -> Response:
    body = await _read(request, Finish)
    address = _own_address(request, body.return_address)
    return await _tokens(request, await _ask(request, lambda by: by.finish(body.code, body.verifier, address)))


@router.post("/renew")
async def renew(request: Request) -> Response:
    body = await _read(request, Renewal)
    return await _tokens(request, await _ask(request, lambda by: by.renew(body.refresh_token)))


@router.post("/end")
async def end(request: Request) -> Response:
    body = await _read(request, Renewal)
    await _ask(request, lambda by: by.revoke(body.refresh_token))
    return Response(status_code=204)


def _sign_on(request: Request) -> "SignOn":
    services: Services = request.app.state.services
    if not services.sign_on:
        raise ConflictError("no_sign_on", "This server has no sign-on (HONAM_OIDC_ISSUER), so it needs an API key.")
    return services.sign_on


async def _read(request: Request, kind: type[Body]) -> Body:
    services: Services = request.app.state.services
    _sign_on(request)
    if "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise LimitError("limit_exceeded", f"A sign-in's body needs a Content-Length, of up to {MAX_BYTES:,} bytes.")
    content = await read_body(request.receive, services.settings, services.uploads)
    return validated(kind, parse_json(content, services.settings))


async def _ask(request: Request, call: Callable[["Provider"], Result]) -> Result:
    with request.app.state.services.workload.sign_ins:
        return await _sign_on(request).ask(call)


def _own_address(request: Request, text: str) -> str:
    """The provider has its own list, but that may hold a wildcard."""
    try:
        address = urlsplit(text)
    except ValueError:
        raise InputError("invalid_return_address", "The return address is not a URL.") from None
    is_plain = address.scheme in ("http", "https") and not (address.query or address.fragment or set(text) & set("@\\"))
    if not (is_plain and (address.netloc == request.headers.get("host") or is_loopback(address.hostname or ""))):
        message = "A sign-in returns only to this server's own Host, which a proxy must pass on, or to loopback."
        raise ForbiddenError("foreign_return_address", message)
    return text


async def _tokens(request: Request, grant: "Grant") -> Response:
    """The token is checked now, so that a wrong setting is named at the sign-in."""
    caller = await _sign_on(request).caller_of(grant.access_token)
    assert caller.expires_at
    seconds_left = (caller.expires_at - datetime.now(UTC)).total_seconds()
    return JsonResponse(Tokens(*grant, seconds_left), headers=NO_STORE)
