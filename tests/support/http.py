"""Routes, headers and errors of HTTP calls."""

OPEN_ROUTES = {
    *("/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready", "/ping", "/health", "/version"),
    *("/access", "/access/code", "/", "/console/{name:path}", "/docs", "/openapi.json", "/static-offline-docs"),
    *("/sign-in/start", "/sign-in/finish", "/sign-in/renew", "/sign-in/end"),
}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def error_of(response):
    return response.status_code, response.json()["error"]["code"]


def every_route(routes):
    for route in routes:
        if included := getattr(route, "original_router", None):
            yield from every_route(included.routes)
        elif route.path not in OPEN_ROUTES | {"/access/{wanted}"}:
            yield from ((method, route.path) for method in route.methods)
