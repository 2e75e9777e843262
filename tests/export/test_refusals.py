"""On awkward rows, SQL and ONNX give the service's score or no score, and never another."""

import math
import unicodedata
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.onnx_runner import run_onnx
from honam.errors import InputError
from honam.export import ExportOptions, export_model
from honam.schema.columns import Column
from honam.schema.inputs import Schema
from tests.support.awkward import jump, random_tables_model
from tests.support.exported_sql import additive_model, scored
from tests.support.random_models import REGRESSION


class Reading(NamedTuple):
    """A column, and cells of one type for it. The first is one that the service always scores."""

    column: Column
    everywhere: list
    """These get whatever the service gives, in SQL and in ONNX."""
    in_sql: list = ()
    """These do so in SQL, and may get no score in ONNX."""
    elsewhere: list = ()
    """These may get no score in either."""
    type: pa.DataType = pa.string()

    @property
    def cells(self):
        return [*self.everywhere, *self.in_sql, *self.elsewhere]


def categories(*texts, **options):
    return Column("x", "categorical", categories=texts, **options)


AMOUNT = Column("x", "numeric", knots=(0.0, *jump(0.7), 1.0), special_codes=(-9.0, 99999999.0), unseen_codes=(0.5, -99))
CODES = categories("7", "1.5", "007", "-3", "20000000", "12345678", "9007199254740993", "2", "2.0", "0", "E11")
DATES = categories("2024-01-31", "2024-02-01 10:30:00", "2024-03-01 00:00:00+00:00", has_dates=True)
WORDS = (
    "rent",
    "Own",
    "Flat",
    "FLAT",
    "München",
    "Straße",
    "Москва",
    "istanbul",
    "İzmir",
    "Οδός",
    "서울",
    "ska",
    "5%_",
)
READINGS = {
    "words": Reading(
        categories(*WORDS),
        [
            *WORDS,
            *(
                "Rent",
                "RENT",
                "own",
                "MÜNCHEN",
                "Mu\u0308nchen",
                "STRASSE",
                "Москва".upper(),
                "ΟΔΌΣ",
                "flat",
                "Istanbul",
            ),
            *("houseboat", "rents", "ren", "Zürich", "Gießen", "Самара", "İstanbul", "부산", "50_", "NaN", "", None),
        ],
        in_sql=[
            "rEnT",
            " rent",
            "rent\xa0",
            "\tRent\r\n",
            "\u3000own\u2003",
            "MU\u0308NCHEN",
            "strAße",
            "\xa0",
            "fLAT",
        ],
        elsewhere=["\u017fka", "s\u212aa", "STRA\u1e9eE", "\u1109\u1165울", "rent\u0301", "rent\u200b", "I\u0307zmir"],
    ),
    "codes": Reading(
        CODES,
        [*CODES.categories, "7.0", "e11", "8", "8.0", "07", "-4", "2.5", "10-20", "E12", "9007199254740992", "70"],
        in_sql=["7.00", "7.", "1.50", " 7 ", "2.00", "0.0", "7.000000000000000000001", "7..0", "007.0"],
        elsewhere=["+7", "7e0", "2.0E7", "0.7e1", "-0", "-03", ".0", "15e-1", "7e00000", "\uff17"],
    ),
    "codes as doubles": Reading(
        CODES,
        [7.0, 2.0, 1.5, 2e7, 12345678.0, 12345679.0, -3.0, 8.0, 2.5, -0.0, 9007199254740992.0, math.nan, None],
        elsewhere=[7.000000000000001, 1.5000000000000002, 1e300, 1e-9, math.inf],
        type=pa.float64(),
    ),
    "codes as singles": Reading(
        categories("7", "16777217"), [7.0, 8.0, None], elsewhere=[16777217.0], type=pa.float32()
    ),
    "codes as decimals": Reading(CODES, [*map(Decimal, ("7", "1.5", "2e7", "8"))], type=pa.decimal128(12, 2)),
    "dates": Reading(
        DATES,
        [*DATES.categories, "2024-01-31 00:00:00", "2024-02-01T10:30:00", "2024-01-30", "2024-01-31 10:00:00"],
        elsewhere=["2024-01-31T00:00", "2024-02-01 10:30", "2024-02-29T23:00-01:00", "2024-01-30 24:00:00"],
    ),
    "dates as dates": Reading(DATES, [date(2024, 1, 31), date(2024, 2, 1)], type=pa.date32()),
    "dates as times": Reading(DATES, [datetime(2024, 1, 31), datetime(2024, 2, 1, 10, 30)], type=pa.timestamp("us")),  # noqa: DTZ001
    "amounts": Reading(
        AMOUNT,
        [
            0.2,
            1.5,
            11.0,
            11.000000000000002,
            -10.0,
            -10.1,
            45.0,
            -9.0,
            99999999.0,
            0.5,
            -99.0,
            math.nan,
            None,
            math.inf,
        ],
        type=pa.float64(),
    ),
    "capped amounts": Reading(
        replace(AMOUNT, caps=("above",), has_gaps=True), [0.2, 1e300, -45.0, None], type=pa.float64()
    ),
    "amounts as singles": Reading(AMOUNT, [0.25, 0.7, 99999999.0, math.nan, -math.inf], type=pa.float32()),
    "amounts as text": Reading(
        AMOUNT, ["0.25", " 1e-1 ", "", "NA", "banana", "1_0", "1d", "0x1", "inf"], type=pa.string()
    ),
    "flags": Reading(Column("x", "boolean"), [1.0, 0.0, 2.0, None], type=pa.float64()),
}


def can_hold(engine, reading):
    """ONNX takes only text for a category and a double for a number. SQLite has no single precision."""
    if engine == "onnx":
        return reading.type == (pa.string() if reading.column.type.is_text else pa.float64())
    return engine != "sqlite" or reading.type in (pa.string(), pa.float64())


def exported_scores(model, engine, table, strict):
    if engine == "onnx":
        return run_onnx(export_model(model, "onnx", ExportOptions(strict=strict)).data, table.to_pandas())["score"]
    return scored(model, engine, table, explain=False, strict=strict)["score"].to_numpy(float, na_value=np.nan)


def served_scores(model, table, strict):
    """NaN for a row that the service refuses."""

    def score(row):
        cells = {name: np.float32(cell) if cell and name.endswith("singles") else cell for name, cell in row.items()}
        try:
            return model.predict([cells], strict=strict is not False, contributions=False).results[0].score
        except InputError:
            return math.nan

    return np.array([score(row) for row in table.to_pylist()])


@pytest.mark.parametrize(("strict", "pooled_count"), [(None, 0), (False, 0), (None, 3)])
def test_an_awkward_cell_gets_the_services_score_or_none(engine, strict, pooled_count):
    readings = {name: reading for name, reading in READINGS.items() if can_hold(engine, reading)}
    model = additive_model(
        *(
            replace(column, name=name, pooled_count=pooled_count if column.type.is_text else 0)
            for name, (column, *_) in readings.items()
        )
    )
    # Each row has one awkward cell.
    varied = [(name, cell) for name, reading in readings.items() for cell in reading.cells]
    table = pa.table(
        {
            name: pa.array([cell if own == name else reading.cells[0] for own, cell in varied], reading.type)
            for name, reading in readings.items()
        }
    )
    scores, served = exported_scores(model, engine, table, strict), served_scores(model, table, strict)
    assert 0 < np.isnan(served).sum() < len(served) / 2
    wrong = []
    for (name, cell), score, expected in zip(varied, scores, served, strict=True):
        may_refuse = cell in readings[name].elsewhere or (engine == "onnx" and cell in readings[name].in_sql)
        if not (np.isclose(score, expected, rtol=0, atol=1e-9, equal_nan=True) or (may_refuse and np.isnan(score))):
            wrong.append((name, cell, score, expected))
    assert wrong == []


@pytest.mark.parametrize("engine", ["sqlite", "postgres", "duckdb", "onnx"], indirect=True)
@pytest.mark.parametrize("alphabet", ["aAsSßẞſkKKiIİıﬁf \xa0", "aAäÄạẠ\u0308\u0323σΣςᾳιǰj각가\u11a8", "0017.-+eE "])  # noqa: RUF001
def test_random_spellings_never_get_another_score(engine, alphabet):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list(alphabet), rng.integers(1, 5))) for _ in range(700)]
    known = sorted({text.strip() for text in texts[:40]} - {""})
    for form in ("NFC", "NFD"):
        texts += [unicodedata.normalize(form, case(text)) for text in known for case in (str.upper, str.casefold)]
    model, table = additive_model(categories(*known, pooled_count=2)), pa.table({"x": texts})
    scores, served = exported_scores(model, engine, table, None), served_scores(model, table, None)
    is_scored = ~np.isnan(scores)
    assert [text for text, wrong in zip(texts, is_scored & ~np.isclose(scores, served), strict=True) if wrong] == []
    assert is_scored.mean() > 0.25


def test_a_feature_in_no_term_refuses_no_row(engine):
    schema = Schema((replace(AMOUNT, name="unused"), AMOUNT), optional=("unused",))
    table = pa.table({"unused": [None, 45.0], "x": [0.2, 0.2]})
    for terms in ([(1,)], []):
        model = random_tables_model(schema, terms, REGRESSION)
        served = model.predict(table).to_frame()["score"]
        np.testing.assert_allclose(exported_scores(model, engine, table, None), served)


@pytest.mark.slow
def test_onnx_tells_an_unknown_category_from_each_of_ten_thousand():
    model = additive_model(categories(*(f"Branch office number {index}" for index in range(10_000)), pooled_count=2))
    table = pa.table({"x": ["BRANCH OFFICE NUMBER 9999", "Branch office number 10000", " Branch office number 9999"]})
    scores = exported_scores(model, "onnx", table, None)
    np.testing.assert_allclose(scores, [*served_scores(model, table, None)[:2], np.nan])
