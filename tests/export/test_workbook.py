"""The workbook, read back by another library and scored from its cells alone."""

import math
import re
from dataclasses import replace
from functools import cache
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

from benchmarks.workbook_reader import Workbook
from honam.errors import InputError, LimitError
from honam.export import ExportOptions, Points, export_model
from honam.schema.columns import Column
from honam.schema.encoder import Encoder
from honam.schema.inputs import Offset, Schema
from honam.schema.target import Target
from tests.support.awkward import COLUMNS, TARGETS, awkward_model, awkward_rows, jump, random_tables_model

CLOSE = {"abs": 1e-9, "rel": 1e-12}
SMALL_TERMS = [(0,), (1,), (3,), (4,), (2, 6), (0, 3), (1, 4, 5)]


def exported(model, points=None):
    return export_model(model, "xlsx", ExportOptions(points=points)).data


@cache
def small_model(case, offset=None, banded=False):
    return random_tables_model(Schema(COLUMNS, offset=offset), SMALL_TERMS, TARGETS[case], banded=banded)


def with_counts(model, change):
    old = model.function
    tables = [replace(table, counts=change(table.counts)) for table in old.tables.values()]
    return replace(model, function=type(old)(old.schema, old.order, old.baseline, old.estimator_baselines, tables))


def total_points(book, rows):
    return np.array([book.summary["Base points"] + book.total("Points", row) for row in rows.to_dict("records")])


def scores_from_points(book, rows):
    return (total_points(book, rows) - book.summary["Points at even odds"]) / book.summary["Points per unit of score"]


@pytest.mark.slow
@pytest.mark.parametrize("case", ["banded", "binary"])
def test_points_add_up_to_the_served_score(case):
    model = awkward_model(case)
    book, rows = Workbook(exported(model)), awkward_rows(model)
    assert scores_from_points(book, rows) == pytest.approx(model.scores(rows)[:, 0], **CLOSE)
    assert ("Curves" in book.summary) == (case != "banded")


def test_a_fitted_and_banded_scorecard_is_the_table_that_is_served(credit_model, credit):
    model, rows = credit_model.edit([{"op": "band", "count": 4}]), credit.drop(columns="outcome")
    book = Workbook(exported(model))
    assert "Curves" not in book.summary
    assert scores_from_points(book, rows[-200:]) == pytest.approx(model.scores(rows[-200:])[:, 0], **CLOSE)
    for term in book.terms:
        counts = list(term.tables["Training rows"].values())
        withheld = counts.count("under 5")
        assert withheld <= 4000 - sum(count for count in counts if count != "under 5") <= 4 * withheld


@pytest.mark.parametrize(("favourable", "good"), [("bad", "bad"), ("good", "good"), (None, "good")])
def test_points_rise_with_the_odds_of_the_favourable_class_and_decide_alike(favourable, good):
    target = Target("y", "log-odds", ("good", "bad"), threshold=0.4, favourable=favourable)
    model = random_tables_model(Schema(COLUMNS), [(0,), (3,)], target, seed=1)
    book, rows = Workbook(exported(model, Points(500, 10, 40))), awkward_rows(model)
    points, served = total_points(book, rows), model.predict(rows, strict=False).to_frame()
    odds = served[f"probability.{good}"] / (1 - served[f"probability.{good}"])
    assert points == pytest.approx(500 + 40 * np.log2(odds.to_numpy() / 10))
    side, cutoff = book.summary["Decision by points"], book.summary["Threshold in points"]
    is_bad = points >= cutoff if "“bad” if the total is at or above" in side else points <= cutoff
    assert 0 < is_bad.sum() < len(rows)
    assert is_bad.tolist() == (served["prediction"] == "bad").tolist()


@pytest.mark.parametrize("banded", [False, True])
def test_the_base_rate_times_the_relativities_is_the_prediction(banded):
    model = small_model("exposure", Offset("years", is_exposure=True), banded)
    book, rows = Workbook(exported(model)), awkward_rows(model)
    rates = [book.summary["Base rate"] * book.product("Relativity", row) for row in rows.to_dict("records")]
    served = model.predict(rows, strict=False).to_frame()["prediction"]
    assert (rows["years"] * rates).tolist() == pytest.approx(served, rel=1e-10)
    assert book.summary["Exposure"] == "years"


def test_every_relativity_is_one_at_the_commonest_levels():
    schema = Schema(
        (Column("age", "numeric", knots=(18.0, 30.0, 80.0)), Column("zone", "categorical", categories=("A", "B")))
    )
    model = random_tables_model(schema, [(0,), (1,), (0, 1)], Target("claims", "log"))
    model = replace(model, density=np.array([0.3, 0.3, 0.4, 0, 0, 0.2, 0.8, 0, 0]))
    book, base = Workbook(exported(model)), {"age": 30, "zone": "B"}
    assert [row[-1] for row in book.sheets["Inputs"][-2:]] == ["30", "B"]
    for term in book.terms:
        assert math.prod(figure**weight for figure, weight in term.look_up("Relativity", base)) == pytest.approx(1)
    assert book.summary["Base rate"] == pytest.approx(model.predict([base]).results[0].prediction)


def test_the_base_level_is_never_a_code_a_missing_value_or_the_rare_categories():
    columns = (
        Column("bonus", "numeric", knots=(0.0, *jump(50.0), 100.0), special_codes=(-1.0,)),
        Column("zone", "categorical", categories=("A", "B"), has_gaps=True, pooled_count=9),
    )
    model = random_tables_model(Schema(columns), [(0,), (1,)], Target("claims", "log"), banded=True)
    model = replace(model, density=np.array([0.1, 0, 0, 0.2, 0.7, 0, 0, 0.1, 0.2, 0.3, 0.4, 0]))
    assert [row[-1] for row in Workbook(exported(model)).sheets["Inputs"][-2:]] == ["50 ≤ x", "B"]


@pytest.mark.parametrize("level", ["A", "B"])
def test_a_rate_or_a_relativity_that_overflows_is_refused(level):
    schema = Schema((Column("zone", "categorical", categories=("A", "B")),))
    model = random_tables_model(schema, [(0,)], Target("claims", "log"))
    with pytest.raises(LimitError, match="value is a logarithm"):
        exported(model.edit([{"op": "set", "feature": "zone", "level": level, "value": 1000}]))


@pytest.mark.parametrize(("case", "suffixes"), [("regression", [""]), ("multiclass", [": 3", ": 5", ": 9"])])
def test_contributions_add_up_to_each_score(case, suffixes):
    model = small_model(case)
    book, rows = Workbook(exported(model)), awkward_rows(model)
    scores = [
        [book.summary[f"Baseline{suffix}"] + book.total(f"Contribution{suffix}", row) for suffix in suffixes]
        for row in rows.to_dict("records")
    ]
    assert np.array(scores) == pytest.approx(model.scores(rows), **CLOSE)


def test_each_sheet_counts_every_training_row_once():
    model = with_counts(small_model("binary", banded=True), lambda counts: 5 * counts)
    for term, table in zip(Workbook(exported(model)).terms, model.function.tables.values(), strict=True):
        without_averages = table.counts[(slice(-1),) * table.counts.ndim]
        assert sum(term.tables["Training rows"].values()) == without_averages.sum()


def test_a_count_of_a_few_people_is_in_no_cell_and_no_chart():
    schema = Schema((Column("zone", "categorical", categories=tuple("abcdef")), COLUMNS[4]))
    model = random_tables_model(schema, [(0,), (0, 1)], TARGETS["binary"])
    data = exported(with_counts(model, lambda counts: np.arange(counts.size).reshape(counts.shape)))
    main_effect, interaction = (list(term.tables["Training rows"].values()) for term in Workbook(data).terms)
    assert main_effect == [0, *["under 5"] * 4, 5, 0, 6]
    assert "under 5" in interaction
    assert not {1, 2, 3, 4} & set(interaction)
    with ZipFile(BytesIO(data)) as archive:
        assert not re.search(r"<c:v>[1-4](\.0)?</c:v>", archive.read("xl/charts/chart1.xml").decode())


def test_the_inputs_have_rounded_ranges_and_say_what_is_refused():
    columns = (
        Column("age", "numeric", knots=(18.0, *jump(40.0), 96.0), unseen_codes=(-7.0,)),
        Column("ratio", "numeric", knots=(0.013, 0.872), has_gaps=True, caps=("above",)),
        Column("home", "categorical", categories=("own", "rent")),
        Column("town", "categorical", categories=("a", "b"), pooled_count=9, has_gaps=True),
        Column("unused", "numeric", knots=(1204.0, 873_215.0), unit="$"),
    )
    model = random_tables_model(Schema(columns), [(0,), (1,), (2,), (3,)], TARGETS["binary"], banded=True)
    book = Workbook(exported(model))
    assert [(row[2], row[5]) for row in book.sheets["Inputs"][-5:]] == [
        ("Within 10 to 100", "A missing value; the code -7; an amount below -700; an amount above 800"),
        ("Within 0 to 0.9", "An amount below -8"),
        ("2 categories", "A missing value; any other category"),
        ("2 categories, and 9 rare", None),
        ("Within 0 to 900000, in $", None),
    ]
    assert "gets no score" in book.summary["Check"]
    cells = {cell for sheet in book.sheets.values() for row in sheet for cell in row}
    assert not cells & {18, 96, 0.013, 0.872, 1204, 873_215}


def test_rare_categories_with_no_names_are_the_unseen_level():
    zone = Column("zone", "categorical", categories=("a", "b", "c"), pooled_count=2)
    model = random_tables_model(Schema((zone, COLUMNS[4])), [(0,), (0, 1)], TARGETS["binary"])
    model = with_counts(model, lambda counts: counts + 5)
    book, rows = Workbook(exported(model)), awkward_rows(model)
    assert scores_from_points(book, rows) == pytest.approx(model.scores(rows)[:, 0], **CLOSE)
    unseen_rows = book.terms[0].tables["Training rows"][(("Unseen", "Any other category"),)]
    assert unseen_rows == model.function.tables[0,].counts[3]


def test_bands_print_their_edges_exactly_and_say_which_side_holds_them():
    knots = (-1.0, 0.0, 5e-324, *jump(0.1 + 0.2), *jump(40.0), 90.0)
    model = random_tables_model(Schema((Column("x", "numeric", knots=knots),)), [(0,)], TARGETS["binary"], banded=True)
    assert Workbook(exported(model)).terms[0].levels[0] == [
        ("Band", "x ≤ 0", None),
        ("Band above", "0 < x ≤ 0.3", 0),
        ("Band above", "0.3 < x < 40", 0.3),
        ("Band", "40 ≤ x", 40),
        ("Missing", "Missing", None),
    ]


def test_a_number_keeps_its_seventeenth_digit():
    knots = (0.0, 0.1 + 0.2, float(np.float32(1.1)))
    model = random_tables_model(Schema((Column("x", "numeric", knots=knots),)), [(0,)], TARGETS["regression"])
    assert tuple(value for _, value in Workbook(exported(model)).terms[0].levels[0][:-1]) == knots


def test_users_text_stays_text_and_sheet_names_are_safe_and_distinct():
    texts = (
        "=1+1",
        "+SUM(A1)",
        "@x",
        "{=A1}",
        "https://example.org",
        "Summary!A1",
        "<r><t>x</t></r>",
        "Missing",
        "\x01",
    )
    names = (*texts, "Summary", "summary", "'a/b:[c]*?\\'", "x" * 40 + "1", "x" * 40 + "2", "🙂" * 20)
    schema = Schema(tuple(Column(name, "categorical", categories=texts) for name in names))
    terms = [*((feature,) for feature in range(len(names))), (0, 5), (1, 5)]
    data = exported(random_tables_model(schema, terms, Target("=cmd|' /C calc'!A0", "log-odds", texts[:2], 0.5)))
    book = Workbook(data)
    assert [term.features for term in book.terms[: len(names)]] == [[name] for name in names]
    assert [label for _, label in book.terms[0].levels[0][: len(texts)]] == list(texts)
    assert len({name.lower() for name in book.sheets}) == 3 + len(terms)
    with ZipFile(BytesIO(data)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert not any(re.search("<f[ >]|<hyperlink|External", text) for text in parts.values())
    charts = [text for name, text in parts.items() if name.startswith("xl/charts/")]
    assert len(charts) == len(terms)
    for reference in re.findall("<c:f>(.*?)</c:f>", "".join(charts)):
        assert re.fullmatch(r"'?\d[^!]*!\$[A-Z]+\$\d+:\$[A-Z]+\$\d+", reference)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_summary_names_the_version_and_every_change(stocked, tmp_path):
    stocked.mask("credit@1", ["sex"], reason="=Fair lending")
    falls = {"op": "monotone", "feature": "age", "direction": "decreasing"}
    stocked.edit("credit@2", [{"op": "cap", "feature": "age", "above": 60}, falls], reason="Few older")
    stocked.export("credit@3", tmp_path / "credit.xlsx")
    book = Workbook((tmp_path / "credit.xlsx").read_bytes())
    assert book.summary["Version"] == "credit@3"
    assert book.summary["SHA-256"] == stocked.describe("credit@3").sha256
    assert book.summary["Masked features"] == "sex"
    assert book.summary["Score only falls with"] == "age"
    assert "higher is better" in book.summary["AUROC"]
    assert "age" in book.summary["Edited terms"].split("; ")
    assert re.fullmatch(r"Masked by tester at .* UTC\. Reason: =Fair lending", book.summary["credit@2"])
    assert "Capped age above 60" in [value for _, value in book.sheets["Summary"]]


def test_the_summary_lists_monotone_constraints():
    model = random_tables_model(Schema(COLUMNS), [(0,), (2,)], TARGETS["regression"])
    old = model.function
    function = type(old)(old.schema, 1, old.baseline, old.estimator_baselines, old.tables.values(), {0: -1})
    summary = Workbook(exported(replace(model, function=function))).summary
    assert summary["Score only falls with"] == COLUMNS[0].name
    assert summary["Score only rises with"] == "None"


def test_a_model_with_no_terms_has_only_its_constants():
    model = random_tables_model(Schema(COLUMNS), [], TARGETS["exposure"])
    book = Workbook(exported(model))
    assert list(book.sheets) == ["Summary", "Terms", "Inputs"]
    assert book.summary["Base rate"] == pytest.approx(np.exp(model.function.baseline[0]))


def test_only_a_binary_model_has_points():
    with pytest.raises(InputError, match="Only a binary model has points"):
        exported(small_model("regression"), Points())


def test_text_that_a_cell_would_cut_short_is_refused():
    schema = Schema((Column("note", "categorical", categories=("a", "b" * 40_000)),))
    with pytest.raises(LimitError, match="32,767 characters"):
        exported(random_tables_model(schema, [(0,)], TARGETS["regression"]))


def test_it_gives_each_formula_and_scores_from_their_values(loan_model, loans):
    book, rows = Workbook(exported(loan_model)), loans.drop(columns="outcome")[:20]
    texts = [cell for sheet in book.sheets.values() for row in sheet for cell in row]
    assert any("months_between(opened, applied)" in str(text) for text in texts)
    derived = rows.assign(**Encoder(loan_model.schema).derived(rows))
    assert scores_from_points(book, derived) == pytest.approx(loan_model.scores(rows)[:, 0], **CLOSE)


def test_whole_points_add_up_to_the_served_score_within_the_rounding_that_is_stated(credit_model, credit):
    model = credit_model.edit([{"op": "band", "count": 5}])
    book, rows = Workbook(exported(model)), credit.drop(columns="outcome")[:300]
    totals = [
        book.summary["Base, in whole points"] + book.total("Whole points", row) for row in rows.to_dict("records")
    ]
    assert all(float(total).is_integer() for total in totals)
    errors = np.abs(totals - total_points(book, rows))
    assert 0 < errors.max() <= book.summary["Most rounding, in points"] <= (len(model.terms) + 1) / 2
