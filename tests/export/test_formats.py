import hashlib
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from honam import Model
from honam.errors import InputError, UnavailableError
from honam.export import ExportOptions, Points, choose_format, export_model
from honam.export.source import ExportSource
from tests.support.awkward import awkward_model
from tests.support.commands import honam
from tests.support.http import error_of
from tests.support.random_models import random_model


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        (None, None, "honam"),
        (None, "a.bin", "honam"),
        (None, "folder.sql/a", "honam"),
        (None, "a.SQL", "sql"),
        (None, "a.b.xlsx", "xlsx"),
        ("onnx", "a.sql", "onnx"),
    ],
)
def test_the_name_or_else_the_suffix_chooses_the_format(name, path, expected):
    assert choose_format(name, path) == expected


def test_an_unknown_format_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="honam, sql, onnx, xlsx; got 'pmml'"):
        export_model(awkward_model("binary"), "pmml")


def test_any_kind_is_written_as_its_own_file(tmp_path):
    model, frame = random_model(0, 2)
    export_model(model, "honam").save(tmp_path / "a.honam")
    assert (Model.from_bytes((tmp_path / "a.honam").read_bytes()).scores(frame) == model.scores(frame)).all()


@pytest.mark.parametrize("format", ["sql", "onnx", "xlsx"])
def test_another_kind_is_told_how_to_get_a_compact_model(format):
    with pytest.raises(InputError, match=r"this one is dense.*without asking for all interactions") as refusal:
        export_model(random_model(0, 2)[0], format)
    assert refusal.value.code == "not_compact"


@pytest.mark.parametrize(("format", "library"), [("sql", "sqlglot"), ("onnx", "onnx"), ("xlsx", "xlsxwriter")])
def test_a_missing_library_names_its_extra(monkeypatch, format, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(UnavailableError, match=rf"needs {library}.*\.\[{format}\]"):
        export_model(awkward_model("binary"), format)


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("honam", ExportOptions(dialect="sqlite"), "'dialect' is for the format sql, not honam"),
        ("onnx", ExportOptions(explain=False), "'explain' is for the format sql, not onnx"),
        ("xlsx", ExportOptions(strict=False), "'strict' is for the format sql or onnx, not xlsx"),
        ("sql", ExportOptions(points=Points()), "'points' is for the format xlsx, not sql"),
    ],
)
def test_an_option_of_another_format_is_refused(format, options, message):
    with pytest.raises(InputError, match=message):
        export_model(awkward_model("binary"), format, options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("table", 5),
        ("keep", [1]),
        ("keep", 1),
        ("explain", 0),
        ("strict", 0),
        ("reference", "best"),
        ("points", (600, 50, 20)),
    ],
)
def test_an_option_of_the_wrong_type_is_named(name, value):
    with pytest.raises(InputError, match=f"The option '{name}' must be"):
        ExportOptions(**{name: value})


def test_one_column_to_keep_needs_no_list():
    assert ExportOptions(keep="id") == ExportOptions(keep=["id"])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "600:50",
        "600:50:20:1",
        "a:b:c",
        "600:0:20",
        "600:50:-20",
        "nan:50:20",
        "600:50:1e308",
        "1e308:50:20",
        "600:inf:20",
        "600:50:5e-324",
    ],
)
def test_bad_points_are_refused(text):
    with pytest.raises(InputError, match=r"(?i)points"):
        Points.parse(text)


def test_an_export_names_the_version_and_the_hash_that_the_registry_has(registry):
    version = registry.describe(registry.register("loans", awkward_model("binary")).id)
    sql = export_model(registry.load("loans"), "sql", version=version).data.decode()
    assert f"-- model: loans@1\n-- model_sha256: {version.sha256}\n" in sql
    assert export_model(registry.load("loans"), "sql").data.decode() == sql


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("format", ["sql", "onnx"])
def test_every_front_is_strict_unless_told_otherwise(stocked, server, format):
    lenient, strict = (stocked.exported("credit", format=format, strict=each).data for each in (False, True))
    assert lenient != strict
    for flags, query, expected in [([], {}, strict), (["--no-strict"], {"strict": False}, lenient)]:
        honam("models", "export", "credit", "-o", f"out.{format}", *flags)
        assert Path(f"out.{format}").read_bytes() == expected
        assert server.get("/models/credit/export", params={"format": format, **query}).content == expected


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_points_that_would_overflow_are_the_callers_error(stocked, server):
    response = server.get("/models/credit/export?format=xlsx&points=600:50:1e308")
    assert error_of(response) == (422, "invalid_option")
    assert "from 0.001 to 1,000,000" in response.text


def test_an_exported_file_names_its_version_only_while_it_is_unchanged():
    model = awkward_model("binary")
    sha256 = hashlib.sha256(model.to_bytes()).hexdigest()
    exported = replace(model, lineage=({"id": "loans@4", "sha256": sha256},))
    assert ExportSource.of(exported).stamp["model"] == "loans@4"
    changed = ExportSource.of(exported.with_reasons({"zip": "Where you live"}))
    assert changed.stamp["model"] == "unregistered"
    assert changed.sha256 != sha256
