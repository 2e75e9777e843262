"""Puts off small chores until the event loop has run every request that is ready, and then does them together.

Under load this saves most of their system calls, and leaves the requests' code in the processor's caches meanwhile. A
request that is alone waits for nothing.
"""

import asyncio
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

Item = TypeVar("Item")

MAX_HELD_BYTES = 2**14  # a longer write goes at once, so that the transport's flow control sees it


class Batcher(Generic[Item]):
    """Calls `finish` with all the items that were added in one turn of the running loop."""

    def __init__(self, finish: Callable[[list[Item]], None]) -> None:
        self._finish, self._call_soon = finish, asyncio.get_running_loop().call_soon
        self._items: list[Item] = []

    def add(self, item: Item) -> None:
        if not self._items:
            self._call_soon(self.flush)
        self._items.append(item)

    def flush(self) -> None:
        items, self._items = self._items, []
        if items:
            self._finish(items)


class BatchedTransport:
    """Sends a response's head and body in one packet. uvicorn writes them apart, and each write wakes the client."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._writes = transport, Batcher(self._send)
        self.is_closing, self.flush = transport.is_closing, self._writes.flush

    def write(self, data: bytes) -> None:
        if len(data) <= MAX_HELD_BYTES:
            self._writes.add(data)
        else:
            self._writes.flush()
            self._transport.write(data)

    def close(self) -> None:
        self._writes.flush()
        self._transport.close()

    def _send(self, pieces: list[bytes]) -> None:
        if not self.is_closing():
            self._transport.write(b"".join(pieces))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class BatchedHttpProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]  # as uvicorn's own
        self._batched = BatchedTransport(transport)
        super().connection_made(cast(asyncio.Transport, self._batched))

    def eof_received(self) -> None:
        """A client may close its side once it has sent its request. The loop then closes the real transport."""
        self._batched.flush()
        super().eof_received()
