"""Writes a model's SQL, and compares what a database makes of it with the service's answer."""

import numpy as np
import pandas as pd

from benchmarks.sql_runner import score_in_database
from honam.export import ExportOptions, export_model
from honam.schema.inputs import Schema
from tests.support.awkward import random_tables_model
from tests.support.random_models import REGRESSION


def sql_of(model, dialect, **options):
    return export_model(model, "sql", ExportOptions(dialect=dialect, **options)).data.decode()


def scored(model, dialect, rows, **options):
    return score_in_database(model, rows, ExportOptions(dialect=dialect, **options))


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
