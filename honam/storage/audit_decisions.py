"""Which recorded decisions were favourable. No column says so: it follows from each result and its version's rule."""

from collections import defaultdict
from collections.abc import Collection
from typing import NotRequired, TypedDict, cast

import msgspec
from sqlalchemy import ColumnElement, Connection, Double, case, false, func, select, true

from honam.records.decisions import Decision, DecisionRule, decision_in_words, rule_of
from honam.records.ids import ModelId
from honam.records.raw_records import Headline, RawRecord
from honam.schema.target import Label, Target
from honam.scoring.json_types import ResultDict
from honam.storage.audit_json import Damaged
from honam.storage.sql_schema import audit_records, versions
from honam.storage.versions import matching, model_names, targets_of

ROUNDING = 1e-9  # far more than SQLite's error in reading a number from text


class _Result(TypedDict):
    prediction: Label | None
    reaches_threshold: NotRequired[bool]
    probabilities: NotRequired[msgspec.Raw]


class _Record(msgspec.Struct):
    """A record's other fields are skipped without being built."""

    model: str
    result: _Result


class Rules:
    """Looks up each version's rule once."""

    def __init__(self) -> None:
        self._by_version: dict[str, DecisionRule] = {}

    def decision(self, connection: Connection, text: bytes) -> Decision | None:
        """Of the record with this JSON."""
        if isinstance(text, Damaged):
            return None
        record = msgspec.json.decode(text, type=_Record)
        return self._decided(connection, record.model, record.result)

    def of_raw(self, connection: Connection, record: RawRecord) -> Decision | None:
        return None if record.is_damaged else self._decided(connection, record.model, record.headline())

    def _decided(self, connection: Connection, model_id: str, result: _Result | Headline) -> Decision | None:
        if model_id not in self._by_version:
            details = connection.scalar(select(versions.c.details).where(matching(ModelId.parse(model_id))))
            if details is None:  # the record has just been erased, and its version deleted
                return None
            self._by_version[model_id] = rule_of(msgspec.convert(details["target"], Target))
        return decision_in_words(cast(ResultDict, result), self._by_version[model_id])


def may_have(connection: Connection, decision: Decision, names: Collection[str] | None) -> ColumnElement[bool]:
    """Rules out what the `prediction` column can. Release 1 left that empty, so only reading the rest settles it."""
    alike: dict[tuple[str, Target], list[int]] = defaultdict(list)
    for name in model_names(connection) if names is None else names:
        for number, target in targets_of(connection, name).items():
            if rule_of(target).favourable_decision is not None:
                alike[name, target].append(number)
    columns = audit_records.c
    # In a CASE, since PostgreSQL might otherwise try to read another version's label as a number.
    by_version = [
        ((columns.name == name) & columns.version.in_(numbers), func.coalesce(_suits(target, decision), true()))
        for (name, target), numbers in alike.items()
    ]
    return case(*by_version, else_=false()) if by_version else false()


def _suits(target: Target, decision: Decision) -> ColumnElement[bool]:
    prediction, wants_favourable = audit_records.c.prediction, decision == "favourable"
    if target.classes:
        others = [label for label in target.classes if (label == target.favourable) != wants_favourable]
        return prediction.not_in([msgspec.json.encode(label).decode() for label in others])
    assert target.threshold is not None
    amount, margin = func.nullif(prediction, "null").cast(Double), ROUNDING * abs(target.threshold)
    if wants_favourable == (target.direction > 0):
        return amount >= target.threshold - margin
    return amount <= target.threshold + margin
