"""`Client`'s reports. `honam.reports.interface.Reports` documents each."""

from datetime import datetime
from typing import Any, TypeVar, Unpack

from honam.client.connection import Connection, url_path
from honam.records.entries import Promotion
from honam.records.findings import Alternatives, Cutoffs, Drift, Fairness, Performance, Summary
from honam.records.ids import PRODUCTION
from honam.records.stored_types import ComparisonDict, Verbatim
from honam.reports.interface import ColumnOptions, Reports, RowChoice, RowOptions
from honam.reports.rows.bands import Bands, bands_text
from honam.schema.conversion import Rows
from honam.schema.json_rows import json_rows
from honam.schema.target import Label, label_key

Report = TypeVar("Report")


class ClientReports(Connection, Reports):
    def fairness(self, model_id: str, **options: Unpack[RowOptions]) -> Fairness:
        return self._report(Fairness, model_id, "fairness", RowChoice(**options))

    def drift(
        self, model_id: str, *, since: datetime | None = None, until: datetime | None = None, data: Rows | None = None
    ) -> Drift:
        return self._report(Drift, model_id, "drift", RowChoice(data=data), since=since, until=until)

    def compare(self, before: str, after: str, **options: Unpack[RowOptions]) -> ComparisonDict:
        return self._report(Verbatim[ComparisonDict], before, "comparison", RowChoice(**options), against=after)

    def summary(self, model_id: str, *, explained_class: Label | None = None) -> Summary:
        query = {"class": None if explained_class is None else label_key(explained_class)}
        return self._call(Summary, "GET", url_path("models", model_id, "summary"), None, **query)

    def preview_promotion(self, model_id: str, *, alias: str = PRODUCTION) -> Promotion:
        return self._call(Promotion, "GET", url_path("models", model_id, "promotion-preview"), alias=alias)

    def card(self, model_id: str) -> str:
        return self._send("GET", url_path("models", model_id, "card")).decode()

    def performance(
        self,
        model_id: str,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        bands: Bands | str | None = None,
    ) -> Performance:
        return self._report(Performance, model_id, "performance", RowChoice(bands=bands), since=since, until=until)

    def evaluate(
        self, model_id: str, data: Rows, *, date: str | None = None, **options: Unpack[ColumnOptions]
    ) -> Performance:
        return self._report(Performance, model_id, "evaluate", RowChoice(data=data, **options), date=date)

    def cutoffs(self, model_id: str, *, favourable: Label | None = None, **options: Unpack[RowOptions]) -> Cutoffs:
        return self._report(Cutoffs, model_id, "cutoffs", RowChoice(**options), favourable=favourable)

    def alternatives(
        self,
        model_id: str,
        *,
        approval_rate: float | None = None,
        favourable: Label | None = None,
        **options: Unpack[RowOptions],
    ) -> Alternatives:
        choice = RowChoice(**options)
        return self._report(
            Alternatives, model_id, "alternatives", choice, approval_rate=approval_rate, favourable=favourable
        )

    def _report(self, report_type: type[Report], model_id: str, name: str, choice: RowChoice, **others: Any) -> Report:
        """A GET for the stored rows, or a POST that carries the caller's."""
        path = url_path("models", model_id, name)
        options = {**vars(choice), "bands": bands_text(choice.bands), **others}
        if choice.data is None:
            if choice.protected is not None:
                options["protected"] = list(choice.protected) or [""]  # a query cannot hold an empty list
            return self._call(report_type, "GET", path, **options)
        body = {key: value for key, value in options.items() if value is not None}
        return self._call(report_type, "POST", path, body | {"data": json_rows(choice.data)[0]})
