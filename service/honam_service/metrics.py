"""Prometheus metrics. With several workers, each writes to files in one folder, and any of them reports the sum."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from honam.errors import UnavailableError
from honam.records.rights import EVERY_MODEL, Caller
from honam.storage.alerts import count_open
from honam.storage.database import Database
from honam.storage.outbox import count_retrying
from honam.storage.schedule import completions
from honam.storage.snapshot import Snapshot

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
        rollout_rows = Counter(
            "honam_rollout_rows", "What became of rows in a rollout.", ["model", "kind"], registry=own
        )
        self.rollout_rows = cache(rollout_rows.labels)
        self._devices = Gauge(
            "honam_device", "1 for the device that serves.", ["device"], multiprocess_mode="mostrecent", registry=own
        )
        self.gpu_rows = cache(gpu_rows.labels)
        self.requests = cache(requests.labels)
        self.seconds = cache(seconds.labels)
        self.rows = cache(rows.labels)
        self.warnings = cache(warnings.labels)
        self.records = cache(records.labels)

    def exposition(self, device: str, caller: Caller, shared: Iterable[Metric]) -> bytes:
        """In Prometheus's text format, without the series of others' models.

        Args:
            device: The one that serves now.
            shared: Those of the whole registry.
        """
        for each in ("cpu", "cuda"):
            self._devices.labels(each).set(each == device)
        registry = self._registry
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            registry = CollectorRegistry()
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(_Visible([*registry.collect(), *shared], caller))


def registry_metrics(database: Database, snapshot: Snapshot) -> list[Metric]:
    """Every server gives the same figures for these. A registry that cannot be reached gives none."""
    open_alerts = GaugeMetricFamily("honam_open_alerts", "Alerts that are not acknowledged.", labels=["model", "kind"])
    checks = GaugeMetricFamily(
        "honam_check_completed_timestamp_seconds", "When a check last ran through.", labels=["check"]
    )
    canaries = GaugeMetricFamily("honam_canary_percent", "A challenger's share. 0 for a shadow.", labels=["model"])
    waiting = GaugeMetricFamily("honam_webhook_retrying", "Messages that the webhook has not taken yet.")
    for rollout in snapshot.rollouts.values():
        canaries.add_metric([rollout.challenger], rollout.percent or 0)
    with suppress(UnavailableError), database.transaction() as connection:
        for (name, kind), count in count_open(connection).items():
            open_alerts.add_metric([name or EVERY_MODEL, kind], count)
        for name, time in completions(connection).items():
            checks.add_metric([name], time.timestamp())
        waiting.add_metric([], count_retrying(connection))
    return [open_alerts, checks, canaries, waiting]


class _Visible(NamedTuple):
    metrics: list[Metric]
    caller: Caller

    def collect(self) -> Iterator[Metric]:
        for metric in self.metrics:
            metric.samples = [each for each in metric.samples if self._may_see(each.labels.get("model"))]
            yield metric

    def _may_see(self, model_id: str | None) -> bool:
        return model_id is None or self.caller.may("metrics", model_id.partition("@")[0])
