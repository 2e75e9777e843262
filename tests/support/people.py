"""People who work through one server, each with a key of their own."""

from contextlib import ExitStack, contextmanager

from honam import Client
from tests.support.servers import Server

EVERYDAY = ["read", "reports", "predict", "audit"]
SCOPES_OF = {
    "dev": ["develop"],
    "ana": ["develop", "approve"],
    "ben": ["approve"],
    "cy": ["approve"],
    "boss": ["admin"],
}


@contextmanager
def team_of(registry):
    """Yields their clients by name, and the server as `server`."""
    with ExitStack() as stack:
        keys = {who: registry.keys.create(f"{who}-key", EVERYDAY + own, owner=who) for who, own in SCOPES_OF.items()}
        registry.checkpoint()  # which begins the log, as a server's sealer would
        server = stack.enter_context(Server(open=False))
        clients = {who: stack.enter_context(Client(server.url, key)) for who, key in keys.items()}
        yield type("Team", (), {**clients, "server": server})
