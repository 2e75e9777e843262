"""Parses a large JSON document a piece at a time.

The parser holds the GIL for a whole call, so one body of megabytes would stall every other request for as long as it
takes. The places to cut are found by a compiled loop, which releases the GIL, and the parser still checks every byte.
"""

from typing import Any

import jiter
import numpy as np

from honam.arrays import Ints
from honam.kernels.compiler import compiled

PIECE_BYTES = 2**17
MAX_DEPTH = 4  # every protocol has its rows above this
QUOTE, BACKSLASH, COMMA, COLON = b'"\\,:'
OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT = b"[]{}"
WHITESPACE, MAX_SPACES = b" \t\n\r", 256


def parse(document: bytes) -> Any:
    """Bare NaN is read, and a repeated key is refused. Raises the parser's `ValueError`."""
    if len(document) > PIECE_BYTES:
        try:
            return _parse_pieces(memoryview(document), depth=0)
        except ValueError:
            pass  # the message should give its line and column in the whole document
    return _parse_whole(document)


def _parse_whole(document: bytes) -> Any:
    return jiter.from_json(document, catch_duplicate_keys=True, cache_mode="keys")


def _parse_pieces(document: memoryview, depth: int) -> Any:
    """It takes a view, as even copying megabytes holds the GIL for milliseconds."""
    document = _without_outer_spaces(document)
    opening, closing = bytes(document[:1]), bytes(document[-1:])
    if len(document) <= PIECE_BYTES or depth == MAX_DEPTH or opening + closing not in (b"[]", b"{}"):
        return _parse_whole(bytes(document))
    whole: Any = [] if opening == b"[" else {}
    for start, colon, end in _pieces(np.frombuffer(document, np.uint8), PIECE_BYTES).tolist():
        if end - start <= PIECE_BYTES:
            part = _parse_whole(opening + document[start:end] + closing)
        elif opening == b"[":
            part = [_parse_pieces(document[start:end], depth + 1)]
        else:
            (key,) = _parse_whole(opening + document[start : colon + 1] + b"0}")
            part = {key: _parse_pieces(document[colon + 1 : end], depth + 1)}
        expected = len(whole) + len(part)
        if isinstance(whole, list):
            whole += part
        else:
            whole |= part
        if not part or len(whole) != expected:
            raise ValueError("a stray comma or a repeated key")
    return whole


def _without_outer_spaces(document: memoryview) -> memoryview:
    """Only the usual few are dropped. A value with more is parsed whole."""
    head, tail = bytes(document[:MAX_SPACES]), bytes(document[-MAX_SPACES:])
    return document[len(head) - len(head.lstrip(WHITESPACE)) : len(document) - len(tail) + len(tail.rstrip(WHITESPACE))]


@compiled
def _pieces(document: Ints, size: int) -> Ints:
    """Cuts a list or an object at its own commas, into runs of up to `size` bytes, or else single longer members.

    Returns [pieces, 3]: where each starts, its last colon outside any nested value, and where it ends.
    """
    pieces = np.empty((2 * len(document) // size + 2, 3), np.int64)
    count = depth = 0
    start = member = colon = 1
    is_in_text = is_escaped = False
    for at in range(1, len(document)):
        byte, is_last = document[at], at == len(document) - 1
        if is_last or (byte == COMMA and depth == 0 and not is_in_text):
            if at - start > size and member > start:
                pieces[count] = start, start, member - 1
                count, start = count + 1, member
            if at - start > size or is_last:
                pieces[count] = start, max(colon, start), at
                count, start = count + 1, at + 1
            member = at + 1
        elif is_in_text:
            is_in_text = is_escaped or byte != QUOTE
            is_escaped = byte == BACKSLASH and not is_escaped
        elif byte == QUOTE:
            is_in_text = True
        elif byte == COLON and depth == 0:
            colon = at
        elif byte in (OPEN_LIST, OPEN_OBJECT):
            depth += 1
        elif byte in (CLOSE_LIST, CLOSE_OBJECT):
            depth -= 1
    return pieces[:count]
