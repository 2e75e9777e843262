"""A value is the same at any precision."""

from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest

from honam.errors import DataWarning, InputError
from honam.schema.encoder import Encoder
from honam.schema.inputs import Schema
from honam.schema.json_rows import json_rows
from honam.schema.precision import readable_texts, tensor_cells, widen, widen_scalar
from tests.support.schema_models import codes_of, model_of

NARROW = pytest.mark.parametrize("dtype", [np.float32, np.float16])


def as_printed(values):
    return np.array([float(np.format_float_scientific(value)) for value in values])


def test_every_float16_is_read_as_it_prints():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(widen(values), as_printed(values))


def test_a_float32_is_read_as_it_prints():
    rng = np.random.default_rng(0)
    any_bits = rng.integers(0, 2**32, 20_000, np.uint32).view(np.float32)
    round_numbers = np.concatenate([2.0 ** np.arange(-149, 128), 10.0 ** np.arange(-45, 39), [0, np.inf]])
    edges = round_numbers.astype(np.float32)
    values = np.concatenate([any_bits, edges, np.nextafter(edges, np.float32(0)), -edges], dtype=np.float32)
    np.testing.assert_array_equal(widen(values), as_printed(values))
    assert widen(np.array([[-999.9, 0.1]], np.float32)).tolist() == [[-999.9, 0.1]]
    assert widen_scalar(np.float32(-999.9)) == -999.9


@pytest.mark.parametrize(
    ("dtype", "code"), [(np.float32, -999.9), (np.float32, 99999999), (np.float16, -999.9), (np.float16, 9999)]
)
def test_a_special_code_is_that_code_in_training_and_in_serving(dtype, code):
    frame = pd.DataFrame({"x": [code, 0.1, 0.3]})
    model, narrow = model_of(frame, special_codes=[code]), frame.astype(dtype)
    assert model_of(narrow, special_codes=[code]).schema == model.schema
    scalars = [{"x": cell} for cell in tensor_cells(narrow["x"].tolist(), dtype)]
    recorded = msgspec.json.decode(msgspec.json.encode(list(map(model.scorer.encoder.inputs_of, scalars))))
    assert recorded == frame.to_dict("records")
    for rows in (narrow, scalars):
        assert model.explain(rows) == model.explain(frame)


def test_a_code_that_was_cast_from_float32_elsewhere_is_still_the_code():
    frame = pd.DataFrame({"x": [-999.9, 0.5, 1.5]})
    model, cast = model_of(frame, special_codes=[-999.9]), frame.astype(np.float32).astype(np.float64)
    assert model_of(cast, special_codes=[-999.9]).schema == model.schema
    for rows in (cast, cast.to_dict("records"), cast.to_dict("records")[:1]):
        assert model.predict(rows).results == model.predict(frame).results[: len(rows)]
    assert codes_of(model.predict([{"x": -999.90002}], strict=False)) == [(0, "out_of_range")]


def test_a_column_stored_by_release_1_reads_json_numbers_as_it_did():
    (column,) = model_of({"x": [-999.9, 0.5, 1.5]}, special_codes=[-999.9]).schema.columns
    encoder = Encoder(Schema((replace(column, code_aliases=()),)))
    assert encoder.encode([{"x": -999.9000244140625}, {"x": np.float32(-999.9)}]).positions.tolist() == [[0], [2]]


def test_a_true_amount_is_never_taken_for_a_code():
    model = model_of({"x": [99999999, 1, 2]}, special_codes=[99999999])
    assert codes_of(model.predict([{"x": 1e8}], strict=False)) == [(0, "out_of_range")]


@NARROW
def test_the_edges_of_the_range_are_in_range(dtype):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2, 12))).add_prefix("x")
    model = model_of(frame)
    assert model.predict(frame.astype(dtype)) == model.predict(frame)
    single = frame.astype(np.float32)
    for rows in (json_rows(single)[0], single.to_dict("records")):
        assert model.predict(rows).warnings == []


@NARROW
def test_a_category_is_that_category(dtype):
    frame = pd.DataFrame({"x": [0.1, 250.01, 1 / 3] * 3})
    model = model_of(frame, categorical=["x"])
    for rows in (frame.astype(dtype), [{"x": dtype(cell)} for cell in frame["x"]]):
        assert model.explain(rows) == model.explain(frame)


def test_categories_that_the_precision_cannot_tell_apart_are_refused():
    model = model_of({"x": [2**24, 2**24 + 1] * 3}, categorical=["x"])
    with pytest.raises(InputError, match=r"'x': as a float32, .* could be any of 2 categories"):
        model.predict([{"x": np.float32(2**24)}])


def test_json_that_a_tensors_type_cannot_hold_stays_as_written():
    cells = tensor_cells([0.123456789012, 1e300, 7, "text", None], np.float32)
    assert list(map(type, cells)) == [float, float, int, str, type(None)]


def test_a_code_that_never_occurs_is_named():
    table = {"x": [-9, 1, 2], "z": [-8, 1, 2]}
    model_of(table, special_codes=[-9, -8])
    with pytest.warns(DataWarning, match=r"\[-7.0\] never occur in any numeric column"):
        model_of(table, special_codes=[-9, -7])
    with pytest.warns(DataWarning, match=r"\[-8.0\] never occur in 'x'"):
        model_of(table, special_codes={"x": [-9, -8]})


def test_numbers_at_the_ends_of_a_floats_range_are_refused_by_name():
    no_data = -np.finfo(float).max
    with pytest.raises(InputError, match=r"'x' holds -1.7976931348623157e\+308, which is too large"):
        model_of({"x": [no_data, 0.5, 1.5] * 3})
    assert model_of({"x": [no_data, 0.5, 1.5] * 3}, special_codes={"x": [no_data]}).schema.columns[0].knots == (
        0.5,
        1.5,
    )
    with pytest.raises(InputError, match="'x' holds numbers that are less than 1e-307 apart"):
        model_of({"x": [1e-320, 2e-320, 3e-320] * 3})


def test_long_codes_do_not_lose_digits_in_silence():
    codes = [10**18, 10**18 + 1, 5]
    assert model_of({"x": codes * 3}).schema.columns[0].categories == tuple(map(str, codes))
    with pytest.raises(InputError, match="'x' holds codes that are too long for its type, float64"):
        model_of(pd.DataFrame({"x": [1e18, 2e18] * 3}), categorical=["x"])


@pytest.mark.parametrize(
    ("edges", "texts"),
    [
        ([9.533333333333333, 10.4], ["9.533", "10.4"]),
        ([12345.67, 1234567.891], ["12345.67", "1234568"]),
        ([9.53341111, 9.5334, 9.5334], ["9.53341", "9.5334", "9.5334"]),
        ([0.3, 0.1 + 0.2], ["0.3", "0.30000000000000004"]),
    ],
)
def test_edges_are_readable_and_two_never_read_the_same(edges, texts):
    assert readable_texts(edges) == texts
