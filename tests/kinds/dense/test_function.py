from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from honam.errors import InputError
from honam.kinds.dense import function as dense
from honam.kinds.dense.gpu import DenseTorchKernel
from honam.nn.honam import HONAM, FeatureNetworks
from tests.support.devices import needs_cuda
from tests.support.random_models import (
    REGRESSION,
    THREE_CLASSES,
    anova_term,
    coalition_values,
    enumerated_score,
    parts_of,
    random_frame,
    random_model,
    shapley_value,
    vectors_of,
)


@pytest.fixture(params=range(1, 7), ids="order{}".format)
def order(request):
    return request.param


@pytest.fixture(params=[(0, REGRESSION), (1, REGRESSION), (2, THREE_CLASSES)], ids=["seed0", "seed1", "multiclass"])
def case(request, order):
    seed, target = request.param
    return random_model(seed, order, target)


def output_of(model, result):
    return model.target.classes.index(result.explained_class) if model.target.classes else 0


@pytest.mark.parametrize("decomposition", ["centred", "raw"])
@pytest.mark.parametrize("top", [0, 3, "all"])
def test_terms_and_attributions_sum_to_the_score(case, decomposition, top):
    model, frame = case
    for result in model.explain(frame, top_interactions=top, decomposition=decomposition).results:
        tolerance = 1e-9 * np.abs(parts_of(result)).sum()
        assert parts_of(result).sum() == pytest.approx(result.score, abs=tolerance)
        assert result.baseline + sum(result.attributions.values()) == pytest.approx(result.score, abs=tolerance)


def test_terms_remainder_and_shapley_values_equal_brute_force(case):
    model, frame = case
    for row in (0, 3):
        result = model.explain(frame, top_interactions=4).results[row]
        values = coalition_values(model, frame, row, output_of(model, result))
        terms = {tuple(model.features[i] for i in held): anova_term(values, held) for held in values}
        interactions = sorted((names for names in terms if 1 < len(names) <= model.order), key=lambda n: -abs(terms[n]))

        def close(expected, terms=terms):
            return pytest.approx(expected, abs=1e-6 * sum(map(abs, terms.values())))

        assert result.baseline == close(terms[()])
        assert result.features == close({name: terms[name,] for name in model.features})
        assert [term.features for term in result.interactions] == interactions[:4]
        assert [term.contribution for term in result.interactions] == close([terms[n] for n in interactions[:4]])
        assert result.remainder == close(sum(terms[names] for names in interactions[4:]))
        assert result.attributions == close({name: shapley_value(values, i) for i, name in enumerate(model.features)})


def test_raw_terms_are_the_papers_products(order):
    model, frame = random_model(0, order)
    result, vectors = (
        model.predict(frame, decomposition="raw", top_interactions="all").results[1],
        vectors_of(model, frame)[1],
    )
    assert list(result.features.values()) == pytest.approx(vectors @ model.function.weights[0, 1])
    for term in result.interactions:
        product = vectors[[model.features.index(name) for name in term.features]].prod(axis=0)
        assert term.contribution == pytest.approx(product @ model.function.weights[0, len(term.features)])


def test_the_kernel_agrees_with_the_torch_network(case):
    model, frame = case

    class Stored(FeatureNetworks):
        def table(self):
            return torch.tensor(model.function.vectors, dtype=torch.float64)

    weights = torch.tensor(model.function.weights)
    network = HONAM(Stored(), weights[:, 1:], weights[:, 0].sum(dim=1))
    expected = network(torch.tensor(model.scorer.encoder.encode(frame).positions)).detach()
    assert_allclose(model.scores(frame), expected, atol=1e-9)
    assert model.scores(frame)[5, 0] == pytest.approx(enumerated_score(model, vectors_of(model, frame)[5]))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("decomposition", ["centred", "raw"])
def test_the_torch_back_end_agrees_with_numba(case, device, decomposition, monkeypatch):
    monkeypatch.setattr("honam.kinds.torch_kernel.CHUNK_ELEMENTS", 3000)
    model, frame = case
    ours, theirs = (
        model.scorer.kernel(decomposition),
        DenseTorchKernel(model.function.kernel_tables(decomposition), device),
    )
    for rows in (frame, frame[:0]):
        positions, outputs = model.scorer.encoder.encode(rows).positions, np.arange(len(rows)) % model.target.outputs
        count = min(3, ours.interaction_count)
        assert_allclose(theirs.scores(positions), ours.scores(positions), atol=1e-9)
        assert_allclose(theirs.attributions(positions, outputs), ours.attributions(positions, outputs), atol=1e-9)
        for method, extra in (("contributions", ()), ("top_terms", (count,))):
            pairs = zip(
                *(getattr(kernel, method)(positions, outputs, *extra) for kernel in (theirs, ours)), strict=True
            )
            for left, right in pairs:
                assert_allclose(left, right, atol=1e-9)


def test_a_row_scores_the_same_alone_and_in_a_batch(case):
    model, _ = case
    frame = random_frame(np.random.default_rng(9), rows=2500)  # enough for threads
    together, records = model.explain(frame).results, frame.to_dict("records")
    for row in (0, 1, 1249, 1250, 2499):
        assert model.explain([records[row]]).results == [together[row]]
        assert model.predict([records[row]], contributions=False).results[0].score == together[row].score


@pytest.mark.parametrize("method", ["mean", "zero"])
def test_a_masked_column_changes_nothing(case, method):
    model, frame = case
    masked = model.mask(["colour", "n1"], method)
    answer = masked.explain(frame, top_interactions="all")
    assert answer.warnings == []
    for changed in (frame.assign(colour="mauve", n1="banana"), frame.drop(columns=["colour", "n1"])):
        assert masked.explain(changed, top_interactions="all").results == answer.results
    assert "colour" not in str(answer.to_dict())
    assert "n1" not in str(answer.to_dict())


def test_the_mean_mask_averages_the_feature_out(case):
    model, frame = case
    averaged = np.mean([model.scores(frame.assign(n1=value)) for value in frame["n1"]], axis=0)
    assert_allclose(model.mask(["n1"]).scores(frame), averaged, atol=1e-6 * np.abs(averaged).max())
    assert_allclose(model.mask(["n1"]).mask(["flag"]).scores(frame), model.mask(["flag", "n1"]).scores(frame))


def test_the_zero_mask_sets_the_vector_to_zero(order):
    model, frame = random_model(0, order)
    vectors = vectors_of(model, frame)[2]
    vectors[1] = 0
    assert model.mask(["n1"], "zero").scores(frame)[2, 0] == pytest.approx(enumerated_score(model, vectors))


@pytest.mark.parametrize("features", [[], ["nope"], ["n0", "n1", "n2", "n3", "colour", "flag"]])
def test_a_mask_must_name_some_features_but_not_all(features):
    with pytest.raises(InputError):
        random_model(0, 2)[0].mask(features)


def test_a_wide_model_ranks_its_strongest_terms(monkeypatch):
    whole, frame = random_model(0, 3, numbers=10)
    _, terms = whole.scorer.kernel().contributions(
        whole.scorer.encoder.encode(frame).positions, np.zeros(len(frame), int)
    )
    monkeypatch.setattr(dense, "MAX_RANKED", 30)
    monkeypatch.setattr("honam.fit.shortlist.MAX_RANKED", 30)
    model, _ = random_model(0, 3, numbers=10)
    strongest = whole.function.interactions[np.sort(np.argsort(-np.abs(terms).mean(axis=0))[:30])]
    assert model.function.interactions.tolist() == strongest.tolist()
    for variant in (model, type(model).from_bytes(model.mask(["n3"]).to_bytes())):
        answer = variant.predict(frame, top_interactions="all")
        assert answer.ranking == "shortlist"
        assert parts_of(answer.results[0]).sum() == pytest.approx(answer.results[0].score)
    full = {
        term.features: term.contribution
        for term in whole.predict(frame, top_interactions="all").results[0].interactions
    }
    assert [t.contribution for t in answer.results[0].interactions] == pytest.approx(
        [full[term.features] for term in answer.results[0].interactions]
    )


def test_the_label_is_positive_at_the_threshold_itself(credit_model, applicant):
    probability = credit_model.predict([applicant]).results[0].probabilities["default"]
    for threshold, label in ((probability, "default"), (np.nextafter(probability, 1), "repaid")):
        model = replace(credit_model, target=replace(credit_model.target, threshold=threshold))
        assert model.predict([applicant]).results[0].prediction == label


def test_a_frame_of_results_keeps_the_index_and_the_numbers(credit_model, credit_holdout):
    answer = credit_model.explain(credit_holdout.rows[:3], ids=["a", "b", "c"])
    frame, last = answer.to_frame(), answer.results[2]
    assert frame.index.tolist() == [4000, 4001, 4002]
    wanted = ["id", "score", "attribution.age", "probability.default", "interaction.1"]
    names = " × ".join(last.interactions[0].features)
    assert frame.loc[4002, wanted].tolist() == [
        "c",
        last.score,
        last.attributions["age"],
        last.probabilities["default"],
        names,
    ]
