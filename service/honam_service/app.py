"""Assembles the application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from honam import __version__
from honam_service.errors import install_error_handlers
from honam_service.middleware import RequestMiddleware
from honam_service.routes import (
    console,
    files,
    health,
    invocations,
    open_inference,
    operations,
    scoring,
    screens,
    sign_in,
)
from honam_service.services import Services
from honam_service.settings import Settings, read_settings


class Application(FastAPI):
    """The scoring routes skip FastAPI's layers and its router, which cost several times what scoring a row does."""

    services: Services | None = None
    _scoring = RequestMiddleware(scoring.answer_directly)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["honam.services"] = self.services
        if scope["type"] == "http" and scope["path"] in scoring.FAST_ROUTES and scope["method"] == "POST":
            await self._scoring(scope, receive, send)
        else:
            await super().__call__(scope, receive, send)


def create_app(settings: Settings | None = None) -> FastAPI:
    """Build the ASGI application. Without `settings`, they are read from the environment at start-up."""

    @asynccontextmanager
    async def lifespan(app: Application) -> AsyncIterator[None]:
        app.services = app.state.services = services = Services(app.state.settings or read_settings())
        async with services.running():
            yield

    app = Application(
        title="HONAM",
        summary="Predictions with exact feature and interaction contributions.",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        servers=[{"url": "."}],
        # They would hold exceptions' text, which may quote an input, and asking whether they are on slows each request.
        telemetry={"logs": False},
    )
    app.state.settings = settings
    app.mount("/static-offline-docs", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.include_router(scoring.fast_router)
    for module in (scoring, operations, screens, files, health, open_inference, invocations, console, sign_in):
        app.include_router(module.router)
    for router in (health.metrics_router, screens.preview_router, screens.audit_router, screens.any_key_router):
        app.include_router(router)
    app.add_middleware(RequestMiddleware)
    install_error_handlers(app)
    _declare_bearer_auth(app)
    return app


def _declare_bearer_auth(app: FastAPI) -> None:
    generate = app.openapi

    def openapi_with_auth() -> dict[str, Any]:
        schema = generate()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return schema

    app.openapi = openapi_with_auth  # type: ignore[method-assign]  # the way that FastAPI documents
