"""A file that the console sends gives what the commands give for it."""

import gzip
import io
import json
import stat
import tempfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from honam_service.uploads import saved_privately
from honam_training.simulated import simulated_credit
from tests.support.commands import honam
from tests.support.http import bearer, error_of
from tests.support.servers import Server

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

OUTCOMES, REPORTS = "/outcomes/credit/file", "/models/credit@1/file"


def upload(server, path, file, headers=None, **fields):
    request = json.dumps({"file_name": file, **fields})
    return server.post(path, files={"request": (None, request), "file": Path(file).read_bytes()}, headers=headers)


def problems_in(answer):
    assert answer.status_code == 422, answer.text
    assert "--" not in answer.text
    return answer.json()["error"]["problems"]


@pytest.fixture
def rows():
    table = simulated_credit(300, seed=1)
    return table.assign(day=[f"0{1 + row % 3}/0{4 + row % 2}/2026" for row in range(300)], w=1.5, città="Forlì")


def save_awkwardly(table, name):
    """Gives the options that the file needs."""
    if name.endswith(".xlsx"):
        with pd.ExcelWriter(name) as book:
            pd.DataFrame({"About": ["Loans"]}).to_excel(book, sheet_name="Notes", index=False)
            table.to_excel(book, sheet_name="Loans", index=False, startrow=2)
        return {}
    text = "Loans of 2026\r\n\r\n" + table.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    Path(name).write_bytes(gzip.compress(text.encode("cp1252")))
    return {"encoding": "cp1252"}


def flags(options):
    return [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]


@pytest.mark.parametrize("file", ["rows.csv.gz", pytest.param("rows.xlsx", marks=pytest.mark.slow)])
def test_each_report_is_the_commands(server, stocked, rows, file):
    reading = save_awkwardly(rows, file) | {"date_order": "dmy"}
    stocked.set_threshold("credit", 0.3, reason="r")
    assert upload(server, f"{REPORTS}/columns", file, reading=reading).json()["columns"] == list(rows.columns)
    for report, fields, command in [
        ("evaluate", {"date": "day", "weight": "w"}, ["evaluate", "credit@1", "--date", "day", "--weight", "w"]),
        ("fairness", {"protected": ["housing"]}, ["fairness", "credit@1", "--protected", "housing", "--data"]),
        ("drift", {}, ["drift", "credit@1", "--data"]),
        ("comparison", {"against": "credit@2"}, ["compare", "credit@1", "credit@2", "--data"]),
    ]:
        answer = upload(server, f"{REPORTS}/{report}", file, reading=reading, **fields).json()
        printed = honam("models", *command, file, *flags(reading), "--json")
        assert answer["report"] == json.loads(printed.out), report
        assert answer["assumed"] == printed.err.splitlines() != []


def test_a_report_on_one_file_is_not_kept_for_the_next(server, rows):
    for size in (200, 300):
        rows[:size].to_csv("rows.csv", index=False)
        assert upload(server, f"{REPORTS}/evaluate", "rows.csv").json()["report"]["rows"] == size


def test_outcomes_are_counted_and_stored_as_by_the_command(server, stocked, credit_model, applicant):
    stocked.register("twin", credit_model)
    ids = ["007", "7", "12345678901234567890"]
    decided = stocked.explain("credit", [applicant] * 3, ids=ids).results
    stocked.explain("twin", [applicant] * 3, ids=ids)
    lines = [
        "Outcomes",
        "",
        "Case;Outcome",
        "007;Default",
        " 7 ;repaid",
        "7;repaid",
        f"{ids[2]};default",
        "8;",
        "9;repaid",
    ]
    Path("o.csv").write_text("\r\n".join(lines), "utf-8-sig")
    assert upload(server, f"{OUTCOMES}/columns", "o.csv").json()["columns"] == ["Case", "Outcome"]
    answer = upload(server, OUTCOMES, "o.csv", id="Case").json()
    assert answer["counts"] == json.loads(honam("outcomes", "add", "twin", "o.csv", "--id", "Case", "--json").out)
    assert [stocked.audit_record(each.audit_id).outcomes[0].outcome for each in decided] == [
        "default",
        "repaid",
        "default",
    ]
    said = honam("outcomes", "add", "credit", "o.csv", "--id", "Case").err
    assert [*answer["assumed"], *answer["notes"]] == said.splitlines()

    Path("o.csv").write_text(f"record,result\n{decided[1].audit_id},default\n")
    answer = upload(server, OUTCOMES, "o.csv", id="record", are_audit_ids=True, outcome="result")
    assert answer.json()["counts"]["corrected"] == 1


def test_a_fault_names_its_line_and_stores_nothing(server, stocked, applicant):
    audit_id = stocked.explain("credit", [applicant], ids=["a"]).results[0].audit_id
    Path("o.csv").write_text("id,outcome\na,default\n\nb,paid\n")
    assert upload(server, OUTCOMES, "o.csv", id="id").json()["error"]["message"].startswith("Line 4: 'paid' is not")
    assert stocked.audit_record(audit_id).outcomes == []


def test_a_problem_comes_with_the_options_that_settle_it(server, rows):
    def first_problem(**fields):
        return problems_in(upload(server, f"{REPORTS}/evaluate", "rows.csv", **fields))[0]

    rows.to_csv("rows.csv", index=False, encoding="cp1252")
    assert [choice["value"] for choice in first_problem()["choices"]] == ["cp1252", "utf-16"]
    rows.to_csv("rows.csv", index=False)
    assert [choice["value"] for choice in first_problem(date="day")["choices"]] == ["dmy", "mdy"]
    rows.assign(age=["withheld, sorry", *rows["age"][1:]]).to_csv("rows.csv", index=False)
    problem = first_problem()
    assert problem["cause"].startswith("Line 2")
    assert upload(server, f"{REPORTS}/evaluate", "rows.csv", reading=problem["remedy"]).is_success
    for reading in ({"decimal": "x"}, {"skip_rows": "x"}, {"encoding": "\0"}, {"missing": 3}, []):
        assert upload(server, f"{REPORTS}/columns", "rows.csv", reading=reading).status_code == 422


@pytest.mark.slow
def test_the_training_file_is_refused(server):
    simulated_credit(400).to_csv("loans.csv", index=False)
    honam("train", "loans.csv", "--target", "outcome", "--name", "loans", "--positive", "default", "--order", "1")
    assert error_of(upload(server, "/models/loans/file/drift", "loans.csv")) == (422, "training_data")


def test_a_file_is_held_to_the_limits_as_it_is_unpacked(stocked, rows):
    rows.to_csv("rows.csv", index=False)
    rows.rename_axis("id")[["outcome"]].to_csv("o.csv")
    wide = pd.DataFrame({"note": [f"{row}" + "x" * 30_000 for row in range(20)]})
    for name in ("wide.csv.gz", "wide.csv.xz", "wide.csv.zip"):
        wide.to_csv(name)
    wide.to_excel("wide.xlsx")
    wide.to_parquet("wide.parquet")
    with zipfile.ZipFile("book.zip", "w") as archive:
        archive.write("wide.xlsx")
    with Server(max_upload_bytes=200_000, max_score_rows=299, max_outcomes=298) as server:
        for name in map(str, [*Path().glob("wide.*"), "book.zip"]):
            answer = upload(server, f"{REPORTS}/columns", name)
            assert (answer.status_code, "unpacked" in answer.text) == (413, True), name
        assert "rows is past the limit of 299" in upload(server, f"{REPORTS}/drift", "rows.csv").text
        assert "rows is past the limit of 298" in upload(server, OUTCOMES, "o.csv", id="id").text
    with Server(max_holdout_cells=1000) as server:
        assert "cells is past the limit" in upload(server, f"{REPORTS}/drift", "rows.csv").text


def test_a_file_is_private_and_then_removed_and_its_place_is_never_named(server, tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with saved_privately(b"", "../../a b.2026.csv.gz") as path:
        assert (path.name, stat.S_IMODE(path.parent.stat().st_mode)) == ("upload.csv.gz", 0o700)
    with zipfile.ZipFile(empty := io.BytesIO(), "w"):
        pass
    for content in (b"", b"\x80 not a table", empty.getvalue()):
        Path("bad").write_bytes(content)
        for ending in ("csv", "gz", "bz2", "zip", "xlsx", "xls", "parquet", "feather", "orc", "dta", "sav", "json"):
            answer = upload(server, f"{REPORTS}/evaluate", "bad", file_name=f"bad.{ending}")
            assert (answer.status_code, "scratch" in answer.text) == (422, False), (ending, answer.text)
    assert list(folder.iterdir()) == []


def test_a_key_needs_its_scope_for_each_model_named(stocked, credit_model, rows):
    stocked.register("secret", credit_model)
    rows.rename_axis("id").to_csv("rows.csv")
    sender, reviewer = (
        bearer(stocked.keys.create(scope, [scope], models=["credit"])) for scope in ("outcomes", "reports")
    )
    with Server(open=False) as server:
        for key, path, fields, status in [
            (sender, OUTCOMES, {"id": "id"}, 200),
            (sender, "/outcomes/secret/file", {"id": "id"}, 404),
            (sender, f"{REPORTS}/drift", {}, 403),
            (reviewer, OUTCOMES, {"id": "id"}, 403),
            (reviewer, f"{REPORTS}/drift", {}, 200),
            (reviewer, f"{REPORTS}/comparison", {"against": "secret"}, 404),
        ]:
            assert upload(server, path, "rows.csv", key, **fields).status_code == status, path
