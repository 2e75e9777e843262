"""Reads a request's body within the limit, and writes JSON answers."""

import asyncio
import codecs
import zlib
from typing import Any

import msgspec
from starlette.responses import Response
from starlette.types import Receive

from honam.errors import InputError, LimitError, quoted
from honam_service import json_pieces
from honam_service.deadlines import Deadlines
from honam_service.settings import Settings
from honam_service.workload import MEDIUM_BYTES

NO_STORE = {"Cache-Control": "no-store"}  # for an answer that can hold a secret, or be about one person


async def read_body(receive: Receive, settings: Settings, uploads: Deadlines) -> bytes:
    """Read a request's whole body, within the limits on its size and on the upload's time."""
    try:
        return await uploads.limit(_read_chunks(receive, settings))
    except TimeoutError:
        cause = f"The upload is past the limit of {uploads.seconds:g} seconds (HONAM_MAX_UPLOAD_SECONDS)."
        raise LimitError("limit_exceeded", cause) from None


async def _read_chunks(receive: Receive, settings: Settings) -> bytes:
    chunks, size = [], 0
    while (message := await receive())["type"] == "http.request":
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        settings.enforce("max_body_bytes", size, "bytes")
        if not message.get("more_body"):
            # Joining megabytes takes milliseconds, and releases the GIL.
            return b"".join(chunks) if size <= MEDIUM_BYTES else await asyncio.to_thread(b"".join, chunks)
    raise InputError("incomplete_body", "The upload was abandoned.")


def decompress(body: bytes, encoding: str, settings: Settings, limit: str = "max_body_bytes") -> bytes:
    if encoding.lower() not in ("gzip", "deflate"):
        raise InputError("invalid_encoding", f"The body may be gzip or deflate, not {quoted(encoding)}.")
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # accepts a gzip or a zlib header
    try:
        plain = stream.decompress(body, getattr(settings, limit) + 1)
    except zlib.error as error:
        raise InputError("invalid_encoding", f"The body cannot be decompressed: {error}") from None
    settings.enforce(limit, len(plain), "or more bytes after decompression")
    if not stream.eof or stream.unused_data:
        raise InputError("invalid_encoding", "The body is not one whole compressed stream.")
    return plain


def refuse_excess_cells(body: bytes, settings: Settings, separators: bytes = b",[{") -> None:
    """Count cells by their separators, before parsing: three bytes such as `{},` become a hundred in memory."""
    if len(body) > settings.max_cells:
        starts, size = range(0, len(body), json_pieces.PIECE_BYTES), json_pieces.PIECE_BYTES  # `count` holds the GIL
        cells = sum(body.count(mark, start, start + size) for start in starts for mark in separators)
        settings.enforce("max_cells", cells, "cells")


def parse_json(body: bytes, settings: Settings) -> Any:
    """Parse a JSON body within the limits.

    Bare NaN is read, as pandas users send it for a missing value. A repeated key is refused, as either may be meant.
    """
    refuse_excess_cells(body, settings)
    try:
        return json_pieces.parse(body.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        code = "duplicate_column" if "duplicate key" in str(error) else "invalid_json"
        raise InputError(code, f"The body is not usable JSON: {str(error)[:300]}") from None


class JsonResponse(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(content)


class EncodedJsonResponse(Response):
    """A 200 with JSON that is encoded already. It skips `Response`'s general handling of headers."""

    def __init__(self, body: bytes) -> None:
        self.status_code, self.body, self.background = 200, body, None
        self.raw_headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]
