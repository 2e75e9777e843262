"""Assembles the application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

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


def create_app(settings: Settings | None = None) -> FastAPI:
    """Build the ASGI application. Without `settings`, they are read from the environment at start-up."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.services = services = Services(app.state.settings or read_settings())
        async with services.running():
            yield

    app: FastAPI = FastAPIOffline(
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
    app.include_router(scoring.fast_router)
    for module in (scoring, operations, screens, files, health, open_inference, invocations, console, sign_in):
        app.include_router(module.router)
    for router in (health.metrics_router, screens.preview_router, screens.audit_router, screens.any_key_router):
        app.include_router(router)
    app.add_middleware(RequestMiddleware, fast_routes=scoring.fast_router.routes)  # type: ignore[arg-type]  # they are guarded routes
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
