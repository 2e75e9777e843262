"""`Client`: sends each request to a server, and turns its answers and errors back into the library's."""

import hashlib
import os
import random
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any, cast
from urllib.parse import quote
from uuid import uuid4

import httpx
import msgspec

from honam import saved_keys
from honam.api.base import Api
from honam.api.decisions import ARROW_STREAM, ScoreRequest, ScoringFields
from honam.api.login import Login
from honam.api.operation import File, Operation, Result, to_json
from honam.api.parts import in_parts
from honam.api.responses import decoded, error_of, reading_answer_of
from honam.errors import ForbiddenError, InputError, UnavailableError
from honam.model.model import Model
from honam.records.ids import ModelId, checked_idempotency_key
from honam.schema.conversion import PlainRows, as_rows
from honam.schema.input_warnings import as_of_a_table
from honam.schema.json_rows import json_rows
from honam.scoring.predictions import Predictions
from honam.scoring.recourse.results import Recourse

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_SECONDS = 10
FIRST_PAUSE_SECONDS, MAX_PAUSE_SECONDS = 0.2, 5
MIN_ARROW_ROWS = 32  # fewer go sooner as JSON
PIECE_BYTES, LARGE_BYTES = 2**16, 2**20


class Client(Api):
    """A registry that is reached through its server, with a key or a login. It has a `Registry`'s methods.

    Any method also raises `AuthenticationError` if the key is missing, expired or revoked, `ForbiddenError` if it
    lacks the scope, and `LimitError` past the server's limits. Changes go in the history under the name of the key or
    of the person, so an `actor` is refused.

    `predict`, `explain` and `record_batch` are sent under an `Idempotency-Key`, and again if the server is busy or
    gives no answer. A table that is over its limits goes in parts, all to one version. Nothing else is retried.
    `predict` and `explain` send a table as Arrow.

    A client can be used on both sides of a fork. It can be pickled, and the pickle holds its key.

    Args:
        url: The server's address. The default is `HONAM_URL`, or else `http://127.0.0.1:8000`.
        api_key: A key from `honam keys create`, or an access token. The default is `HONAM_API_KEY`, or else your
            `honam login` to this server, or else, if you are running it here, the key that its first start saved.
        timeout: How many seconds to wait for the server.
        retries: How many more times to send a scoring request. The pauses double, from a fifth of a second.
        progress: Show a bar on standard error for an upload or a download of over 1 MiB, and for a long export.

    Raises:
        InputError: The address is not an HTTP one, or the key holds characters that no key has.

    Examples:
        With `honam demo` running:

        >>> from honam import Client
        >>> with Client() as client:  # doctest: +SKIP
        ...     variant = client.mask("credit", ["sex"], reason="Fair lending review")
        ...     client.promote(variant.id, alias="staging", reason="For testing").alias
        'staging'
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 60,
        retries: int = 5,
        progress: bool = False,
    ) -> None:
        address = checked_url((os.environ.get("HONAM_URL") or DEFAULT_URL) if url is None else url)
        key = (api_key or os.environ.get("HONAM_API_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("invalid_key", "The API key holds characters that no key has. Copy it again.")
        login = Login(address)
        auth = login if not key and login.exists() else None
        host = "127.0.0.1" if address.host == "localhost" else address.host
        saved = None if key or auth or address.scheme != "http" else saved_keys.key_of_server(host, address.port or 80)
        if saved:  # it goes to that very address, and through no proxy
            key, address = saved, address.copy_with(host=host)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        waits = httpx.Timeout(timeout, connect=CONNECT_SECONDS if timeout is None else min(timeout, CONNECT_SECONDS))
        self.location, self.progress = str(address.copy_with(userinfo=b"")), progress
        self._retries = retries
        self._connect = partial(
            httpx.Client, base_url=str(address), headers=headers, auth=auth, timeout=waits, trust_env=not saved
        )
        if address.scheme == "http":
            self._connect = partial(_without_certificates, self._connect)
        self._http_by_process = {os.getpid(): self._connect()}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_http_by_process": {}}

    @property
    def _http(self) -> httpx.Client:
        """This process's connections. On its parent's, a forked child could read the answer to another's request."""
        process = os.getpid()
        return self._http_by_process.get(process) or self._http_by_process.setdefault(process, self._connect())

    def close(self) -> None:
        self._http.close()

    def _model(self, model_id: str) -> Model:
        version = self.describe(model_id).id
        return replace(Model.from_bytes(self.exported(version).data), id=version, lineage=())

    def _score(self, request: ScoringFields[Result], idempotency_key: str | None = None) -> Result:
        key = uuid4().hex if idempotency_key is None else checked_idempotency_key(idempotency_key)
        return in_parts(request, key, self._run_with_retries)

    def _run_with_retries(self, request: Operation[Result], idempotency_key: str) -> Result:
        for attempt in range(self._retries):
            with suppress(UnavailableError):
                return self._run(request, None, idempotency_key)
            # At random, so that the callers who lost one server do not all come back at once.
            time.sleep(
                min(FIRST_PAUSE_SECONDS * 2**attempt, MAX_PAUSE_SECONDS) * (1 + random.SystemRandom().random()) / 1.5
            )
        return self._run(request, None, idempotency_key)

    def _run(self, request: Operation[Result], actor: str | None = None, idempotency_key: str | None = None) -> Result:
        if actor is not None:
            raise ForbiddenError("actor_is_the_key", "Through a server the history names the key, so give no actor.")
        fields = {field.alias or name: getattr(request, name) for name, field in type(request).model_fields.items()}
        fields = {name: value for name, value in fields.items() if value is not None}
        index = None
        if request.rows_field in fields and not request.streams_rows:
            fields[request.rows_field] = rows = as_rows(fields[request.rows_field])
            index = None if isinstance(rows, list) else rows.index
        with ExitStack() as stack:
            media_type, content = self._send(request, fields, idempotency_key, stack)
        expected = request.result_type()
        if expected is File:
            return cast(Result, File(content))
        with reading_answer_of(self.location):
            if media_type == ARROW_STREAM:
                from honam.scoring.arrow_results import from_arrow  # imports pandas

                result = from_arrow(content, index)
            elif expected is Predictions:
                result = Predictions.from_dict(msgspec.json.decode(content), index)
            else:
                result = decoded(content, expected)
        if index is not None and isinstance(result, Predictions | Recourse):
            result.warnings[:] = as_of_a_table(result.warnings)
        return cast(Result, result)

    def _send(
        self, request: Operation[Any], fields: dict[str, Any], key: str | None, stack: ExitStack
    ) -> tuple[str | None, bytes]:
        """The answer's media type and content."""
        in_path = {name: quote(str(fields.pop(name)), safe="@") for name in request.path_fields()}
        method, path = request.methods()[-1], request.path().format(**in_path)
        is_query = method in ("GET", "DELETE")
        parts = {"params": msgspec.to_builtins(fields)} if is_query else self._body(request, fields, stack)
        if key:
            parts["headers"]["Idempotency-Key"] = key
        try:
            with self._http.stream(method, path, **parts) as response:
                if response.is_success:
                    # A response is in a reference cycle, so a body that it held would wait for the garbage collector.
                    size = int(response.headers.get("content-length", 0))
                    content = b"".join(self._shown(response.iter_bytes(), size, "Downloading"))
                    return response.headers.get("content-type"), content
                response.read()
        except httpx.InvalidURL as error:
            raise InputError("invalid_request", f"The request does not fit in an address: {error}") from None
        except httpx.TransportError as error:
            message = f"No answer from {self.location}: {str(error).rstrip('.')}."
            was_sent = isinstance(error, httpx.ReadTimeout | httpx.ReadError | httpx.RemoteProtocolError)
            if was_sent and method != "GET" and not key:
                message += " It may have carried out the request, so check before you send it again."
            raise UnavailableError("server_unreachable", message) from error
        raise error_of(response)

    def _body(self, request: Operation[Any], fields: dict[str, Any], stack: ExitStack) -> dict[str, Any]:
        """httpx's keywords."""
        if request.streams_rows:
            rows = fields.pop(str(request.rows_field))
            lines = (to_json(line) + b"\n" for line in chain([fields], rows))
            return self._upload(request, lines, "application/jsonl", stack)
        if isinstance(request, ScoreRequest) and (as_arrow := _as_arrow(fields)):
            return as_arrow
        if request.rows_field in fields:
            fields[request.rows_field] = json_rows(fields[request.rows_field])[0]
        files = {name: fields.pop(name) for name in request.files if name in fields}
        body = to_json(fields)
        if not request.is_upload:
            return {"content": body, "headers": {"Content-Type": "application/json"}}
        if files:
            form = httpx.Request("POST", "/", files={"request": body, **{n: BytesIO(f) for n, f in files.items()}})
            return self._upload(request, cast(Iterable[bytes], form.stream), form.headers["Content-Type"], stack)
        return self._upload(request, [body], "application/json", stack)

    def _upload(
        self, request: Operation[Any], body: Iterable[bytes], media_type: str, stack: ExitStack
    ) -> dict[str, Any]:
        """By way of a temporary file, since its length and its digest (RFC 9530) are sent first."""
        file = stack.enter_context(SpooledTemporaryFile(LARGE_BYTES))  # noqa: SIM115  # the stack closes it
        for piece in body:
            file.write(piece)
        size, _ = file.tell(), file.seek(0)
        digest = b64encode(hashlib.file_digest(file, "sha256").digest()).decode()
        if size > LARGE_BYTES and request.scope:  # a refusal would not be read until all was sent
            self.require_scope(request.scope, *[ModelId.parse(each).name for each in request.model_ids()[:1]])
        file.seek(0)
        headers = {"Content-Type": media_type, "Content-Length": str(size), "Content-Digest": f"sha-256=:{digest}:"}
        return {
            "content": self._shown(iter(partial(file.read, PIECE_BYTES), b""), size, "Uploading"),
            "headers": headers,
        }

    def _shown(self, pieces: Iterable[bytes], size: int, label: str) -> Iterator[bytes]:
        if not (self.progress and size > LARGE_BYTES):
            yield from pieces
            return
        from tqdm import tqdm  # slow to import

        with tqdm(desc=label, total=size, unit="B", unit_scale=True) as bar:
            for piece in pieces:
                bar.update(len(piece))
                yield piece


def _as_arrow(fields: dict[str, Any]) -> dict[str, Any] | None:
    """httpx's keywords for a scoring request whose rows go as columns, or None if they had better go as JSON."""
    rows: PlainRows = fields["rows"]
    if isinstance(rows, list) or len(rows) < MIN_ARROW_ROWS:
        return None
    from honam.schema.arrow_rows import arrow_rows  # imports pandas

    options = {name: value for name, value in fields.items() if name not in ("rows", "ids")}
    headers = {"Content-Type": ARROW_STREAM, "Accept": f"{ARROW_STREAM}, application/json"}
    content = arrow_rows(rows, fields.get("ids"))
    return {"content": content, "params": options, "headers": headers} if content else None


def _without_certificates(connect: Callable[..., httpx.Client]) -> httpx.Client:
    """Loading them takes longer than most requests. This context trusts nobody, so it can never weaken a check."""
    return connect(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def checked_url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(text.strip())).scheme in ("http", "https") and url.host:
            return url
    # It is not quoted, since a database's address that was put here by mistake holds a password.
    raise InputError("invalid_url", f"The server's address starts with http:// or https://, as {DEFAULT_URL} does.")
