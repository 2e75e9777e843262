"""The one place where errors become HTTP responses."""

from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from honam.errors import HTTP_STATUS, HonamError, InputError
from honam_service.bodies import JsonResponse

Body = TypeVar("Body", bound=BaseModel)

MLFLOW_CODES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "RESOURCE_DOES_NOT_EXIST",
    500: "INTERNAL_ERROR",
    503: "TEMPORARILY_UNAVAILABLE",
}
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


def foreign_responses(body: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    """Both foreign protocols call a caller's mistake 400."""
    statuses = [400, *ERROR_RESPONSES]
    return {status: {"model": body, "description": HTTPStatus(int(status)).phrase} for status in statuses}


def error_response(error: HonamError, path: str, status: int | None = None) -> Response:
    """In the form that the path's protocol wants."""
    status, body = status or HTTP_STATUS.get(type(error), 500), dict[str, Any](error=error.to_dict())
    if path.startswith(("/v2", "/invocations", "/ping")):
        status = 400 if status == 422 else status
        mlflow = {"error_code": MLFLOW_CODES.get(status, "BAD_REQUEST"), "message": error.message}
        body = {"error": error.message} if path.startswith("/v2") else mlflow
    return JsonResponse(body, status, HEADERS.get(status))


def validated(kind: type[Body], document: Any) -> Body:
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        raise invalid_request(error.errors()) from None


def invalid_request(faults: Any) -> InputError:
    """Pydantic's faults, without the values that it would quote."""
    places = [
        (".".join(str(part)[:80] for part in fault["loc"] if part != "body"), fault["msg"]) for fault in faults[:5]
    ]
    return InputError("invalid_request", "; ".join(f"{place or 'body'}: {text}" for place, text in places))


def install_error_handlers(app: FastAPI) -> None:
    @app.exception_handler(HonamError)
    async def ours(request: Request, error: HonamError) -> Response:
        return error_response(error, request.scope["path"])

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return error_response(invalid_request(error.errors()), request.scope["path"])

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> Response:
        ours = HonamError(HTTPStatus(error.status_code).name.lower(), error.detail)
        response = error_response(ours, request.scope["path"], error.status_code)
        response.headers.update(error.headers or {})
        return response
