"""Writes a model's SQL, and compares what a database makes of it with the service's answer."""

import os
import warnings
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.sql_runner import ROW_NUMBER, connect, fetch, load
from honam.export import ExportOptions, export_model
from honam.schema.inputs import Schema
from tests.support.awkward import random_tables_model
from tests.support.random_models import REGRESSION

SPARK_OPTIONS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    # Compiling takes longer than these few rows do.
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}
NARROW_TYPES = {pa.float32(): "REAL", pa.date32(): "DATE", pa.timestamp("us"): "TIMESTAMP"}


def sql_of(model, dialect, **options):
    return export_model(model, "sql", ExportOptions(dialect=dialect, **options)).data.decode()


def scored(model, dialect, rows, *, keep=(), table="input", **options):
    """In the rows' order, which a database need not keep."""
    numbered = _as_arrow(rows).append_column(ROW_NUMBER, pa.array(range(len(rows))))
    sql = sql_of(model, dialect, keep=[*keep, ROW_NUMBER], table=table, **options)
    return run(dialect, sql, numbered, table).sort_values(ROW_NUMBER, ignore_index=True).drop(columns=ROW_NUMBER)


def run(dialect, sql, rows, table="input"):
    """The result of a query on a temporary table of these rows."""
    rows = _as_arrow(rows)
    if dialect == "spark":
        return _run_in_spark(sql, rows, table)
    with connect(dialect) as connection:
        load(connection, rows, table)
        for field in rows.schema:
            if narrow := "DECIMAL(38, 2)" if pa.types.is_decimal(field.type) else NARROW_TYPES.get(field.type):
                connection.execute(
                    f'ALTER TABLE input ALTER "{field.name}" TYPE {narrow} USING "{field.name}"::{narrow}'
                )
        return fetch(connection, sql)


def _as_arrow(rows):
    return pa.Table.from_pandas(rows, preserve_index=False) if isinstance(rows, pd.DataFrame) else rows


@cache
def spark():
    """The one session, on loopback, with Spark's default heap."""
    with warnings.catch_warnings(), patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1"):
        warnings.simplefilter("ignore", FutureWarning)  # about pandas 3, which it is never given
        from pyspark.sql import SparkSession

        return SparkSession.builder.master("local[1]").config(map=SPARK_OPTIONS).getOrCreate()


def stop_spark():
    if spark.cache_info().currsize:
        spark().stop()
        spark.cache_clear()


@contextmanager
def spark_settings(settings):
    before = {name: spark().conf.get(name) for name in settings}
    try:
        for name, value in settings.items():
            spark().conf.set(name, value)
        yield
    finally:
        for name, value in before.items():
            spark().conf.set(name, value)


def _run_in_spark(sql, rows, table):
    with TemporaryDirectory() as folder:
        pq.write_table(rows, file := Path(folder, "rows.parquet"))
        spark().read.parquet(str(file)).createOrReplaceTempView(f"`{table}`")
        result = spark().sql(sql)
        return pd.DataFrame(map(tuple, result.collect()), columns=result.columns)


def additive_model(*columns, target=REGRESSION, offset=None):
    return random_tables_model(Schema(columns, offset=offset), [(index,) for index in range(len(columns))], target)


def assert_same_columns(result, served):
    """Every column of `served` is in `result`, in order, with the same values."""
    assert list(result.columns[: served.shape[1]]) == list(served.columns)
    for name, expected in served.items():
        if pd.api.types.is_float_dtype(expected):
            np.testing.assert_allclose(result[name].astype(float), expected, rtol=1e-8, atol=1e-8, err_msg=name)
        elif name.endswith(".value"):
            assert all(map(_is_same_value, _cells(result[name]), _cells(expected))), name
        else:
            assert _cells(result[name]) == _cells(expected), name


def _cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def _is_same_value(text, expected):
    """A database prints a fraction, or a huge number, in its own way."""
    if text == expected:
        return True
    is_plain_integer = expected.lstrip("-").isdigit() and len(expected) < 15
    return not is_plain_integer and np.isclose(float(text), float(expected), rtol=1e-14, atol=0)
