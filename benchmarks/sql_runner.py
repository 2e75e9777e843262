"""Runs exported SQL on a temporary table in a real SQLite, PostgreSQL or DuckDB. The tests use it too."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import duckdb
import pandas as pd
import psycopg
import pyarrow as pa

from honam.export import ExportOptions, export_model
from honam.model.model import Model

RUNNABLE = ("sqlite", "postgres", "duckdb")
ROW_NUMBER = "row number"


@contextmanager
def connect(dialect: str) -> Iterator[Any]:
    """PostgreSQL is the server that `HONAM_TEST_POSTGRES_URL` names. The others are in memory."""
    if dialect == "postgres":
        connection = psycopg.connect(os.environ["HONAM_TEST_POSTGRES_URL"], autocommit=True, options="-c jit=off")
    else:
        connection = sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect(config={"threads": 1})
    with closing(connection):
        yield connection


def load(connection: Any, rows: pd.DataFrame | pa.Table, table: str = "input") -> None:
    """Make a temporary table. A frame's NaN becomes NULL, and an Arrow table's stays NaN."""
    rows = _as_arrow(rows)
    columns = ", ".join(f"{_quoted(field.name)} {_sql_type(field.type)}" for field in rows.schema)
    connection.execute(f"CREATE TEMPORARY TABLE {_quoted(table)} ({columns})")
    records = zip(*(column.to_pylist() for column in rows.columns), strict=True)
    if isinstance(connection, sqlite3.Connection):
        connection.executemany(f"INSERT INTO {_quoted(table)} VALUES ({', '.join('?' * rows.num_columns)})", records)
    elif isinstance(connection, psycopg.Connection):
        with connection.cursor().copy(f"COPY {_quoted(table)} FROM STDIN") as copy:
            for record in records:
                copy.write_row(record)
    else:
        connection.register("arrow_rows", rows.rename_columns([f"c{index}" for index in range(rows.num_columns)]))
        connection.execute(f"INSERT INTO {_quoted(table)} SELECT * FROM arrow_rows")


def fetch(connection: Any, sql: str) -> pd.DataFrame:
    cursor = connection.execute(sql)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def score_in_database(model: Model, rows: pd.DataFrame | pa.Table, options: ExportOptions) -> pd.DataFrame:
    """Export, load and run. The results are sorted back into the rows' order, which PostgreSQL does not keep."""
    numbered = _as_arrow(rows).append_column(ROW_NUMBER, pa.array(range(len(rows))))
    sql = export_model(model, "sql", replace(options, keep=[*(options.keep or ()), ROW_NUMBER])).data.decode()
    with connect(options.dialect or "postgres") as connection:
        load(connection, numbered, options.table or "input")
        return fetch(connection, sql).sort_values(ROW_NUMBER, ignore_index=True).drop(columns=ROW_NUMBER)


def _as_arrow(rows: pd.DataFrame | pa.Table) -> pa.Table:
    return pa.Table.from_pandas(rows, preserve_index=False) if isinstance(rows, pd.DataFrame) else rows


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _sql_type(arrow_type: pa.DataType) -> str:
    if pa.types.is_floating(arrow_type):
        return "DOUBLE PRECISION"
    if pa.types.is_integer(arrow_type):
        return "BIGINT"
    return "BOOLEAN" if pa.types.is_boolean(arrow_type) else "TEXT"
