"""Arrow in and out gives the results, the errors, the records and the limits that JSON does."""

import gzip
import json
import random
import struct
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from honam import Client, HONAMRegressor
from honam.api.decisions import ARROW_STREAM
from honam.errors import HonamError, InputError, LimitError
from honam.schema.json_rows import json_rows
from honam.scoring.result_columns import ResultColumns
from honam_service.arrow_bodies import read_rows
from honam_service.settings import Settings
from tests.support.insurance import frequency_and_severity
from tests.support.random_compact import compact_frame, random_compact
from tests.support.random_models import THREE_CLASSES
from tests.support.servers import Server

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

BOTH_WAYS = {"Content-Type": ARROW_STREAM, "Accept": ARROW_STREAM}


def stream(table, chunk_rows=None, **options):
    sink = BytesIO()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, chunk_rows)
    return sink.getvalue()


def post(server, body, path="/predict?model=credit", **headers):
    return server.post(path, content=body, headers=BOTH_WAYS | headers)


def without_audit_ids(answer):
    return [replace(each, audit_id=None) for each in answer.results]


@pytest.fixture
def client(server):
    with Client(server.url) as connected:
        yield connected


@pytest.mark.slow
def test_a_table_gets_the_results_of_its_rows_in_json_for_every_kind_of_model(
    client, stocked, credit, loans, loan_model
):
    random_rows = compact_frame(np.random.default_rng(0), 60)
    policies = pd.DataFrame({"driver_age": range(20, 80), "power": 90.0, "car_age": 3, "area": "city", "years": 0.5})
    tables = {
        "credit": credit[:60].astype({"housing": "category", "years_employed": "Int64"}).set_axis(range(100, 160)),
        "loans": loans[:60].assign(applied=pd.to_datetime(loans["applied"][:60])),
        "classes": random_rows,
        "claims": policies,
    }
    stocked.register("loans", loan_model)
    stocked.register("classes", random_compact(0, 3, replace(THREE_CLASSES, favourable="b"))[0])
    stocked.register("claims", frequency_and_severity()[0].with_threshold(0.1))
    calls = [
        ("predict", {}),
        ("predict", {"contributions": False, "ids": range(60)}),
        ("predict", {"top_interactions": "all", "uncertainty": True}),
        ("explain", {"top_interactions": 0, "record": False, "ids": [f"é{number}" for number in range(60)]}),
    ]
    for name, table in tables.items():
        for method, options in calls:
            send = getattr(client, method)
            by_column, by_row = (send(name, rows, strict=False, **options) for rows in (table, json_rows(table)[0]))
            assert isinstance(by_column._results, ResultColumns)
            assert json.dumps(by_column.to_dict()["results"]) == json.dumps(by_row.to_dict()["results"])
            assert by_column.to_dict()["results"] == by_row.to_dict()["results"]
            assert [each.message for each in by_column.warnings] == [each.message for each in by_row.warnings]
            pd.testing.assert_frame_equal(by_column.to_frame(), by_row.to_frame().set_axis(table.index))
    chosen = client.predict("classes", random_rows, strict=False, explained_class="c")
    assert {each.explained_class for each in chosen.results} == {"c"}


def test_the_records_are_those_of_json_and_replay_and_a_repeat_is_recorded_once(client, stocked, credit):
    table = credit[:80].assign(age=lambda rows: rows["age"].mask(rows.index == 3, 120))
    table, ids = table.rename(columns={"income": "Income"}), list(range(80))
    first = client.explain("credit", table, ids=ids, idempotency_key="once")
    again = client.explain("credit", pd.concat([table[:30], table[30:]]), ids=ids, idempotency_key="once")
    assert again.results == first.results
    client.explain("credit", json_rows(table)[0], ids=ids)
    records = [
        json.dumps([each.id, each.inputs, each.options, each.warnings, each.result | {"audit_id": None}])
        for each in stocked.audit_records()
    ]
    assert (len(records), records[:80]) == (160, records[80:])
    client.explain("credit", table.astype({"debt_ratio": "float32"}))
    assert (stocked.replay_all().matched, stocked.verify_audit().problems) == (240, [])


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "Float32", "float16"])
def test_a_narrow_float_is_the_number_that_json_has_with_or_without_a_shadow(client, stocked, dtype):
    codes = pd.DataFrame({"code": [1 / 3, 0.5, 2.0, np.nan] * 50, "other": np.arange(200.0) % 7})
    fit = HONAMRegressor(categorical=["code"], max_size="full", random_state=0).fit
    stocked.register("codes", fit(codes, codes["code"].fillna(5) + codes["other"]).model_)
    table = codes[:40].astype({"code": dtype})
    expected = without_audit_ids(client.explain("codes", json_rows(table)[0], strict=False))
    assert without_audit_ids(client.explain("codes", table, strict=False)) == expected
    client.rollouts.start(client.mask("codes", ["other"], reason="r").id, shadow=True, reason="r")
    assert without_audit_ids(client.explain("codes", table, strict=False)) == expected
    inputs = [json.dumps(each.inputs) for each in stocked.audit_records()]
    assert inputs == inputs[:40] * 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda rows: rows.drop(columns="age"),
        lambda rows: rows.assign(income=["much"] * 5 + ["1"] * 35, age=["1"] * 20 + ["old"] * 20),
        lambda rows: rows.assign(income=[1.0] * 7 + [np.inf] * 33),
        lambda rows: rows.assign(housing=["own"] * 9 + ["tent"] * 31),
        lambda rows: rows.assign(housing=["own"] * 11 + ["x" * 1001] * 29),
        lambda rows: rows.assign(AGE=1, Age=2).drop(columns="age"),
    ],
)
def test_an_error_is_the_one_that_json_gets(client, credit, damage):
    errors = []
    for rows in (table := damage(credit[:40]), table.to_dict("records")):
        with pytest.raises(InputError) as raised:
            client.explain("credit", rows)
        errors.append(raised.value.to_dict())
    assert errors[0] == errors[1]


def test_a_table_that_arrow_cannot_carry_or_that_is_over_a_limit_is_still_answered(stocked, credit):
    table = credit[:100]
    expected = stocked.predict("credit", table).results
    with Server(max_contribution_rows=40) as server, Client(server.url) as client:
        assert client.predict("credit", table).results == expected
        assert client.predict("credit", table.assign(notes=[[1], "a"] * 50)).results == expected
        assert [each.id for each in client.predict("credit", table, ids=[1, "a"] * 50).results] == [1, "a"] * 50


def test_another_library_sends_its_own_stream_and_reads_the_answer(server, stocked, credit):
    rows = pl.from_pandas(credit[:50]).with_columns(pl.col("housing").cast(pl.Categorical))
    body = rows.with_row_index("honam.id").write_ipc_stream(None).getvalue()
    answer = post(
        server, gzip.compress(body), "/explain?model=credit&top_interactions=1", **{"Content-Encoding": "gzip"}
    )
    table, expected = pa.ipc.open_stream(answer.content).read_all(), stocked.load("credit").explain(credit[:50])
    assert json.loads(table.schema.metadata[b"honam"])["model"] == "credit@1"
    frame = pl.read_ipc_stream(answer.content)
    assert frame["id"].to_list() == list(range(50))
    assert frame["probability.default"].to_list() == [each.probabilities["default"] for each in expected.results]
    assert table.to_pandas()["prediction"].tolist() == [each.prediction for each in expected.results]
    assert json.loads(frame["reason.1.value"][0]) == expected.results[0].reasons[0].value
    assert stocked.audit_record(frame["audit_id"][7]).id == 7

    as_json = post(server, body, Accept="application/json").json()
    from_json = server.post(
        "/predict", json={"model": "credit", "rows": rows[:1].to_dicts()}, headers={"Accept": ARROW_STREAM}
    )
    assert pl.read_ipc_stream(from_json.content)["score"].to_list() == [as_json["results"][0]["score"]]


def test_the_answer_is_of_the_type_that_is_preferred(server, applicant):
    def answered(accept, rows=2):
        request = {"model": "credit", "rows": [applicant] * rows}
        return server.post("/predict", json=request, headers={"Accept": accept}).headers["content-type"]

    arrow, plain = ARROW_STREAM, "application/json"
    assert answered(f"{arrow};q=0") == answered(f"{arrow}; Q=0.5, {plain}") == answered(f"{arrow}2") == plain
    assert (
        answered(f"{plain}; q=.2, {arrow};q=0.8") == answered(f"{arrow};q=0.1") == answered(f"{plain},{arrow}") == arrow
    )
    assert (answered(f"{arrow}, {plain};q=0.1", rows=1), answered(f"{arrow}, {plain};q=0", rows=1)) == (plain, arrow)


def test_under_a_canary_each_row_names_its_version_and_is_shadowed(client, server, stocked, credit):
    stocked.mask("credit", ["district"], reason="r")
    client.rollouts.start("credit@2", percent=50, reason="r")
    table, ids = credit[:60], list(range(60))
    expected = client.explain("credit", json_rows(table)[0], ids=ids)
    assert without_audit_ids(client.explain("credit", table, ids=ids)) == without_audit_ids(expected)
    answer = post(server, stream(pa.table(table.assign(**{"honam.id": ids}))))
    frame = pl.read_ipc_stream(answer.content)
    assert frame["model"].to_list() == [each.model for each in expected.results]
    assert frame["feature.district"].is_null().to_list() == [each.model == "credit@2" for each in expected.results]


def many_fields_with_one_long_name():
    """Every entry of the list of fields is pointed at the last field."""
    body = bytearray(stream(pa.table({f"c{number}": [] for number in range(199)} | {"x" * 20_000: []})))
    first = body.index(struct.pack("<I", 200)) + 4
    last = first + 4 * 199 + struct.unpack_from("<I", body, first + 4 * 199)[0]
    for place in range(first, first + 4 * 199, 4):
        struct.pack_into("<I", body, place, last - place)
    return bytes(body)


def test_a_stream_that_is_malformed_or_would_grow_is_refused_with_its_cause(server, credit):
    table, long = pa.table(credit[:40]), pa.array(["x" * 100_000])
    whole, file = stream(table), BytesIO()
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)
    repeated_view = long.cast(pa.string_view()).buffers()
    refusals = {
        "damaged, or cut short": whole[:-100],
        "does not start as one should": b'{"model": "credit"}',
        "more after its end": whole + whole,
        "the file format": file.getvalue(),
        "compressed": stream(table, compression="zstd"),
        "version 5": stream(table, metadata_version=pa.ipc.MetadataVersion.V4),
        "nested": stream(pa.table({"age": [[1]]})),
        "the type 'binary'": stream(pa.table({"age": [b"1"]})),
        "2 columns are named": stream(pa.table([[1], [2]], names=["age", "age"])),
        "texts or whole numbers": stream(table.append_column("honam.id", pa.array([0.5] * 40))),
        "HONAM_MAX_SCORE_ROWS": stream(pa.table({"age": pa.nulls(2**30)})),
        "HONAM_MAX_CELLS": stream(pa.table({f"c{number}": pa.nulls(100_000) for number in range(51)})),
        "once repeats are written out": stream(pa.table({"a": pa.DictionaryArray.from_arrays([0] * 1000, long)})),
        "bytes of text": stream(
            pa.table(
                {
                    "a": pa.Array.from_buffers(
                        pa.string_view(),
                        1000,
                        [None, pa.py_buffer(bytes(repeated_view[1])[:16] * 1000), repeated_view[2]],
                    )
                }
            )
        ),
        "10,000 messages": stream(pa.table({"age": pa.nulls(10_001)}), 1),
        "cut short": many_fields_with_one_long_name(),
    }
    for cause, body in refusals.items():
        answer = post(server, body)
        assert (answer.status_code in (413, 422), cause in answer.json()["error"]["message"]) == (True, True), cause
    for query in ("", "model=credit&strict=maybe", "model=credit&model=other", "model=credit&colour=red"):
        assert post(server, whole, f"/predict?{query}").json()["error"]["code"] == "invalid_request"
    assert pa.ipc.open_stream(post(server, stream(table[:0])).content).read_all().num_rows == 0


@pytest.mark.parametrize("seed", range(3))
def test_any_damage_to_a_stream_gives_rows_or_a_clear_error(database_url, credit, seed):
    rng, table = random.Random(seed), pa.table(credit[:6].astype({"housing": "category"}))
    table = table.append_column("view", table["sex"].cast(pa.string_view()))
    table = table.append_column("at", pa.array([0] * 6, pa.timestamp("s", "UTC")))
    whole, settings, outcomes = stream(table, 3), Settings(), set()
    pd.testing.assert_series_equal(read_rows(whole, settings)[0]["income"], credit["income"][:6])
    for _ in range(400):
        body = bytearray(whole)
        for _ in range(rng.choice([1, 1, 4])):
            body[rng.randrange(len(body))] = rng.choice([0, 1, 127, 128, 255, rng.randrange(256)])
        try:
            outcomes.add(type(read_rows(bytes(body[: rng.choice([None, rng.randrange(len(body))])]), settings)))
        except HonamError as error:
            outcomes.add(type(error))
    assert {tuple, InputError} <= outcomes <= {tuple, InputError, LimitError}


def test_a_large_request_is_recorded_whole_whether_or_not_it_was_compressed_on_the_way(client, stocked, credit):
    answers = [client.explain("credit", credit[:1200]) for _ in range(2)]  # the first makes the dictionary
    recorded = {each.audit_id: each.result["score"] for each in stocked.audit_records()}
    assert recorded == {each.audit_id: each.score for answer in answers for each in answer.results}
