import pickle
from dataclasses import replace

import numpy as np
import pytest

from honam import Model
from honam.errors import ModelFileError
from honam.model import file_format
from tests.support.random_compact import random_compact
from tests.support.random_models import THREE_CLASSES

MODEL, FRAME = random_compact(0, 4, THREE_CLASSES)
METADATA, TENSORS = file_format.unpack(MODEL.to_bytes())
MAINS = len(MODEL.features)
MAIN_LEVELS = sum(column.levels for column in MODEL.schema.columns)


@pytest.mark.parametrize("model", [MODEL, MODEL.mask(["n1"]), random_compact(1, 1, optional=["flag"])[0]])
def test_a_saved_or_pickled_model_gives_the_same_answers_and_bytes(model):
    expected = model.explain(FRAME, uncertainty=True).results
    for copy in (Model.from_bytes(model.to_bytes()), pickle.loads(pickle.dumps(model))):
        assert copy.explain(FRAME, uncertainty=True).results == expected
        assert copy.to_bytes() == model.to_bytes()
        assert copy.schema == model.schema
        assert copy.order == model.order


@pytest.mark.parametrize("model", [MODEL, Model.from_bytes(MODEL.to_bytes()), pickle.loads(pickle.dumps(MODEL))])
def test_a_models_tables_cannot_be_changed(model):
    table = model.function.tables[0, 1]
    for array in (model.function.baseline, table.values, table.estimator_values, table.counts, table.axes[0].levels):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def setting(index, value):
    def spoil(tensor):
        spoilt = tensor.copy()
        spoilt[index] = value
        return spoilt

    return spoil


def without_last(tensor):
    return tensor[:-1]


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("terms", setting(-1, [1, 3, 4, 6]), "features that it does not have"),
        ("terms", setting(-1, [1, 3, 3, 5]), "features that it does not have"),
        ("terms", setting(0, -1), "features that it does not have"),
        ("terms", setting(1, [0, -1, -1, -1]), "repeated or out of order"),
        ("terms", lambda terms: terms[::-1].copy(), "repeated or out of order"),
        ("terms", lambda terms: np.array([[0, 1, 2, 3, 4]]), "over 4 features"),
        ("terms", lambda terms: np.empty((0, 0), np.int64), "its order"),
        ("terms", lambda terms: np.empty((0, 2**40), np.int64), "its order"),
        ("terms", without_last, "'axis_sizes' does not fit"),
        ("axis_sizes", setting(0, -1), "negative size"),
        ("axis_sizes", setting(0, 2**62), "'axis_levels' does not fit"),
        ("axis_sizes", setting(slice(2), [6, 7]), "does not span"),
        ("axis_levels", setting(0, -1), "levels that its feature does not have"),
        ("axis_levels", setting(1, 0), "levels that its feature does not have"),
        ("axis_levels", setting(-1, 2), "levels that its feature does not have"),
        ("cells", without_last, "'cells' does not fit"),
        ("cells", lambda cells: cells[:, :2].copy(), "'cells' does not fit"),
        ("cells", lambda cells: cells.astype(np.float32), "'cells' does not fit"),
        ("cells", setting(5, np.nan), "'cells' holds a number"),
        ("cell_counts", without_last, "'cell_counts' does not fit"),
        ("cell_counts", setting(0, -1), "negative count"),
        ("estimator_cells", lambda cells: cells[:, :2].copy(), "'estimator_cells' does not fit"),
        ("estimator_cells", setting(5, np.inf), "'estimator_cells' holds a number"),
        ("estimator_baselines", lambda baselines: baselines[:1], "fewer than two"),
        ("baseline", without_last, "'baseline' does not fit"),
    ],
)
def test_tensors_that_do_not_fit_are_refused_despite_a_good_checksum(name, spoil, cause):
    with pytest.raises(ModelFileError, match=cause):
        Model.from_bytes(file_format.pack(METADATA, TENSORS | {name: spoil(TENSORS[name])}))


def test_an_interactions_axis_must_reach_its_features_end_knots():
    first_axis = slice(MAIN_LEVELS, MAIN_LEVELS + TENSORS["axis_sizes"][MAINS])
    levels = setting(first_axis, np.arange(TENSORS["axis_sizes"][MAINS]))(TENSORS["axis_levels"])
    with pytest.raises(ModelFileError, match="does not span"):
        Model.from_bytes(file_format.pack(METADATA, TENSORS | {"axis_levels": levels}))


@pytest.mark.parametrize("name", sorted(MODEL.function.tensors()))
def test_a_missing_tensor_is_named(name):
    with pytest.raises(ModelFileError, match=f"'{name}'"):
        Model.from_bytes(file_format.pack(METADATA, {key: TENSORS[key] for key in TENSORS.keys() - {name}}))


@pytest.mark.parametrize(("name", "cause"), [("nope", "not a feature"), ("n1", "optional feature is in a term")])
def test_only_a_feature_in_no_term_can_be_optional(name, cause):
    metadata = replace(METADATA, schema=replace(METADATA.schema, optional=(name,)))
    with pytest.raises(ModelFileError, match=cause):
        Model.from_bytes(file_format.pack(metadata, TENSORS))
