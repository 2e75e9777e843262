"""Cursor pages. A cursor is the last row's sort key, so a late page costs the same as the first."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec
from sqlalchemy import Connection

from honam.errors import InputError
from honam.records.ids import NAME
from honam.records.pages import Page

Item = TypeVar("Item")

CursorNumber = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
CursorName = Annotated[str, msgspec.Meta(pattern=rf"\A{NAME.pattern}\Z")]


def fetch_page(
    connection: Connection, query: Any, *, limit: int, sort_key: Callable[[Any], Any], convert: Callable[[Any], Item]
) -> Page[Item]:
    """Run an ordered query for one page. One extra row is fetched, to learn whether another page follows."""
    rows = connection.execute(query.limit(limit + 1)).all()
    cursor = encode_cursor(sort_key(rows[limit - 1])) if len(rows) > limit else None
    return Page([convert(row) for row in rows[:limit]], cursor)


def encode_cursor(key: object) -> str:
    return urlsafe_b64encode(msgspec.json.encode(key)).decode()


def decode_cursor(cursor: str, key_type: Any) -> Any:
    """The sort key in a cursor. `key_type` must bound what it admits, as the value goes into a query."""
    try:
        return msgspec.json.decode(urlsafe_b64decode(cursor), type=key_type)
    except (ValueError, msgspec.DecodeError):
        raise InputError("invalid_cursor", "The cursor is not one that this list gave.") from None
