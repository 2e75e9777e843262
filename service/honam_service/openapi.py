"""An operation's entry in the OpenAPI document, from its declaration."""

import re
from functools import cache
from typing import Any

from honam.api.operation import File, Operation
from honam_service.errors import ERROR_RESPONSES


@cache
def list_fields(operation: type[Operation[Any]]) -> set[str]:
    """Those that a query gives by repeating their key."""
    fields = operation.model_json_schema()["properties"].items()
    return {name for name, field in fields if any(each.get("type") == "array" for each in field.get("anyOf", [field]))}


def describe_route(operation: type[Operation[Any]], method: str) -> dict[str, Any]:
    """The keywords of FastAPI's `add_api_route`."""
    result = operation.result_type()
    has_json = result not in (File, type(None))
    responses: dict[int | str, Any] = ERROR_RESPONSES | ({200: {"content": {"*/*": {}}}} if result is File else {})
    if "created" in getattr(result, "__annotations__", ()):
        responses[200] = {"model": result, "description": "It existed, or a dry run."}
    if "request" in getattr(result, "__annotations__", ()) and method != "GET":
        responses[202] = {"model": result, "description": "Nothing has changed yet: its `request` waits for approval."}
    return {
        "methods": [method],
        "name": re.sub(r"\B([A-Z])", r"_\1", operation.__name__.removesuffix("Request")).lower(),
        "description": operation.__doc__,
        "tags": [operation.__module__.rpartition(".")[2].title()],
        "status_code": 204 if result is type(None) else 201 if operation.creates else 200,
        "response_model": result if has_json else None,
        "responses": responses,
        "openapi_extra": _request(operation, method),
    }


def _request(operation: type[Operation[Any]], method: str) -> dict[str, Any]:
    schema = operation.model_json_schema()
    fields, required = schema["properties"], schema.get("required", [])

    def parameter(name: str, place: str) -> dict[str, Any]:
        field = fields.pop(name)
        about = {"description": field.get("description", ""), "schema": field}
        return {"name": name, "in": place, "required": name in required, **about}

    def json_object(names: list[str]) -> dict[str, Any]:
        needed = [name for name in names if name in required]
        return {"type": "object", "properties": {name: fields[name] for name in names}, "required": needed}

    parameters = [parameter(name, "path") for name in operation.path_fields()]
    if method in ("GET", "DELETE"):
        fields.pop(operation.rows_field, None)
        return {"parameters": parameters + [parameter(name, "query") for name in list(fields)]}
    body = json_object([name for name in fields if name not in operation.files]) | {"additionalProperties": False}
    media_type = "multipart/form-data" if operation.files else "application/json"
    if operation.files:
        fields["request"] = body
        body = json_object([*operation.files, "request"])
    content = {media_type: {"schema": body}}
    return {"parameters": parameters, "requestBody": {"required": bool(body["required"]), "content": content}}
