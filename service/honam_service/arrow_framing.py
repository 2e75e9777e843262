"""Checks an Arrow IPC stream's messages before Arrow reads them, since Arrow puts no limit on what it allocates.

A compressed buffer states any size that it likes. The metadata is a FlatBuffer, in which a thousand fields can point at
one long name, and Arrow copies it for each. The slots below are those of the format's `Message.fbs` and `Schema.fbs`.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from honam.errors import InputError, LimitError

MAX_MESSAGES, MAX_ENTRIES = 10_000, 100_000
CONTINUATION, FILE_MAGIC = b"\xff\xff\xff\xff", b"ARROW1"
VERSION_5 = 4
SCHEMA, DICTIONARY_BATCH, RECORD_BATCH = 1, 2, 3
TIMESTAMP = 10

MESSAGE_VERSION, MESSAGE_KIND, MESSAGE_HEADER, MESSAGE_BODY_LENGTH, MESSAGE_METADATA = range(5)
SCHEMA_FIELDS, SCHEMA_METADATA = 1, 2
FIELD_NAME, FIELD_KIND, FIELD_TYPE, FIELD_CHILDREN, FIELD_METADATA = 0, 2, 3, 5, 6
ENTRY_KEY, ENTRY_VALUE = 0, 1
TIMESTAMP_ZONE = DICTIONARY_DATA = 1
BATCH_COMPRESSION = 3


def invalid_stream(cause: str) -> InputError:
    return InputError("invalid_arrow", f"The body is not a usable Arrow stream: {cause}")


class _Table(NamedTuple):
    """A FlatBuffer's table, which starts `at` a place in `data`."""

    data: memoryview
    at: int

    def _read(self, form: str, place: int) -> int:
        if place < 0:
            raise struct.error
        return int(struct.unpack_from(f"<{form}", self.data, place)[0])

    def _place(self, slot: int) -> int | None:
        layout = self.at - self._read("i", self.at)
        entry = 4 + 2 * slot
        offset = self._read("H", layout + entry) if entry < self._read("H", layout) else 0
        return self.at + offset if offset else None

    def _target(self, slot: int) -> int | None:
        place = self._place(slot)
        return None if place is None else place + self._read("I", place)

    def number(self, slot: int, form: str) -> int:
        place = self._place(slot)
        return 0 if place is None else self._read(form, place)

    def table(self, slot: int) -> "_Table":
        if (target := self._target(slot)) is None:
            raise struct.error
        return _Table(self.data, target)

    def has(self, slot: int) -> bool:
        return self._place(slot) is not None

    def length(self, slot: int) -> int:
        """Of a text or a list."""
        target = self._target(slot)
        return 0 if target is None else self._read("I", target)

    def tables(self, slot: int) -> Iterator["_Table"]:
        first = (self._target(slot) or 0) + 4
        for place in range(first, first + 4 * self.length(slot), 4):
            yield _Table(self.data, place + self._read("I", place))


def check_framing(body: bytes) -> None:
    """Raises unless it is one whole stream of flat, uncompressed columns, whose names are no longer than itself."""
    if body.startswith(FILE_MAGIC):
        raise invalid_stream("it is in the file format. Write the stream format.")
    text_bytes = 0
    try:
        lengths = (length for message in _messages(memoryview(body)) for length in _text_lengths(message))
        for entries, length in enumerate(lengths):
            text_bytes += length
            if entries == MAX_ENTRIES:
                message = f"The stream is past the limit of {MAX_ENTRIES:,} columns and entries of metadata."
                raise LimitError("limit_exceeded", message)
            if text_bytes > len(body):
                raise struct.error
    except struct.error:
        raise invalid_stream("it is damaged, or cut short.") from None


def _messages(body: memoryview) -> Iterator[_Table]:
    place = 0
    for _ in range(MAX_MESSAGES + 1):
        if place == len(body):  # the mark at the end is optional
            return
        mark, size = struct.unpack_from("<4sI", body, place)
        if mark != CONTINUATION:
            raise invalid_stream("a message does not start as one should.")
        if size == 0:
            if place + 8 < len(body):
                raise invalid_stream("there is more after its end.")
            return
        data = body[place + 8 : place + 8 + size]
        message = _Table(data, struct.unpack_from("<I", data)[0])
        place += 8 + size + message.number(MESSAGE_BODY_LENGTH, "Q")
        if place > len(body):
            raise struct.error
        yield message
    raise LimitError("limit_exceeded", f"The stream is past the limit of {MAX_MESSAGES:,} messages. Join its batches.")


def _text_lengths(message: _Table) -> Iterator[int]:
    """Of each column and each entry of metadata. It refuses a message of a kind that is not taken."""
    if message.number(MESSAGE_VERSION, "h") != VERSION_5:
        raise invalid_stream("it is not in version 5 of the format, which Arrow has written since 1.0.")
    yield from _entry_lengths(message, MESSAGE_METADATA)
    kind, header = message.number(MESSAGE_KIND, "B"), message.table(MESSAGE_HEADER)
    if kind == SCHEMA:
        yield from _entry_lengths(header, SCHEMA_METADATA)
        for field in header.tables(SCHEMA_FIELDS):
            if field.length(FIELD_CHILDREN):
                raise invalid_stream("a column is nested, as a list or a struct is. Each cell must be one value.")
            has_zone = field.number(FIELD_KIND, "B") == TIMESTAMP
            yield field.length(FIELD_NAME) + (field.table(FIELD_TYPE).length(TIMESTAMP_ZONE) if has_zone else 0)
            yield from _entry_lengths(field, FIELD_METADATA)
    elif kind not in (DICTIONARY_BATCH, RECORD_BATCH):
        raise invalid_stream("it holds something other than a table.")
    elif (header.table(DICTIONARY_DATA) if kind == DICTIONARY_BATCH else header).has(BATCH_COMPRESSION):
        raise invalid_stream("its buffers are compressed. Send them plain, and gzip the whole body if need be.")


def _entry_lengths(table: _Table, slot: int) -> Iterator[int]:
    return (entry.length(ENTRY_KEY) + entry.length(ENTRY_VALUE) for entry in table.tables(slot))
