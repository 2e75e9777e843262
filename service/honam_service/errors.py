"""The one place where errors become HTTP responses."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from honam.api.operation import invalid_request
from honam.errors import HTTP_STATUS, HonamError
from honam_service.bodies import JsonResponse
from honam_training.problems import FileProblems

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
    rows: list["ErrorDetail"] | None = None


class ErrorBody(BaseModel):
    error: ErrorDetail


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody, "description": kind.__doc__} for kind, status in HTTP_STATUS.items()
}


def foreign_responses(body: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    """OpenAPI's error responses for the Open Inference and MLflow routes, which answer bad input with 400."""
    statuses = [400, *ERROR_RESPONSES]
    return {status: {"model": body, "description": HTTPStatus(int(status)).phrase} for status in statuses}


def error_response(error: HonamError, path: str, status: int | None = None) -> Response:
    """The error in the format of the path's protocol: Open Inference, MLflow or our own."""
    status = status or next((code for kind, code in HTTP_STATUS.items() if isinstance(error, kind)), 500)
    is_open_inference = path.startswith("/v2")
    is_mlflow = path.startswith("/invocations") or path in ("/ping", "/health", "/version")
    if status == 422 and (is_open_inference or is_mlflow):
        status = 400
    body: dict[str, object]
    if is_open_inference:
        body = {"error": error.message}
    elif is_mlflow:
        body = {"error_code": MLFLOW_CODES.get(status, "BAD_REQUEST"), "message": error.message}
    else:
        body = {"error": error.as_form() if isinstance(error, FileProblems) else error.to_dict()}
    if error.rows and (is_open_inference or is_mlflow):
        body["rows"] = error.rows
    return JsonResponse(body, status_code=status, headers=HEADERS.get(status))


def install_error_handlers(app: FastAPI) -> None:
    @app.exception_handler(HonamError)
    async def handle_honam_error(request: Request, error: HonamError) -> Response:
        return error_response(error, request.scope["path"])

    @app.exception_handler(RequestValidationError)
    async def handle_validation_error(request: Request, error: RequestValidationError) -> Response:
        return error_response(invalid_request(error.errors()), request.scope["path"])

    @app.exception_handler(HTTPException)
    async def handle_http_error(request: Request, error: HTTPException) -> Response:
        converted = HonamError(HTTPStatus(error.status_code).name.lower(), error.detail)
        response = error_response(converted, request.scope["path"], error.status_code)
        response.headers.update(error.headers or {})
        return response
