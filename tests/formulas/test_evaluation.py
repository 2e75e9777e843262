import numpy as np
import pytest

from honam.schema.encoder import Encoder
from tests.support.formulas import EFFORT, Drawn, as_table, random_formulas, random_rows, schema_of

(ANY_ROW,) = random_rows(0, 1)


def value_of(text, **cells):
    return Encoder(schema_of([Drawn(text, None)])).derived([ANY_ROW | cells])["f0"].item()


@pytest.mark.fuzz
@pytest.mark.parametrize("seed", range(3 * EFFORT))
def test_a_table_a_list_and_one_row_all_give_the_references_value(seed):
    formulas, rows = random_formulas(seed, 100), random_rows(seed, 100)
    encoder = Encoder(schema_of(formulas))
    expected = np.array([[each.value(row) for row in rows] for each in formulas], float)
    assert 0.1 < np.isnan(expected).mean() < 0.6
    in_table = np.array(list(encoder.derived(as_table(rows)).values()))
    np.testing.assert_allclose(in_table, expected, rtol=1e-12)
    np.testing.assert_array_equal(list(encoder.derived(rows).values()), in_table)
    one_by_one = np.array([encoder.read_row(row)[0][list(encoder.schema.formulas)] for row in rows])
    np.testing.assert_array_equal(one_by_one.T, in_table)


@pytest.mark.parametrize(
    ("function", "start", "end", "expected"),
    [
        ("months_between", "2024-01-15", "2024-03-14", 1),
        ("months_between", "2024-01-15", "2024-03-15", 2),
        ("months_between", "2024-03-14", "2024-01-15", -1),
        ("months_between", "2023-01-31", "2023-02-28", 0),
        ("years_between", "2000-02-29", "2018-02-28", 17),
        ("years_between", "2000-02-29", "2018-03-01", 18),
        ("days_between", "2024-02-28", "2024-03-01", 2),
        ("days_between", "2024-01-01 12:00", "2024-01-02T13:00+02:00", 0),
        ("days_between", "31 Jan 2024", "February 2, 2024", 2),
    ],
)
def test_a_span_is_in_completed_units(function, start, end, expected):
    assert value_of(f"{function}(opened, `min`)", opened=start, min=end) == expected


def test_a_zoned_time_is_taken_in_utc_and_monday_is_1():
    parts = [value_of(f"{part}(opened)", opened="2024-04-01T00:30+02:00") for part in ("month", "weekday", "hour")]
    assert parts == [3, 7, 22]
    assert value_of("weekday(opened)", opened="2024-04-01") == 1


@pytest.mark.parametrize("text", ["1 / (a - a)", "log(a - a)", "log(-a)", "a * a", "1 / (a * a)", "min(a * a, 1)"])
def test_what_has_no_finite_value_is_missing_and_can_be_replaced(text):
    assert np.isnan(value_of(text, a=1e200))
    assert value_of(f"coalesce({text}, 7)", a=1e200) == 7
