"""A value means the same in a tensor or an MLflow body as it does in a row sent to `/predict`."""

from dataclasses import replace

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
import tritonclient.http as triton

from honam import Registry
from honam.kinds.dense.function import DenseFunction
from honam.model.model import Model
from honam.schema.columns import Column
from honam.schema.inputs import Schema
from honam.schema.target import Target
from tests.support.random_models import REGRESSION
from tests.support.servers import Server

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")

CODE = -9.9
# Neighbours that a float64 cannot tell apart.
IDS = {"INT64": (2**62 + 1, 2**62 + 2), "UINT64": (2**63 + 1, 2**63 + 2)}
MEASURES = (
    Column("amount", "numeric", knots=(-20.0, 0.0, 20.0), special_codes=(CODE,)),
    Column("rate", "categorical", categories=("0.1", "0.7")),
)
ACCOUNTS = (Column("account", "categorical", categories=tuple(str(n) for pair in IDS.values() for n in pair)),)
NUMBERED = tuple(Column(name, "numeric", knots=(0.0, 9.0)) for name in ("1", "0"))
NAMED = tuple(replace(column, name=f"x{column.name}") for column in NUMBERED)


def model_of(columns, target=REGRESSION):
    schema, rng = Schema(columns), np.random.default_rng(0)
    table = rng.normal(size=(schema.starts[-1], 2))
    return Model(DenseFunction(schema, table, rng.normal(size=(1, 2, 2))), target, np.zeros(len(table)))


MODELS = {
    "measures": model_of(MEASURES),
    "accounts": model_of(ACCOUNTS),
    "numbered": model_of(NUMBERED),
    "named": model_of(NAMED),
    **{datatype: model_of(ACCOUNTS, Target("y", "log-odds", ids, 0.5)) for datatype, ids in IDS.items()},
}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with Registry(url := f"sqlite:///{tmp_path_factory.mktemp('registry')}/honam.db") as registry:
        for name, model in MODELS.items():
            registry.register(name, model)
    return url


@pytest.fixture(scope="module")
def server(database):
    with Server(database_url=database, record_predictions=True) as running:
        yield running


def infer(server, model, datatype, columns, binary):
    inputs = [
        triton.InferInput(name, [len(cells)], datatype).set_data_from_numpy(
            np.array(cells, triton.triton_to_np_dtype(datatype)), binary
        )
        for name, cells in columns.items()
    ]
    outputs = [triton.InferRequestedOutput(name, binary) for name in ("score", "prediction")]
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as client:
        return client.infer(model, inputs, outputs=outputs)


def invoke_with_parquet(server, model, datatype, columns):
    arrays = {name: np.array(cells, triton.triton_to_np_dtype(datatype)) for name, cells in columns.items()}
    pyarrow.parquet.write_table(pyarrow.table(arrays), sink := pyarrow.BufferOutputStream())
    headers = {"Content-Type": "application/vnd.apache.parquet"}
    return server.post(f"/invocations?model={model}", content=sink.getvalue().to_pybytes(), headers=headers).json()


def scores(model, columns):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return MODELS[model].scores(rows)[:, 0].tolist()


@pytest.mark.parametrize("datatype", ["FP16", "FP32", "FP64"])
def test_a_code_or_a_category_is_the_same_at_any_precision_and_replays(server, database, datatype):
    columns = {"amount": [CODE, 2.5], "rate": [0.1, 0.7]}
    expected = scores("measures", columns)
    for binary in (True, False):
        assert infer(server, "measures", datatype, columns, binary).as_numpy("score")[:, 0].tolist() == expected
    assert invoke_with_parquet(server, "measures", datatype, columns)["predictions"] == expected
    with Registry(database) as registry:
        replayed = registry.replay_all(model="measures")
    assert replayed.matched == replayed.records >= 6


@pytest.mark.parametrize("datatype", IDS)
def test_long_ids_stay_apart_in_inputs_and_in_predictions(server, datatype):
    columns = {"account": list(IDS[datatype])}
    expected = scores("accounts", {"account": list(map(str, IDS[datatype]))})
    classes = [
        result.prediction for result in MODELS[datatype].predict([{"account": n} for n in IDS[datatype]]).results
    ]
    assert expected[0] != expected[1]
    for binary in (True, False):
        assert infer(server, "accounts", datatype, columns, binary).as_numpy("score")[:, 0].tolist() == expected
        assert infer(server, datatype, datatype, columns, binary).as_numpy("prediction")[:, 0].tolist() == classes
    assert invoke_with_parquet(server, "accounts", datatype, columns)["predictions"] == expected
    assert server.post("/invocations?model=accounts", json={"inputs": columns}).json()["predictions"] == expected


def test_integer_columns_are_names_if_the_model_has_them_and_else_only_pandas_defaults_are_positions(server):
    def invoke(model, columns):
        body = {"dataframe_split": {"columns": columns, "data": [[2, 7]]}}
        return server.post(f"/invocations?model={model}", json=body).json()

    assert invoke("numbered", [0, 1])["predictions"] == scores("numbered", {"0": [2], "1": [7]})
    assert invoke("numbered", [1, 0])["predictions"] == scores("numbered", {"1": [2], "0": [7]})
    assert invoke("named", [0, 1])["predictions"] == scores("named", {"x1": [2], "x0": [7]})
    assert "'x1' is absent" in invoke("named", [1, 0])["message"]
    assert "one value for each" in invoke("named", [0, 1, 2])["message"]
