"""A single row's result, which goes straight to whichever form is asked for: a dict, or a `Result`."""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec

from honam.model.results import Interaction, Reason, Result
from honam.scoring.json_types import ResultDict
from honam.scoring.result_columns import ResultRecords

Frozen = TypeVar("Frozen")

UNSET_FIELDS = dict.fromkeys(Result.__annotations__)


class OneResult(msgspec.Struct):
    """It stands in for `ResultRecords`. The listed interactions are most of the work, so they are made only once."""

    record: ResultDict
    """If it has `interactions`, the list is empty."""
    names: Sequence[tuple[str, ...]]
    """Of the listed interactions, as are `contributions`."""
    contributions: Sequence[float]

    @property
    def rows(self) -> int:
        return 1

    def select(self, rows: slice) -> ResultRecords:
        return ResultRecords(self.to_records()[rows])

    def with_audit_ids(self, audit_ids: list[str | None]) -> ResultRecords:
        (record,) = self.to_records()
        record["audit_id"] = audit_ids[0]
        return ResultRecords([record])

    def to_records(self) -> list[ResultDict]:
        record = self.record.copy()
        if self.names:
            listed = zip(self.names, self.contributions, strict=True)
            record["interactions"] = [{"features": names, "contribution": value} for names, value in listed]
        return [record]

    def to_results(self) -> list[Result]:
        fields: dict[str, Any] = {**UNSET_FIELDS, **self.record}
        if fields["interactions"] is not None:
            fields["interactions"] = tuple(map(_interaction, self.names, self.contributions))
        if fields["reasons"] is not None:
            fields["reasons"] = tuple(_frozen(Reason, reason) for reason in fields["reasons"])
        return [_frozen(Result, fields)]


def _frozen(kind: type[Frozen], fields: dict[str, Any]) -> Frozen:
    """A frozen dataclass, filled as pickle fills one. Its own `__init__` takes longer than scoring the row does."""
    instance = object.__new__(kind)
    instance.__dict__.update(fields)
    return instance


def _interaction(features: tuple[str, ...], contribution: float) -> Interaction:
    """As `_frozen`, with no dict in between."""
    interaction = object.__new__(Interaction)
    fields = interaction.__dict__
    fields["features"], fields["contribution"] = features, contribution
    return interaction
