"""What holds after any edit."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from honam import Model
from honam.errors import ModelFileError
from honam.kernels.locate import density_of
from honam.kinds.compact.function import CompactFunction
from honam.model import file_format
from honam.reports.drift.report import drift
from tests.support.edits import MODEL, ROWS, assert_well_formed, one_curve

CAP = {"op": "cap", "feature": "n2", "above": 0.1}
CAPPED = MODEL.edit([CAP])


def test_the_parent_is_untouched():
    before = MODEL.to_bytes()
    MODEL.edit([CAP, {"op": "set", "feature": "flag", "level": True, "value": 1}, {"op": "band", "count": 2}])
    assert MODEL.to_bytes() == before


def test_removing_an_interaction_takes_away_just_its_term():
    edited = MODEL.edit([{"op": "remove", "features": ["colour", "N0"]}])
    assert set(MODEL.terms) - set(edited.terms) == {("n0", "colour")}
    column = MODEL.predict(ROWS, top_interactions="all").results
    terms = [next(t.contribution for t in result.interactions if t.features == ("n0", "colour")) for result in column]
    assert_allclose(edited.scores(ROWS)[:, 0], MODEL.scores(ROWS)[:, 0] - terms, atol=1e-11)


def test_edits_of_edits_and_masks_commute_where_they_should():
    shift = {"op": "shift", "feature": "n2", "to": -1, "value": 2}
    together, in_turn = MODEL.edit([CAP, shift]), CAPPED.edit([shift])
    assert_allclose(in_turn.scores(ROWS), together.scores(ROWS), atol=1e-11)
    masked_first = MODEL.mask(["n1"]).edit([CAP])
    assert_allclose(CAPPED.mask(["n1"]).scores(ROWS), masked_first.scores(ROWS), atol=1e-11)
    assert_well_formed(in_turn.mask(["n0"]), MODEL.mask(["n0"]))


def test_an_unseen_category_gets_the_edited_average():
    edited = MODEL.edit([{"op": "shift", "feature": "colour", "level": "red", "value": 5}])
    assert_allclose(edited.scores(ROWS.assign(colour="mauve")), edited.mask(["colour"]).scores(ROWS), atol=1e-11)


def test_a_feature_that_is_only_in_interactions_can_be_edited():
    old = MODEL.function
    tables = [table for term, table in old.tables.items() if term != (2,)]
    model = replace(MODEL, function=CompactFunction(old.schema, 4, old.baseline, old.estimator_baselines, tables))
    edited = model.edit([{"op": "shift", "feature": "n2", "from": 0.1, "value": 1}])
    assert_allclose(edited.scores(ROWS)[:, 0], model.scores(ROWS)[:, 0] + (ROWS["n2"] >= 0.1), atol=1e-11)
    assert ("n2",) not in model.edit([{"op": "cap", "feature": "n0", "above": 2}]).terms


def test_an_interaction_that_becomes_zero_is_dropped():
    edited = MODEL.edit([{"op": "set", "feature": "n2", "value": 0}, {"op": "band", "count": 2}])
    assert_well_formed(edited, MODEL)
    assert [term for term in edited.terms if "n2" in term] == [("n2",)]


def test_a_curve_that_is_made_flat_claims_no_interval_and_can_be_edited_again():
    model = one_curve(np.arange(9), np.sin)
    model = replace(model, intervals=np.zeros((2, 1, len(model.density))))
    flat = Model.from_bytes(model.edit([{"op": "cap", "feature": "x", "above": 0}]).to_bytes())
    assert_allclose(flat.shape("x").contributions, 0, atol=1e-12)
    assert flat.shape("x").interval is None
    assert flat.shape("x").spread is None
    stepped = flat.edit([{"op": "shift", "feature": "x", "from": 4, "value": 1}])
    assert_allclose(np.diff(stepped.scores([{"x": 3}, {"x": 4}])[:, 0]), 1)


def test_a_huge_value_in_one_term_does_not_make_the_others_look_like_rounding():
    knock_out = MODEL.edit([{"op": "set", "feature": "n3", "from": 2, "value": 1e14, "keep_interactions": True}])
    assert knock_out.edit([{"op": "shift", "feature": "flag", "level": True, "value": 1}]).terms == MODEL.terms


@pytest.mark.parametrize("model", [CAPPED, Model.from_bytes(CAPPED.to_bytes()), pickle.loads(pickle.dumps(CAPPED))])
def test_an_edited_term_claims_no_spread(model):
    for kept in (model, model.mask(["n0"]), model.edit([{"op": "remove", "features": ["n0", "n1"]}])):
        assert kept.shape("n2").spread is None
        assert kept.shape("n2", "n3").spread is None
        assert kept.shape("colour").spread == MODEL.shape("colour").spread


def test_a_scores_spread_is_that_of_the_estimators_after_the_same_edit():
    after = CAPPED.predict(ROWS, uncertainty=True).to_frame()["spread"]
    expected = MODEL.predict(ROWS.assign(n2=ROWS["n2"].clip(upper=0.1)), uncertainty=True).to_frame()["spread"]
    assert_allclose(after, expected, atol=1e-5)


def test_references_measured_on_the_old_scores_are_dropped():
    model = replace(MODEL, target=replace(MODEL.target, favourable="high", threshold=0.0), id="m@1")
    edited = model.with_population(ROWS).with_reasons({"n2": "Too high"}).edit([CAP])
    assert edited.population.reference_all is None
    assert edited.population.reference_cutoff is None
    assert edited.population.score_edges is None
    assert edited.id is None
    assert edited.wordings["n2"].text == "Too high"


@pytest.mark.parametrize(
    ("numbers", "tolerance"),
    [
        (np.random.default_rng(0).normal(5, 2, 20_000), 0.004),
        (np.maximum(np.random.default_rng(0).normal(1, 4, 20_000), 0), 0.01),  # its knots lie unevenly
        (np.random.default_rng(0).integers(0, 30, 2000) / 2, 1e-12),
        (np.random.default_rng(0).choice([0, 3, 9], 2000), 1e-12),
    ],
    ids=["continuous", "spike", "steps", "few"],
)
def test_densities_counts_and_drift_follow_new_knots(numbers, tolerance):
    model, rows = one_curve(numbers, np.sin, max_knots=32), [{"x": number} for number in numbers]
    edges = [0.1, 2, 2.05, 5, 6.5]
    edited = model.edit([{"op": "band", "feature": "x", "edges": edges}])
    measured = density_of(edited.scorer.encoder.encode(rows).positions, np.ones(len(rows)), len(edited.density))
    bands = np.searchsorted(edges, edited.schema.columns[0].knots, side="right")
    expected = np.bincount(bands, measured[:-2])
    assert_allclose(np.bincount(bands, edited.density[:-2]), expected, atol=tolerance)
    assert_allclose(np.bincount(bands, edited.shape("x").counts) / len(rows), expected, atol=tolerance)
    assert drift(edited, rows[::5]).features[0].psi < drift(model, rows[::5]).features[0].psi + 0.01


def test_bands_of_whole_numbers_are_exact_under_sample_weights():
    rng = np.random.default_rng(0)
    ages, weights, edges = rng.integers(18, 60, 2000), rng.uniform(0.1, 1, 2000), [19, 25, 35]
    model, rows = one_curve(ages, np.sqrt), [{"x": age} for age in ages.tolist()]
    density = density_of(model.scorer.encoder.encode(rows).positions, weights, len(model.density))
    weighted = replace(model, density=density).with_population(rows, weights)
    edited = weighted.edit([{"op": "band", "feature": "x", "edges": edges}])
    bands = np.searchsorted(edges, ages, side="right")
    band_of_knot = np.searchsorted(edges, edited.schema.columns[0].knots, side="right")
    assert np.bincount(band_of_knot, edited.shape("x").counts).tolist() == np.bincount(bands).tolist()
    means = np.bincount(bands, weights * model.scores(rows)[:, 0]) / np.bincount(bands, weights)
    assert_allclose(edited.scores(rows)[:, 0], means[bands], atol=1e-10)


@pytest.mark.parametrize(
    ("name", "tensor", "cause"),
    [
        ("edited", [1], "'edited' does not fit"),
        ("monotone", [1], "'monotone' does not fit"),
        ("monotone", [2, 0, 0, 0, 0, 0], "has no direction"),
        ("monotone", [0, 0, 0, 0, 1, 0], "on a category"),
    ],
)
def test_a_file_whose_marks_do_not_fit_is_refused(name, tensor, cause):
    metadata, tensors = file_format.unpack(CAPPED.to_bytes())
    with pytest.raises(ModelFileError, match=cause):
        Model.from_bytes(file_format.pack(metadata, tensors | {name: np.array(tensor)}))
