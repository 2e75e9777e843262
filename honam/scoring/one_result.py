"""A single row's result, which goes straight to whichever form is asked for: a dict, or a `Result`."""

from collections.abc import Sequence
from typing import Any

import msgspec

from honam.scoring.json_types import ResultDict
from honam.scoring.result_columns import ResultRecords
from honam.scoring.results import Interaction, Reason, Result

UNSET_FIELDS = dict.fromkeys(Result.__annotations__)
_new, _set = object.__new__, object.__setattr__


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
            listed = zip(self.names, self.contributions)  # noqa: B905  # the keyword is slow
            record["interactions"] = [{"features": names, "contribution": value} for names, value in listed]
        return [record]

    def to_results(self) -> list[Result]:
        """It is filled as pickle fills one, since a frozen dataclass's `__init__` takes as long as scoring the row."""
        fields: dict[str, Any] = {**UNSET_FIELDS, **self.record}
        if fields["interactions"] is not None:
            fields["interactions"] = _interactions(self.names, self.contributions) if self.names else ()
        if fields["reasons"] is not None:
            fields["reasons"] = tuple(Reason(**reason) for reason in fields["reasons"])
        result = _new(Result)
        _set(result, "__dict__", fields)
        return [result]


def _interactions(names: Sequence[tuple[str, ...]], contributions: Sequence[float]) -> tuple[Interaction, ...]:
    """Filled as their `Result` is."""
    interactions = []
    for place, features in enumerate(names):
        interaction = _new(Interaction)
        fields = interaction.__dict__
        fields["features"] = features
        fields["contribution"] = contributions[place]
        interactions.append(interaction)
    return tuple(interactions)
