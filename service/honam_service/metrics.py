"""Prometheus metrics. With several workers, each writes to files in one folder, and any of them reports the sum."""

import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from honam.records.rights import Caller

BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    """Each attribute takes its labels' values, and gives the series."""

    def __init__(self) -> None:
        own = CollectorRegistry()
        self._registry = own
        requests = Counter("honam_requests", "Requests answered.", ["method", "route", "status"], registry=own)
        seconds = Histogram("honam_request_seconds", "Time to answer.", ["route"], buckets=BUCKETS, registry=own)
        rows = Counter("honam_rows", "Rows scored.", ["model", "source"], registry=own)
        warnings = Counter("honam_input_warnings", "Warnings that responses listed.", ["model", "code"], registry=own)
        records = Counter("honam_audit_records", "Records committed.", ["model"], registry=own)
        gpu_rows = Counter("honam_gpu_rows", "Rows scored on the GPU.", ["model", "backend"], registry=own)
        self._devices = Gauge(
            "honam_device", "1 for the device that serves.", ["device"], multiprocess_mode="mostrecent", registry=own
        )
        self.gpu_rows = cache(gpu_rows.labels)
        self.requests = cache(requests.labels)
        self.seconds = cache(seconds.labels)
        self.rows = cache(rows.labels)
        self.warnings = cache(warnings.labels)
        self.records = cache(records.labels)

    def exposition(self, device: str, caller: Caller) -> bytes:
        """In Prometheus's text format, without the series of others' models. `device` is the one that serves now."""
        for each in ("cpu", "cuda"):
            self._devices.labels(each).set(each == device)
        registry = self._registry
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            registry = CollectorRegistry()
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(_Visible(registry, caller))


class _Visible(NamedTuple):
    registry: CollectorRegistry
    caller: Caller

    def collect(self) -> Iterator[Metric]:
        for metric in self.registry.collect():
            metric.samples = [each for each in metric.samples if self._may_see(each.labels.get("model"))]
            yield metric

    def _may_see(self, model_id: str | None) -> bool:
        return model_id is None or self.caller.may("metrics", model_id.partition("@")[0])
