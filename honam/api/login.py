"""A person's login to one server: made in their browser, saved in their own folder, and renewed as it runs out."""

import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx
import msgspec
from pydantic import BaseModel

from honam import saved_keys
from honam.api.responses import decoded, error_of, reading_answer_of
from honam.api.sign_in import Attempt, Finish, Renewal, Start, Tokens
from honam.errors import AuthenticationError, InputError, UnavailableError, quoted
from honam.records.addresses import is_private_channel

WAIT_SECONDS, BROWSER_SECONDS = 20, 300
RENEW_AFTER = 0.8  # of a token's life


@dataclass(frozen=True)
class Saved:
    access_token: str
    refresh_token: str | None
    renew_at: float
    expires_at: float

    def due_refresh_token(self) -> str | None:
        return self.refresh_token if time.time() >= self.renew_at else None


class Login(httpx.Auth):
    """It is read for each request, so that processes share one refresh token, which a provider may allow only once."""

    def __init__(self, server: httpx.URL) -> None:
        self._url = str(server.copy_with(userinfo=b"")).rstrip("/")
        self._path = saved_keys.login_file(self._url)

    def exists(self) -> bool:
        return self._read() is not None

    def begin(self, port: int, show: Callable[[str], object], *, ask_again: bool = False) -> None:
        """`show` gets the provider's page, which sends the browser back to this `port` of loopback (RFC 8252)."""
        if not is_private_channel(self._url):
            raise InputError("invalid_url", "A login would cross the network unencrypted. Use the https:// address.")
        with _Receiver(port) as receiver:
            address = f"http://127.0.0.1:{receiver.server_port}/callback"
            attempt = self._post("start", Start(return_address=address, ask_again=ask_again), Attempt)
            code = receiver.code_for(attempt, show)
        self._save(self._post("finish", Finish(return_address=address, code=code, verifier=attempt.verifier), Tokens))

    def end(self) -> None:
        """The file goes first, so that it goes even if the provider cannot be told."""
        saved = self._read()
        self._path.unlink(missing_ok=True)
        if saved and saved.refresh_token:
            self._post("end", Renewal(refresh_token=saved.refresh_token), None)

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        saved = self._read()
        if saved and saved.due_refresh_token():
            saved = self._renewed()
        if not saved or time.time() >= saved.expires_at:
            raise AuthenticationError("invalid_token", f"Your login to {self._url} has ended. Run `honam login`.")
        request.headers["Authorization"] = f"Bearer {saved.access_token}"
        yield request

    def _renewed(self) -> Saved | None:
        from filelock import FileLock  # slow to import

        with FileLock(self._path.with_suffix(".lock")):
            saved = self._read()
            if not (saved and (refresh_token := saved.due_refresh_token())):  # another process was first
                return saved
            try:
                return self._save(self._post("renew", Renewal(refresh_token=refresh_token), Tokens))
            except AuthenticationError:
                return self._write(replace(saved, refresh_token=None))
            except UnavailableError:
                if time.time() >= saved.expires_at:
                    raise
                # It goes on with the token that it has, and does not wait for the provider at every request.
                return self._write(replace(saved, renew_at=(time.time() + saved.expires_at) / 2))

    def _read(self) -> Saved | None:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(saved_keys.read(self._path) or "", type=Saved)
        return None

    def _save(self, tokens: Tokens) -> Saved:
        now, life = time.time(), tokens.expires_in
        return self._write(Saved(tokens.access_token, tokens.refresh_token, now + life * RENEW_AFTER, now + life))

    def _write(self, saved: Saved) -> Saved:
        saved_keys.write(self._path, msgspec.json.encode(saved).decode())
        return saved

    def _post(self, step: str, body: BaseModel, expected: Any) -> Any:
        try:
            response = httpx.post(f"{self._url}/sign-in/{step}", json=body.model_dump(), timeout=WAIT_SECONDS)
        except httpx.TransportError as error:
            raise UnavailableError("server_unreachable", f"No answer from {self._url}: {error}") from error
        if not response.is_success:
            raise error_of(response)
        with reading_answer_of(self._url):
            return decoded(response.content, expected)


class _Receiver(ThreadingHTTPServer):
    """Waits for the browser to come back. It has threads, since a browser opens connections that it never uses."""

    def __init__(self, port: int) -> None:
        self.state, self.answers = "", SimpleQueue[dict[str, str]]()
        try:
            super().__init__(("127.0.0.1", port), _Callback)
        except OSError as error:
            message = f"The port {port} cannot be used: {error.strerror}. Give --port another that the provider allows."
            raise UnavailableError("port_unavailable", message) from None

    def code_for(self, attempt: Attempt, show: Callable[[str], object]) -> str:
        self.state = attempt.state
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        try:
            show(attempt.url)
            answer = self.answers.get(timeout=BROWSER_SECONDS)
        except Empty:
            raise AuthenticationError(
                "sign_in_refused", f"Nobody signed in within {BROWSER_SECONDS} seconds."
            ) from None
        finally:
            self.shutdown()
        if "code" not in answer:
            cause = quoted(answer.get("error_description") or answer.get("error"))
            raise AuthenticationError("sign_in_refused", f"The provider refused the sign-in: {cause}")
        return answer["code"]


class _Callback(BaseHTTPRequestHandler):
    server: _Receiver

    def do_GET(self) -> None:
        answer = dict(parse_qsl(urlsplit(self.path).query))
        if answer.get("state") != self.server.state:
            self.send_error(400, "This is not the sign-in that `honam login` began")
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"Close this tab, and go back to `honam login`.")
        self.server.answers.put(answer)

    def log_message(self, *_: Any) -> None:
        """The address holds the code."""
