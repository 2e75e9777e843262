"""A client for the HTTP service. It returns the same types, and raises the same errors, as the library."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from os import PathLike
from typing import Any, Self, TypeVar, Unpack
from urllib.parse import quote

import httpx
import msgspec
import numpy as np

from honam.arrays import plain
from honam.entries import (
    AuditDetail,
    AuditFilter,
    AuditRecord,
    Event,
    Page,
    Promotion,
    Variant,
    Version,
    VersionDetail,
    every_item,
)
from honam.errors import HTTP_STATUS, HonamError, InputError, UnavailableError, quoted
from honam.ids import PRODUCTION, ModelId
from honam.io.audit_export import write_records
from honam.kinds.interface import MaskMethod
from honam.model.importances import Importances
from honam.model.results import Decomposition, Reference, RowId
from honam.model.shapes import Shape
from honam.reports.findings import Drift, Fairness, Replay, ReplaySummary
from honam.schema.binding import refuse_repeats
from honam.schema.encoder import Rows
from honam.schema.target import Label
from honam.schema.values import is_missing
from honam.scoring.options import TopInteractions
from honam.scoring.predictions import Predictions
from honam.stored_types import ComparisonDict

Answer = TypeVar("Answer")

ERRORS = {status: kind for kind, status in HTTP_STATUS.items() if status != 500} | {400: InputError}


class Client:
    """`api_key` defaults to `HONAM_API_KEY`. Nothing is retried, as a second `explain` would be a second record."""

    def __init__(self, url: str = "http://127.0.0.1:8000", api_key: str | None = None, *, timeout: float = 60) -> None:
        key = (api_key or os.environ.get("HONAM_API_KEY", "")).strip()
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout)

    def predict(
        self,
        model: str,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None = None,
        contributions: bool = True,
        top_interactions: TopInteractions = 10,
        decomposition: Decomposition = "centred",
        strict: bool = False,
        explained_class: Label | None = None,
        uncertainty: bool = False,
    ) -> Predictions:
        """Score a data frame or a list of dicts, with each feature's and each interaction's contribution."""
        options = {
            "top_interactions": top_interactions,
            "decomposition": decomposition,
            "strict": strict,
            "uncertainty": uncertainty,
        }
        return self._score("/predict", model, rows, ids, explained_class, contributions=contributions, **options)

    def explain(
        self,
        model: str,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None = None,
        record: bool = True,
        top_interactions: TopInteractions = 10,
        decomposition: Decomposition = "centred",
        strict: bool = False,
        explained_class: Label | None = None,
        uncertainty: bool = False,
        reference: Reference = "all",
    ) -> Predictions:
        """As `predict`, with Shapley values and reasons. Each row goes in the audit log unless `record` is false."""
        options = {
            "top_interactions": top_interactions,
            "decomposition": decomposition,
            "strict": strict,
            "uncertainty": uncertainty,
        }
        return self._score("/explain", model, rows, ids, explained_class, record=record, reference=reference, **options)

    def models(self, name: str | None = None, *, limit: int = 100, cursor: str | None = None) -> Page[Version]:
        return self._call(Page[Version], "GET", "/models", name=name, limit=limit, cursor=cursor)

    def describe(self, model_id: str) -> VersionDetail:
        return self._call(VersionDetail, "GET", _path("models", model_id))

    def importances(self, model_id: str, *, explained_class: Label | None = None) -> Importances:
        return self._call(Importances, "GET", _path("models", model_id, "importances"), **{"class": explained_class})

    def shape(self, model_id: str, *features: str, explained_class: Label | None = None) -> Shape:
        query: dict[str, Any] = {"features": features, "class": explained_class}
        return self._call(Shape, "GET", _path("models", model_id, "shape"), **query)

    def history(self, name: str | None = None, *, limit: int = 100, cursor: str | None = None) -> Page[Event]:
        path = "/history" if name is None else _path("models", name, "history")
        return self._call(Page[Event], "GET", path, limit=limit, cursor=cursor)

    def promotion(self, name: str, alias: str = PRODUCTION, *, at: datetime | None = None) -> Event:
        return self._call(Event, "GET", _path("models", name, "aliases", alias), at=at)

    def fairness(self, model_id: str) -> Fairness:
        return self._call(Fairness, "GET", _path("models", model_id, "fairness"))

    def drift(self, model_id: str, *, since: datetime | None = None, until: datetime | None = None) -> Drift:
        return self._call(Drift, "GET", _path("models", model_id, "drift"), since=since, until=until)

    def card(self, model_id: str) -> str:
        return self._send("GET", _path("models", model_id, "card")).text

    def compare(self, before: str, after: str) -> ComparisonDict:
        report: ComparisonDict = self._send("GET", _path("models", before, "comparison"), against=after).json()
        return report

    def mask(
        self,
        model_id: str,
        features: Iterable[str],
        *,
        reason: str | None = None,
        method: MaskMethod = "mean",
        dry_run: bool = False,
    ) -> Variant:
        names = [features] if isinstance(features, str) else list(features)
        body = {"features": names, "reason": reason, "method": method, "dry_run": dry_run}
        return self._call(Variant, "POST", _path("models", model_id, "mask"), body)

    def set_threshold(
        self, model_id: str, threshold: float, *, reason: str | None = None, dry_run: bool = False
    ) -> Variant:
        body = {"threshold": threshold, "reason": reason, "dry_run": dry_run}
        return self._call(Variant, "POST", _path("models", model_id, "threshold"), body)

    def delete(self, model_id: str, *, reason: str) -> None:
        self._call(type(None), "DELETE", _path("models", model_id), reason=reason)

    def promote(self, model_id: str, *, reason: str, alias: str = PRODUCTION) -> Promotion:
        name, selector = ModelId.parse(model_id)
        body = {"version": selector if isinstance(selector, int) else self.describe(model_id).version, "reason": reason}
        return self._call(Promotion, "PUT", _path("models", name, "aliases", alias), body)

    def remove_alias(self, name: str, alias: str, *, reason: str) -> None:
        self._call(type(None), "DELETE", _path("models", name, "aliases", alias), reason=reason)

    def audit_record(self, audit_id: str) -> AuditDetail:
        return self._call(AuditDetail, "GET", _path("audit", audit_id))

    def search_audit(
        self, *, limit: int = 100, cursor: str | None = None, **filters: Unpack[AuditFilter]
    ) -> Page[AuditRecord]:
        return self._call(Page[AuditRecord], "GET", "/audit", limit=limit, cursor=cursor, **filters)

    def export_audit(self, path: str | PathLike[str], **filters: Unpack[AuditFilter]) -> int:
        """Write the matches to a .jsonl, .csv, .csv.gz or .parquet file, and return their number."""
        if "@" in (filters.get("model") or "") and (first := self.search_audit(limit=1, **filters).items):
            filters["model"] = first[0].model  # in case the alias moves meanwhile
        return write_records(every_item(self.search_audit, limit=1000, **filters), path)

    def replay(self, audit_id: str, *, against: str | None = None) -> Replay:
        return self._call(Replay, "POST", _path("audit", audit_id, "replay"), {"against": against})

    def replay_all(
        self,
        *,
        against: str | None = None,
        by: Sequence[str] | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        **filters: Unpack[AuditFilter],
    ) -> ReplaySummary:
        """As `Registry.replay_all`. With no limit, it asks for every page and adds them up."""
        by = [by] if isinstance(by, str) else by
        body = {"against": against, "by": by, "limit": limit or 1000, "cursor": cursor, **filters}
        summary = self._call(ReplaySummary, "POST", "/audit/replay", body)
        while summary.next and limit is None:
            body |= {"against": summary.against, "cursor": summary.next}
            summary.extend(self._call(ReplaySummary, "POST", "/audit/replay", body))
        return summary

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _score(
        self, route: str, model: str, rows: Rows, ids: Sequence[RowId] | None, label: Label | None, **options: Any
    ) -> Predictions:
        records, index = _records(rows)
        body = {"model": model, "rows": records, "ids": None if ids is None else list(ids), "class": label, **options}
        return Predictions.from_dict(self._call(dict[str, Any], "POST", route, body), index)

    def _call(self, answer: type[Answer], method: str, path: str, body: Any = None, **query: Any) -> Answer:
        return msgspec.json.decode(self._send(method, path, body, **query).content or b"null", type=answer)

    def _send(self, method: str, path: str, body: Any = None, **query: Any) -> httpx.Response:
        content = None if body is None else msgspec.json.encode(body, enc_hook=plain)
        params = {name: _in_query(value) for name, value in query.items() if value is not None}
        try:
            response = self._http.request(method, path, content=content, params=params)
        except httpx.TransportError as error:
            raise UnavailableError("server_unreachable", f"No answer from {self._http.base_url}: {error}") from error
        if not response.is_success:
            raise _error(response)
        return response


def _in_query(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime) else value


def _path(*segments: str) -> str:
    return "".join("/" + quote(segment, safe="@") for segment in segments)


def _records(rows: Any) -> tuple[list[Any], Any]:
    """JSON-ready rows, and the frame's index."""
    index = None
    if not isinstance(rows, list | tuple):
        if not hasattr(rows, "columns"):
            raise InputError("invalid_rows", f"Expected a data frame or a list of dicts, got {type(rows).__name__}.")
        refuse_repeats(rows.columns)
        rows, index = rows.to_dict("records"), rows.index
    return [{str(k): _cell(v) for k, v in row.items()} if isinstance(row, Mapping) else row for row in rows], index


def _cell(cell: Any) -> Any:
    # JSON has no infinity, and as null it would be scored as a gap. As text, the server refuses it by name.
    if isinstance(cell, float | np.floating | Decimal) and abs(cell) == np.inf:
        return str(cell)
    return None if not isinstance(cell, str) and is_missing(cell) else cell


def _error(response: httpx.Response) -> HonamError:
    kind = ERRORS.get(response.status_code, HonamError)
    try:
        error = response.json()["error"]
        return kind(error["code"], error["message"], error.get("row"), error.get("feature"))
    except (ValueError, KeyError, TypeError):
        return kind("unexpected_response", f"The server answered {response.status_code}: {quoted(response.text)}")
