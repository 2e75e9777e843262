"""Makes the dictionary that a version's records are compressed against.

It is trained on the records of made-up rows, so it holds nothing of a decision, and it is stored, so a later release is
free to differ.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import metadata
from random import Random
from typing import Any, cast

import msgspec
from sqlalchemy.dialects import postgresql, sqlite

from honam.errors import HonamError
from honam.model.model import Model
from honam.records.ids import PRODUCTION, ModelId
from honam.records.raw_records import StoredRecord
from honam.schema.binding import MAX_CHARACTERS
from honam.scoring.options import ScoringOptions
from honam.storage.audit_compression import is_usable, stored_dictionary, trained_dictionary
from honam.storage.database import Database
from honam.storage.sql_schema import audit_dictionaries
from honam.storage.store import VersionStore

SAMPLE_ROWS, MAX_CATEGORIES = 100, 30
SAMPLE_OPTIONS = ScoringOptions(attributions=True)


def dictionary_for_writing(database: Database, version: ModelId) -> bytes:
    """The version's dictionary, which its first record creates. If two servers race, both use the one stored first."""
    with database.transaction() as connection:
        content = stored_dictionary(connection, version)
    if content is None:
        return _create(database, version)
    if not is_usable(content):
        message = f"The dictionary for the records of {version} is damaged. Restore its row in audit_dictionaries."
        raise HonamError("damaged_dictionary", message)
    return content


def _create(database: Database, version: ModelId) -> bytes:
    content = trained_dictionary(list(_made_up_records(*VersionStore(database).load_with_hash(str(version)))))
    insert = (sqlite if database.is_sqlite else postgresql).insert(audit_dictionaries).on_conflict_do_nothing()
    with database.transaction() as connection:
        connection.execute(insert, {"name": version.name, "version": version.selector, "content": content})
        return cast(bytes, stored_dictionary(connection, version))


def _made_up_records(model: Model, sha256: str) -> Iterator[bytes]:
    random, release = Random(0), metadata.version("honam")
    rows = _made_up_rows(model, random)
    options = {"model": str(model.id).partition("@")[0], **SAMPLE_OPTIONS._asdict()}
    results = model.scorer.answer(model.id, rows, None, SAMPLE_OPTIONS._replace(strict=False)).to_dict()["results"]
    for row, result in zip(rows, results, strict=True):
        result["audit_id"] = audit_id = random.randbytes(16).hex()
        record: StoredRecord[Any] = StoredRecord(
            audit_id=audit_id,
            time=datetime.now(UTC),
            key_name=None,
            id=None,
            model=str(model.id),
            model_sha256=sha256,
            source="/explain",
            request_id=random.randbytes(8).hex(),
            options=options,
            inputs=row,
            result=result,
            warnings=[],
            backend="cpu",
            release=release,
            alias=PRODUCTION,
        )
        yield msgspec.json.encode(record)


def _made_up_rows(model: Model, random: Random) -> list[dict[str, Any]]:
    """Each cell is drawn alone, from its column's knots or first categories."""
    schema, choices = model.schema, dict[str, list[Any]]()
    for column in schema.slot_columns:
        values = column.values if column.is_continuous else column.values[:MAX_CATEGORIES]
        choices[column.name] = [value for value in values if len(str(value)) <= MAX_CHARACTERS] or [None]
    if schema.offset:
        choices[schema.offset.name] = [1]
    return [{name: random.choice(choices[name]) for name in schema.inputs} for _ in range(SAMPLE_ROWS)]
