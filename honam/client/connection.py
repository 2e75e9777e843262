"""Sends a client's requests, and turns the service's errors back into the library's."""

import os
from datetime import datetime
from functools import partial
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from honam.arrays import plain
from honam.errors import HTTP_STATUS, HonamError, InputError, ModelFileError, UnavailableError, quoted

Decoded = TypeVar("Decoded")

ERROR_BY_STATUS = {status: error_class for error_class, status in HTTP_STATUS.items() if status != 500} | {
    400: InputError
}
# These share the status 500 with any unexpected failure.
MODEL_FILE_CODES = ("checksum_mismatch", "invalid_model_file", "newer_model_file")


class Connection:
    """`Client` documents the arguments."""

    def __init__(self, url: str = "http://127.0.0.1:8000", api_key: str | None = None, *, timeout: float = 60) -> None:
        key = (api_key or os.environ.get("HONAM_API_KEY", "")).strip()
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        self._connect = partial(httpx.Client, base_url=url, headers=headers, timeout=timeout)
        self._http_by_process = {os.getpid(): self._connect()}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_http_by_process": {}}

    @property
    def _http(self) -> httpx.Client:
        """This process's connections. On its parent's, a forked child could read the answer to another's request."""
        process = os.getpid()
        return self._http_by_process.get(process) or self._http_by_process.setdefault(process, self._connect())

    def close(self) -> None:
        """Close the connections. A `with` block does this on leaving."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, response_type: type[Decoded], method: str, path: str, body: Any = None, **query: Any) -> Decoded:
        return msgspec.json.decode(self._send(method, path, body, **query) or b"null", type=response_type)

    def _send(self, method: str, path: str, body: Any = None, **query: Any) -> bytes:
        content = None if body is None else msgspec.json.encode(body, enc_hook=plain)
        params = {name: _query_value(value) for name, value in query.items() if value is not None}
        try:
            with self._http.stream(method, path, content=content, params=params) as response:
                if response.is_success:
                    # A response is in a reference cycle, so a body that it held would wait for the garbage collector.
                    return b"".join(response.iter_bytes())
                response.read()
        except httpx.TransportError as error:
            raise UnavailableError("server_unreachable", f"No answer from {self._http.base_url}: {error}") from error
        raise _error(response)


def _query_value(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime) else value


def url_path(*segments: str) -> str:
    return "".join("/" + quote(segment, safe="@") for segment in segments)


def _error(response: httpx.Response) -> HonamError:
    error_class = ERROR_BY_STATUS.get(response.status_code, HonamError)
    try:
        error = response.json()["error"]
        if error["code"] in MODEL_FILE_CODES:
            error_class = ModelFileError
        return error_class(error["code"], error["message"], row=error.get("row"), feature=error.get("feature"))
    except (ValueError, KeyError, TypeError):
        return error_class(
            "unexpected_response", f"The server answered {response.status_code}: {quoted(response.text)}"
        )
