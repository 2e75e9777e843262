"""A compact model from `honam train` to a replayed decision, for each loss and task."""

import json

import numpy as np
import pytest

from honam import Client, Registry
from honam.reports.statistics.metrics import measure
from tests.support.commands import honam
from tests.support.random_models import parts_of
from tests.support.servers import Server
from tests.support.simulations import uniform_frame

ROWS = 600
JOBS = {
    "squared": (lambda rng, score: score + rng.normal(0, 0.1, ROWS), ["--favourable", "low"]),
    "poisson": (lambda rng, score: rng.poisson(5 * np.exp(score)), ["--loss", "poisson", "--task", "regression"]),
    "gamma": (lambda rng, score: rng.gamma(20, np.exp(score)), ["--loss", "gamma"]),
    "tweedie": (lambda rng, score: rng.gamma(rng.poisson(5 * np.exp(score))), ["--loss", "tweedie"]),
    "binary": (lambda rng, score: np.where(3 * score > rng.logistic(size=ROWS), "y", "n"), ["--favourable", "n"]),
    "multiclass": (
        lambda rng, score: np.array([*"xyz"])[np.digitize(score + rng.normal(0, 0.3, ROWS), [-0.4, 0.4])],
        [],
    ),
}
QUICK = ("squared", "multiclass")


def train(name, *flags):
    """The score has one pair, and `noise` has no effect."""
    rng, frame = uniform_frame(0, ROWS, ["a", "b", "c", "noise"])
    outcomes, own_flags = JOBS[name]
    frame.assign(y=outcomes(rng, 2 * frame["a"] * frame["b"] + frame["c"])).to_csv("rows.csv", index=False)
    return frame, honam("train", "rows.csv", "--target", "y", "--name", name, "--order", 2, *own_flags, *flags).err


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in JOBS]
)
@pytest.mark.slow
def test_it_is_trained_served_explained_masked_audited_and_replayed(name):
    frame, _ = train(name)
    rows = frame[:20]
    with Registry() as registry, Server() as server, Client(server.url) as client:
        model = registry.load(name)
        assert model.function.kind == "compact"
        assert ("a", "b") in model.terms
        assert client.predict(name, rows).results == model.predict(rows).results
        variant = client.mask(name, ["b"], reason="Review").id
        assert registry.load(variant).terms == tuple(term for term in model.terms if "b" not in term)
        for model_id, local in ((name, model), (variant, model.mask(["b"]))):
            remote = client.explain(model_id, rows, uncertainty=True).results
            for result, expected in zip(remote, local.explain(rows).results, strict=True):
                assert result.attributions == expected.attributions
                assert parts_of(result).sum() == pytest.approx(result.score)
                assert result.baseline + sum(result.attributions.values()) == pytest.approx(result.score)
                assert result.spread > 0
            assert client.audit_record(remote[0].audit_id).result["score"] == remote[0].score
        assert client.replay_all().matched == 2 * len(rows)


@pytest.mark.slow
def test_training_prints_and_records_what_each_interaction_buys():
    _, log = train("squared", "--interactions", 3, "--select", 3, "--max-size", "full")
    version = json.loads(honam("models", "show", "squared").out)
    training = version["training"]
    summary, dense_rmse = training["fit"]["compact"], training["dense_metrics"]["rmse"]
    first = summary["path"][0]
    assert training["settings"]["interactions"] == 3
    assert training["settings"]["select"] == 3
    assert training["fit"]["unselected"] == ["noise"]
    assert first["features"] == ["a", "b"]
    assert first["kept"]
    assert first["loss"] < summary["main_effects_loss"] / 2
    assert f"+ 'a' × 'b' buys {first['gain']:.2%}\n" in log
    assert f"{summary['dense_loss']:<10.5g} the dense model" in log
    assert f"Held-out rmse is {version['metrics']['rmse']:.5g}, and the dense model's {dense_rmse:.5g}." in log
    assert "optional in requests: 'noise'." in log

    _, dense_log = train("squared", "--interactions", "all")
    with Registry() as registry:
        kept = [tuple(step["features"]) for step in summary["path"] if step["kept"]]
        assert sorted(kept) == [term for term in registry.load("squared@1").terms if len(term) > 1]
        dense, holdout = registry.load("squared@2"), registry.holdout("squared@1")
        assert "dense_metrics" not in registry.describe("squared@2").training
    assert "buys" not in dense_log
    assert measure(dense.target, dense.scores(holdout.rows), holdout.outcomes)["rmse"] == pytest.approx(dense_rmse)
