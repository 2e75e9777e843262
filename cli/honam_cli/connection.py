"""Where a command's registry is: behind the server of `--url` or `HONAM_URL`, or else in the database."""

import os
from contextvars import ContextVar
from typing import TYPE_CHECKING

import honam

if TYPE_CHECKING:
    from honam.api.base import Api

URL_FLAG: ContextVar[str | None] = ContextVar("url", default=None)


def server_url() -> str | None:
    return URL_FLAG.get() or os.environ.get("HONAM_URL")


def connect() -> "Api":
    return honam.connect(URL_FLAG.get(), progress=True)
