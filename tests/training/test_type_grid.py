"""Every Arrow type that Parquet can store, in every role: it is read rightly, or refused by name."""

import csv
import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from honam.errors import InputError
from honam.io.frame_writer import write_csv, write_file
from honam.reports.holdout import Holdout
from honam.schema.values import category_text
from honam_training.batch import Batch, BatchOptions
from honam_training.reading.options import ReadOptions
from tests.support.files import dataset
from tests.support.random_models import random_model

pytestmark = pytest.mark.slow

REPEATS = 12


class Case(NamedTuple):
    """Three ascending values, and what they mean. None where they have no such meaning."""

    array: pa.Array
    numbers: list | None = None
    texts: list | None = None
    is_ordered: bool = False
    in_csv: list | None = None


def numbers(kind, texts, parse):
    values = [parse(text) for text in texts]
    array = pa.array(np.array(values, np.float16)) if kind == pa.float16() else pa.array(values, kind)
    return Case(array, list(map(float, texts)), texts, True, texts)


def times(kind, values, texts, is_ordered=True):
    return Case(pa.array(values, kind), None, texts, is_ordered, list(map(str, values)))


def words(array, texts):
    return Case(array, None, texts, False, texts)


SMALL, FRACTIONS, WORDS = ["1", "2", "100"], ["0.1", "0.3", "99.9"], ["a", "b", "é"]
LONG = ["1234567890123456787", "1234567890123456788", "1234567890123456789"]
DAYS = [date(2024, 1, day) for day in (1, 2, 31)]
MOMENTS = [datetime(2024, 1, 1, hour, 30, tzinfo=UTC) for hour in (1, 2, 23)]
NAIVE = [moment.replace(tzinfo=None) for moment in MOMENTS]
CLOCKS = [time(hour, 30) for hour in (1, 2, 23)]
SPANS = [pd.Timedelta(timedelta(hours=hours)) for hours in (1, 2, 49)]
UUIDS = [UUID(int=number) for number in (1, 2, 3)]
BYTES = [b"ab", b"cd", b"\xff\0"]

CASES = [
    *(numbers(pa.type_for_alias(f"{u}int{bits}"), SMALL, int) for u in ("", "u") for bits in (8, 16, 32)),
    *(numbers(kind, LONG, int) for kind in (pa.int64(), pa.uint64())),
    *(numbers(kind, FRACTIONS, float) for kind in (pa.float16(), pa.float32(), pa.float64())),
    numbers(pa.decimal128(19, 0), LONG, Decimal),
    numbers(pa.decimal256(40, 1), FRACTIONS, Decimal),
    numbers(pa.string(), LONG, str),
    *(words(pa.array(WORDS, kind), WORDS) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    words(pa.array(WORDS).dictionary_encode(), WORDS),
    words(pa.array([uuid.bytes for uuid in UUIDS], pa.uuid()), list(map(str, UUIDS))),
    *(times(kind, DAYS, [day.isoformat() for day in DAYS]) for kind in (pa.date32(), pa.date64())),
    *(times(pa.timestamp(unit), NAIVE, list(map(str, NAIVE))) for unit in ("ms", "ns")),
    times(pa.timestamp("us", "UTC"), MOMENTS, list(map(str, MOMENTS))),
    *(times(kind, CLOCKS, list(map(str, CLOCKS)), False) for kind in (pa.time32("ms"), pa.time64("ns"))),
    times(pa.duration("s"), SPANS, list(map(category_text, SPANS))),
    *(Case(pa.array(BYTES, kind)) for kind in (pa.binary(), pa.large_binary(), pa.binary(2))),
    *(Case(pa.array([[1], [2], [3]], kind(pa.int64()))) for kind in (pa.list_, pa.large_list)),
    Case(pa.array([[1], [2], [3]], pa.list_(pa.int64(), 1))),
    Case(pa.array([{"a": 1}, {"a": 2}, {"a": 3}])),
    Case(pa.array([[("a", n)] for n in (1, 2, 3)], pa.map_(pa.string(), pa.int64()))),
]
grid = pytest.mark.parametrize("case", CASES, ids=[str(case.array.type) for case in CASES])


def write(array, has_null=False):
    """The values repeat in order, in the column `c`. With `has_null`, the last is missing."""
    column = pa.concat_arrays([array] * REPEATS + [pa.nulls(1, array.type)] * has_null)
    count = np.arange(len(column))
    table = pa.table({"c": column, "x": count / 8, "y": count % 5 / 2})
    pyarrow.parquet.write_table(table, "t.parquet")
    return "t.parquet"


def in_file_order(data, values_of):
    parts = [pd.Series(list(values_of(rows)), rows.rows.index, dtype=object) for rows in (data.train, data.test)]
    return [None if pd.isna(value) else value for value in pd.concat(parts).sort_index()]


def assert_refused(file, **flags):
    with pytest.raises(InputError, match="'c'"):
        dataset(file, **flags)


def is_plain_text(case):
    return case.numbers is None and case.texts is not None and not pa.types.is_temporal(case.array.type)


@grid
def test_as_a_feature(case):
    file = write(case.array, has_null=True)
    # As floats, the long numbers would all be one.
    if expected := LONG if case.texts == LONG else case.numbers or (is_plain_text(case) and case.texts):
        assert in_file_order(dataset(file), lambda rows: rows.rows["c"]) == [*expected * REPEATS, None]
    elif pa.types.is_date(case.array.type) or pa.types.is_timestamp(case.array.type):
        assert dataset(file).features == ["x"]
        data = dataset(file, derive={"month": "month(c)"})
        moments = [pd.Timestamp(text).tz_localize(None) for text in case.texts]
        assert in_file_order(data, lambda rows: rows.rows["c"]) == [*moments * REPEATS, None]
    else:
        assert_refused(file)


@grid
def test_as_a_categorical_feature_and_a_protected_column(case):
    file = write(case.array, has_null=True)
    if case.texts is None:
        assert_refused(file, categorical="c")
        assert_refused(file, protected="c")
        return
    expected = [*case.texts * REPEATS, None]
    assert in_file_order(dataset(file, categorical="c"), lambda rows: rows.rows["c"]) == expected

    def stored_groups(rows):
        return map(category_text, Holdout.from_bytes(rows.to_bytes()).protected["c"].array)

    assert in_file_order(dataset(file, protected="c"), stored_groups) == expected


@grid
def test_as_the_target(case):
    file = write(case.array, has_null=True)
    if case.numbers:
        data = dataset(file, target="c")
        assert in_file_order(data, lambda rows: rows.outcomes) == case.numbers * REPEATS
    if case.numbers or is_plain_text(case):
        data = dataset(file, target="c", task="multiclass")
        assert list(map(str, data.target.classes)) == case.texts
        assert in_file_order(data, lambda rows: rows.outcomes) == [0, 1, 2] * REPEATS
    else:
        assert_refused(file, target="c")


@grid
def test_as_the_weight_and_the_offset(case):
    file = write(case.array)
    if case.numbers:
        assert in_file_order(dataset(file, weight="c"), lambda rows: rows.weights) == case.numbers * REPEATS
        assert in_file_order(dataset(file, offset="c"), lambda rows: rows.rows["c"]) == case.numbers * REPEATS
    else:
        assert_refused(file, weight="c")
        assert_refused(file, offset="c")


@grid
def test_as_the_column_to_split_by(case):
    def held_out_values(**flags):
        return set((dataset(file, **flags).test.rows.index - 1) % 3)

    file = write(case.array)
    if case.texts:
        assert len(held_out_values(group_by="c")) == 1
    else:
        assert_refused(file, group_by="c")
    if case.is_ordered:
        assert held_out_values(order_by="c") == {2}
    else:
        assert_refused(file, order_by="c")


@pytest.fixture(scope="module")
def model():
    return random_model(0, order=1, numbers=1)[0]


def scored(model, columns, keep=()):
    pyarrow.parquet.write_table(
        pa.table({"n0": [0.5] * 4, "colour": ["red"] * 4, "flag": [True] * 4} | columns), "t.pq"
    )
    return Batch(model, BatchOptions(keep=keep)).score(Path("t.pq"), ReadOptions(), lambda share: None)


def with_null(array):
    return pa.concat_arrays([array, pa.nulls(1, array.type)])


@grid
def test_as_a_number_to_score(case, model):
    if case.numbers:
        (expected,) = scored(model, {"n0": [*case.numbers, None]})
        pd.testing.assert_frame_equal(next(scored(model, {"n0": with_null(case.array)})), expected)
    else:
        is_text = case.array.type in (pa.binary(), pa.large_binary())
        with pytest.raises(InputError, match="'n0'.*name its encoding" if is_text else "Row 1, 'n0'"):
            next(scored(model, {"n0": with_null(case.array)}))


@grid
def test_as_a_kept_column(case, model):
    (frame,) = scored(model, {"c": with_null(case.array)}, keep=["c"])
    write_file([frame, frame], Path("out.parquet"))
    sent = pyarrow.parquet.read_table("t.pq")["c"]
    kept = pyarrow.parquet.read_table("out.parquet")["c"]
    assert kept.type == sent.type
    assert kept.to_pylist() == sent.to_pylist() * 2
    assert len(pd.read_parquet("out.parquet")) == 8
    text = io.StringIO()
    if case.in_csv:
        write_csv([frame], text)
        assert [row["c"] for row in csv.DictReader(io.StringIO(text.getvalue()))] == [*case.in_csv, ""]
    else:
        with pytest.raises(InputError, match="'c'"):
            write_csv([frame], text)


def test_booleans_and_a_column_of_nulls_in_each_role():
    truths = [False, True, True]
    file = write(pa.array(truths), has_null=True)
    assert in_file_order(dataset(file), lambda rows: rows.rows["c"]) == [*truths * REPEATS, None]
    assert set(dataset(file, categorical="c").train.rows["c"].dropna()) == {"false", "true"}
    assert dataset(file, target="c").target.classes == (False, True)
    for role in ("weight", "offset", "order_by"):
        assert_refused(write(pa.array(truths)), **{role: "c"})
    file = write(pa.nulls(3))
    assert dataset(file).train.rows["c"].isna().all()
    for role in ("target", "weight", "offset", "group_by", "order_by"):
        assert_refused(file, **{role: "c"})
