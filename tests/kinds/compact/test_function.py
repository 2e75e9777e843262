from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from honam import Model
from honam.kinds.compact.function import CompactFunction
from honam.schema.target import Target
from tests.support.devices import needs_cuda
from tests.support.random_compact import TRAINING_ROWS, compact_frame, interpolated, random_compact
from tests.support.random_models import REGRESSION, THREE_CLASSES, anova_term, parts_of, shapley_value, subsets

TARGETS = {"regression": REGRESSION, "binary": Target("y", "log-odds", ("no", "yes"), 0.5), "multiclass": THREE_CLASSES}


@cache
def built(order, task):
    return random_compact(order, order, TARGETS[task])


@pytest.fixture(
    params=[(1, "regression"), (2, "binary"), (3, "multiclass"), (4, "regression"), (4, "multiclass")],
    ids=lambda param: "order{}-{}".format(*param),
)
def case(request):
    return built(*request.param)


def output_of(model, result):
    return model.target.classes.index(result.explained_class) if model.target.outputs > 1 else 0


def with_odd_values(frame):
    """Rows at and past the end knots, with unseen categories, and missing where training never was."""
    odd = frame[:6].assign(
        n0=[-2.5, 2.5, -7, 7, 0.2, np.nan],
        n1=[2.5, -8.5, -9, np.nan, 0.2, -8],
        n3=[2.5, 2.5, np.nan, 0, 9, np.nan],
        colour=["pink", "mauve", None, "red", "teal", "mauve"],
    )
    return pd.concat([frame, odd], ignore_index=True)


def coalition_values(model, frame, row, output):
    """The mean score with some features held at the row's values, over every combination of the rest's values."""
    choices = np.append(np.arange(TRAINING_ROWS), row)
    features = range(len(model.features))
    picks = np.meshgrid(*[choices for _ in features], indexing="ij")
    rows = pd.DataFrame({name: frame[name].to_numpy()[picks[i].ravel()] for i, name in enumerate(model.features)})
    scores = model.scores(rows)[:, output].reshape(picks[0].shape)
    return {
        held: scores[tuple(-1 if feature in held else slice(-1) for feature in features)].mean()
        for held in subsets(features)
    }


def test_the_random_models_have_coarse_axes_and_shared_cells():
    axes = [axis for table in built(4, "regression")[0].function.tables.values() for axis in table.axes]
    assert any(axis.has_shared_cell for axis in axes)
    assert any(axis.column.kind == "numeric" and 2 < len(axis.levels) < axis.column.levels for axis in axes)


def test_scores_equal_scipys_interpolation_in_the_features_own_values(case):
    model, frame = case
    rows = with_odd_values(frame)
    terms = [interpolated(table, table.values, rows) for table in model.function.tables.values()]
    assert_allclose(model.scores(rows), model.function.baseline + sum(terms), atol=1e-10)


@pytest.mark.parametrize("top", [0, 3, "all"])
def test_terms_and_attributions_sum_to_the_score(case, top):
    model, frame = case
    for result in model.explain(with_odd_values(frame), top_interactions=top, strict=False).results:
        assert parts_of(result).sum() == pytest.approx(result.score, abs=1e-10)
        assert result.baseline + sum(result.attributions.values()) == pytest.approx(result.score, abs=1e-10)


@pytest.mark.parametrize("row", [7, 10])  # the first has a missing value and a special code
def test_terms_remainder_and_shapley_values_equal_brute_force(case, row):
    model, frame = case
    result = model.explain(frame, top_interactions=4).results[row]
    values = coalition_values(model, frame, row, output_of(model, result))
    terms = {tuple(model.features[i] for i in held): anova_term(values, held) for held in values}
    assert {names for names, value in terms.items() if names and abs(value) > 1e-9} == set(model.terms)
    interactions = sorted((names for names in model.terms if len(names) > 1), key=lambda names: -abs(terms[names]))

    def close(expected):
        return pytest.approx(expected, abs=1e-9)

    assert result.baseline == close(terms[()])
    assert result.features == close({name: terms[name,] for name in model.features})
    assert [term.features for term in result.interactions] == interactions[:4]
    assert [term.contribution for term in result.interactions] == close([terms[names] for names in interactions[:4]])
    assert result.remainder == close(sum(terms[names] for names in interactions[4:]))
    assert result.attributions == close({name: shapley_value(values, i) for i, name in enumerate(model.features)})


@pytest.mark.parametrize(("name", "value"), [("colour", "mauve"), ("n2", np.nan)])
def test_an_unseen_value_gives_zero_in_every_term_that_holds_it(case, name, value):
    model, frame = case
    rows = frame.assign(**{name: value})
    for result in model.explain(rows, top_interactions="all", strict=False).results:
        assert result.features[name] == 0
        assert result.attributions[name] == 0
        assert not any(term.contribution for term in result.interactions if name in term.features)
    assert_allclose(model.scores(rows), model.mask([name]).scores(frame), atol=1e-12)


def test_a_mask_averages_the_features_out(case):
    model, frame = case
    training = frame[:TRAINING_ROWS]
    scores = [model.scores(frame.assign(n1=a, colour=b)) for a in training["n1"] for b in training["colour"]]
    for masked in (model.mask(["n1", "colour"]), model.mask(["colour"]).mask(["n1"])):
        assert_allclose(masked.scores(frame), np.mean(scores, axis=0), atol=1e-10)
        assert masked.scores(frame.assign(colour="mauve", n1="banana")).tolist() == masked.scores(frame).tolist()


def test_raw_terms_and_the_zero_mask_equal_the_defaults(case):
    model, frame = case
    assert model.explain(frame, decomposition="raw").results == model.explain(frame).results
    assert model.mask(["n1"], "zero").to_bytes() == model.mask(["n1"]).to_bytes()


@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
def test_a_mask_that_leaves_no_term_leaves_the_baseline(task, device):
    model, frame = random_compact(0, 4, TARGETS[task], optional=["n3"])
    masked = Model.from_bytes(model.mask(["n0", "n1", "n2", "colour", "flag"]).to_bytes())
    masked = Model(masked.function, masked.target, masked.density, device=device)
    assert masked.terms == ()
    assert masked.scores(frame).tolist() == [model.function.baseline.tolist()] * len(frame)
    for answer in (masked.explain(frame, uncertainty=True), masked.predict([{}])):
        assert answer.results[0].score == answer.results[0].baseline
        assert answer.results[0].features == {"n3": 0}
        assert not answer.results[0].interactions


def test_a_pair_that_is_not_a_term_has_a_shape_of_zeros():
    model, _ = built(2, "binary")
    assert np.any(model.shape("n0", "n1").contributions)
    assert np.size(model.shape("n0", "n2").contributions) > 0
    assert not np.any(model.shape("n0", "n2").contributions)


def test_the_uncertainty_is_the_spread_of_the_estimators_scores(case):
    model, frame = case
    for variant in (model, model.mask(["n1"])):
        function = variant.function
        terms = [interpolated(table, table.estimator_values, frame) for table in function.tables.values()]
        spreads = (function.estimator_baselines + sum(terms)).std(axis=1)
        for result, spread in zip(variant.predict(frame, uncertainty=True).results, spreads, strict=True):
            assert result.spread == pytest.approx(spread[output_of(model, result)], abs=1e-9)


def test_a_terms_spread_is_that_of_the_estimators_tables():
    model, _ = built(3, "multiclass")
    table, knots = model.function.tables[1, 2], [model.schema.columns[feature].knots for feature in (1, 2)]
    grid = pd.MultiIndex.from_product(knots, names=["n1", "n2"]).to_frame()
    spread = model.function.term_spread((1, 2), [np.arange(len(each)) for each in knots])
    assert_allclose(spread.reshape(3, -1).T, interpolated(table, table.estimator_values, grid).std(axis=1), atol=1e-6)


def test_a_row_scores_the_same_alone_and_in_a_batch(case):
    model, _ = case
    frame = compact_frame(np.random.default_rng(9), rows=2500)  # enough for threads
    together, records = model.explain(frame).results, frame.to_dict("records")
    for row in (0, 1, 127, 128, 1249, 1250, 2499):
        assert model.explain([records[row]]).results == [together[row]]
        assert model.predict([records[row]], contributions=False).results[0].score == together[row].score


@pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=needs_cuda)])
def test_the_torch_back_end_agrees_with_numba(case, device, monkeypatch):
    monkeypatch.setattr("honam.kinds.torch_kernel.CHUNK_ELEMENTS", 1000)
    model, frame = case
    ours, theirs = (model.function.kernel(each, "centred") for each in ("cpu", device))
    assert theirs.backend == f"torch-{device}"
    for rows in (with_odd_values(frame), frame[:0]):
        positions, outputs = model.scorer.encoder.encode(rows).positions, np.arange(len(rows)) % model.target.outputs
        assert_allclose(theirs.scores(positions), ours.scores(positions), atol=1e-9)
        assert_allclose(theirs.attributions(positions, outputs), ours.attributions(positions, outputs), atol=1e-9)
        for method, extra in (("contributions", ()), ("top_terms", (min(3, ours.interaction_count),))):
            answers = (getattr(kernel, method)(positions, outputs, *extra) for kernel in (theirs, ours))
            for left, right in zip(*answers, strict=True):
                assert_allclose(left, right, atol=1e-9)


def test_the_order_in_which_tables_are_given_changes_nothing():
    model, _ = built(4, "regression")
    function = model.function
    tables = reversed(function.tables.values())
    shuffled = CompactFunction(function.schema, 4, function.baseline, function.estimator_baselines, tables)
    assert Model(shuffled, model.target, model.density).to_bytes() == model.to_bytes()
