"""Exports from Python, the command and HTTP. `tests/export` checks what the files hold."""

import os
from pathlib import Path

import openpyxl
import pytest

from honam import Client, load
from honam.errors import InputError
from honam.export import Points
from tests.support.commands import honam, refusal
from tests.support.edits import MODEL
from tests.support.http import bearer, error_of

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_every_front_passes_on_the_sql_options(stocked, server, client):
    options = {"dialect": "duckdb", "table": "loans", "keep": ["id", "branch"], "explain": False}
    stocked.export("credit", "registry.sql", **options)
    client.export("credit", "client.txt", format="sql", **options)
    flags = "--format sql --dialect duckdb --table loans --keep id,branch --no-explain"
    assert honam("models", "export", "credit", *flags.split()).out == "credit-1.sql\n"
    response = server.get("/models/credit/export", params={"format": "sql", **options})
    assert response.headers["content-disposition"] == 'attachment; filename="credit-1.sql"'
    for file in ("registry.sql", "client.txt", "credit-1.sql"):
        assert Path(file).read_bytes() == response.content
    for word in ('"loans"', '"branch"', "credit@1", stocked.describe("credit").sha256):
        assert word in response.text
    assert "reason" in stocked.exported("credit", format="sql").data.decode()


def test_any_other_suffix_gives_the_model_file_with_its_lineage(stocked, client):
    assert honam("models", "export", "credit").out == "credit-1.honam\n"
    client.export("credit", "model.bin")
    assert Path("model.bin").read_bytes() == Path("credit-1.honam").read_bytes()
    assert load("model.bin").lineage[0]["id"] == "credit@1"


def test_the_command_says_when_a_suffix_names_no_format(stocked):
    assert "Wrote a model file" in honam("models", "export", "credit", "-o", "credit.xls").err
    assert not honam("models", "export", "credit", "-o", "credit.honam").err
    assert not honam("models", "export", "credit", "-o", "credit.bin", "--format", "honam").err


def test_an_export_to_a_device_is_not_followed_by_its_name(stocked):
    assert honam("models", "export", "credit", "-o", os.devnull, "--format", "honam").out == ""


@pytest.mark.slow
def test_the_suffix_picks_onnx_or_a_workbook(stocked, client):
    honam("models", "export", "credit", "-o", "credit.onnx")
    assert Path("credit.onnx").read_bytes() == client.exported("credit", format="onnx").data
    honam("models", "export", "credit", "-o", "command.xlsx", "--points", "713.5:50:20")
    client.export("credit", "client.xlsx", points=Points(713.5, 50, 20))
    for file in ("command.xlsx", "client.xlsx"):
        assert "713.5" in str(list(openpyxl.load_workbook(file).worksheets[0].values))


def test_a_bad_option_is_refused_and_writes_nothing(stocked, server, client, small_model):
    stocked.register("dense", small_model)
    assert "Only a compact model" in refusal("models", "export", "dense", "-o", "out.sql")
    assert "is for the format sql" in refusal("models", "export", "credit", "-o", "out.onnx", "--table", "t")
    for front in (stocked, client):
        with pytest.raises(InputError, match="POINTS:ODDS:TO_DOUBLE"):
            front.export("credit", "out.xlsx", points="600")
        with pytest.raises(InputError, match="no option 'dialet'"):
            front.export("credit", "out.sql", dialet="spark")
        with pytest.raises(InputError, match="dialect"):
            front.export("credit", "out.sql", dialect="access")
    assert error_of(server.get("/models/credit/export?format=pmml"))[0] == 422
    assert not list(Path().glob("out.*"))


def test_a_file_that_names_rare_categories_is_served_only_to_an_admin(stocked, server):
    stocked.register("old", MODEL)
    reader, admin = stocked.keys.create("reader", ["read"]), stocked.keys.create("boss", ["read", "admin"])
    assert error_of(server.get("/models/old/export", headers=bearer(reader))) == (403, "rare_categories")
    with Client(server.url, admin) as client:
        assert client.load("old").schema == MODEL.schema
    honam("models", "export", "old")
    assert load("old-1.honam").schema == MODEL.schema
