"""Turns a server's answers back into the library's results and errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
import msgspec

from honam.errors import HTTP_STATUS, HonamError, InputError, ModelFileError, UnavailableError, quoted

ERROR_BY_STATUS = {status: error_class for error_class, status in HTTP_STATUS.items() if status != 500}
ERROR_BY_STATUS |= {400: InputError, 502: UnavailableError, 504: UnavailableError}  # from a proxy
# A stored file's are a 500, as any unexpected failure is, and an uploaded file's a 422.
MODEL_FILE_CODES = ("checksum_mismatch", "invalid_model_file", "newer_model_file")


def decoded(content: bytes, expected: Any) -> Any:
    return msgspec.json.decode(content or b"null", type=expected)


@contextmanager
def reading_answer_of(location: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, OSError) as error:
        message = f"{location} did not answer as a HONAM server of this release does: {error}"
        raise UnavailableError("unexpected_response", message) from None


def error_of(response: httpx.Response) -> HonamError:
    error_class = ERROR_BY_STATUS.get(response.status_code, HonamError)
    try:
        error = response.json()["error"]
        if error["code"] in MODEL_FILE_CODES:
            error_class = ModelFileError
        raised = error_class(error["code"], error["message"], row=error.get("row"), feature=error.get("feature"))
        raised.rows = error.get("rows", [])
        return raised
    except (ValueError, KeyError, TypeError):
        answer = response.headers.get("location") or response.text
        message = f"The server answered {response.status_code} {response.reason_phrase}: {quoted(answer)}"
        return error_class("unexpected_response", message)
