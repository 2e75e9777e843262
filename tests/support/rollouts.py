"""Traffic for rollouts and checks, and a webhook's receiver."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from standardwebhooks import Webhook

from honam.schema.json_rows import json_rows
from honam.storage import alerts
from honam_training.simulated import simulated_credit

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
AGAINST_WOMEN = [{"op": "shift", "feature": "sex", "level": "female", "value": 1.5}]


def applications(count, seed=1, *, debt_growth=1.0):
    """Rows as JSON, their ids, and their outcomes."""
    table = simulated_credit(count, seed=seed)
    table["debt_ratio"] = (table["debt_ratio"] * debt_growth).clip(upper=0.95)
    ids = [f"person-{seed}-{row}" for row in range(count)]
    outcomes = [{"id": each, "outcome": outcome} for each, outcome in zip(ids, table.pop("outcome"), strict=True)]
    return json_rows(table)[0], ids, outcomes


def raise_alert(registry, name):
    with registry.database.change() as connection:
        return alerts.raise_alert(connection, "drift", name, alerts.Finding("Planted.", f"{name}@1"))


@contextmanager
def receiver(failures=0):
    """On loopback. It checks each signature, answers 503 that many times, and keeps the `messages` that it took."""
    seen = SimpleNamespace(messages=[], attempts=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = Webhook(SECRET).verify(self.rfile.read(int(self.headers["content-length"])), dict(self.headers))
            seen.attempts.append(self.headers["webhook-id"])
            is_taken = len(seen.attempts) > failures
            seen.messages += [message] * is_taken
            self.send_response(204 if is_taken else 503)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        seen.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield seen
        server.shutdown()
