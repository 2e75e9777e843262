"""Replays records a batch at a time, to set aside those whose results come out byte for byte as they were recorded.

It only ever finds a match. Any other verdict, with its message, is `Replayer`'s, from that record alone.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from honam.errors import InputError, ModelFileError
from honam.interruption import checkpoint
from honam.model.model import Model
from honam.records.findings import ReplaySummary
from honam.records.raw_records import RawRecord
from honam.reports.replay import Replayer, recorded_options
from honam.schema.binding import MAX_CHARACTERS
from honam.schema.json_rows import objects_of
from honam.schema.row_reader import cut_to_limit
from honam.scoring.predictions import result_slices, with_audit_ids

_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


def summarise_in_bulk(replayer: Replayer, batches: Iterable[list[RawRecord]]) -> ReplaySummary:
    """As `Replayer.summarise`, with each record's own version and no groups."""
    identical = ReplaySummary()
    others = (record.decoded() for batch in batches for record in _not_identical(replayer, batch, identical))
    summary = replayer.summarise(others)
    summary.extend(identical)
    return summary


def _not_identical(replayer: Replayer, batch: list[RawRecord], identical: ReplaySummary) -> Iterator[RawRecord]:
    """In their order. The rest are counted in `identical`."""
    alike: dict[tuple[str, str, bytes, bool], list[int]] = defaultdict(list)
    for place, record in enumerate(batch):
        if not record.is_damaged:
            alike[record.model, record.model_sha256, bytes(record.options), record.id is None].append(place)
    matched: set[int] = set()
    for (model_id, sha256, *_), places in alike.items():
        checkpoint()
        try:
            model = replayer.own_model(model_id, sha256)
            verdicts = _are_identical(model, [batch[place] for place in places])
        except (InputError, ModelFileError):
            continue
        matched.update(place for place, is_identical in zip(places, verdicts, strict=True) if is_identical)
        _count(identical, model, sum(verdicts))
    return (record for place, record in enumerate(batch) if place not in matched)


def _are_identical(model: Model, records: list[RawRecord]) -> list[bool]:
    """They have the same options, and either all have an id or none has."""
    options = recorded_options(_decode_object(records[0].options))._replace(strict=False)
    rows = [_inputs(record) for record in records]
    ids = [record.id for record in records if record.id is not None]
    predictions = model.scorer.answer(model.id, rows, ids or None, options)
    predictions = with_audit_ids(predictions, [record.audit_id for record in records])
    texts = map(msgspec.json.encode, chain.from_iterable(result_slices(predictions, objects_of)))
    return [text == bytes(record.result) for text, record in zip(texts, records, strict=True)]


def _inputs(record: RawRecord) -> dict[str, Any]:
    inputs = _decode_object(record.inputs)
    return cut_to_limit(inputs) if len(record.inputs) > MAX_CHARACTERS else inputs


def _count(summary: ReplaySummary, model: Model, matches: int) -> None:
    summary.records += matches
    summary.matched += matches
    if matches and not model.target.classes:
        summary.largest_change = 0.0
        if model.target.threshold is None:
            summary.undecided += matches
