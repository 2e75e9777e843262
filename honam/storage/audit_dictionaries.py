"""Makes the dictionary that a version's records are compressed against.

It is made from the model, so it holds nothing of any person, and it is stored, so a later release is free to differ.
"""

from datetime import UTC, datetime
from importlib import metadata
from typing import cast

import msgspec
from sqlalchemy.dialects import postgresql, sqlite

from honam.kinds.terms import as_tuples
from honam.model.model import Model
from honam.records.entries import AuditRecord
from honam.records.ids import PRODUCTION, ModelId
from honam.scoring.json_types import RecordedOptions, ResultDict
from honam.scoring.options import ScoringOptions
from honam.scoring.wording_table import wording_table
from honam.storage.audit_compression import stored_dictionary
from honam.storage.audit_json import stored_fields
from honam.storage.database import Database
from honam.storage.sql_schema import audit_dictionaries
from honam.storage.store import VersionStore

MAX_INTERACTIONS, MAX_CATEGORIES = 200, 30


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
    return msgspec.json.encode([categories, stored_fields(record)])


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
