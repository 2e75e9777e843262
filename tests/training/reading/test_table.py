import gzip
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from honam.errors import InputError
from honam_training.reading.numbers import with_plain_numbers
from honam_training.reading.options import ReadOptions
from honam_training.reading.table import read_table

CLEAN = "town,code,amount\nKöln,01234,1250.5\nNA,7,\n"
CELLS = {"town": ["Köln", "NA"], "code": ["01234", "7"], "amount": ["1250.5", ""]}


def cells_of(content, name="table.csv", **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    frame = read_table(Path(name), ReadOptions(**options))
    return with_plain_numbers(frame, frame.columns, ReadOptions(**options)).map(str.strip).to_dict("list")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        (CLEAN.replace(",", ";"), {}),
        (CLEAN.replace(",", "\t"), {}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n", "\n\n,,\n"), {}),
        (CLEAN.replace("\n", ",\n"), {}),
        (CLEAN.replace(",", " , "), {}),
        ("town,code,amount\n1,Köln,01234,1250.5\n2,NA,7,\n", {}),
        ('"",town,code,amount\n"1",Köln,01234,1250.5\n"2",NA,7,\n', {}),
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        ("Report\n\n" + CLEAN, {"skip_rows": 1}),
        (CLEAN.replace(",", ";").replace("1250.5", "1.250,5"), {"decimal": ",", "thousands": "."}),
        (CLEAN.replace("1250.5", '"1,250.5"'), {"thousands": ","}),
        (gzip.compress(CLEAN.encode(), mtime=0), {"name": "table.csv.gz"}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*(row numbers|every cell empty)")
def test_a_file_as_people_save_it_reads_as_the_clean_one(content, options):
    assert cells_of(content, **options) == CELLS


def test_a_workbook_reads_as_the_clean_file():
    pd.DataFrame({"town": ["Köln", "NA"], "code": ["01234", 7], "amount": [1250.5, None]}).to_excel(
        "t.xlsx", index=False
    )
    assert cells_of(None, "t.xlsx") == CELLS


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_a_workbook_keeps_the_zeros_that_it_shows_and_reads_decimal_commas_beside_numbers():
    book = workbook(["code", "amount"], [1234, "0,5"], [7, 1.25])
    book.active["A2"].number_format = "00000"
    book.save("t.xlsx")
    assert cells_of(None, "t.xlsx", decimal=",") == {"code": ["01234", "7"], "amount": ["0.5", "1.25"]}


def test_a_formula_that_was_never_computed_is_not_a_missing_value():
    workbook(["a", "b"], [1, None], [2, "=2+3"]).save("t.xlsx")
    with pytest.raises(InputError, match="B3 is a formula"):
        cells_of(None, "t.xlsx")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        (CLEAN.encode("cp1252"), {}, "--encoding"),
        (CLEAN.encode("utf-16-le").replace(b"\xf6", b"o"), {}, "--encoding"),
        ("Report\n" + CLEAN, {}, "--skip-rows"),
        ("Report,,\n" + CLEAN, {}, "--skip-rows"),
        (CLEAN + "a,b\n", {}, "Line 4 has 2 cells"),
        (CLEAN + "a,b,c,d\n", {}, "Line 4 has 4 cells"),
        (CLEAN + 'a,"b,c\nd,e,f\n', {}, "stray quote"),
        ("age,bmi,sex\n19,27,9,female\n", {}, "Line 2 has 4 cells"),
        (CLEAN.replace("code", "town"), {}, "2 columns are named 'town'"),
        ("a;b\n1.250;2\n", {}, "two ways"),
        ("a\tb\n1.250\t2\n", {}, "two ways"),
        (CLEAN, {"name": "t.xls"}, "Save it as"),
        (CLEAN, {"name": "t.xlsx"}, "not a whole xlsx"),
        ("a;b\n1.250;2,5\n", {"decimal": ","}, "--thousands"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {"name": "t.csv.gz"}, "decompressed"),
        (CLEAN, {"name": "t.parquet"}, "Parquet"),
    ],
)
def test_an_unclear_file_gets_a_message_that_names_the_cause(content, options, cause):
    with pytest.raises(InputError, match=cause):
        cells_of(content, **options)
