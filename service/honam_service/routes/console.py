"""The console's files, which hold no data and so need no key. Its pages call the same routes as any client."""

import gzip
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from pydantic import BaseModel, Field

from honam import saved_keys
from honam.errors import AuthenticationError
from honam.records.rights import Rights, Scope
from honam_service.bodies import NO_STORE, JsonResponse
from honam_service.services import Services

FOLDER = Path(__file__).parents[1] / "console"
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
ASSETS = {path.relative_to(FOLDER).as_posix(): path for path in FOLDER.rglob("*") if path.suffix in MEDIA_TYPES}
ASSETS["plotly.min.js"] = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
# Plotly styles its charts inline, and draws heat maps as images.
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

router = APIRouter(tags=["Console"])


class Access(BaseModel):
    sign_on: bool
    open: bool = False
    key: str | None = Field(default=None, description="The key's name, or for a token its holder's.")
    scopes: list[Scope] = []
    rights: Rights = Field(default={}, description="Each scope, with the patterns of the models that it holds for.")
    has_protection: bool = Field(default=False, description="Whether any of the caller's models was ever protected.")


@router.get("/access")
async def access(request: Request) -> Access:
    """Whether the server runs open or has sign-on, and the name and rights of the key or token, if it is valid."""
    services: Services = request.app.state.services
    try:
        caller = await services.authenticator.identify(
            dict(request.scope["headers"]), request.client and request.client.host
        )
    except AuthenticationError:
        return Access(sign_on=bool(services.sign_on))
    return Access(
        sign_on=bool(services.sign_on),
        open=not caller.actor.is_proved,
        key=caller.recorded_name,
        scopes=list(caller.rights),
        rights=caller.rights,
        has_protection=any(map(caller.sees, services.registry_cache.snapshot.protected)),
    )


@router.post("/access/code", include_in_schema=False)
def redeem_code(code: Annotated[str, Header(alias="Authorization", max_length=100)]) -> Response:
    """The owner's key, for the one-time code in the link that the server printed."""
    if key := saved_keys.redeem(code.removeprefix("Bearer ")):
        return JsonResponse({"key": key}, headers=NO_STORE)
    raise AuthenticationError("invalid_code", "This link has been used. Sign in with a key.")


@router.get("/docs", include_in_schema=False)
def reference() -> Response:
    """Its addresses are relative, as the console's are, so that it works under any path prefix."""
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="HONAM",
        swagger_js_url="static-offline-docs/swagger-ui-bundle.js",
        swagger_css_url="static-offline-docs/swagger-ui.css",
        swagger_favicon_url="console/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )


@router.get("/", include_in_schema=False)
def home(request: Request) -> Response:
    return asset(request, "index.html")


@router.get("/console/{name:path}", include_in_schema=False)
def asset(request: Request, name: str) -> Response:
    if name not in ASSETS:
        raise HTTPException(404)
    compressed, etag = _gzip_with_etag(name)
    headers = {
        "Content-Security-Policy": CONTENT_SECURITY_POLICY,
        "ETag": etag,
        "Cache-Control": "no-cache",
        "Vary": "Accept-Encoding",
    }
    if request.headers.get("if-none-match") == etag:
        return Response(status_code=304, headers=headers)
    media_type = MEDIA_TYPES[ASSETS[name].suffix]
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(compressed, headers=headers | {"Content-Encoding": "gzip"}, media_type=media_type)
    return Response(ASSETS[name].read_bytes(), headers=headers, media_type=media_type)


@cache
def _gzip_with_etag(name: str) -> tuple[bytes, str]:
    content = ASSETS[name].read_bytes()
    return gzip.compress(content, compresslevel=5), f'W/"{sha256(content).hexdigest()[:16]}"'
