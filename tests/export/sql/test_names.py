"""Tables' and columns' names, and each database's limits on them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.sql_runner import RUNNABLE, connect, fetch, load
from honam.errors import InputError
from honam.schema.columns import Column
from honam.schema.target import Target
from tests.support.awkward import awkward_rows
from tests.support.exported_sql import additive_model, scored, sql_of

NUMBER = Column("x", "numeric", knots=(0.0, 1.0))


def named(*names, **options):
    return additive_model(*(replace(NUMBER, name=name) for name in names), **options)


def test_kept_columns_come_first_and_unchanged(dialect):
    rows = pd.DataFrame({"x": [0.25, 7.0], 'id "1"': ["007", " a'b "], "row_offset": [3, 4]})
    result = scored(named("x"), dialect, rows, keep=['id "1"', "x", "row_offset", "x"], explain=False)
    assert list(result.columns) == ['id "1"', "x", "row_offset", "prediction", "score"]
    assert result[rows.columns].to_dict() == rows.to_dict()


@pytest.mark.parametrize(("dialect", "name"), [("postgres", "score"), ("sqlite", "Score"), ("bigquery", "feature_x")])
def test_a_kept_column_may_not_clash_with_a_result(dialect, name):
    with pytest.raises(InputError, match="would clash with an output column"):
        sql_of(named("x"), dialect, keep=[name])


def test_a_table_name_stays_a_name(dialect):
    model, rows = named("x"), pd.DataFrame({"x": [0.5]})
    result = scored(model, dialect, rows, table='a "b"; DROP TABLE c --\n\'')
    assert result["score"].tolist() == pytest.approx(model.scores(rows)[0])


@pytest.mark.parametrize("dialect", RUNNABLE, indirect=True)
def test_a_table_can_be_in_a_schema_and_the_statement_can_be_a_view(dialect):
    schema = "pg_temp" if dialect == "postgres" else "temp"
    model, rows = named("x"), pd.DataFrame({"x": [0.5]})
    with connect(dialect) as connection:
        load(connection, rows, "loans")
        connection.execute(f"CREATE TEMPORARY VIEW scored AS {sql_of(model, dialect, table=f'{schema}.loans')}")
        assert fetch(connection, "SELECT * FROM scored")["score"].tolist() == pytest.approx(model.scores(rows)[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": ""}, "SCHEMA.NAME"),
        ({"table": "a..b"}, "SCHEMA.NAME"),
        ({"table": "a.b.c.d"}, "SCHEMA.NAME"),
        ({"table": "a\0"}, "NUL"),
        ({"keep": [""]}, "needs a name"),
        ({"keep": ["\ud800"]}, "SQL cannot"),
        ({"reference": "cutoff"}, "no favourable outcome"),
        ({"dialect": "oracle"}, r"tsql \(SQL Server\); got 'oracle'"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        sql_of(named("x"), **{"dialect": "sqlite", **options})


@pytest.mark.parametrize(
    ("dialect", "names"),
    [
        *((dialect, ("Age", "age")) for dialect in ("sqlite", "duckdb", "bigquery", "spark", "tsql")),
        ("postgres", ("é" * 32 + "1", "é" * 32 + "2")),
        ("bigquery", ("a.b", "a_b")),
    ],
)
def test_inputs_that_a_database_takes_as_one_are_refused(dialect, names):
    with pytest.raises(InputError, match="cannot tell the columns"):
        sql_of(named(*names), dialect)


@pytest.mark.parametrize("dialect", ["postgres"], indirect=True)
def test_postgres_keeps_letter_case_apart_and_long_results_get_distinct_names(dialect):
    names = ["Age", "age", "é" * 30 + "1", "é" * 30 + "2"]
    model = named(*names)
    rows = awkward_rows(model, 20)
    result, served = scored(model, dialect, rows, strict=False), model.explain(rows, strict=False).to_frame()
    assert result.columns.is_unique
    np.testing.assert_allclose(result, served, atol=1e-12)
    shortened = "feature." + "é" * 26 + "_2"
    assert shortened in result.columns
    assert f"'{shortened}', for 'feature.{names[3]}'" in sql_of(model, dialect)


def test_classes_that_differ_by_letter_case_get_distinct_columns():
    model = named("x", target=Target("y", "log-odds", ("a", "A"), threshold=0.5))
    result = scored(model, "duckdb", pd.DataFrame({"x": [0.5]}), explain=False)
    assert list(result.columns) == ["prediction", "score", "probability.a", "probability.A_2"]
