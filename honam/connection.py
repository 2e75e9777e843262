"""Chooses between a server and the database."""

import os

from honam.api.base import Api

WAIT_SECONDS = 600  # a million outcomes, or a prune, take minutes


def connect(url: str | None = None, *, progress: bool = False) -> Api:
    """Open the registry as the `honam` command does, so that one script serves a laptop and an organisation.

    Args:
        url: A server's address. The default is `HONAM_URL`. Its key is `HONAM_API_KEY`.
        progress: As for `Client`.

    Returns:
        A `Client` that waits up to ten minutes for an answer, or with no address a `Registry`. A server that cannot be
        reached is an error, and never a reason to open a database.

    Examples:
        >>> import honam
        >>> with honam.connect() as registry:
        ...     registry.models().items
        []
    """
    if url is None and not os.environ.get("HONAM_URL"):
        from honam.lifecycle.registry import Registry  # imports SQLAlchemy

        return Registry()
    from honam.api.client import Client  # imports httpx

    return Client(url, timeout=WAIT_SECONDS, progress=progress)
