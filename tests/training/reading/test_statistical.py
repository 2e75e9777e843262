import struct
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from honam.errors import InputError
from honam.schema.series import cells_of
from honam.schema.values import is_missing
from honam_training.reading.options import ReadOptions
from honam_training.reading.table import read_table
from tests.support.files import dataset

LABELS = {"sex": {1: "Male", 2: "Female"}, "age": {99: "Refused"}, "y": {0: "No", 1: "Yes"}}


def columns_of(path):
    table = read_table(Path(path), ReadOptions())
    return {name: [None if is_missing(c) else c for c in cells_of(table.column(name))] for name in table.names}


def test_a_sas_data_set_is_read_with_its_text_and_missing_values():
    # Written by the `readstat` program, from made-up values.
    assert columns_of(Path(__file__).with_name("towns.sas7bdat")) == {
        "id": [101, 102, 103],
        "town": ["Köln", None, "Bonn"],
        "rate": [0.0, None, 1.25],
    }


def test_a_transport_file_keeps_its_zeros_its_dates_and_its_last_rows():
    rows = {"SEQN": [1, 2, 3], "RATE": [0.0, None, 1.25], "DAY": [date(2024, 1, 31)] * 3, "NOTE": ["a" * 16, "", ""]}
    pyreadstat.write_xport(pd.DataFrame(rows), "t.XPT", file_format_version=5)
    assert columns_of("t.XPT") == rows | {"NOTE": ["a" * 16, None, None]}


def test_a_transport_files_special_missing_values_are_missing():
    pyreadstat.write_xport(pd.DataFrame({"A": [1.5, None, None, None]}), "t.xpt", file_format_version=5)
    plain = b"." + bytes(7)
    content = Path("t.xpt").read_bytes()
    assert plain * 3 in content
    Path("t.xpt").write_bytes(content.replace(plain * 3, plain + b"A" + bytes(7) + b"_" + bytes(7)))
    assert columns_of("t.xpt") == {"A": [1.5, None, None, None]}


def test_a_transport_file_that_is_cut_short_or_holds_two_tables_is_refused():
    pyreadstat.write_xport(pd.DataFrame({"A": [1.5] * 20}), "t.xpt", file_format_version=5)
    content = Path("t.xpt").read_bytes()
    for changed, cause in ((content[:-9], "cut short"), (content + content[240:], "several data sets")):
        Path("t.xpt").write_bytes(changed)
        with pytest.raises(InputError, match=cause):
            columns_of("t.xpt")


def test_statas_special_missing_values_are_missing():
    pd.DataFrame({"a": np.array([7, 123456, 654321], np.int32)}).to_stata("t.dta", write_index=False)
    dot_a, dot_z = struct.pack("<i", 2147483622), struct.pack("<i", 2147483647)
    content = Path("t.dta").read_bytes()
    Path("t.dta").write_bytes(content.replace(struct.pack("<ii", 123456, 654321), dot_a + dot_z))
    assert columns_of("t.dta") == {"a": [7, None, None]}


@pytest.fixture(params=["t.dta", "t.sav"])
def labelled_file(request):
    rows = pd.DataFrame({"sex": [1, 2, np.nan, 2] * 10, "age": [99, *range(20, 59)], "y": [0, 1] * 20})
    write = pyreadstat.write_dta if request.param == "t.dta" else pyreadstat.write_sav
    write(rows, request.param, variable_value_labels=LABELS)
    return request.param


def test_labels_on_every_value_make_categories_and_labels_on_a_few_do_not(labelled_file):
    for flags in ({}, {"increasing": "age"}, {"target": "age", "task": "regression"}):
        with pytest.raises(InputError, match=r"'age' has labels for only some.*99(.0)? is 'Refused'"):
            dataset(labelled_file, **flags)
    assert dataset(labelled_file, numeric="age").types["age"].kind == "numeric"
    ages = dataset(labelled_file, "age", no_outcome="99")
    assert max(*ages.train.outcomes, *ages.test.outcomes) == 58
    data = dataset(labelled_file, special_codes="99")
    rows = pd.concat([data.train.rows, data.test.rows]).sort_index()
    assert data.target.classes == ("No", "Yes")
    assert rows["sex"].astype(object).fillna("").tolist()[:4] == ["Male", "Female", "", "Female"]
    assert rows["age"].tolist()[:2] == [99, 20]


def test_a_labelled_column_keeps_its_numbers_where_its_role_needs_them(labelled_file):
    data = dataset(labelled_file, task="regression", increasing="sex", drop="age")
    assert set(data.train.outcomes) == {0, 1}
    assert data.types["sex"].kind == "numeric"
