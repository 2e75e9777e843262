"""How the statement reads columns of each type, and what it does with rows that the service refuses."""

import math
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks.sql_runner import connect, fetch, load
from honam.errors import InputError
from honam.schema.columns import Column
from honam.schema.inputs import Offset, Schema
from honam.schema.target import Target
from tests.support.awkward import awkward_rows, random_tables_model
from tests.support.exported_sql import additive_model, assert_same_columns, run, scored, spark_settings, sql_of
from tests.support.random_models import REGRESSION

NUMBER = Column("x", "numeric", knots=(-2.0, 1.0, 8.0), special_codes=(-9.0,), has_gaps=True)
ROUNDED_CODE = replace(NUMBER, special_codes=(-999.9,), code_aliases=((-999.9000244140625, -999.9),))
FLAG = Column("x", "boolean", has_gaps=True)
CODES = Column("x", "categorical", categories=("1", "20", "-3", "4.0", "05"), has_gaps=True)
WORDS = Column("x", "categorical", categories=("Flat", "flat", "NA", "nan"), has_gaps=True)
READINGS = {
    "integers": (NUMBER, [0, 3, -9, None, 2**62 + 1]),
    "NaN": (NUMBER, [math.nan, None, 0.5, 1.7976931348623157e308]),
    "numbers as text": (NUMBER, ["2.5", " 3 ", "-9", "1e0", "nan", None]),
    "a code that was a float32": (ROUNDED_CODE, [-999.9, -999.9000244140625, -999.8]),
    "Booleans": (FLAG, [True, False, None]),
    "Booleans as integers": (FLAG, [1, 0, None]),
    "Booleans as doubles": (FLAG, [1.0, 0.0, math.nan]),
    "Booleans as text": (FLAG, ["True", " FALSE", "1", "", "n/a"]),
    "codes as integers": (CODES, [1, 20, -3, 4, 5, 77, None]),
    "codes as doubles": (CODES, [1.0, 20.0, -3.0, 4.0, 5.0, 1.5, math.nan]),
    "codes as text": (CODES, ["1", "05", "5", "01", "1.0"]),
    "words": (WORDS, ["Flat", "flat", " flat  ", "NA", "nan", "", "  ", None, "other"]),
    "Booleans as categories": (Column("x", "categorical", categories=("False", "True")), [True, False, None]),
    "rare categories": (Column("x", "categorical", categories=("a",), pooled_count=3), ["a", "rare", None]),
}


def test_a_column_of_any_fitting_type_is_read_as_the_service_reads_it(dialect):
    model = additive_model(*(replace(column, name=name) for name, (column, _) in READINGS.items()))
    count = max(len(values) for _, values in READINGS.values())
    table = pa.table({name: list(islice(cycle(values), count)) for name, (_, values) in READINGS.items()})
    result, served = scored(model, dialect, table, strict=False), model.explain(table.to_pylist(), strict=False)
    assert_same_columns(result, served.to_frame())


@pytest.mark.parametrize(
    "target",
    [Target("y", "log-odds", (0, 1), threshold=0.5, favourable=1), Target("y", "logit", (1, 2, 3), favourable=1)],
)
def test_a_row_that_the_service_refuses_gets_no_score_decision_or_reason(dialect, target):
    model = additive_model(NUMBER, Column("flag", "boolean"), target=target, offset=Offset("years", is_exposure=True))
    good = {"x": 1.0, "flag": 1, "years": 2.0}
    faults = [{"x": math.inf}, {"x": -math.inf}, {"flag": 2}]
    faults += [{"years": value} for value in (0.0, -1.0, None, math.nan, math.inf)]
    for fault in faults:
        with pytest.raises(InputError):
            model.scores([good | fault])
    result = scored(model, dialect, pa.Table.from_pylist([good, *(good | fault for fault in faults)]))
    assert result.loc[0, "score"] == pytest.approx(model.explain([good]).results[0].score)
    assert result[1:].filter(regex=r"^(score|prediction|probability|reason)").isna().all(axis=None)


def test_sqlite_does_not_read_other_text_as_zero():
    model = additive_model(NUMBER)
    scores = scored(model, "sqlite", pa.table({"x": ["", "N/A", "banana", "1,5", "3kg"]}))["score"]
    assert scores[:2].tolist() == [model.scores([{"x": None}]).item()] * 2
    assert scores[2:].isna().all()


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["spark"], indirect=True)
def test_spark_needs_neither_ansi_mode_nor_an_exact_collation(dialect):
    model = additive_model(NUMBER, replace(WORDS, name="word"))
    rows = pa.table({"x": ["1", "1", "banana"], "word": ["Flat", "flat", "flat"]})
    collated = "(SELECT x, word COLLATE UTF8_LCASE AS word FROM input)"
    with spark_settings({"spark.sql.ansi.enabled": "false"}):
        scores = run(dialect, sql_of(model, dialect, explain=False).replace("`input`", collated), rows)["score"]
    np.testing.assert_allclose(scores, [*model.scores(rows[:2])[:, 0], np.nan])


def test_an_absent_column_is_an_error(dialect):
    with pytest.raises(Exception, match=r"(?i)column.*\bx\b"):
        scored(additive_model(WORDS), dialect, pd.DataFrame({"other": ["flat"]}))


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_column_that_ignores_letter_case_still_keeps_categories_apart(dialect):
    model = additive_model(WORDS)
    with connect(dialect) as connection:
        connection.execute("CREATE TABLE input (x TEXT COLLATE NOCASE)")
        connection.execute("INSERT INTO input VALUES ('Flat'), ('flat')")
        scores = fetch(connection, sql_of(model, dialect))["score"]
    assert scores.tolist() == model.scores([{"x": "Flat"}, {"x": "flat"}])[:, 0].tolist()


def test_a_sqlite_database_in_utf16_reads_its_tables_at_the_right_places():
    model = random_tables_model(Schema((NUMBER, Column("z", "numeric", knots=(0.0, 1.0)))), [(0, 1)], REGRESSION)
    rows = awkward_rows(model, 50)
    with connect("sqlite") as connection:
        connection.execute("PRAGMA encoding = 'UTF-16le'")
        load(connection, rows)
        scores = fetch(connection, sql_of(model, "sqlite", strict=False))["score"]
    np.testing.assert_allclose(scores, model.scores(rows)[:, 0], atol=1e-8)
