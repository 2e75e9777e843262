import numpy as np
import pandas as pd
import pytest

from honam.errors import DataWarning, InputError
from honam.fit.fitting import prepare_problem
from honam.fit.settings import FitSettings
from tests.support.random_models import REGRESSION

ROWS = 1000
RNG = np.random.default_rng(0)
SIGNAL = RNG.normal(size=ROWS)
OUTCOMES = SIGNAL + RNG.normal(size=ROWS)
ACCOUNTS = RNG.integers(10**9, 10**10, ROWS)


def schema_with(name, values, **options):
    frame = pd.DataFrame({"signal": SIGNAL, name: values})
    return prepare_problem(frame, OUTCOMES, REGRESSION, FitSettings(**options)).schema


IDS = {
    "ten digits": ("x", ACCOUNTS),
    "as text": ("x", ACCOUNTS.astype(str)),
    "with gaps": ("x", np.where(np.arange(ROWS) % 9, ACCOUNTS, np.nan)),
    "leading zeros lost": ("x", RNG.integers(0, 10**10, ROWS)),
    "five rows each": ("x", np.repeat(ACCOUNTS[:200], 5)),
    "one prefix": ("x", 4_000_000_000 + RNG.choice(10**5, ROWS, replace=False)),
    "too long for floats": ("x", 10**18 + np.arange(ROWS)),
    "row numbers": ("x", np.arange(ROWS)),
    "short, and named": ("policy_no", RNG.integers(10**5, 10**6, ROWS)),
    "named, and in the target's order": ("CustomerID", 7 * SIGNAL.argsort().argsort()),
}
AMOUNTS = {
    "income": RNG.lognormal(11, 0.5, ROWS).round(),
    "price": RNG.integers(10**5, 10**6, ROWS),
    "round_price_in_rupiah": RNG.integers(10**3, 10**4, ROWS) * 10**6,
    "price_in_rupiah": (5e9 + 5e8 * SIGNAL + 5e8 * RNG.normal(size=ROWS)).round(),
    "revenue": RNG.lognormal(21, 2, ROWS).round(),
    "latitude": RNG.uniform(40, 41, ROWS),
    "microdegrees": RNG.integers(40 * 10**6, 41 * 10**6, ROWS),
    "northing": RNG.integers(4_500_000, 4_600_000, ROWS),
    "day": SIGNAL.argsort().argsort(),
    "amount_paid": RNG.integers(1000, 9999, ROWS),
    "savings_account": RNG.lognormal(9, 1, ROWS).round(),
    "visit_number": RNG.integers(1, 80, ROWS),
}


@pytest.mark.parametrize(("name", "values"), IDS.values(), ids=IDS)
def test_ids_are_left_out(name, values):
    with pytest.warns(DataWarning, match=f"'{name}' looks like an id.*left out"):
        schema = schema_with(name, values)
    assert (schema.names, schema.left_out) == (("signal",), (name,))


@pytest.mark.parametrize("name", AMOUNTS)
def test_amounts_are_kept_even_if_they_have_no_effect(name):
    assert schema_with(name, AMOUNTS[name]).names == ("signal", name)


@pytest.mark.parametrize("options", [{"numeric": ["X"]}, {"monotone": {"x": "increasing"}}])
def test_a_column_that_is_called_an_amount_is_kept(options):
    assert schema_with("x", ACCOUNTS, **options).columns[1].knots[-1] == 1e10


def test_a_table_of_ids_alone_is_refused_with_the_option_that_keeps_one():
    with pytest.warns(DataWarning, match="left out"), pytest.raises(InputError, match=r"\['x'\].*--numeric"):
        prepare_problem(pd.DataFrame({"x": ACCOUNTS}), OUTCOMES, REGRESSION, FitSettings())
