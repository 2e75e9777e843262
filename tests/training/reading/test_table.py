import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlwt
from openpyxl.chart import BarChart

from honam.errors import InputError
from honam_training.problems import FileProblems
from honam_training.reading.numbers import with_plain_numbers
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Expected
from honam_training.reading.table import read_table

CLEAN = "town,code,amount\nKöln,01234,1250.5\nNA,7,\n"
CELLS = {"town": ["Köln", "NA"], "code": ["01234", "7"], "amount": ["1250.5", ""]}
RECORDS = '{"town": "Köln", "code": "01234", "amount": 1250.5}', '{"code": 7, "town": "NA", "amount": null}'
ARFF = """% Made up
@RELATION 'two towns'
@attribute town {'Köln', NA}
@attribute "code" string
@ATTRIBUTE	'amount'	REAL

@data
'Köln', "01234", 1250.5
NA,7,?
"""


def zipped(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), CLEAN)
    return content.getvalue()


def cells_of(content, name="table.csv", **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    reading = ReadOptions(**options)
    table = read_table(Path(name), reading, Expected(["amount"]))
    table = with_plain_numbers(table, table.names, reading)
    if problems := [*table.problems, *table.doubts.values()]:
        raise FileProblems(problems)
    return table.cells.fillna("").map(str.strip).to_dict("list")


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
        ("Report\n" + CLEAN, {}),
        ("Report,,\nMade by,Finance,\n" + CLEAN, {}),
        (CLEAN.replace("NA", "town,code,amount\nNA"), {}),
        (CLEAN + "Source: the ledger,,\n", {}),
        (CLEAN + "Note: amounts are in euros, rounded\n", {}),
        (f"```\n{CLEAN}```\n", {}),
        (CLEAN.replace(",", ";").replace("1250.5", "1.250,5"), {}),
        (CLEAN.replace("1250.5", '"1,250.5"'), {}),
        (CLEAN.replace("1250.5", "1'250.5"), {}),
        (CLEAN.replace(",", ";").replace("1250.5", "1.250,5"), {"decimal": ",", "thousands": "."}),
        (CLEAN.replace("1250.5", '"1,250.5"'), {"thousands": ","}),
        (gzip.compress(CLEAN.encode(), mtime=0), {"name": "table.csv.gz"}),
        (bz2.compress(CLEAN.encode()), {"name": "table.csv.bz2"}),
        (lzma.compress(CLEAN.encode()), {"name": "table.csv.xz"}),
        (gzip.compress(CLEAN.encode(), mtime=0), {"name": "named_wrongly.csv"}),
        (zipped("table.csv", "__MACOSX/._table.csv"), {"name": "table.zip"}),
        ("sep=~\n" + CLEAN.replace(",", "~"), {}),
        ("sep=;\r\n" + CLEAN.replace(",", ";"), {"skip_rows": 1}),
        ('town   code amount\n  Köln\t01234 1250.5 \nNA 7 ""\n', {}),
        (CLEAN.partition("\n")[2], {"columns": ["town", "code", "amount"]}),
        (",,town,,code,amount\n,,Köln,,01234,1250.5\n,,NA,,7,\n", {}),
        (CLEAN.replace("amount\n", "amount\n,,EUR\n"), {"header_rows": 2}),
        (CLEAN + "\nSource,ledger\nEnd\n\n", {"skip_footer": 2}),
        ("A note\n" + CLEAN.replace("NA", "Late rows,,\ntown,code,amount\nNA") + "End\n", {"skip_notes": True}),
        (CLEAN.replace("7,", "7,Unknown"), {"missing": ["unknown"]}),
        (ARFF, {"name": "t.arff"}),
        (f"[{RECORDS[0]}, {RECORDS[1]}]", {"name": "t.json"}),
        ("\n".join(RECORDS) + "\n", {"name": "t.jsonl"}),
    ],
)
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
    assert cells_of(None, "t.xlsx") == cells_of(None, "t.xlsx", decimal=",")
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
        ("Bonn,8,2\n" + CLEAN, {}, "a title, or else more rows, on line 1"),
        (CLEAN + "a,b\n", {}, "Line 4 has 2 cells"),
        (CLEAN + "a,b,c,d\n", {}, "Line 4 has 4 cells"),
        (CLEAN + 'a,"b,c\nd,e,f\n', {}, "stray quote"),
        ("age,bmi,sex\n19,27,9,female\n", {}, "Line 2 has 4 cells"),
        (CLEAN.replace("code", "town"), {}, "2 columns are named 'town'"),
        ("a;b\n1.250;2\n", {}, "two ways"),
        ("a\tb\n1.250\t2\n", {}, "two ways"),
        (CLEAN, {"name": "t.xls"}, "not a whole xls "),
        (CLEAN, {"name": "t.xlsx"}, "not a whole xlsx"),
        ("a;b\n1.25;2,5\n", {"decimal": ","}, "'1.25' on line 2 does not have the decimal mark ','"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {"name": "t.csv.gz"}, "decompressed"),
        (CLEAN, {"name": "t.parquet"}, "Parquet"),
        (CLEAN.encode("utf-16"), {"encoding": "cp1252"}, "not cp1252 text. It has another encoding"),
        (CLEAN, {"separator": ";"}, "',' would split it"),
        (CLEAN.partition("\n")[2], {}, "has no header"),
        (CLEAN, {"columns": ["town", "code", "amount"]}, "Line 1 holds names"),
        (CLEAN.partition("\n")[2], {"columns": ["a", "b"]}, "--columns has 2 names, but the lines have 3"),
        (CLEAN + "New York,,\n", {}, "a note, or else a row with only its first cell, on line 4"),
        (CLEAN + "Bon\n", {}, "a note, or else a row with only its first cell, on line 4"),
        (CLEAN.replace("code", ""), {}, "Column 2 has no name"),
        (zipped("a.csv", "b.csv"), {"name": "t.zip"}, "holds 2 files"),
        (CLEAN, {"name": "t.rds"}, "is R data"),
        (b"%PDF-1.7\n\xff", {}, "is a PDF document"),
        (b"SQLite format 3\0", {"name": "t.db"}, "is a SQLite database"),
        (ARFF + "{0 Bonn}\n", {"name": "t.arff"}, "Line 10 is sparse"),
        (ARFF + "Bonn,1\n", {"name": "t.arff"}, "Line 10 has 2 cells"),
        (CLEAN, {"name": "t.arff"}, "Line 1 is not part of an ARFF header"),
        ('{"town": ["Bonn"]}', {"name": "t.json"}, "list of objects"),
        ('[{"a": 1, "a": 2}]', {"name": "t.json"}, "2 columns are named 'a'"),
        ('[{"a": 1', {"name": "t.json"}, "not valid JSON"),
        (CLEAN, {"name": "t.dta"}, "as Stata data"),
        (CLEAN, {"name": "t.sas7bdat"}, "as a SAS data set"),
        (CLEAN, {"name": "t.xpt"}, "as a SAS transport file"),
        (CLEAN, {"name": "t.sav"}, "as SPSS data"),
        (CLEAN, {"name": "t.feather"}, "as Feather"),
    ],
)
def test_an_unclear_file_gets_a_message_that_names_the_cause(content, options, cause):
    with pytest.raises(InputError, match=cause):
        cells_of(content, **options)


def test_an_old_workbook_reads_as_the_clean_file():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([list(CELLS), ["Köln", 1234, 1250.5], ["NA", 7]]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell, xlwt.easyxf(num_format_str="00000" if cell == 1234 else "General"))
    book.save("t.xls")
    assert cells_of(None, "t.xls") == CELLS


def test_a_chart_sheet_is_no_choice_and_is_named_if_chosen():
    book = workbook(["amount"], [1])
    book.create_chartsheet("Plot").add_chart(BarChart())
    book.save("t.xlsx")
    assert cells_of(None, "t.xlsx") == {"amount": ["1"]}
    with pytest.raises(InputError, match="'Plot' is a chart"):
        cells_of(None, "t.xlsx", sheet="Plot")


def test_a_percentage_in_a_workbook_is_read_as_shown_only_for_a_model_that_knows_the_sign():
    book = workbook(["rate"], [0.135])
    book.active["A2"].number_format = "0.0%"
    book.save("t.xlsx")
    for percentages, cell in (([], "0.135"), (["rate"], "13.5%")):
        assert read_table(Path("t.xlsx"), ReadOptions(), Expected([], percentages)).cells["rate"].tolist() == [cell]


def test_a_header_of_two_lines_joins_only_the_names_that_span_columns():
    cells = cells_of("id,Income,,amount\n,gross,net,EUR\n1,2,3,4\n", header_rows=2)
    assert cells == {"id": ["1"], "Income gross": ["2"], "Income net": ["3"], "amount": ["4"]}


def test_one_column_of_words_and_numbers_is_not_split_at_its_spaces():
    Path("t.csv").write_text("loan term\n36 months\n")
    assert read_table(Path("t.csv"), ReadOptions(), Expected(["loan term"])).names == ["loan term"]


@pytest.mark.parametrize(
    ("cell", "options", "plain"),
    [("$57,697 ", {"thousands": ","}, "$57697"), ("-1.234,5 €", {"decimal": ",", "thousands": "."}, "-1234.5 €")],
)
def test_number_marks_are_rewritten_beside_a_unit_sign(cell, options, plain):
    assert cells_of(f'amount\n"{cell}"\n', **options) == {"amount": [plain]}
