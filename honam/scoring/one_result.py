"""A single row's result, which goes straight to whichever form is asked for: a dict, or a `Result`."""

from collections.abc import Sequence

import msgspec

from honam.scoring.json_types import ResultDict
from honam.scoring.result_columns import ResultRecords
from honam.scoring.results import Interaction, Reason, Result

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
        """It is filled as pickle fills one, since a frozen dataclass's `__init__` takes as long as scoring the row."""
        result = object.__new__(Result)
        fields = result.__dict__
        fields.update(UNSET_FIELDS)
        fields.update(self.record)
        if fields["interactions"] is not None:
            fields["interactions"] = tuple(map(_interaction, self.names, self.contributions))
        if fields.get("reasons") is not None:
            fields["reasons"] = tuple(Reason(**reason) for reason in fields["reasons"])
        return [result]


def _interaction(features: tuple[str, ...], contribution: float) -> Interaction:
    """Filled as its `Result` is."""
    interaction = object.__new__(Interaction)
    fields = interaction.__dict__
    fields["features"], fields["contribution"] = features, contribution
    return interaction
