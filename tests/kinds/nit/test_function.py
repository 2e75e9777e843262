from itertools import product
from math import prod

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

from honam import Client, Model, NITClassifier, NITRegressor
from honam.errors import InputError, ModelFileError
from honam.fit import nit
from honam.model import file_format
from honam.nn.gates import Gates
from tests.support.commands import honam, refusal
from tests.support.random_models import (
    THREE_CLASSES,
    anova_term,
    parts_of,
    random_frame,
    random_nit,
    shapley_value,
    subsets,
)


@pytest.fixture(
    params=[(1, "blocks"), (2, "layers"), (3, "layers", THREE_CLASSES), (4, "blocks")], ids=lambda p: f"{p[:2]}"
)
def case(request):
    return random_nit(*request.param)


def coalition_values(model, position, output):
    """Means over every combination of the stored quantiles of the features that are not held."""
    background, schema = model.function.background, model.schema
    nodes = [rows.start + np.flatnonzero(background[rows]) for rows in map(schema.rows_of, range(len(position)))]
    values = {}
    for held in subsets(range(len(position))):
        choices = [
            [(position[i], 1)] if i in held else [(row, background[row]) for row in own] for i, own in enumerate(nodes)
        ]
        grid = np.array(list(product(*choices)), float)
        values[held] = grid[..., 1].prod(axis=1) @ model.scorer.kernel().scores(grid[..., 0].copy())[:, output]
    return values


def test_the_stored_blocks_are_the_network(case):
    model, frame, network, problem = case
    scores = problem.shift + problem.scale * network(torch.tensor(problem.positions)).detach().numpy()
    expected = scores - scores.mean(axis=1, keepdims=True) * (problem.outputs > 1)
    assert_allclose(Model.from_bytes(model.to_bytes()).scores(frame), expected, atol=1e-5)
    assert model.order == network.seen().sum(dim=1).max()


def test_terms_and_shapley_values_equal_brute_force(case):
    model, frame, _, problem = case
    result = model.explain(frame, top_interactions="all").results[7]
    values = coalition_values(model, problem.positions[7], "abc".find(result.explained_class or "a"))
    listed = {(name,): value for name, value in result.features.items()} | {
        t.features: t.contribution for t in result.interactions
    }
    for held in subsets(range(5))[1:]:
        assert listed.get(tuple(model.features[i] for i in held), 0) == pytest.approx(
            anova_term(values, held), abs=1e-10
        )
    assert result.baseline == pytest.approx(values[()])
    assert list(result.attributions.values()) == pytest.approx([shapley_value(values, i) for i in range(5)], abs=1e-10)


@pytest.mark.parametrize("decomposition", ["centred", "raw"])
def test_terms_sum_to_the_score_with_unseen_values_and_masks(case, decomposition):
    model, frame, *_ = case
    rows = frame.assign(colour=["red", "mauve"] * 20)
    for variant in (model, model.mask(["n1"]), model.mask(["n1", "flag"], "zero")):
        stored = Model.from_bytes(variant.to_bytes())
        for result in stored.explain(rows, top_interactions="all", decomposition=decomposition, strict=False).results:
            assert parts_of(result).sum() == pytest.approx(result.score, abs=1e-10)
            assert result.baseline + sum(result.attributions.values()) == pytest.approx(result.score, abs=1e-10)
        assert stored.explain([]).results == []


def test_a_mask_averages_the_feature_out_and_keeps_the_others_effects(case):
    model, frame, *_ = case
    masked = model.mask(["colour"])
    shares = frame["colour"].value_counts(normalize=True)
    assert_allclose(
        masked.scores(frame), sum(share * model.scores(frame.assign(colour=c)) for c, share in shares.items())
    )
    assert masked.shape("n1").contributions == pytest.approx(model.shape("n1").contributions)


@pytest.mark.parametrize("name", ["members", "tables", "point_counts", "weights.0", "biases.0", "background"])
def test_a_file_whose_tensors_do_not_fit_is_refused(name):
    description, tensors = file_format.unpack(random_nit(3)[0].to_bytes())
    with pytest.raises(ModelFileError):
        Model.from_bytes(file_format.pack(description, tensors | {name: tensors[name][1:]}))


def test_gates_open_as_often_as_the_formula_says():
    gates = Gates(400, 500, torch.Generator().manual_seed(0))
    gates.logits.data.fill_(-1)
    assert (gates() > 0).float().mean().item() == pytest.approx(torch.tensor(-1 + 1.599).sigmoid().item(), abs=0.005)


@pytest.mark.slow
def test_it_finds_planted_interactions_of_orders_two_and_three():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-1, 1, (3000, 7)), columns=[*"abcdefg"])
    target = (
        2 * frame["a"] * frame["b"] + 4 * prod(frame[name] for name in "cde") + frame["f"] + rng.normal(0, 0.1, 3000)
    )
    estimator = NITRegressor(3, epochs=25, random_state=0).fit(frame[:2500], target[:2500])
    assert estimator.fit_summary_["orders"]["max"] == 3
    assert {term.features for term in estimator.model_.importances().interactions[:2]} == {("a", "b"), ("c", "d", "e")}
    assert estimator.score(frame[2500:], target[2500:]) > 0.9


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(almost perfectly|looks like an id)")
def test_an_order_past_four_predicts_but_is_not_explained_or_stored(monkeypatch):
    monkeypatch.setattr(nit, "GATE_EPOCHS", 1)
    frame = random_frame(np.random.default_rng(0), rows=200)
    estimator = NITClassifier(6, epochs=10, random_state=0).fit(frame, frame["n1"] > 0)
    assert estimator.score(frame, frame["n1"] > 0) > 0.9
    for attempt in (estimator.model_.to_bytes, lambda: estimator.model_.explain(frame)):
        with pytest.raises(InputError, match="up to order 4"):
            attempt()
    assert "up to order 4" in refusal(
        "train", "x.csv", "--target", "y", "--name", "n", "--model", "nit", "--order", "5"
    )


@pytest.mark.slow
def test_a_nit_goes_through_the_same_routes_in_the_same_shape(server, stocked, credit, applicant, monkeypatch):
    monkeypatch.setattr(nit, "GATE_EPOCHS", 5)
    monkeypatch.setattr(nit, "EPOCHS", 5)
    credit[:1000].to_csv("credit.csv", index=False)
    honam("train", "credit.csv", "--target", "outcome", "--name", "nit", "--model", "nit", "--order", "2")
    theirs, ours = (
        server.post("/explain", json={"model": name, "rows": [applicant]}).json() for name in ("credit", "nit")
    )
    assert (ours.keys()) == (theirs.keys())
    assert (ours["results"][0].keys()) == (theirs["results"][0].keys())
    with Client(server.url) as client:
        assert client.audit_record(ours["results"][0]["audit_id"]).result == ours["results"][0]
        variant = client.mask("nit", ["sex"], reason="Review")
        assert "sex" not in client.explain(variant.id, [applicant]).results[0].attributions
        assert client.shape("nit", "age", "housing") == stocked.load("nit").shape("age", "housing")
