"""Any table with named columns is bound by name."""

import sqlite3
import subprocess
import sys
from collections import namedtuple
from contextlib import closing
from dataclasses import make_dataclass

import duckdb
import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pydantic
import pytest
import torch

from honam import Client, HONAMClassifier, HONAMRegressor
from honam.errors import InputError
from honam.fit.sklearn_inputs import read_features, read_groups
from honam.schema.json_rows import json_rows
from tests.support.schema_models import model_of

FRAME = pd.DataFrame({"a": [0.1, 0.7, 0.4] * 3, "k": [3, 1, 2] * 3, "shop": ["x", "y", "z"] * 3})
REORDERED = FRAME[["shop", "k", "a"]]
LONG = [1234567890123456789, 1234567890123456790]


def records(frame, make_type):
    row_type = make_type("Row", list(frame.columns))
    return [row_type(**row) for row in frame.to_dict("records")]


def pydantic_model(name, names):
    """The last field is not declared, but allowed."""
    return pydantic.create_model(name, __config__={"extra": "allow"}, **dict.fromkeys(names[:-1], (object, ...)))


def sqlite_rows(frame):
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("loans", connection, index=False)
        connection.row_factory = sqlite3.Row
        return connection.execute("SELECT * FROM loans").fetchall()


FORMS = {
    "arrow table": pa.table,
    "arrow batch": pa.RecordBatch.from_pandas,
    "arrow reader": lambda frame: pa.table(frame).to_reader(),
    "arrow with an index": lambda frame: pa.table(frame.set_axis(np.arange(len(frame)) ** 2)),
    "arrow structs": lambda frame: pa.table(frame).to_struct_array(),
    "polars": pl.from_pandas,
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "duckdb": lambda frame: duckdb.from_arrow(pa.table(frame)),
    "record array": lambda frame: frame.to_records(index=False),
    "list of records": lambda frame: list(frame.to_records(index=False)),
    "dict of lists": lambda frame: frame.to_dict("list"),
    "dict of series": lambda frame: dict(frame.items()),
    "dict of arrays": lambda frame: {name: series.to_numpy() for name, series in frame.items()},
    "tuple of dicts": lambda frame: tuple(frame.to_dict("records")),
    "named tuples": lambda frame: records(frame, namedtuple),
    "dataclasses": lambda frame: records(frame, make_dataclass),
    "pydantic models": lambda frame: records(frame, pydantic_model),
    "msgspec structs": lambda frame: records(frame, msgspec.defstruct),
    "sqlite3 rows": sqlite_rows,
    "list of series": lambda frame: [row for _, row in frame.iterrows()],
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@pytest.fixture(scope="module")
def model():
    return model_of(FRAME)


@pytest.fixture(scope="module")
def estimator():
    return HONAMRegressor(1, random_state=0).fit(pl.from_pandas(FRAME), pa.array(FRAME["a"] + FRAME["k"]))


@every_form
def test_a_model_and_the_client_bind_it_by_name(model, form):
    expected = model.explain(FRAME)
    assert model.explain(form(REORDERED)) == expected
    assert model.explain(json_rows(form(REORDERED))[0]) == expected
    assert model.scores(form(REORDERED)).tolist() == model.scores(FRAME).tolist()
    assert model.importances(form(REORDERED)) == model.importances(FRAME)


@every_form
def test_an_estimator_binds_it_by_name(estimator, form):
    assert estimator.feature_names_in_.tolist() == ["a", "k", "shop"]
    assert len(set(estimator.predict(FRAME))) == 3
    assert estimator.predict(form(REORDERED)).tolist() == estimator.predict(FRAME).tolist()
    with pytest.raises(InputError, match="'k' is absent"):
        estimator.predict(form(FRAME.rename(columns={"k": "other"})))


@every_form
def test_training_keeps_its_names_and_types(model, form):
    assert model_of(form(FRAME)).schema == model.schema


@pytest.mark.parametrize(
    "row",
    [
        REORDERED.iloc[1],
        REORDERED.iloc[1].to_dict(),
        REORDERED.to_records(index=False)[1],
        records(REORDERED, namedtuple)[1],
        records(REORDERED, pydantic_model)[1],
    ],
    ids=lambda row: type(row).__name__,
)
def test_one_named_row_is_a_table_of_one(model, estimator, row):
    assert model.predict(row).results == model.predict(FRAME[1:2]).results
    assert estimator.predict(row).tolist() == estimator.predict(FRAME[1:2]).tolist()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (FRAME.to_numpy(), "named columns.*got ndarray"),
        (FRAME.to_numpy().tolist(), "Row 0 must map names"),
        ([FRAME.iloc[0], 5], "Row 1 must map names"),
        ("rows.csv", "got str"),
        ({"a": [1, 2], "k": [1], "shop": ["x", "y"]}, "'k' has 1 values, and 'a' has 2"),
        ({"a": FRAME["a"], "k": FRAME["k"][::-1], "shop": FRAME["shop"]}, "'k' has another index"),
        (pa.table([[1], [2]], names=["a", "a"]), "2 columns are named 'a'"),
        (pd.Series([1, 2], index=["a", "a"]), "2 columns are named 'a'"),
    ],
)
def test_what_cannot_be_bound_is_refused(model, rows, cause):
    for read in (model.predict, json_rows):
        with pytest.raises(InputError, match=cause):
            read(rows)


def test_training_rows_must_have_the_same_keys():
    with pytest.raises(InputError, match=r"Row 1 and row 0 differ in the keys \['b'\]"):
        read_features([{"a": 1, "b": 2}, {"a": 3}])


def test_an_ignored_column_may_hold_anything(model):
    frame = FRAME.assign(photo=b"\xff", tags=[{1}] * len(FRAME), other=object())
    assert model.predict(json_rows(frame)[0]).results == model.predict(frame).results == model.predict(FRAME).results


@pytest.mark.parametrize(
    "make",
    [
        lambda rows: np.array(rows, np.float32),
        lambda rows: list(np.array(rows, np.float32)),
        lambda rows: [list(row) for row in np.array(rows, np.float16)],
        lambda rows: torch.tensor(rows, requires_grad=True),
        lambda rows: list(torch.tensor(rows)),
    ],
)
def test_an_array_goes_by_position_at_any_precision(make):
    rows = [[0.1, 3.3], [0.7, 1.1]]
    assert [column.knots for column in model_of(make(rows)).schema.columns] == [(0.1, 0.7), (1.1, 3.3)]


def test_a_masked_cell_is_missing():
    (column,) = model_of(np.ma.masked_equal([[1.0], [2.0], [-1.0]], -1)).schema.columns
    assert column.knots == (1, 2)
    assert column.has_gaps


def test_a_tensor_that_numpy_cannot_hold_is_refused():
    with pytest.raises(InputError, match="bfloat16"):
        read_features(torch.ones(2, 2, dtype=torch.bfloat16))


@pytest.mark.parametrize("make", [list, pa.array, pl.Series, lambda cells: pd.Series(cells, dtype="Int64")])
def test_long_ids_and_groups_keep_every_digit(model, make):
    assert [result.id for result in model.predict(FRAME[:2], ids=make(LONG)).results] == LONG
    assert read_groups(make([*LONG, None, LONG[0]])).tolist() == [0, 1, 2, 0]


def test_long_labels_keep_every_digit():
    labels = pl.Series("y", [LONG[0], LONG[1], LONG[1]] * 3)
    estimator = HONAMClassifier(1, random_state=0).fit(pa.table(FRAME), labels, sample_weight=pl.Series([1, 2, 1] * 3))
    assert estimator.model_.target.classes == tuple(LONG)
    assert set(estimator.predict(FRAME).tolist()) <= set(LONG)


def test_after_a_fit_on_an_array_its_own_names_are_still_bound():
    numbers = FRAME[["a", "k"]].to_numpy()
    estimator = HONAMRegressor(1, random_state=0).fit(numbers, numbers.sum(axis=1))
    swapped = {"x1": numbers[:, 1], "x0": numbers[:, 0]}
    assert estimator.predict(swapped).tolist() == estimator.predict(numbers).tolist()


@pytest.mark.slow
def test_the_client_sends_bands_dates_and_float32(server, stocked):
    frame = pd.DataFrame(
        {
            "band": pd.cut([1, 7, 12] * 3, [0, 5, 10, 15]),
            "cohort": pd.to_datetime(["2024-01-01", "2024-02-01", "2024-03-01"] * 3),
            "ratio": np.array([-999.9, 0.1, 0.3] * 3, np.float32),
        }
    )
    model = model_of(frame, categorical=["cohort"], special_codes=[-999.9])
    stocked.register("mixed", model)
    with Client(server.url) as client:
        for rows in (frame, pa.table(frame)):
            answer = client.explain("mixed@1", rows, record=False)
            assert answer.results == model.explain(frame).results
            assert answer.warnings == []


@pytest.mark.slow
def test_scoring_dicts_imports_no_table_library(model):
    model.save("model.honam")
    program = (
        "import sys, honam; honam.load('model.honam').explain([{'a': 1, 'k': 1, 'shop': 'x'}], ids=[1]);"
        "print({'pandas', 'pyarrow', 'narwhals'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([object(), object()], "Row 0 must map names to values, or be a list of values, got object"),
        ([[1, 2, 3], 4], "Row 1 must map names to values"),
        ([[1, 2, 3], [4, 5]], "Row 1 has 2 values, and row 0 3"),
        ([1, 2, 3], "Reshape your data"),
    ],
)
def test_an_estimator_says_why_a_list_is_no_table(rows, cause):
    with pytest.raises(InputError, match=cause):
        read_features(rows)
