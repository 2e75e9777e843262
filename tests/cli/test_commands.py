import hashlib
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from honam import Registry
from honam.kernels import devices
from tests.support.commands import honam, refusal

TRAIN = ("train", "credit.csv", "--target", "outcome", "--name", "credit", "--order", "2")


@pytest.fixture(autouse=True)
def credit_file(credit, own_environment):
    credit[:1000].to_csv("credit.csv", index=False)


def shown(model_id="credit"):
    return json.loads(honam("models", "show", model_id).out)


@pytest.mark.slow
def test_train_reports_held_out_metrics_and_records_its_provenance():
    outcome = honam(*TRAIN, "--protected", "sex", "--json")
    printed, detail = json.loads(outcome.out), shown()
    assert "positive label is 'repaid'" in outcome.err
    assert "100%" in outcome.err
    with Registry() as registry:
        model, holdout = registry.load("credit"), registry.holdout("credit")
    assert printed["id"] == "credit@1"
    assert len(holdout) == 200
    assert list(holdout.protected) == ["sex"]
    assert "sex" not in model.features
    assert printed["metrics"]["auroc"] == roc_auc_score(holdout.outcomes, model.scores(holdout.rows)[:, 0])
    assert detail["training"]["data"]["sha256"] == hashlib.sha256(Path("credit.csv").read_bytes()).hexdigest()
    assert detail["training"]["rows"] == {"train": 800, "test": 200}
    assert "torch" in detail["training"]["libraries"]


@pytest.mark.slow
def test_csv_parquet_and_a_job_file_give_the_same_model(credit):
    credit[:1000].to_parquet("credit.parquet")
    Path("job.toml").write_text(
        'file = "credit.parquet"\ntarget = "outcome"\norder = 2\nseed = 5\nkeep-holdout = false'
    )
    honam(*TRAIN)
    honam("train", "--config", "job.toml", "--name", "credit", "--seed", "0")
    assert shown("credit@2")["sha256"] == shown("credit@1")["sha256"]
    assert shown("credit@2")["holdout_rows"] == 0


@pytest.mark.slow
def test_a_test_file_takes_no_part_in_fitting(credit):
    credit[1000:1300].to_csv("a.csv", index=False)
    credit[2000:2300].to_csv("b.csv", index=False)
    for file in ("a.csv", "b.csv"):
        honam(*TRAIN, "--test", file)
    first, second = shown("credit@1"), shown("credit@2")
    assert first["sha256"] == second["sha256"]
    assert first["training"]["rows"] == {"train": 1000, "test": 300}
    assert first["metrics"] != second["metrics"]


def test_one_label_can_stand_against_the_rest():
    honam(
        "train",
        "credit.csv",
        "--target",
        "housing",
        "--name",
        "credit",
        "--positive",
        "rent",
        "--negative",
        "own,mortgage",
        "--order",
        "1",
    )
    assert shown()["target"]["classes"] == ["not rent", "rent"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--target", "outcom"], "Did you mean 'outcome'"),
        (["--drop", "nope"], "no column 'nope'"),
        (["--features", "age,outcome"], "cannot be a feature"),
        (["--features", "age", "--drop", "sex"], "not both"),
        (["--positive", "maybe"], "no class 'maybe'"),
        (["--threshold", "1.5"], "between 0 and 1"),
        (["--task", "regression"], "Line 2, 'outcome': expected a number"),
        (["--target", "debt_ratio", "--task", "binary"], "--task regression"),
        (["--order", "0"], "order must be"),
        (["--name", "9lives"], "starting with a letter"),
        (["--test", "absent.csv"], "absent.csv"),
        (["--test", "credit.csv"], "training data itself"),
        (["--model", "crossnet"], "powers of a feature"),
        (["--device", "cuda"], "no CUDA GPU"),
    ],
)
def test_a_job_that_cannot_run_says_why_and_leaves_no_version(flags, cause, monkeypatch):
    monkeypatch.setattr(devices, "has_driver", lambda: False)
    assert cause in refusal(*TRAIN, *flags)
    assert json.loads(honam("models", "list", "--json").out) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frame: frame[:8], "20 rows"),
        (lambda frame: frame[:0], "has no values"),
        (lambda frame: frame.assign(outcome="repaid"), "'repaid'"),
        (lambda frame: frame.assign(outcome=None), "'outcome'"),
        (lambda frame: frame[["outcome"]].assign(same=1, empty=None), "to learn from"),
        (lambda frame: frame.assign(outcome=[*range(199), sum(range(199))]), "Line 201 looks like a row of totals"),
        (lambda frame: frame[["outcome"]].assign(issued=["Jan-2020", "2020-02"] * 100), "A date needs a formula"),
    ],
    ids=["a handful", "a header", "one class", "no target", "nothing to learn", "totals", "only months"],
)
def test_a_table_that_cannot_be_learned_from_is_refused_before_fitting(credit, change, cause, monkeypatch):
    monkeypatch.setattr("honam.fit.default.bag.Bag.__init__", lambda *_, **__: pytest.fail("Fitting began"))
    change(credit[:200]).to_csv("credit.csv", index=False)
    assert cause in refusal(*TRAIN)


def test_a_class_of_one_row_is_learned_from_and_named_as_unmeasured(credit):
    credit[:200].assign(outcome=["default"] + ["repaid"] * 199).to_csv("credit.csv", index=False)
    assert "'default' has 1 training row(s) and none held out" in honam(*TRAIN).err
    assert shown()["metrics"]["auroc"] is None


@pytest.mark.slow
def test_rows_with_no_target_are_counted_and_change_nothing(credit):
    credit[:200].to_csv("credit.csv", index=False)
    honam(*TRAIN)
    pd.concat([credit[200:203].assign(outcome=[None, "NA", ""]), credit[:200]]).to_csv("credit.csv", index=False)
    assert "3 rows" in honam(*TRAIN).err
    assert shown("credit@2")["sha256"] == shown("credit@1")["sha256"]


def test_predict_writes_the_models_numbers(stocked, credit, credit_model):
    expected = credit_model.explain(credit[:1000]).to_frame()
    plain = pd.read_csv(io.StringIO(honam("predict", "credit", "credit.csv").out))
    assert plain["prediction"].tolist() == expected["prediction"].tolist()
    honam("predict", "credit", "credit.csv", "--explain", "-o", "out.parquet")
    written = pd.read_parquet("out.parquet")
    assert written.pop("error").isna().all()
    pd.testing.assert_frame_equal(written, expected)


@pytest.mark.slow
def test_predict_names_a_bad_line_and_keeps_the_old_output(stocked, credit, monkeypatch):
    monkeypatch.setattr("honam_training.reading.table.CELLS_PER_FRAME", 100)
    credit[:50].astype({"age": object}).replace({"age": {credit["age"][49]: "old"}})[::-1][:1].to_csv(
        "row.csv", index=False
    )
    Path("credit.csv").write_text(Path("credit.csv").read_text() + Path("row.csv").read_text().splitlines()[1])
    Path("out.csv").write_text("precious")
    assert "Line 1002, 'age'" in refusal("predict", "credit", "credit.csv", "-o", "out.csv")
    assert [path.read_text() for path in Path().glob("*out.csv")] == ["precious"]


def test_predict_carries_ids_as_text_and_tallies_warnings(stocked, credit):
    credit[:3].assign(ref=["007", "=1+1", "-5"], housing=["rent", "boat", "boat"]).to_csv("new.csv", index=False)
    outcome = honam("predict", "credit", "new.csv", "--keep", "ref", "--no-strict")
    assert [line.split(",")[0] for line in outcome.out.splitlines()] == ["ref", "007", "'=1+1", "-5"]
    assert "(2 rows, from line 3)" in outcome.err


def test_mask_promote_export_and_import(stocked):
    assert honam("mask", "credit", "--features", "sex, district", "--reason", "Review").out.startswith("credit@2")
    honam("models", "promote", "credit@2", "--reason", "Approved\nforged line")
    assert "Approved\\nforged line" in honam("models", "history", "credit").out
    assert (
        honam("models", "import", honam("models", "export", "credit").out.strip(), "--name", "copy").out == "copy@1\n"
    )
    assert shown("copy")["masked"] == ["district", "sex"]


def test_keys_are_made_listed_and_revoked():
    secret = honam("keys", "create", "app", "--if-first").out.strip()
    assert honam("keys", "create", "other", "--if-first").out == ""
    honam("keys", "revoke", "app")
    listed = honam("keys", "list", "--json").out
    assert secret not in listed
    assert [(key["name"], bool(key["revoked_at"])) for key in json.loads(listed)] == [("app", True)]


@pytest.mark.slow
def test_an_id_column_never_reaches_the_model_file(credit):
    credit[:300].assign(email=[f"person{n}@example.org" for n in range(300)]).to_csv("credit.csv", index=False)
    assert "'email' looks like an id" in honam(*TRAIN).err
    assert b"example.org" not in Path(honam("models", "export", "credit").out.strip()).read_bytes()
    assert "email" not in honam("predict", "credit", "credit.csv").err


@pytest.mark.slow
def test_decimal_commas_leave_categories_and_dropped_columns_alone(credit):
    grades = ["1,5", "none", "other", "unknown"] * 75
    credit[:300].assign(grade=grades, release="1.2").to_csv("credit.csv", index=False, sep=";", decimal=",")
    honam(*TRAIN, "--decimal", ",", "--drop", "release")
    assert shown()["schema"]["features"][-1]["categories"] == grades[:4]
    assert "not seen" not in honam("predict", "credit", "credit.csv", "--decimal", ",").err


def test_an_output_never_replaces_the_registry(credit_model):
    with Registry() as registry:
        registry.register("credit", credit_model)
    assert "is a database" in refusal("models", "export", "credit", "-o", "honam.db")
    assert "letter case" in refusal("models", "promote", "credit@1", "--alias", "Production", "--reason", "r")


@pytest.mark.slow
def test_decimal_commas_reach_the_columns_to_order_and_group_by(credit):
    rows = credit[:300].assign(when=[n / 8 for n in range(300)])
    rows.to_csv("credit.csv", index=False, sep=";", decimal=",")
    honam(*TRAIN, "--decimal", ",", "--order-by", "when", "--protected", "debt_ratio")
    with Registry() as registry:
        assert registry.holdout("credit").protected["debt_ratio"].astype(float).tolist() == list(
            rows["debt_ratio"][240:]
        )


@pytest.mark.slow
def test_tabs_in_give_tabs_out_and_accents_match_however_they_are_stored(credit):
    rows = credit[:300].replace({"north": "Köln"})
    rows.to_csv("credit.csv", index=False)
    rows.replace({"Köln": "Ko\u0308ln"}).to_csv("mac.tsv", index=False, sep="\t")
    honam(*TRAIN)
    honam("predict", "credit", "mac.tsv", "-o", "out.tsv")
    assert Path("out.tsv").read_text() == honam("predict", "credit", "credit.csv").out.replace(",", "\t")


def test_an_empty_registry_does_not_pass_for_a_clean_audit_log():
    assert "HONAM_DATABASE_URL" in refusal("audit", "replay")
