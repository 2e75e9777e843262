import random
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from honam.errors import InputError
from honam.schema.date_reader import DateReader
from honam.schema.frames import read_dates
from honam.schema.values import CellError
from tests.support.formulas import EFFORT

CERTAIN = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%B %d, %Y", "%a, %d %B %Y"]
ORDERS = {"%d/%m/%Y": "dmy", "%d.%m.%Y": "dmy", "%m/%d/%Y": "mdy", "%m-%d-%Y": "mdy"}
TIMES = [" %H:%M:%S", "T%H:%M:%S.%fZ", " %I:%M:%S %p", " %H:%M:%S %z", ":%H:%M:%S"]


def moments(count):
    rng = random.Random(0)
    start = datetime(1900, 1, 1, tzinfo=UTC)
    return [start + timedelta(seconds=rng.randrange(200 * 365 * 86_400)) for _ in range(count)]


@pytest.mark.fuzz
@pytest.mark.parametrize("spelling", [*CERTAIN, *ORDERS])
def test_a_column_in_any_spelling_gives_its_dates(spelling):
    drawn = moments(100 * EFFORT)
    texts = pd.Series([each.strftime(spelling) for each in drawn])
    assert read_dates(texts, "x").tolist() == [each.timestamp() // 86_400 * 86_400 for each in drawn]
    for time in TIMES if spelling != "%Y%m%d" else ():
        texts = pd.Series([each.strftime(spelling + time).upper() for each in drawn])
        assert read_dates(texts, "x").tolist() == [each.timestamp() for each in drawn]


@pytest.mark.fuzz
def test_a_damaged_date_is_read_or_refused_and_never_depends_on_an_order_that_it_does_not_need():
    rng = random.Random(0)
    for moment in moments(2000 * EFFORT):
        text = moment.strftime(rng.choice([*CERTAIN, *ORDERS]) + rng.choice(["", *TIMES]))
        place = rng.randrange(len(text))
        text = text[:place] + rng.choice([*"0139-/.:+ TZ\n\u0663\u017f", ""]) + text[place + rng.randrange(2) :]
        readings = {order: _reading(text, order) for order in (None, "dmy", "mdy")}
        if readings[None] is not None:
            assert set(readings.values()) - {None} == {readings[None]}, text


def _reading(text, order):
    try:
        return DateReader(order)(text)
    except CellError:
        return None


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "day or the month first"),
        (["31/01/2024", "01/31/2024"], "has the month first, in a column that has the day first"),
        (["31/01/24"], "a year of two digits"),
        (["2023-02-29"], "not a real date"),
        ([45_000], "not a date"),
        ([True], "not a date"),
    ],
)
def test_a_column_with_two_readings_or_none_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        read_dates(pd.Series(cells), "x")
