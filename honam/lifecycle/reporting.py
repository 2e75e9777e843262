"""`Registry`'s reports. `honam.reports.interface.Reports` documents each.

They import their modules when they are first called, so that a server which only scores does without pandas.
"""

from datetime import datetime
from typing import TYPE_CHECKING, Unpack

from honam.lifecycle.promote import preview_promotion
from honam.records.entries import Promotion
from honam.records.findings import Alternatives, Cutoffs, Drift, Fairness, Performance, Summary
from honam.records.ids import PRODUCTION
from honam.records.stored_types import ComparisonDict
from honam.reports.interface import ColumnOptions, Reports, RowChoice, RowOptions
from honam.reports.rows.bands import Bands
from honam.schema.conversion import Rows
from honam.schema.target import Label
from honam.storage.store import VersionStore

if TYPE_CHECKING:
    from honam.reports.rows.reviewed import Reviewed


class RegistryReports(Reports):
    _store: VersionStore

    def fairness(self, model_id: str, **options: Unpack[RowOptions]) -> Fairness:
        from honam.lifecycle.review import fairness_report

        return fairness_report(self._reviewed(model_id), RowChoice(**options))

    def drift(
        self, model_id: str, *, since: datetime | None = None, until: datetime | None = None, data: Rows | None = None
    ) -> Drift:
        from honam.lifecycle.review import drift_report

        return drift_report(self._store.database, self._reviewed(model_id), {"since": since, "until": until}, data)

    def compare(self, before: str, after: str, **options: Unpack[RowOptions]) -> ComparisonDict:
        from honam.lifecycle.review import compare_versions

        return compare_versions(self._reviewed(before), self._reviewed(after), RowChoice(**options))

    def summary(self, model_id: str, *, explained_class: Label | None = None) -> Summary:
        from honam.lifecycle.review import summary

        return summary(self._store, self._reviewed(model_id), explained_class)

    def preview_promotion(self, model_id: str, *, alias: str = PRODUCTION) -> Promotion:
        return preview_promotion(self._store, model_id, alias)

    def card(self, model_id: str) -> str:
        from honam.lifecycle.review import card

        return card(self._store, self._reviewed(model_id))

    def performance(
        self,
        model_id: str,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        bands: Bands | str | None = None,
    ) -> Performance:
        from honam.reports.performance.recorded import recorded_performance

        return recorded_performance(
            self._store.database, self._reviewed(model_id), {"since": since, "until": until}, bands
        )

    def evaluate(
        self, model_id: str, data: Rows, *, date: str | None = None, **options: Unpack[ColumnOptions]
    ) -> Performance:
        from honam.lifecycle.review import evaluate

        return evaluate(self._reviewed(model_id), RowChoice(data=data, **options), date)

    def cutoffs(self, model_id: str, *, favourable: Label | None = None, **options: Unpack[RowOptions]) -> Cutoffs:
        from honam.lifecycle.review import cutoff_table

        return cutoff_table(self._reviewed(model_id), RowChoice(**options), favourable)

    def alternatives(
        self,
        model_id: str,
        *,
        approval_rate: float | None = None,
        favourable: Label | None = None,
        **options: Unpack[RowOptions],
    ) -> Alternatives:
        from honam.lifecycle.review import search_alternatives

        return search_alternatives(self._reviewed(model_id), RowChoice(**options), approval_rate, favourable)

    def _reviewed(self, model_id: str) -> "Reviewed":
        from honam.reports.rows.reviewed import Reviewed

        return Reviewed.of(self._store, model_id)
