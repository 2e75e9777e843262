"""Compresses each audit record's JSON with Zstandard, against a dictionary of what its version's records share.

Most of a record is names and wordings, which one record alone is too short to gain from. A dictionary is made from the
model, so it holds nothing of any person, and it is stored, so a later release is free to make others.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from importlib import metadata
from typing import cast

import msgspec
from sqlalchemy import Connection, select
from sqlalchemy.dialects import postgresql, sqlite
from zstandard import DICT_TYPE_RAWCONTENT, ZstdCompressionDict, ZstdCompressor, ZstdDecompressor, ZstdError

from honam.kinds.terms import as_tuples
from honam.model.model import Model
from honam.records.entries import AuditRecord
from honam.records.ids import PRODUCTION, ModelId
from honam.scoring.json_types import RecordedOptions, ResultDict
from honam.scoring.options import ScoringOptions
from honam.scoring.wording_table import wording_table
from honam.storage.database import Database
from honam.storage.sql_schema import audit_dictionaries
from honam.storage.store import VersionStore

LEVEL = 3
MAX_INTERACTIONS, MAX_CATEGORIES = 200, 30


def compress(records: list[bytes], dictionary: bytes) -> list[bytes]:
    """In one call, since a call for each would have to win the GIL back from a busy thread each time."""
    compressor = ZstdCompressor(level=LEVEL, dict_data=_prepared(dictionary), write_checksum=True)
    frames = compressor.multi_compress_to_buffer([*records])
    return [frames[index].tobytes() for index in range(len(records))]


def decompress(compressed: Iterable[bytes], dictionary: bytes) -> Iterator[bytes | None]:
    """None for a record that fails its checksum."""
    decompressor = ZstdDecompressor(dict_data=ZstdCompressionDict(dictionary, dict_type=DICT_TYPE_RAWCONTENT))
    for record in compressed:
        try:
            yield decompressor.decompress(record)
        except (ZstdError, MemoryError):  # a damaged header can state any size
            yield None


def stored_dictionary(connection: Connection, version: ModelId) -> bytes | None:
    query = select(audit_dictionaries.c.content).filter_by(name=version.name, version=version.selector)
    content: bytes | None = connection.scalar(query)
    return content


def dictionary_for_writing(database: Database, version: ModelId) -> bytes:
    """The version's dictionary, which its first record creates. If two servers race, both use the one stored first."""
    with database.transaction() as connection:
        if content := stored_dictionary(connection, version):
            return content
    content = _make_dictionary(*VersionStore(database).load_with_hash(str(version)))
    insert = (sqlite if database.is_sqlite else postgresql).insert(audit_dictionaries).on_conflict_do_nothing()
    with database.transaction() as connection:
        connection.execute(insert, {"name": version.name, "version": version.selector, "content": content})
        return cast(bytes, stored_dictionary(connection, version))


@lru_cache(maxsize=64)
def _prepared(dictionary: bytes) -> ZstdCompressionDict:
    prepared = ZstdCompressionDict(dictionary, dict_type=DICT_TYPE_RAWCONTENT)
    prepared.precompute_compress(level=LEVEL)
    return prepared


def _make_dictionary(model: Model, sha256: str) -> bytes:
    """The JSON of the common categories, and of a made-up record that names every term and reason."""
    categories = [
        {column.name: category} for column in model.schema.columns for category in column.categories[:MAX_CATEGORIES]
    ]
    record = AuditRecord(
        audit_id="",
        time=datetime.now(UTC),
        key_name=None,
        id=None,
        model=str(model.id),
        model_sha256=sha256,
        source="/explain",
        request_id="",
        options=cast(
            RecordedOptions, {"model": str(model.id).partition("@")[0], **ScoringOptions(attributions=True)._asdict()}
        ),
        inputs=dict.fromkeys(model.schema.inputs),
        result=_made_up_result(model),
        warnings=[],
        backend="cpu",
        release=metadata.version("honam"),
        alias=PRODUCTION,
    )
    return msgspec.json.encode([categories, record])


def _made_up_result(model: Model) -> ResultDict:
    names, labels = model.features, model.target.classes or (0.0,)
    table = wording_table(model.schema, model.wordings, model.reason_rules)
    return {
        "prediction": labels[0],
        "explained_class": labels[-1],
        "score": 0.0,
        "probabilities": dict.fromkeys(model.target.class_keys, 0.0),
        "baseline": 0.0,
        "offset": 0.0,
        "features": dict.fromkeys(names, 0.0),
        "interactions": [
            {"features": [names[feature] for feature in term], "contribution": 0.0}
            for term in as_tuples(model.function.interactions[:MAX_INTERACTIONS])
        ],
        "remainder": 0.0,
        "attributions": dict.fromkeys(names, 0.0),
        "reasons": [
            {"feature": name, "value": None, "shortfall": 0.0, "code": label.code, "text": label.text}
            for name, labels in zip(names, table, strict=True)
            for label in labels.every_label
        ],
        "audit_id": "",
    }
