"""Every Arrow, pandas and polars type, in every role, is read rightly or refused by name."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from honam.errors import InputError
from honam.fit.sklearn_inputs import read_features, read_labels, read_target_numbers, read_weights
from honam.schema.columns import Column, Source
from honam.schema.encoder import Encoder
from honam.schema.infer import infer_columns, infer_type, typed_column
from honam.schema.inputs import Schema
from honam.schema.json_rows import json_rows


class Meaning(NamedTuple):
    """What a column's first two values mean in each role. None is a refusal."""

    feature: Any
    """Inferred with no help: the knots, the categories, `bool` or `date`."""
    categories: Any
    numbers: Any
    labels: Any


LONG = [1234567890123456789, 1234567890123456790]
DAYS = [date(2024, 1, 1), date(2024, 2, 1)]
MIDNIGHTS = [datetime.combine(day, time()) for day in DAYS]
MORNINGS = [datetime.combine(day, time(9, 30), UTC) for day in DAYS]
TIMES, SPANS = [time(8), time(9, 30)], [timedelta(days=1), timedelta(days=2, hours=1)]
UUIDS = [UUID(int=1), UUID(int=2)]
BANDS = pd.cut([1, 7, np.nan], [0, 5, 10])
MONTHS = pd.PeriodIndex(["2024-01", "2024-02", None], freq="M")


def only_categories(*texts):
    return Meaning(None, texts, None, None)


WHOLE = Meaning((1, 2), ("1", "2"), [1, 2], [1, 2])
FRACTIONS = Meaning((0.1, 2.7), ("0.1", "2.7"), [0.1, 2.7], None)
IDS = Meaning(tuple(map(str, LONG)), tuple(map(str, LONG)), list(map(float, LONG)), LONG)
BOOLEANS = Meaning(bool, ("false", "true"), [0, 1], [False, True])
TEXT = Meaning(("a", "b"), ("a", "b"), None, ["a", "b"])
DATES = Meaning(date, ("2024-01-01", "2024-02-01"), None, None)
MOMENTS = Meaning(date, ("2024-01-01 09:30:00+00:00", "2024-02-01 09:30:00+00:00"), None, None)
CLOCK = only_categories("08:00:00", "09:30:00")
DURATIONS = only_categories("1 day, 0:00:00", "2 days, 1:00:00")
INTERVALS = only_categories("(0, 5]", "(5, 10]")
PERIODS = Meaning(date, ("2024-01", "2024-02"), None, None)
IDENTIFIERS = Meaning(tuple(map(str, UUIDS)), tuple(map(str, UUIDS)), None, None)
UNUSABLE = Meaning(None, None, None, None)


def declared(meaning):
    """A categorical type is a categorical feature, whatever it holds."""
    return meaning._replace(feature=meaning.categories)


def arrow(values, kind):
    return pa.array([*values, None], kind)


def pandas(values, dtype):
    return pd.Series([*values, None], dtype=object).astype(dtype)


def polars(values, dtype):
    return pl.Series([*values, None], dtype=dtype)


def decimals(*numbers):
    return [Decimal(str(number)) for number in numbers]


INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
ARROW = [
    *((arrow([1, 2], name), WHOLE) for name in INTEGERS),
    *((arrow(LONG, name), IDS) for name in ("int64", "uint64")),
    *((pa.array(np.array([0.1, 2.7, np.nan], f"f{size}"), from_pandas=True), FRACTIONS) for size in (2, 4, 8)),
    (arrow([1.0, 2.0], pa.float32()), WHOLE),
    *((arrow(decimals(0.1, 2.7), kind), FRACTIONS) for kind in (pa.decimal128(5, 1), pa.decimal256(50, 1))),
    (arrow(decimals(*LONG), pa.decimal128(30, 2)), IDS),
    (arrow([False, True], pa.bool_()), BOOLEANS),
    *((arrow("ab", kind), TEXT) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    (arrow("ab", pa.string()).dictionary_encode(), TEXT),
    (arrow("ab", pa.string()).dictionary_encode(null_encoding="encode"), TEXT),
    (pa.chunked_array([pa.array(cells, pa.string()).dictionary_encode() for cells in (["a"], ["b", None])]), TEXT),
    (arrow(LONG, pa.int64()).dictionary_encode(), declared(IDS)),
    (arrow([0.1, 2.7], pa.float32()).dictionary_encode(), declared(FRACTIONS)),
    (arrow(DAYS, pa.date32()).dictionary_encode(), declared(DATES)),
    (pc.run_end_encode(arrow(LONG, pa.int64())), IDS),
    (pc.run_end_encode(arrow([0.1, 2.7], pa.float32())), FRACTIONS),
    *((arrow(DAYS, kind), DATES) for kind in (pa.date32(), pa.date64())),
    *((arrow(MIDNIGHTS, pa.timestamp(unit)), DATES) for unit in ("s", "ms", "us", "ns")),
    (arrow(MORNINGS, pa.timestamp("us", "UTC")), MOMENTS),
    *((arrow(TIMES, kind), CLOCK) for kind in (pa.time32("s"), pa.time64("ns"))),
    *((arrow(SPANS, pa.duration(unit)), DURATIONS) for unit in ("s", "ns")),
    (arrow([each.bytes for each in UUIDS], pa.uuid()), IDENTIFIERS),
    (pa.array(BANDS), declared(INTERVALS)),
    (pa.array(MONTHS), PERIODS),
    *((arrow([b"a", b"b"], kind), TEXT) for kind in (pa.binary(), pa.large_binary())),
    (arrow([b"a", b"b"], pa.binary(1)), UNUSABLE),
    *((arrow([[1], [2]], kind(pa.int8())), UNUSABLE) for kind in (pa.list_, pa.large_list, pa.list_view)),
    (arrow([[1], [2]], pa.list_(pa.int8(), 1)), UNUSABLE),
    (arrow([{"a": 1}, {"a": 2}], pa.struct({"a": pa.int8()})), UNUSABLE),
    (arrow([[("a", 1)], [("a", 2)]], pa.map_(pa.string(), pa.int8())), UNUSABLE),
    (arrow([(1, 0, 0), (2, 0, 0)], pa.month_day_nano_interval()), UNUSABLE),
]
PANDAS = [
    *((pandas([1, 2], name.replace("u", "U").replace("i", "I")), WHOLE) for name in INTEGERS),
    *((pandas(LONG, dtype), IDS) for dtype in ("Int64", "UInt64", object)),
    *((pandas([0.1, 2.7], dtype), FRACTIONS) for dtype in ("f2", "f4", "f8", "Float32", "Float64", object)),
    (pd.Series(np.array([0.1, 2.7, np.nan], ">f4")), FRACTIONS),
    (pandas([np.float32(0.1), np.float16(2.7)], object), FRACTIONS),
    (pandas([0.1, 2.7], "f4").astype(pd.SparseDtype("f4")), FRACTIONS),
    (pandas(decimals(*LONG), object), IDS),
    *((pandas([False, True], dtype), BOOLEANS) for dtype in ("boolean", object)),
    *((pandas("ab", dtype), TEXT) for dtype in ("string[python]", "string[pyarrow]", "category", object)),
    (pandas(LONG, "Int64").astype("category"), declared(IDS)),
    (pd.Series(pd.Categorical.from_codes([0, 1, -1], LONG)), declared(IDS)),
    (pandas([0.1, 2.7], "f4").astype("category"), declared(FRACTIONS)),
    (pd.Series(BANDS), declared(INTERVALS)),
    (pandas(DAYS, object), DATES),
    *((pandas(MIDNIGHTS, f"datetime64[{unit}]"), DATES) for unit in ("s", "ns")),
    (pandas(MORNINGS, "datetime64[ns, UTC]"), MOMENTS),
    (pandas(TIMES, object), CLOCK),
    (pandas(SPANS, "timedelta64[ns]"), DURATIONS),
    (pd.Series(MONTHS), PERIODS),
    (pandas(UUIDS, object), IDENTIFIERS),
    (pd.Series([1j, 2j, 3j]), UNUSABLE),
    *((pandas(cells, object), UNUSABLE) for cells in ([b"a", b"b"], [[1], [2]], [np.inf, 1.0])),
]
POLARS = [
    *((polars(LONG, dtype), IDS) for dtype in (pl.Int64, pl.Int128, pl.Object)),
    (polars([0.1, 2.7], pl.Float32), FRACTIONS),
    (polars(decimals(*LONG), pl.Decimal(30, 0)), IDS),
    (polars([False, True], pl.Boolean), BOOLEANS),
    *((polars("ab", dtype), TEXT) for dtype in (pl.String, pl.Categorical, pl.Enum(["b", "a", "unused"]))),
    (polars(DAYS, pl.Date), DATES),
    (polars(SPANS, pl.Duration), DURATIONS),
    (polars([[1], [2]], pl.List(pl.Int8)), UNUSABLE),
]
NUMPY = [
    (np.ma.array([*LONG, 0], mask=[0, 0, 1]), IDS),
    (np.ma.array([0.1, 2.7, 0], np.float32, mask=[0, 0, 1]), FRACTIONS),
    (np.array([*DAYS, None], "datetime64[D]"), DATES),
    (np.array([*SPANS, None], "timedelta64[ns]"), DURATIONS),
    (np.array([b"a", b"b", b""]), UNUSABLE),
]
TABLES = {
    "arrow": (ARROW, lambda column: pa.table({"x": column})),
    "arrow in pandas": (ARROW, lambda column: pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(column)})),
    "pandas": (PANDAS, lambda column: pd.DataFrame({"x": column})),
    "polars": (POLARS, lambda column: column.to_frame("x")),
    "numpy": (NUMPY, lambda column: {"x": column}),
}


def name_of(column):
    return str(getattr(column, "dtype", None) or column.type)


every_table = pytest.mark.parametrize(
    ("table", "meaning"),
    [
        pytest.param(make_table(column), meaning, id=f"{library} {name_of(column)}")
        for library, (cases, make_table) in TABLES.items()
        for column, meaning in cases
    ],
)
every_column = pytest.mark.parametrize(
    ("column", "meaning"),
    [pytest.param(*case, id=name_of(case[0])) for case in ARROW + PANDAS + POLARS + NUMPY],
)


def refused_by_name(name="x"):
    return pytest.raises(InputError, match=f"'{name}'")


def as_sent(table):
    return msgspec.json.decode(msgspec.json.encode(json_rows(table)[0]))


def assert_served_at(column, table, positions):
    encoder = Encoder(Schema((column,)))
    for rows in (table, as_sent(table)):
        encoded = encoder.encode(rows)
        assert encoded.positions.ravel().tolist() == positions
        assert not encoded.flags.any()


@every_table
def test_as_a_feature(table, meaning):
    frame, _ = read_features(table)
    if meaning.feature is None:
        with refused_by_name():
            infer_columns(frame, max_knots=8)
        return
    (column,) = infer_columns(frame, max_knots=8)
    if meaning.feature is date:
        seconds = [pd.Timestamp(text).timestamp() for text in meaning.categories]
        schema = Schema((Column("y", "numeric", knots=(0.0,), formula="month(x)"),), sources=(Source("x", "date"),))
        assert column.kind == "date"
        for rows in (table, as_sent(table)):
            np.testing.assert_array_equal(Encoder(schema).encode(rows).values[-1], [*seconds, np.nan])
        return
    assert {"numeric": column.knots, "categorical": column.categories, "boolean": bool}[column.kind] == meaning.feature
    assert_served_at(column, table, [0, column.levels - 1, column.missing_row])


@every_table
def test_as_a_categorical_feature(table, meaning):
    frame, _ = read_features(table)
    if meaning.categories is None:
        with refused_by_name():
            infer_columns(frame, max_knots=8, categorical=["x"])
        for rows in (table, as_sent(table)):
            with refused_by_name():
                Encoder(Schema((Column("x", "categorical", categories=("a", "b")),))).encode(rows)
        return
    (column,) = infer_columns(frame, max_knots=8, categorical=["x"])
    assert column.categories == meaning.categories
    assert_served_at(column, table, [0, 1, 2])
    typed = typed_column(frame["x"], "x", infer_type(frame["x"], "x", is_categorical=True))
    assert typed.dropna().tolist() == list(meaning.categories)


@every_table
def test_sent_for_a_number(table, meaning):
    encoder = Encoder(Schema((Column("x", "numeric", knots=(0.0, 2.0**62), has_gaps=True),)))
    for rows in (table, as_sent(table)):
        if meaning.numbers is None or meaning is BOOLEANS:
            with refused_by_name():
                encoder.encode(rows)
        else:
            assert (encoder.encode(rows).positions.ravel() * 2**62).tolist() == [*meaning.numbers, 2**63]


@every_column
def test_as_a_regression_target_and_as_weights(column, meaning):
    for name, read in (("y", lambda y: read_target_numbers(y, "y")), ("sample_weight", read_weights)):
        with pytest.raises(InputError, match=f"'{name}'|^{name} "):
            read(column)
        if meaning.numbers is None:
            with refused_by_name(name):
                read(column[:2])
        else:
            assert read(column[:2]).tolist() == meaning.numbers


@every_column
def test_as_labels(column, meaning):
    with refused_by_name("y"):
        read_labels(column, "y")
    if meaning.labels is None:
        with refused_by_name("y"):
            read_labels(column[:2], "y")
    else:
        labels = read_labels(column[:2], "y").tolist()
        assert labels == meaning.labels
        assert isinstance(labels[0], bool) == (meaning is BOOLEANS)
