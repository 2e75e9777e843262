"""A row that the model has no grounds to score gets no decision, by any way in."""

import pandas as pd
import pytest

from honam.errors import InputError
from tests.support.commands import attempt, honam
from tests.support.servers import Server

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def rows(applicant):
    return [applicant, dict.fromkeys(applicant), applicant | {"housing": "rnet"}, applicant | {"debt_ratio": 45}]


def test_each_refused_row_is_listed_and_nothing_is_recorded(stocked_api, rows):
    with pytest.raises(InputError, match="turn strict scoring off") as refusal:
        stocked_api.explain("credit", rows)
    assert [(each["row"], each["feature"], each["code"]) for each in refusal.value.rows] == [
        (1, "age", "unexpected_missing"),
        (2, "housing", "unseen_category"),
        (3, "debt_ratio", "out_of_range"),
    ]
    assert stocked_api.search_audit().items == []
    assert len(stocked_api.explain("credit", rows, strict=False).results) == 4
    assert stocked_api.replay_all().matched == 4


@pytest.mark.parametrize("default", [True, False])
def test_a_request_overrides_the_servers_default_on_every_protocol(stocked, rows, default):
    tensors = [{"name": name, "shape": [1], "datatype": "BYTES", "data": [str(cell)]} for name, cell in rows[2].items()]
    with Server(**({} if default else {"strict": False})) as server:
        for asked in ({}, {"strict": True}, {"strict": False}):
            answers = [
                server.post("/predict", json={"model": "credit", "rows": [rows[2]], **asked}),
                server.post("/recourse", json={"model": "credit", "rows": [rows[2]], "changeable": ["age"], **asked}),
                server.post("/invocations?model=credit", json={"dataframe_records": [rows[2]], "params": asked}),
                server.post("/v2/models/credit/infer", json={"inputs": tensors, "parameters": asked}),
            ]
            expected = [422, 422, 400, 400] if asked.get("strict", default) else [200] * 4
            assert [answer.status_code for answer in answers] == expected


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("command", [["predict", "--explain"], ["recourse", "--changeable", "debt_ratio"]], ids=str)
def test_a_batch_gives_a_refused_row_its_error_and_no_result(stocked, rows, command, output):
    pd.DataFrame(rows).assign(id=range(4)).to_csv("rows.csv", index=False)
    arguments = [*command, "credit", "rows.csv", "--keep", "id", "-o", output]
    read = pd.read_csv if output.endswith("csv") else pd.read_parquet
    outcome, table = attempt(*arguments), read(output)
    assert outcome.code == 1
    assert "3 row(s) have no result" in outcome.err
    assert "Line 3, 'age'" in outcome.err
    assert table["error"][1:].tolist() == [
        "'age': it is missing, and training had no gaps.",
        "'housing': the category was not seen in training.",
        "'debt_ratio': 45 is far outside the training range.",
    ]
    assert table.drop(columns=["id", "error"])[1:].isna().all(axis=None)
    honam(*arguments, "--no-strict")
    assert read(output)["score"][0] == table["score"][0]
    assert read(output)["score"].notna().all()
