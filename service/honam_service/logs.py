"""One JSON object a line, on standard error. No line holds a value that a caller sent for scoring."""

import logging
import sys
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import msgspec

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def write_line(level: str, message: str, fields: dict[str, Any]) -> None:
    """Called directly for each request, as the logging module would add a tenth to its cost."""
    line = {"time": datetime.now(UTC), "level": level, "message": message, "request_id": request_id.get(), **fields}
    with suppress(OSError):  # a full disk must not fail the request
        sys.stderr.write(msgspec.json.encode(line).decode() + "\n")


class JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = {"logger": record.name}
        if record.exc_info and record.exc_info[0]:
            # Without the exception's text, which may quote an input.
            fields |= {"error": record.exc_info[0].__name__, "traceback": traceback.format_tb(record.exc_info[2])}
        write_line(record.levelname.lower(), record.getMessage(), fields)


LOG_CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"()": "honam_service.logs.JsonHandler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {"uvicorn.error": {"level": "INFO"}},
}
