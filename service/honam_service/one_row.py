"""The commonest request, one row in JSON, with all that does not depend on the row settled by the first of its kind.

Nothing is decided here. A request is remembered only once the general path has checked and answered it, and only for
as long as its caller and the registry stay as they were. Tests hold the two paths equal.
"""

from collections import Counter
from typing import Any, NamedTuple

import msgspec
from prometheus_client import Counter as Series
from starlette.responses import Response

from honam.api.operation import MAX_ID_CHARACTERS
from honam.errors import InputError
from honam.lifecycle.scoring import ScoringRequest
from honam.records.ids import ModelId
from honam.records.rights import Caller
from honam.scoring.predictions import to_json
from honam.storage.snapshot import Snapshot
from honam.storage.traffic import REQUESTS, Tallied
from honam_service.bodies import EncodedJsonResponse
from honam_service.metrics import Metrics
from honam_service.model_cache import ModelCache
from honam_service.registry_cache import RegistryCache
from honam_service.workload import size_of_batch

MAX_KINDS, MAX_OPTION_BYTES = 1000, 1000

Kind = tuple[str, str, bytes]
"""A request's route, its caller's name, and its model and options as JSON."""

_encode = msgspec.json.Encoder().encode


class Settled(NamedTuple):
    caller: Caller
    snapshot: Snapshot
    scoring: ScoringRequest
    """With no rows."""
    version: ModelId | None
    """The one that scores it, if there is no more to do than that: no record, no rollout, and no wait for a thread."""
    rows_scored: Series
    requests: Tallied


def kind_of(path: str, caller: Caller, document: Any) -> Kind | None:
    """None unless the document has one row, and any id that the general path would take."""
    if type(document) is not dict:
        return None
    options = document.copy()
    rows, ids = options.pop("rows", None), options.pop("ids", None)
    if not (type(rows) is list and len(rows) == 1 and type(rows[0]) is dict):
        return None
    if ids is not None:
        if type(ids) is not list or len(ids) != 1:
            return None
        if not (type(ids[0]) is int or (type(ids[0]) is str and len(ids[0]) <= MAX_ID_CHARACTERS)):
            return None
    return path, caller.actor.name, _encode(options)


class OneRowPath:
    def __init__(
        self, registry_cache: RegistryCache, models: ModelCache, metrics: Metrics, counts: Counter[Tallied]
    ) -> None:
        self._registry_cache, self._models, self._metrics, self._counts = registry_cache, models, metrics, counts
        self._settled: dict[Kind, Settled] = {}

    def settled(self, kind: Kind, caller: Caller) -> Settled | None:
        found = self._settled.get(kind)
        return found if found and found.caller is caller and found.snapshot is self._registry_cache.snapshot else None

    def settle(self, kind: Kind, caller: Caller, snapshot: Snapshot, scoring: ScoringRequest) -> None:
        """`scoring` has been answered, and `snapshot` is the registry as it was before that."""
        resolution = snapshot.resolutions.get(scoring.model)
        loaded = resolution and self._models.peek(resolution.version)
        if not (resolution and loaded) or scoring.pinned or len(kind[2]) > MAX_OPTION_BYTES:
            return
        if len(self._settled) >= MAX_KINDS:
            self._settled.clear()
        has_more_to_do = scoring.record or scoring.options.attributions or resolution.rollout
        is_direct = not has_more_to_do and size_of_batch(1, loaded.work_per_row) == "small"
        self._settled[kind] = Settled(
            caller,
            snapshot,
            scoring._replace(rows=[], ids=None),
            resolution.version if is_direct else None,
            self._metrics.rows(loaded.model.id, scoring.source),
            Tallied(resolution.version.name, None, REQUESTS),
        )

    def answer(self, settled: Settled, document: dict[str, Any]) -> Response | None:
        """None if it takes the general path's steps after all, as a row that is refused does to be counted."""
        if not (loaded := settled.version and self._models.peek(settled.version)):
            return None
        model, options = loaded.model, settled.scoring.options
        try:
            predictions, _, backend = model.scorer.score_rows(model.id, document["rows"], document.get("ids"), options)
        except InputError:
            return None
        if backend != "cpu":
            self._metrics.gpu_rows(model.id, backend).inc()
        for warning in predictions.warnings:
            self._metrics.warnings(model.id, warning.code).inc()
        settled.rows_scored.inc()
        self._counts[settled.requests] += 1
        return EncodedJsonResponse(to_json(predictions))
