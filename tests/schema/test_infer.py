"""Unit signs, long labels, and one error for all the columns that cannot be read."""

import pickle

import pandas as pd
import pytest

from honam.errors import InputError
from honam.fit.fitting import prepare_problem
from honam.fit.settings import FitSettings
from honam.schema.column_problems import ColumnsError
from honam.schema.infer import ColumnType, distinct_numbers, infer_columns, infer_type, infer_types, typed_column
from tests.support.random_models import REGRESSION
from tests.support.schema_models import model_of


@pytest.mark.parametrize(
    ("cells", "unit"),
    [
        (["-2.5%", "0", "7 %", "."], "%"),
        (["-$2.50", "$0", " $7 ", ""], "$"),
        (["$-2.5", "$ 0", "+$7", "NA"], "$"),
        (["($2.5)", "$0.00", "$7", None], "$"),
        (["\u22122.5\u00a0€", "0€", "7 €", ".a"], "€"),
        (["£(2.5)", "£0", "£7", "?"], "£"),
        ([" $ (2.50)", " $ -   ", " $ 7.00 ", ""], "$"),
        (["-2.5 €", " -   € ", "7 €", ""], "€"),
        (["-₹2.5", "₹0", "₹7", ""], "₹"),
    ],
)
def test_numbers_that_all_carry_one_sign_are_numeric_as_written(cells, unit):
    (column,) = model_of({"x": cells}).schema.columns
    assert column.knots == (-2.5, 0, 7)
    assert column.unit == unit
    assert column.has_gaps


@pytest.mark.parametrize("make", [list, pd.DataFrame])
def test_serving_takes_a_number_with_or_without_its_sign_and_refuses_another(make):
    model = model_of({"x": ["1%", "9%"], "plain": [1, 9], "base": ["$1", "$2"]}, offset="base")

    def explain(**cells):
        return model.explain(make([{"x": 5, "plain": 5, "base": 3} | cells]))

    assert explain(x="5%", base="$3") == explain(x="5") == explain()
    for name, cell in [
        ("x", "$5"),
        ("x", "%"),
        ("x", "-%"),
        ("x", "$ -"),
        ("x", "5%%"),
        ("x", "5%5"),
        ("plain", "5%"),
        ("base", "3€"),
    ]:
        with pytest.raises(InputError, match=f"'{name}': expected a number"):
            explain(**{name: cell})


def test_a_special_code_needs_no_sign():
    frame = pd.DataFrame({"x": ["$5", "-9", "$7"]})
    (column,) = infer_columns(frame, 8, special_codes={"x": [-9]})
    assert column.unit == "$"
    assert column.knots == (5, 7)
    assert column.special_codes == (-9,)
    with pytest.raises(ColumnsError, match="one unit sign"):
        infer_columns(frame, 8, special_codes={"x": [-8]})


def test_a_sign_is_kept_when_the_cells_were_parsed_before_the_fit():
    series = pd.Series(["$1", "$2", "$4"])
    assert infer_type(series, "x") == ColumnType("numeric", "$")
    frame = pd.DataFrame({"x": typed_column(series, "x", ColumnType("numeric", "$"))})
    problem = prepare_problem(
        frame, frame["x"].to_numpy(), REGRESSION, FitSettings(max_size="full"), types={"x": ColumnType("numeric", "$")}
    )
    assert problem.schema.columns == model_of({"x": series}).schema.columns


@pytest.mark.parametrize(
    "form", ["USD {}", "{} EUR", "CHF{}.50", "-GBP {},000", "R$ {},5", "Rs. {}", "{} kr", "usd {}"]
)
def test_amounts_with_a_currency_in_letters_are_refused_as_such(form):
    frame = pd.DataFrame({"x": [*map(form.format, range(100, 111)), "0", "unknown"]})
    with pytest.raises(ColumnsError, match="amounts with a currency in letters") as refusal:
        infer_types(frame)
    assert refusal.value.problems[0].examples[0] == form.format(100)
    assert infer_types(frame, categorical=["x"])["x"].kind == "categorical"


@pytest.mark.parametrize(("form", "count"), [("INV {}", 20), ("CAD{:06}", 20), ("CAD {:06}", 20), ("USD {}", 10)])
def test_ids_and_a_few_prices_are_categories(form, count):
    assert infer_types(pd.DataFrame({"x": list(map(form.format, range(count)))}))["x"].kind == "categorical"


def test_one_error_has_every_columns_problem():
    frame = pd.DataFrame(
        {
            "fine": range(12),
            "wait": pd.to_timedelta(range(12), "h"),
            "income": ["$57,697"] * 12,
            "price": ["$5", "€5"] * 6,
            "rate": ["5%", "0.05"] * 6,
            "age": [*map(str, range(11)), "unknown"],
            "tags": ["a", ["b"]] * 6,
        }
    )
    with pytest.raises(ColumnsError) as refusal:
        infer_types(frame)
    error = pickle.loads(pickle.dumps(refusal.value))
    assert [(problem.column, problem.cause, problem.examples, problem.row) for problem in error.problems] == [
        ("wait", "times", ("0:00:00",), None),
        ("income", "formatted_numbers", ("$57,697",), None),
        ("price", "mixed_units", ("$5", "€5"), None),
        ("rate", "mixed_units", ("5%", "0.05"), None),
        ("age", "mostly_numbers", ("unknown",), None),
        ("tags", "unreadable", (), 1),
    ]
    assert error.code == "date_column"
    assert len(str(error).splitlines()) == 6
    settled = infer_types(frame.drop(columns="tags"), categorical=frame.columns[1:])
    assert [each.kind for each in settled.values()] == ["numeric"] + ["categorical"] * 5


@pytest.mark.parametrize("dtype", [object, "Int64", "string"])
def test_distinct_whole_numbers_keep_every_digit(dtype):
    labels = (1234567890123456789, 1234567890123456790)
    assert distinct_numbers(pd.Series([labels[1], None, labels[0]], dtype=object).astype(dtype), "y") == labels
