"""The ONNX graph, run in ONNX Runtime, against the service's answers."""

import hashlib
import json
from dataclasses import replace
from functools import cache

import numpy as np
import onnx
import pandas as pd
import pytest

from benchmarks.onnx_runner import as_inputs, open_session, run_onnx
from honam.errors import InputError
from honam.export import ExportOptions, export_model
from honam.schema.columns import Column
from honam.schema.inputs import Schema
from honam.schema.target import Target, label_key
from tests.support.awkward import CASES, awkward_model, awkward_rows, random_tables_model

CLOSE = {"abs": 1e-10, "rel": 1e-12}
AMOUNT = Target("y", "target")


@cache
def exported(model):
    return export_model(model, "onnx", ExportOptions(strict=False)).data


def numbers(*names):
    return Schema(tuple(Column(name, "numeric", knots=(0.0, 1.0)) for name in names))


def assert_matches_the_service(model, rows):
    outputs = run_onnx(exported(model), rows)
    results = model.predict(rows, top_interactions="all", strict=False).results
    for name in ("score", "baseline", "offset"):
        assert outputs[name] == pytest.approx([getattr(result, name) for result in results], **CLOSE)
    for terms, result in zip(outputs["terms"], results, strict=True):
        served = {(name,): value for name, value in result.features.items()}
        served |= {tuple(term.features): term.contribution for term in result.interactions}
        assert terms == pytest.approx([served[term] for term in model.terms], **CLOSE)
    if model.target.classes:
        assert outputs["prediction"].tolist() == [label_key(result.prediction) for result in results]
        probabilities = np.array([list(result.probabilities.values()) for result in results])
        assert outputs["probabilities"] == pytest.approx(probabilities, **CLOSE)
    else:
        assert outputs["prediction"] == pytest.approx([result.prediction for result in results], **CLOSE)
    return outputs, results


@pytest.mark.parametrize("case", CASES)
def test_every_output_matches_the_service(case):
    model = awkward_model(case)
    rows = awkward_rows(model)
    outputs, results = assert_matches_the_service(model, rows)
    if case == "multiclass":
        assert outputs["logits"] == pytest.approx(model.scores(rows), **CLOSE)
    if case == "survival":
        assert outputs["risks"] == pytest.approx(np.array([list(each.risks.values()) for each in results]), **CLOSE)
    if case == "regression":
        assert outputs["reaches_threshold"].tolist() == [result.reaches_threshold for result in results]


def test_a_fitted_model_matches_the_service(credit_model, credit):
    assert_matches_the_service(credit_model, credit.drop(columns="outcome")[-100:])


@pytest.mark.parametrize("case", ["exposure", "binary", "multiclass"])
@pytest.mark.parametrize("count", [0, 1])
def test_no_rows_or_one(case, count):
    model = awkward_model(case)
    outputs = run_onnx(exported(model), awkward_rows(model)[:count])
    assert {len(output) for output in outputs.values()} == {count}
    assert outputs["terms"].shape == (count, len(model.terms))


@pytest.mark.parametrize(
    ("case", "name", "value"),
    [
        ("binary", "it's", np.inf),
        ("multiclass", "it's", -np.inf),
        ("binary", "select", 0.5),
        ("regression", "select", 1e9),
        ("offset", "offset", np.nan),
        ("offset", "offset", np.inf),
        ("exposure", "years' cover", 0.0),
        ("exposure", "years' cover", -1.0),
    ],
)
def test_a_row_that_the_service_refuses_gets_no_answer_and_spares_the_others(case, name, value):
    model = awkward_model(case)
    rows = awkward_rows(model)[:3].copy()
    expected = run_onnx(exported(model), rows)
    rows.loc[1, name] = value
    with pytest.raises(InputError):
        model.predict(rows, strict=False)
    for output_name, output in run_onnx(exported(model), rows).items():
        assert output[[0, 2]].tolist() == expected[output_name][[0, 2]].tolist()
        assert np.isnan(output[1]).all() if output.dtype == float else output[1] in ("", False)


def test_a_feature_with_no_term_is_an_ordinary_input_that_changes_nothing():
    """ONNX Runtime for Java takes only the names that the session lists as inputs."""
    model = awkward_model("binary")
    session = open_session(exported(model))
    inputs = as_inputs(session, awkward_rows(model))
    assert list(inputs) == list(model.schema.inputs)
    assert session.get_overridable_initializers() == []
    missing = inputs | {"unused": np.full_like(inputs["unused"], np.nan)}
    assert session.run(["terms"], missing)[0].tolist() == session.run(["terms"], inputs)[0].tolist()


def test_inputs_keep_names_that_outputs_and_inner_tensors_would_have():
    plain = onnx.load_from_string(exported(random_tables_model(numbers("a"), [(0,)], AMOUNT))).graph
    names = ["output.score", "N", *(node.output[0] for node in plain.node), *(each.name for each in plain.initializer)]
    model = random_tables_model(numbers(*names), [(feature,) for feature in range(len(names))], AMOUNT)
    assert_matches_the_service(model, awkward_rows(model, count=5))
    session = open_session(exported(model))
    assert [item.name for item in session.get_inputs()] == names
    assert [item.name for item in session.get_outputs()][:2] == ["output.output.score", "output.prediction"]


def test_a_feature_with_no_name_is_refused():
    with pytest.raises(InputError, match="no name"):
        exported(random_tables_model(numbers(""), [(0,)], AMOUNT))


def test_the_last_cell_of_a_wide_table_is_read_before_a_narrow_one():
    wide = Column("wide", "numeric", knots=tuple(map(float, range(200))))
    model = random_tables_model(Schema((*numbers("a").columns, wide, *numbers("b").columns)), [(0, 1), (0, 2)], AMOUNT)
    assert_matches_the_service(model, pd.DataFrame({"a": [np.nan, 1.0], "wide": [np.nan, 199.0], "b": [np.nan, 1.0]}))


def test_a_model_with_no_terms_gives_its_baseline():
    model = random_tables_model(numbers("a", "b"), [], AMOUNT)
    assert_matches_the_service(model, awkward_rows(model, count=3))


def test_a_probability_at_the_threshold_is_the_positive_class():
    model = random_tables_model(numbers("a"), [(0,)], Target("y", "log-odds", ("no", "yes"), threshold=0.5))
    function = model.function
    even = type(function)(function.schema, 1, np.zeros(1), np.zeros((2, 1)), function.tables.values())
    outputs, _ = assert_matches_the_service(replace(model, function=even), pd.DataFrame({"a": [np.nan]}))
    assert outputs["prediction"].tolist() == ["yes"]


@pytest.mark.parametrize(("strict", "ir_version", "opset"), [(True, 7, 13), (False, 9, 20)])
def test_the_file_is_standard_and_names_its_model(strict, ir_version, opset):
    model = replace(awkward_model("multiclass"), id="risk@3")
    proto = onnx.load_from_string(export_model(model, "onnx", ExportOptions(strict=strict)).data)
    onnx.checker.check_model(proto, full_check=True)
    assert proto.ir_version == ir_version
    assert {each.domain: each.version for each in proto.opset_import} == {"": opset, "ai.onnx.ml": 2}
    assert onnx.TensorProto.FLOAT not in {constant.data_type for constant in proto.graph.initializer}
    metadata = {item.key: item.value for item in proto.metadata_props}
    assert metadata["model"] == "risk@3"
    assert metadata["model_sha256"] == hashlib.sha256(model.to_bytes()).hexdigest()
    assert json.loads(metadata["terms"]) == [list(term) for term in model.terms]
    assert json.loads(metadata["classes"]) == ["3", "5", "9"]
    assert json.loads(metadata["strict"]) is strict


def test_unnamed_rare_categories_and_codes_rounded_to_single_precision():
    rounded = float(np.float32(-999.9))
    columns = (
        Column("zone", "categorical", categories=("a", "b"), pooled_count=2),
        Column("x", "numeric", knots=(0.0, 1.0), special_codes=(-999.9,), code_aliases=((rounded, -999.9),)),
    )
    model = random_tables_model(Schema(columns), [(0,), (1,), (0, 1)], AMOUNT)
    assert_matches_the_service(model, pd.DataFrame({"zone": ["a", "new", ""], "x": [rounded, -999.9, 0.5]}))
