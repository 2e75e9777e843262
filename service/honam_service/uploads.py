"""Receives an upload: a body that may be too large to hold in memory while it waits its turn."""

import asyncio
import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header
from starlette.requests import Request

from honam.api.operation import Operation
from honam.errors import InputError, LimitError, UnavailableError, quoted
from honam_service.bodies import decompress, parse_json
from honam_service.settings import Settings

PIECE_BYTES, MAX_LINE_BYTES = 2**20, 2**16
ENDINGS = re.compile(r"(?:\.\w{1,12}){1,2}\Z", re.ASCII)  # as in .csv.gz
SHA256_DIGEST = re.compile(r"sha-256=:([^:]*):")  # in a Content-Digest header (RFC 9530)


async def receive_upload(request: Request, file: IO[bytes], settings: Settings) -> None:
    """Copy the body to a file, within the limits. It must match its digest, if it has one."""
    digest = hashlib.sha256()
    while True:
        try:
            message = await asyncio.wait_for(request.receive(), settings.max_upload_seconds)
        except TimeoutError:
            cause = f"The upload stalled for {settings.max_upload_seconds:g} seconds (HONAM_MAX_UPLOAD_SECONDS)."
            raise LimitError("limit_exceeded", cause) from None
        if message["type"] != "http.request":
            raise InputError("incomplete_body", "The upload was abandoned.")
        chunk = message.get("body", b"")
        settings.enforce("max_upload_bytes", file.tell() + len(chunk), "or more bytes")
        digest.update(chunk)
        try:
            await asyncio.to_thread(file.write, chunk)
        except OSError as error:
            raise _no_room(error) from None
        if not message.get("more_body"):
            break
    stated = SHA256_DIGEST.search(request.headers.get("content-digest", ""))
    if stated and stated[1] != b64encode(digest.digest()).decode():
        raise InputError("damaged_upload", "The upload was damaged or cut on its way, so nothing was stored.")


def read_upload(request: Request, file: IO[bytes], operation: type[Operation[Any]], settings: Settings) -> Any:
    """The request's fields: its JSON, or its files and the JSON of the part `request`, or JSON Lines."""
    file.seek(0)
    if (encoding := request.headers.get("content-encoding", "identity")) != "identity":
        file = BytesIO(decompress(file.read(), encoding, settings, limit="max_upload_bytes"))
    if operation.streams_rows and request.headers.get("content-type", "").startswith("application/jsonl"):
        lines = _lines(file, operation.row_limit, settings)
        document: Any = next(lines, {})
        return document | {operation.rows_field: lines} if isinstance(document, dict) else document
    if not operation.files:
        return parse_json(file.read() or b"{}", settings)
    parts = _parts(file, request.headers.get("content-type", ""), [*operation.files, "request"], settings)
    document = parse_json(parts.pop("request", b"{}"), settings)
    return document | parts if isinstance(document, dict) else document


@contextmanager
def saved_privately(content: bytes, name: str) -> Iterator[Path]:
    """In a folder that only the server's user can open. Of `name` it keeps the endings, which tell the format."""
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(TemporaryDirectory(prefix="honam-upload-"))
            path = Path(folder, "upload" + "".join(ENDINGS.findall(name)[:1]))
            path.write_bytes(content)
        except OSError as error:
            raise _no_room(error) from None
        yield path


def _no_room(error: OSError) -> UnavailableError:
    return UnavailableError("no_room", f"The server cannot hold the upload in its temporary folder: {error.strerror}.")


def _lines(file: IO[bytes], row_limit: str, settings: Settings) -> Iterator[Any]:
    """Each line's JSON object. The first is not a row."""
    for rows, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b"")):
        settings.enforce(row_limit, rows, "or more rows")
        if len(line) > MAX_LINE_BYTES:
            raise LimitError("limit_exceeded", f"Line {rows + 1} is past the limit of {MAX_LINE_BYTES:,} bytes.")
        if line.strip():
            if not isinstance(document := parse_json(line, settings), dict):
                raise InputError("invalid_json", f"Line {rows + 1} is not a JSON object.")
            yield document


def _parts(body: IO[bytes], content_type: str, known: list[str], settings: Settings) -> dict[str, bytes]:
    parts: dict[str, bytes] = {}
    endings: list[bool] = []

    def add(field_name: bytes | None, content: bytes) -> None:
        name = (field_name or b"").decode(errors="replace")
        if name not in known or name in parts:
            raise InputError("invalid_upload", f"An upload has each of {known} once at most; got {quoted(name)}.")
        parts[name] = content

    def add_field(part: Field) -> None:
        add(part.field_name, part.value or b"")

    def add_file(part: File) -> None:
        add(part.field_name, cast(BytesIO, part.file_object).getvalue())  # which copies nothing

    media_type, options = parse_options_header(content_type)
    if media_type.lower() != b"multipart/form-data":
        raise InputError("invalid_upload", f"Send multipart/form-data, as `curl -F {known[0]}=@FILE` does.")
    try:
        parser = FormParser(
            "multipart/form-data",
            add_field,
            add_file,
            on_end=lambda: endings.append(True),
            boundary=options.get(b"boundary"),
            config={"MAX_MEMORY_FILE_SIZE": settings.max_upload_bytes},
        )
        while piece := body.read(PIECE_BYTES):
            parser.write(piece)
    except FormParserError as error:
        raise InputError(
            "damaged_upload", f"The upload is damaged, so nothing was stored: {quoted(str(error))}"
        ) from None
    if not endings:  # the parser would pass over a part that was cut
        raise InputError("damaged_upload", "The upload was cut short, so nothing was stored.")
    return parts
