"""Counts and logs the requests that have been answered."""

from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

from honam_service import logs
from honam_service.batching import Batcher
from honam_service.metrics import Metrics

UNLOGGED_ROUTES = frozenset(
    {"/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready", "/ping", "/health", "/metrics"}
)


class Answered(NamedTuple):
    method: str
    route: str
    """Its template, since a path can hold a caller's id and is unbounded."""
    status: int
    seconds: float
    request_id: str
    key_name: str | None


class RequestLog(Batcher[Answered]):
    def __init__(self, metrics: Metrics, is_written: bool) -> None:
        super().__init__(self._record)
        self._metrics, self._is_written = metrics, is_written

    def _record(self, requests: list[Answered]) -> None:
        for labels, count in Counter(request[:3] for request in requests).items():
            self._metrics.requests(*labels).inc(count)
        for request in requests:
            self._metrics.seconds(request.route).observe(request.seconds)
        if self._is_written:
            now = datetime.now(UTC)
            logs.write_lines([_line(request, now) for request in requests if request.route not in UNLOGGED_ROUTES])


def _line(request: Answered, now: datetime) -> dict[str, object]:
    return {
        "time": now,
        "level": "info",
        "message": "request",
        "request_id": request.request_id,
        "method": request.method,
        "route": request.route,
        "status": request.status,
        "ms": round(request.seconds * 1000, 2),
        "key": request.key_name,
    }
