"""A file with one reading gives the clean one's values, and in scoring a row never depends on its neighbours."""

import random
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from honam.errors import InputError
from honam_training.batch import Batch, BatchOptions
from honam_training.reading.options import ReadOptions
from tests.support.files import dataset
from tests.support.formulas import EFFORT
from tests.support.schema_models import model_of

ROWS = range(30)
MARKS = {
    "plain": ("", "."),
    "English": (",", "."),
    "German": (".", ","),
    "French": ("\u202f", ","),
    "Swiss": ("'", "."),
}


def read(file, **flags):
    data = dataset(file, **flags)
    return pd.concat([data.train.rows, data.test.rows]).sort_index()


def written(number, style, negative="-{}"):
    group, point = MARKS[style]
    text = f"{abs(number):,}".removesuffix(".0").translate({ord(","): group, ord("."): point})
    return negative.format(text) if number < 0 else text


def save(cells, name="t.csv", **options):
    pd.DataFrame({"x": cells, "y": np.arange(len(cells)) / 4 if len(cells) > 20 else 1}).to_csv(
        name, index=False, **options
    )
    return Path(name)


def scores(model, file):
    parts = Batch(model, BatchOptions(strict=False)).score(file, ReadOptions(), lambda share: None)
    return np.concatenate([np.asarray(part["score"]) for part in parts]).tolist()


@pytest.mark.fuzz
@pytest.mark.parametrize("style", MARKS)
@pytest.mark.parametrize("negative", ["-{}", "\u2212{}", "({})", "{}-"])
def test_amounts_are_read_in_any_countrys_style(style, negative):
    rng = random.Random(0)
    for _ in range(EFFORT):
        amounts = [round(rng.uniform(-1, 3) * 10 ** rng.randrange(8), rng.choice([0, 2])) for _ in ROWS]
        file = save([written(each, style, negative) for each in amounts], sep=";", decimal=MARKS[style][1])
        assert read(file)["x"].tolist() == amounts


@pytest.mark.slow
@pytest.mark.fuzz
@pytest.mark.parametrize("trained_on", [[0.5, 9.25], [900, 90_000], [0.5, 90_000]])
def test_a_row_gets_one_score_whatever_is_beside_it(trained_on):
    rng, model = random.Random(0), model_of({"x": trained_on})
    cells, found = ["1,250", "1.250", "2,5", "2.5", "1.250,5", "1,250.5", "1.250.000", "7"], {}
    for _ in range(60 * EFFORT):
        chosen, separator = rng.sample(cells, rng.randint(1, 3)), rng.choice(",;")
        try:
            scored = scores(model, save(chosen, sep=separator))
        except InputError:
            continue
        for cell, score in zip(chosen, scored, strict=True):
            assert found.setdefault((cell, separator), score) == score, (chosen, separator)
    assert len(found) >= 10


def test_the_model_settles_a_number_that_has_two_readings():
    for trained_on, meant in (([0.5, 9.25], 1.25), ([900, 90_000], 1250)):
        model = model_of({"x": trained_on})
        for cell in ("1,250", "1.250"):
            assert scores(model, save([cell], sep=";")) == model.scores([{"x": meant}]).ravel().tolist()
    with pytest.raises(InputError, match="'1,250' on line 2 can be read in two ways"):
        scores(model_of({"x": [0.5, 90_000]}), save(["1,250"], sep=";"))


def test_labels_that_differ_only_by_case_are_one():
    rows = pd.DataFrame({"home": ["rent", "Own", "RENT", "rent", "own", "Own"] * 5, "y": ["Bad", "ok", "bad"] * 10})
    rows.to_csv("t.csv", index=False)
    assert read("t.csv")["home"].tolist() == ["rent", "Own", "rent", "rent", "Own", "Own"] * 5
    assert len(dataset("t.csv").target.classes) == 2


def test_a_merged_cell_is_in_every_row_that_it_spans_and_a_remark_is_in_none():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["Loans by branch"], ["branch", "x", "y"], *([None, n, n / 4] for n in ROWS)]:
        sheet.append(row)
    sheet["A3"], sheet["A18"], sheet["E5"] = "north", "south", "checked by Finance"
    for cells in ("A1:C1", "A3:A17", "A18:A32"):
        sheet.merge_cells(cells)
    book.save("t.xlsx")
    assert read("t.xlsx").to_dict("list") == {"branch": ["north"] * 15 + ["south"] * 15, "x": list(ROWS)}


def test_a_table_that_could_be_on_two_sheets_is_refused():
    with pd.ExcelWriter("t.xlsx", engine="openpyxl") as book:
        for name in ("2023", "2024"):
            pd.DataFrame({"x": ROWS, "y": ROWS}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(InputError, match=r"any of the sheets \['2023', '2024'\]"):
        read("t.xlsx")


def test_text_that_parquet_stores_as_bytes_is_text_and_its_encoding_is_not_guessed():
    towns = ["Köln", "Bonn"] * 15
    for encoding in ("utf-8", "cp1252"):
        pd.DataFrame({"town": [town.encode(encoding) for town in towns], "y": ROWS}).to_parquet(f"{encoding}.parquet")
    assert read("utf-8.parquet")["town"].tolist() == towns
    assert read("cp1252.parquet", encoding="cp1252")["town"].tolist() == towns
    with pytest.raises(InputError, match="--encoding"):
        read("cp1252.parquet")


def test_a_test_file_is_settled_by_the_range_in_training():
    save([2000 + 100 * row for row in ROWS])
    pd.DataFrame({"x": ["3,001", "4,500"], "y": ["0,5", "1,25"]}).to_csv("test.csv", index=False)
    assert dataset("t.csv", test="test.csv").test.rows["x"].tolist() == [3001, 4500]


def test_one_columns_decimal_commas_do_not_make_thousands_of_anothers_fractions():
    pd.DataFrame({"x": "3.125", "other": [f"{row},5" for row in ROWS], "y": ROWS}).to_csv("t.csv", index=False)
    with pytest.raises(InputError, match=r"'3\.125' on line 2 can be read in two ways"):
        read("t.csv")
