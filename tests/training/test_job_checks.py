"""Files laid out as well-known public ones are, with made-up values: each is read by the second try."""

import json
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from honam import Registry
from honam.errors import InputError
from honam_training.flags import shell_text
from tests.support.commands import honam, refusal
from tests.support.files import advised, dataset, fit_inputs

ROWS = range(40)
pytestmark = pytest.mark.usefixtures("registry_in_place")


@pytest.fixture(scope="module")
def empty_registry(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('registry')}/honam.db"
    Registry(url).close()
    return url


@pytest.fixture
def registry_in_place(empty_registry, monkeypatch):
    monkeypatch.setenv("HONAM_DATABASE_URL", empty_registry)


def train(file, *flags, target="y"):
    return "train", file, "--target", target, "--name", "m", "--order", "1", *flags


def write(name, *groups):
    """Each group is a line, or a function from a row's number to its line."""
    lines = [line for group in groups for line in ([group] if isinstance(group, str) else map(group, ROWS))]
    Path(name).write_text("\n".join(lines) + "\n", "utf-8")
    return name


def loans():
    return write(
        "loan stats.csv",
        "Notes offered by Prospectus (see the terms)",
        '"id","term","int_rate","income","issue_d","last, paid","dti","y"',
        lambda n: (
            f'"{900 + n * n}"," {36 + n % 2 * 24} months"," {n + 0.5}%","${n + 20},500","Dec-2011","Jan-2015",'
            f'"{"unknown" if n == 7 else n / 4}","{"Charged Off" if n % 3 else "Fully Paid"}"'
        ),
        "\n\nTotal amount funded in policy code 1: 460296150\nTotal amount funded in policy code 2: 0",
    )


def numbered(n):
    return f"{n},{n % 3},{n % 7}"


def test_a_file_of_loans_is_read_as_it_was_published():
    inputs = fit_inputs(*train(loans(), "--drop", "id"))
    n = inputs.frame.index - 3
    assert list(inputs.frame) == ["term", "int_rate", "income", "issue_d", "last, paid", "dti"]
    assert inputs.assumed == (
        "a title on line 1; a note on lines 45 and 46; grouped digits in 'income'; words for a missing number in 'dti'"
    )
    assert inputs.units == {"int_rate": "%", "income": "$"}
    assert inputs.frame["int_rate"].tolist() == list(n + 0.5)
    assert inputs.frame["income"].tolist() == list(n * 1000 + 20_500)
    np.testing.assert_array_equal(inputs.frame["dti"], np.where(n == 7, np.nan, n / 4))


ONE_READING = {
    "codes above names": ([",X1,X2", "ID,LIMIT,y", numbered], ["ID", "LIMIT"]),
    "units below names": (["a,b,y", "years,kg,", numbered], ["a", "b"]),
    "merged names": (["Income,,y", "gross,net,", numbered], ["Income gross", "Income net"]),
    "title and source": (["Report, 2024", "Made by,Finance", "", "a,b,y", numbered, "Source,ledger"], ["a", "b"]),
    "padded notes": (["Quarterly report,,", "a,b,y", numbered, "Not audited yet,,"], ["a", "b"]),
    "totals": (["a,b,y", numbered, "Total,39,115"], ["a", "b"]),
    "averages called totals": (["a,b,y", numbered, "Total,1,2.9"], ["a", "b"]),
    "two files in one": (["a,b,y", numbered, "a,b,y", numbered], ["a", "b"]),
    "decimal commas": (["a;b;y", lambda n: f"{n},5;1.{n:03};{n % 7}"], ["a", "b"]),
    "a remark": (["a,b,y,,", lambda n: f"{numbered(n)},,{'checked' if n == 3 else ''}"], ["a", "b"]),
}
IN_DOUBT = {
    "spaces, no header": ([lambda n: f"A1{n % 4}  {n} {n % 2 + 1}"], ["column1", "column2"]),
    "padded, no header": ([lambda n: f"{n}, {'?' if n % 5 else 'Private'}, >{n % 2}0K", ""], ["column1", "column2"]),
    "repeated name": (["a,a,y", numbered], ["a", "a_2"]),
    "rare separator": (["a~b~y", lambda n: numbered(n).replace(",", "~")], ["a", "b"]),
    "points or thousands": (["a;b;y", lambda n: f"{n};1.{n:03};{n % 7}"], ["a", "b"]),
}


@pytest.mark.parametrize("layout", ONE_READING)
def test_a_file_with_one_reading_is_read_and_the_assumption_is_told(layout):
    lines, features = ONE_READING[layout]
    inputs = fit_inputs(*train(write("t.data", *lines)))
    assert list(inputs.frame) == features
    assert len(inputs.frame) == (64 if layout == "two files in one" else 32)
    assert inputs.assumed


@pytest.mark.parametrize("layout", IN_DOUBT)
def test_any_other_is_read_at_the_second_try(layout):
    lines, features = IN_DOUBT[layout]
    _, command = advised(*train(write("t.data", *lines)))
    inputs = fit_inputs(*command)
    assert list(inputs.frame) == features
    assert len(inputs.frame) == 32


def test_a_ledgers_amounts_are_read_as_it_means_them():
    cells = {'"$1,200.00 "': 1200, " $ -   ": 0, "-9": -9, '"$12,34,567"': 1_234_567, '"($1,200.50)"': -1200.5}
    file = write("t.csv", "amount,y", lambda n: f"{list(cells)[n % 5]},{n % 5}")
    inputs = fit_inputs(*train(file, "--special-codes=-9"))
    assert inputs.frame["amount"].tolist() == [list(cells.values())[int(y)] for y in inputs.outcomes]


@pytest.mark.parametrize(
    ("usual", "odd", "flags", "cause"),
    [
        ("$1,{:03}", "€1,200", [], "is on line 42"),
        ("{},5", "1.5", [], "'0,5' on line 2 has the decimal mark ',', and '1.5' on line 42 has '.'"),
        ("{},5", "1.5", ["--decimal", ","], "'1.5' on line 42 does not have the decimal mark ','"),
    ],
)
def test_the_cell_that_disagrees_with_its_column_is_named(usual, odd, flags, cause):
    file = write("t.csv", "a,b,y", lambda n: f'{n},"{usual.format(n)}",{n % 7}', f'1,"{odd}",3')
    assert cause in refusal(*train(file, *flags))


@pytest.mark.parametrize(
    ("labels", "flags"),
    [
        (["0", "1", "unknown"], {}),
        (["0", "1", "pending"], {"positive": "1"}),
        (["false", "true", "pending"], {}),
        (["no", "yes", "Unknown"], {}),
        (["0", "1", "unknown"], {"categorical": ["y"]}),
    ],
)
def test_a_word_for_no_outcome_is_named_with_the_option_that_leaves_its_rows_out(labels, flags):
    file = write("t.csv", "a,y", lambda n: f"{n},{labels[n % 3]}")
    with pytest.raises(InputError, match=f"ass --no-outcome {labels[2]}"):
        dataset(file, **flags)
    assert dataset(file, task="multiclass").target.classes == tuple(sorted(labels))
    assert dataset(file, missing=labels[2:], **flags).target.task == "binary"
    data = dataset(file, no_outcome=labels[2:], **flags)
    assert data.target.task == "binary"
    assert len(data.train) + len(data.test) == 27
    assert data.train.outcomes.tolist() == (data.train.rows["a"] % 3).tolist()


def test_a_label_that_stands_for_an_amount_is_not_called_missing():
    data = dataset(write("t.csv", "a,y", lambda n: f"{n},{['0', '1', '2', '3+'][n % 4]}"))
    assert data.target.classes == ("0", "1", "2", "3+")


def test_an_option_that_was_passed_is_not_advised_again():
    file = write("t.csv", "An extract", "a,b,y", lambda n: f'"1,{n:03}",{n if n else "soon"},{n % 7}')
    report, command = advised(*train(file, "--skip-rows", "1", "--thousands", ","))
    assert "--skip-rows" not in report
    assert "--thousands" not in report
    assert fit_inputs(*command).frame["a"].min() >= 1000


def test_problems_that_no_option_settles_are_reported_with_the_others():
    file = write("t.csv", "price,w,y", lambda n: f"{'$€'[n % 2]}{n},{n - 1},{n % 2}", "a,b,c,d")
    message = refusal(*train(file, "--weight", "w", "--protected", "gender"))
    for cause in ("Line 42 has 4 cells", "Line 2, 'w'", "Column 'price'", "no column 'gender'"):
        assert cause in message
    assert "This command makes" not in message


@pytest.mark.parametrize(("flag", "cell"), [("--group-by", ""), ("--order-by", "soon")])
def test_a_bad_cell_in_the_column_to_split_by_is_named_by_its_line(flag, cell):
    file = write("t.csv", "a,b,y", "1,,", numbered, f"1,{cell},2")
    assert "Line 43, 'b'" in refusal(*train(file, flag, "b"))


def test_decimal_commas_are_read_beside_the_nulls_of_a_parquet_file():
    pd.DataFrame({"a": [None if n % 4 == 0 else f"{n},5" for n in ROWS], "y": ROWS}).to_parquet("t.parquet")
    inputs = fit_inputs(*train("t.parquet", "--decimal", ","))
    np.testing.assert_array_equal(inputs.frame["a"], np.where(inputs.outcomes % 4, inputs.outcomes + 0.5, np.nan))


def test_an_unknown_target_lists_the_columns():
    assert "The columns are 'a', 'b', 'c'." in refusal(*train(write("t.csv", "a,b,c", numbered)))


def test_a_column_that_is_left_out_leaves_the_lists_that_name_it():
    file = write("t.csv", "fee,amount,outcome", lambda n: f"{'$€'[n % 2]}{n},{n},{n % 2}")
    _, command = advised(*train(file, "--features", "Fee,amuont", "--no-interactions", "fee", target="outcom"))
    assert command[command.index("--features") + 1] == "amount"
    assert "--no-interactions" not in command
    assert list(fit_inputs(*command).frame) == ["amount"]


def test_the_command_keeps_the_job_file_and_the_flags():
    write("t.csv", "a,fee,b,y", lambda n: f"{n},{'$€'[n % 2]}{n},{n % 3},{n % 2}")
    Path("job.toml").write_text('file = "t.csv"\ntarget = "y"\nname = "m"\ndrop = ["b"]')
    _, command = advised("train", "--config", "job.toml", "--special-codes=-9,-8", "--seed", "0", "--json")
    assert {"--special-codes=-9,-8", "--seed", "--json", "job.toml"} <= set(command)
    assert list(fit_inputs(*command).frame) == ["a"]


def test_a_test_files_problems_are_named_as_its_own():
    write("test.csv", "|1x3 Cross validator", "a,b,y", lambda n: f"{'soon' if n == 3 else n},1,{n % 5}")
    report, command = advised(*train(write("t.csv", "a,b,y", numbered), "--test", "test.csv"))
    assert "In the test file: Line 6, 'a'" in report
    assert len(fit_inputs(*command).frame) == 40


def test_the_sheet_that_has_the_target_is_read():
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Loan data")
    for row in [["Loans in 2024"], [], ["a", "y"], *([n, n % 2] for n in ROWS)]:
        sheet.append(row)
    book.save("t.xlsx")
    inputs = fit_inputs(*train("t.xlsx"))
    assert len(inputs.frame) == 32
    assert inputs.assumed == "the table is the sheet 'Loan data'; a title on line 1"


def test_an_arff_file_with_quoted_levels_is_read_at_the_first_try():
    header = (
        "@relation f\n@attribute Power {4,5}\n@attribute Area {'A','B c'}\n@attribute Gas string\n@attribute y real"
    )
    file = write("t.arff", header, "@data", lambda n: f"{4 + n % 2},'{'A' if n % 3 else 'B c'}','Regular, 95',{n % 4}")
    frame = fit_inputs(*train(file)).frame
    assert {name: list(frame[name].cat.categories) for name in frame} == {
        "Power": ["4", "5"],
        "Area": ["A", "B c"],
        "Gas": ["Regular, 95"],
    }


def test_a_target_and_a_weight_may_carry_a_unit_sign():
    inputs = fit_inputs(*train(write("t.csv", "a,w,y", lambda n: f"{n},{n + 1}%,${n * 3}"), "--weight", "w"))
    assert inputs.outcomes.tolist() == (inputs.frame["a"] * 3).tolist()


def test_a_label_is_one_class_however_its_accents_are_stored_and_a_near_copy_is_refused():
    def labelled(first):
        return write("t.csv", "a,y", lambda n: f"{n},{first if n == 1 else 'payé' if n % 2 else 'non'}")

    assert fit_inputs(*train(labelled("paye\u0301"))).target.classes == ("non", "payé")
    assert "spells one label in several ways" in refusal(*train(labelled("payé.")))


def test_a_shell_reads_any_name_back_from_the_command():
    words = ["it's $(true) `x`", "two\nlines \x1b[2J\\ 'é\u00a0"]
    text = shell_text(words)
    assert text.isprintable()
    echoed = subprocess.run(["bash", "-c", f"printf '%s\\0' {text}"], capture_output=True, check=True).stdout
    assert echoed.decode().split("\0")[:-1] == words


@pytest.mark.slow
def test_a_file_of_loans_trains_and_scores_as_it_was_published():
    honam(*train(loans(), "--drop", "id"))
    honam("predict", "m", loans(), "--keep", "id", "-o", "scored.csv")
    assert pd.read_csv("scored.csv")["id"].tolist() == [900 + n * n for n in ROWS]
    assert json.loads(honam("models", "show", "m").out)["training"]["rows"] == {"train": 32, "test": 8}


@pytest.mark.slow
def test_a_folder_of_float32_parquet_trains_and_scores_as_the_csv_file_does():
    rng = np.random.default_rng(0)
    ratio = np.where(np.arange(120) % 4, rng.normal(size=120).round(2), -999.9)
    rows = pd.DataFrame({"ratio": ratio, "y": np.where(ratio < -999, 10, ratio).round(2)})
    rows.to_csv("t.csv", index=False)
    Path("parts").mkdir()
    for number, part in enumerate((rows[:60], rows[60:])):
        part.astype("float32").to_parquet(f"parts/part-{number}.parquet")
    for name, file in (("text", "t.csv"), ("narrow", "parts")):
        honam(
            "train",
            file,
            "--target",
            "y",
            "--name",
            name,
            "--order",
            "1",
            "--special-codes=-999.9",
            "--accept-leak",
            "ratio",
        )
    outputs = {honam("predict", name, file).out for name in ("text", "narrow") for file in ("t.csv", "parts")}
    assert len(outputs) == 1
    assert float(outputs.pop().splitlines()[1].split(",")[0]) == pytest.approx(10, abs=1)
