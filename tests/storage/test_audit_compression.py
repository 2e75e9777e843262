from datetime import UTC, datetime

import msgspec
import pytest
from sqlalchemy import func, select, update

from honam import HonamError, Registry
from honam.storage.audit_reading import read_inputs
from honam.storage.audit_search import every_key
from honam.storage.sql_schema import audit_dictionaries, audit_records
from honam_training.decisions import record_decisions
from tests.support.records import store_as_release_1

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def as_json(value):
    return msgspec.json.decode(msgspec.json.encode(value))


@pytest.fixture
def records(stocked, credit):
    return record_decisions(stocked, "credit", credit[:50], ["é\0😀", 2**70, *range(48)], NOW)


def test_a_record_takes_under_a_third_of_its_json_and_has_its_score_and_prediction_as_columns(stocked, records):
    columns = audit_records.c
    query = select(columns.score, columns.prediction, func.length(columns.compressed)).order_by(columns.sequence)
    with stocked.database.transaction() as connection:
        scores, predictions, sizes = zip(*connection.execute(query), strict=True)
    assert list(scores) == [record.result["score"] for record in records]
    assert list(predictions) == [f'"{record.result["prediction"]}"' for record in records]
    assert sum(sizes) < sum(len(msgspec.json.encode(record)) for record in records) / 3


def test_every_reader_sees_the_same_record_however_it_is_stored(stocked, records, database_url):
    def read():
        with Registry(database_url) as other:
            pages = other.search_audit(max_bytes=10_000).items, other.audit_feed().items
            inputs = list(read_inputs(other.database, every_key(other.database, {}), set()))
            return as_json([*pages, inputs, other.audit_record(records[0].audit_id), other.replay_all().matched])

    compressed = read()
    words = {"repaid": "favourable", "default": "unfavourable"}
    assert compressed[1] == [as_json(record) | {"decision": words[record.result["prediction"]]} for record in records]
    assert compressed[-1] == 50
    store_as_release_1(stocked)
    assert read() == compressed


def test_an_altered_record_is_an_error_and_never_other_values(stocked, records):
    with stocked.database.transaction() as connection:
        stored = connection.scalar(select(audit_records.c.compressed).filter_by(audit_id=records[0].audit_id))
        connection.execute(
            update(audit_records).values(compressed=stored[:-20] + bytes([stored[-20] ^ 1]) + stored[-19:])
        )
    with pytest.raises(HonamError, match="damaged"):
        stocked.audit_record(records[0].audit_id)


def test_a_dictionary_holds_nothing_of_the_first_record(stocked, credit):
    record_decisions(stocked, "credit", credit[:1].assign(income=73_519.0), ["application-4471"], NOW)
    with stocked.database.transaction() as connection:
        content = connection.scalar(select(audit_dictionaries.c.content))
    assert b"debt_ratio" in content
    assert b"73519" not in content
    assert b"application" not in content


@pytest.mark.parametrize("kept_bytes", [0, 8, 60, 1000])
def test_a_dictionary_that_is_cut_short_makes_its_records_damaged(stocked, records, kept_bytes):
    with stocked.database.transaction() as connection:
        content = connection.scalar(select(audit_dictionaries.c.content))
        connection.execute(update(audit_dictionaries).values(content=content[:kept_bytes]))
    assert {record.is_damaged for record in stocked.audit_records()} == {True}


def test_a_dictionary_past_use_is_named_and_stops_new_records_until_restored(stocked, records, credit, database_url):
    def store(content):
        with stocked.database.transaction() as connection:
            connection.execute(update(audit_dictionaries).values(content=content))

    with stocked.database.transaction() as connection:
        whole = connection.scalar(select(audit_dictionaries.c.content))
    store(whole[:60])
    with Registry(database_url) as other:
        with pytest.raises(HonamError, match="dictionary for the records of credit@1 is damaged"):
            other.explain("credit", credit[:1])
        store(whole)
        other.explain("credit", credit[:1])
        assert other.replay_all().matched == len(records) + 1
