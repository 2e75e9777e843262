"""The one place where errors become HTTP responses."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from honam.errors import HTTP_STATUS, HonamError, InputError
from honam_service.bodies import JsonResponse

HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class ErrorDetail(BaseModel):
    code: str
    message: str
    row: int | None = None
    feature: str | None = None


class ErrorBody(BaseModel):
    error: ErrorDetail


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody, "description": kind.__doc__} for kind, status in HTTP_STATUS.items()
}


def error_response(error: HonamError) -> Response:
    status = HTTP_STATUS.get(type(error), 500)
    return JsonResponse({"error": error.to_dict()}, status, HEADERS.get(status))


def invalid_request(faults: Any) -> InputError:
    """Pydantic's faults, without the values that it would quote."""
    places = [
        (".".join(str(part)[:80] for part in fault["loc"] if part != "body"), fault["msg"]) for fault in faults[:5]
    ]
    return InputError("invalid_request", "; ".join(f"{place or 'body'}: {text}" for place, text in places))


def install_error_handlers(app: FastAPI) -> None:
    @app.exception_handler(HonamError)
    async def ours(request: Request, error: HonamError) -> Response:
        return error_response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return error_response(invalid_request(error.errors()))

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> Response:
        detail = {"code": HTTPStatus(error.status_code).name.lower(), "message": error.detail}
        return JsonResponse({"error": detail}, error.status_code, error.headers)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return error_response(HonamError("internal_error", "The server failed. Its log has the cause."))
