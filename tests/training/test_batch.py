import csv
import io
import json
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.parquet
import pyreadstat
import pytest

from honam import Registry
from tests.support.commands import honam, refusal
from tests.support.files import advised
from tests.support.random_models import random_model

INPUTS = {"n0": [0.5, -0.25, 1.0], "colour": ["red", "green", "blue"], "flag": [1, 0, 1]}
LONG_IDS = ["1234567890123456789", "", "1234567890123456788"]
CODES = ["007", "01.50", ""]


@pytest.fixture(scope="module")
def model_url(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('registry')}/honam.db"
    with Registry(url) as registry:
        registry.register("m", random_model(0, order=1, numbers=1)[0])
    return url


@pytest.fixture(autouse=True)
def model(model_url, own_environment, monkeypatch):
    monkeypatch.setenv("HONAM_DATABASE_URL", model_url)
    pd.DataFrame(INPUTS).to_csv("clean.csv", index=False)


def column_of(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


def write_typed(frame, path):
    ids = pyarrow.array([int(text) if text else None for text in frame["id"]], pyarrow.int64())
    pyarrow.parquet.write_table(pyarrow.table(frame.to_dict("list") | {"id": ids}), path)


def write_json(frame, path):
    records = [row | {"id": int(row["id"]) if row["id"] else None} for row in frame.to_dict("records")]
    Path(path).write_text(json.dumps(records))


WRITERS = {
    "t.csv": lambda frame, path: frame.to_csv(path, index=False),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
    "t.dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "t.parquet": write_typed,
    "t.json": write_json,
}


@pytest.mark.parametrize("file", WRITERS)
def test_kept_ids_and_codes_come_out_as_they_went_in(file, monkeypatch):
    monkeypatch.setattr("honam_training.reading.table.CELLS_PER_FRAME", 10)
    WRITERS[file](pd.DataFrame(INPUTS | {"id": LONG_IDS, "code": CODES}), file)
    text = honam("predict", "m", file, "--keep", "id,code").out
    assert column_of(text, "id") == LONG_IDS
    assert column_of(text, "code") == CODES
    assert column_of(text, "score") == column_of(honam("predict", "m", "clean.csv").out, "score")
    honam("predict", "m", file, "--keep", "id,code", "-o", "out.parquet")
    ids = pd.read_parquet("out.parquet")["id"].tolist()
    assert ["" if pd.isna(cell) else str(cell) for cell in ids] == LONG_IDS


def test_kept_decimals_keep_their_digits_and_stored_whole_floats_show_none():
    amounts = [Decimal("12345678901234567890.10"), None, Decimal("0.00")]
    pyarrow.parquet.write_table(pyarrow.table(INPUTS | {"id": amounts}), "t.parquet")
    assert column_of(honam("predict", "m", "t.parquet", "--keep", "id").out, "id") == [str(amounts[0]), "", "0.00"]
    honam("predict", "m", "t.parquet", "--keep", "id", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet")["id"].tolist() == amounts
    pyreadstat.write_xport(pd.DataFrame(INPUTS | {"id": [101.0, None, 123456789012345.0]}), "t.xpt")
    assert column_of(honam("predict", "m", "t.xpt", "--keep", "id").out, "id") == ["101", "", "123456789012345"]


def test_a_kept_feature_is_not_rewritten():
    Path("t.csv").write_text("n0;colour;flag\n0,50;red;1\n")
    assert column_of(honam("predict", "m", "t.csv", "--decimal", ",", "--keep", "n0").out, "n0") == ["0,50"]


def test_value_labels_are_used_for_the_models_categories_only():
    labels = {"colour": {1: "red", 2: "green", 3: "blue"}, "flag": {0: "No", 1: "Yes"}}
    pyreadstat.write_dta(pd.DataFrame(INPUTS | {"colour": [1, 2, 3]}), "t.dta", variable_value_labels=labels)
    assert honam("predict", "m", "t.dta").out == honam("predict", "m", "clean.csv").out


@pytest.mark.parametrize(
    ("content", "assumed"),
    [
        (
            "Extract\nn0;colour;flag\n0,5;red;1\n-0,25;green;0\n1;blue;1\n\nRows: 3\n",
            "a title on line 1; a note on line 7; decimal commas in 'n0'",
        ),
        ("colour,n0,flag\nred,0.5,1\ngreen,-0.25,0\nblue,1,1\nTotal,1.25,2\n", "totals on line 5"),
    ],
)
def test_a_file_with_one_reading_scores_as_the_clean_file_does(content, assumed):
    Path("t.txt").write_text(content)
    scored = honam("predict", "m", "t.txt", "--explain")
    assert scored.out == honam("predict", "m", "clean.csv", "--explain").out
    assert f"Assumed of the file: {assumed}.\n" in scored.err


def test_the_advised_command_scores_as_the_clean_file_does():
    Path("t.txt").write_text("0.5 red 1\n-0.25 green 0\n1 blue 1\n")
    _, command = advised("predict", "m", "t.txt", "--explain")
    assert honam(*command).out == honam("predict", "m", "clean.csv", "--explain").out


def test_one_run_reports_the_problems_of_every_part(monkeypatch):
    monkeypatch.setattr("honam_training.reading.table.CELLS_PER_FRAME", 4)
    Path("t.csv").write_text("n0,flag\n1,7\n2,1\n3,1\n4,1,5\n1O,0\n")
    message = refusal("predict", "m", "t.csv", "--keep", "id")
    for cause in ("'colour' is absent", "no column 'id'", "Line 2, 'flag'", "Line 5 has 3 cells", "Line 6, 'n0'"):
        assert cause in message
