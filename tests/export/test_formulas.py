"""SQL and ONNX compute derived features from the raw columns, as the service does."""

from datetime import UTC, date, datetime
from typing import get_args

import numpy as np
import pyarrow as pa
import pytest
import sqlglot

from benchmarks.onnx_runner import run_onnx
from honam.export import Dialect, ExportOptions, export_model
from tests.export.test_refusals import exported_scores, served_scores
from tests.support.awkward import random_tables_model
from tests.support.exported_sql import assert_same_columns, scored, sql_of
from tests.support.formulas import EFFORT, Drawn, as_table, random_formulas, random_rows, schema_of
from tests.support.random_models import REGRESSION


def model_of(formulas):
    """Only the derived features have terms."""
    schema = schema_of(formulas)
    terms = [(feature,) for feature in schema.formulas]
    return random_tables_model(schema.with_optional_except(schema.formulas), terms, REGRESSION)


@pytest.mark.fuzz
@pytest.mark.parametrize("seed", range(EFFORT))
def test_random_formulas_give_the_services_terms(engine, seed):
    formulas = random_formulas(seed, 12 if engine == "spark" else 30, depth=3)
    model, rows = model_of(formulas), as_table(random_rows(seed, 150))
    served = np.array([list(result.features.values()) for result in model.predict(rows, strict=False).results])
    if engine == "onnx":
        terms = run_onnx(export_model(model, "onnx", ExportOptions(strict=False)).data, rows)["terms"]
    else:
        terms = scored(model, engine, rows, strict=False).filter(like="feature.").to_numpy(float)
    np.testing.assert_allclose(terms[:, -len(formulas) :], served[:, -len(formulas) :], rtol=0, atol=1e-9)


EVERYWHERE = ["2024-02-29", "2024-12-31T23:59:59.999Z", "0001-01-01", "9999-12-31", "2024-06-01 10:30+05:45", "", None]
NO_DATE = ["2023-02-29", "2024-13-01", "2024-04-31", "0000-01-01", "2024-01-01 25:00", "soon", "1/2/2024", "2024-1-x"]
ELSEWHERE = ["31/01/2024", "Jan 2024", "20240131", " 2024-01-31 ", "NA", "2024-01-31 10:30:00 +0100", "2024-01-31T10"]


@pytest.mark.parametrize("strict", [None, False])
def test_an_awkward_date_gets_the_services_score_or_none(engine, strict):
    model = model_of([Drawn("days_between(opened, `min`) + hour(opened)", None)])
    cells = [*EVERYWHERE, *NO_DATE, *ELSEWHERE]
    table = pa.Table.from_pandas(as_table(random_rows(0, len(cells))).assign(opened=cells, min="2025-01-01"))
    scores, served = exported_scores(model, engine, table, strict), served_scores(model, table, strict)
    assert np.isnan(served).tolist() == [cell in NO_DATE for cell in cells]
    is_excused = np.isnan(scores) & np.isin(np.array(cells, object), ELSEWHERE)
    np.testing.assert_allclose(scores[~is_excused], served[~is_excused], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "dialect", ["postgres", "duckdb", pytest.param("spark", marks=pytest.mark.slow)], indirect=True
)
def test_a_databases_own_dates_and_times_are_read(dialect):
    model = model_of([Drawn("days_between(opened, `min`) + hour(`min`) / 24", None)])
    moments = [datetime(2024, 3, 1, 9, 30, 1, 500, UTC).replace(tzinfo=None), datetime.min.replace(year=2030), None]  # noqa: DTZ901
    table = pa.table({"opened": [date(2024, 2, 28), date(1960, 1, 1), None], "min": moments})
    np.testing.assert_allclose(exported_scores(model, dialect, table, None), served_scores(model, table, None))


def test_a_fitted_model_gives_the_services_scores_and_refusals(engine, loan_model, loans):
    rows = loans.drop(columns="outcome")[-60:].reset_index(drop=True)
    rows.loc[0, "income"], rows.loc[1, "payment"], rows.loc[2, "opened"], rows.loc[3, "grade"] = 0, None, None, "Z"
    rows.loc[4, "income"], rows.loc[5, "income"] = 1e-3, 1e12
    table = pa.Table.from_pandas(rows)
    served = served_scores(loan_model, table, None)
    assert np.flatnonzero(np.isnan(served)).tolist() == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(exported_scores(loan_model, engine, table, None), served, rtol=0, atol=1e-9)


def test_reasons_quote_a_derived_value(dialect, loan_model, loans):
    rows = loans.drop(columns="outcome")[-30:].reset_index(drop=True)
    served = loan_model.explain(rows).to_frame()
    assert "payment_share" in set(served["reason.1"])
    assert_same_columns(scored(loan_model, dialect, rows), served)


@pytest.mark.slow
@pytest.mark.parametrize("dialect", get_args(Dialect))
def test_every_dialect_parses_and_reads_only_raw_columns(dialect, loan_model):
    statement = sqlglot.parse_one(sql_of(loan_model, dialect), dialect)
    read = {column.name for column in statement.find_all(sqlglot.exp.Column) if column.table == "source"}
    assert read == loan_model.schema.required
