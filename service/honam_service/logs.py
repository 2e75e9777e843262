"""One JSON object a line, on standard error. No line holds a value that a caller sent for scoring."""

import logging
import sys
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import msgspec

ATOMIC_BYTES = 4000  # Linux may mix a write of over 4,096 bytes to a pipe with another worker's
_ENCODER = msgspec.json.Encoder()

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def write_lines(lines: list[dict[str, Any]]) -> None:
    """Called directly for requests, as the logging module would add a tenth to their cost."""
    text = _ENCODER.encode_lines(lines).decode()
    with suppress(OSError):  # a full disk must not fail the request
        while text:
            end = text.rfind("\n", 0, ATOMIC_BYTES) + 1 or text.index("\n") + 1
            sys.stderr.write(text[:end])
            text = text[end:]


class JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = {
            "time": datetime.now(UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "request_id": request_id.get(),
            "logger": record.name,
        }
        if record.exc_info and record.exc_info[0]:
            # Without the exception's text, which may quote an input.
            fields |= {"error": record.exc_info[0].__name__, "traceback": traceback.format_tb(record.exc_info[2])}
        write_lines([fields])


LOG_CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"()": "honam_service.logs.JsonHandler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {"uvicorn.error": {"level": "INFO"}},
}
