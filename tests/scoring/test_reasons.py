import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor, Model, Registry, Wording
from honam.errors import InputError
from tests.support.commands import honam, refusal
from tests.support.simulations import uniform_frame


def attributions(model, rows, **options):
    return pd.DataFrame([result.attributions for result in model.explain(rows, **options).results])


def ranked(shortfalls):
    adverse = shortfalls[shortfalls > 1e-12].sort_values(ascending=False, kind="stable")[:4]
    return [(name, pytest.approx(size)) for name, size in adverse.items()]


def listed(result):
    return [(reason.feature, reason.shortfall) for reason in result.reasons]


def test_reasons_rank_the_shortfall_from_each_reference(credit, credit_model):
    training, rows = credit[:4000], credit[4000:4030]
    past, scores = attributions(credit_model, training), pd.Series(credit_model.scores(training)[:, 0])
    references = {"all": past.mean(), "cutoff": past.loc[scores[scores < 0].nlargest(200).index].mean()}
    for name, reference in references.items():
        answer = credit_model.explain(rows, reference=name)
        assert answer.reference == name
        for result in answer.results:
            assert listed(result) == ranked(pd.Series(result.attributions) - reference)


def test_reasons_name_the_planted_causes(credit_model, applicant):
    sound = applicant | {"sex": "male", "late_payments": 0, "debt_ratio": 0.2, "housing": "own", "income": 90000}
    causes = {"sex": "female", "late_payments": 4, "income": 15000}
    for feature, value in causes.items():
        first = credit_model.explain([sound | {feature: value}]).results[0].reasons[0]
        assert (first.feature) == (feature)
        assert (first.value) == (value)
    indebted = credit_model.explain([sound | {"housing": "rent", "debt_ratio": 0.8}]).results[0]
    assert [reason.feature for reason in indebted.reasons[:2]] == ["debt_ratio", "housing"]


def test_a_frame_and_its_records_give_the_same_reasons(credit, credit_model):
    rows = credit[:200]
    assert credit_model.explain(rows).results == credit_model.explain(rows.to_dict("records")).results
    assert [r.reasons for r in credit_model.explain(rows, decomposition="raw").results] == [
        r.reasons for r in credit_model.explain(rows).results
    ]


@pytest.mark.parametrize(("favourable", "adverse"), [("high", -0.9), ("low", 0.9)])
def test_a_regressions_reasons_follow_its_favourable_side(favourable, adverse):
    _, frame = uniform_frame(0, 400)
    model = HONAMRegressor(1, favourable=favourable, random_state=0).fit(frame, 3 * frame["a"] + frame["b"]).model_
    bad, good = model.explain(frame[:2].assign(a=[adverse, -adverse])).results
    assert bad.reasons[0].feature == "a"
    assert "a" not in [reason.feature for reason in good.reasons]
    with pytest.raises(InputError, match="the reference 'cutoff'"):
        model.explain(frame[:1], reference="cutoff")
    decided = (
        model.with_threshold(0).with_population(frame).explain(frame[:2].assign(a=[-0.9, 0.9]), reference="cutoff")
    )
    assert [result.reaches_threshold for result in decided.results] == [False, True]


@pytest.mark.slow
def test_multiclass_reasons_are_for_the_favourable_class_whichever_is_explained():
    _, frame = uniform_frame(0, 600)
    labels = np.select([frame["a"] > 0.3, frame["b"] > 0], ["approve", "refer"], "decline")
    model = HONAMClassifier(1, favourable="approve", random_state=0).fit(frame, labels).model_
    row = frame[:1].assign(a=-0.8)
    reasons = {model.explain(row, explained_class=label).results[0].reasons for label in set(labels)}
    assert [found[0].feature for found in reasons] == ["a"]
    assert model.explain(row, reference="cutoff").results[0].reasons[0].feature == "a"


def test_a_variant_has_its_own_references_or_refuses(stocked, credit_model, credit_holdout):
    rows = credit_holdout.rows
    variant = stocked.load(stocked.mask("credit", ["sex"], reason="r").id)
    assert variant.population.reference_all == pytest.approx(attributions(variant, rows).mean().to_numpy())
    moved = stocked.load(stocked.set_threshold("credit", 0.2, reason="r").id)
    assert (moved.population.reference_all == credit_model.population.reference_all).all()
    assert moved.population.reference_cutoff.sum() < credit_model.population.reference_cutoff.sum() - 1
    stocked.register("bare", credit_model)
    for bare in (stocked.mask("bare", ["sex"], reason="r"), stocked.set_threshold("bare", 0.2, reason="r")):
        assert stocked.load(bare.id).explain(rows[:1]).results[0].reasons
        with pytest.raises(InputError, match="the reference 'cutoff'"):
            stocked.load(bare.id).explain(rows[:1], reference="cutoff")


def test_wordings_survive_a_file_and_a_mask(credit_model, applicant):
    worded = credit_model.with_reasons({"Income": Wording("Too low", "R1"), "sex": "Never to be given"})
    variant = Model.from_bytes(worded.mask(["sex"]).to_bytes())
    first = variant.explain([applicant | {"income": 12000}]).results[0].reasons[0]
    assert (first.code) == ("R1")
    assert (first.text) == ("Too low")
    assert b"Never to be given" not in variant.to_bytes()


@pytest.mark.slow
def test_a_job_file_words_the_reasons_that_predict_writes(credit):
    credit[:800].to_csv("credit.csv", index=False)
    job = 'file = "credit.csv"\ntarget = "outcome"\nname = "credit"\norder = 1\n'
    texts = '[reasons]\nincome = {code = "R1", text = "=Too low"}\nlate_payments = "Paid late"\n'
    Path("job.toml").write_text(job + texts)
    assert "--favourable" in refusal("train", "--config", "job.toml")
    honam("train", "--config", "job.toml", "--favourable", "repaid")
    honam("predict", "credit", "credit.csv", "--explain", "--reference", "cutoff", "-o", "scored.parquet")
    wordings = pd.read_parquet("scored.parquet").groupby("reason.1")[["reason.1.code", "reason.1.text"]].first()
    assert wordings.loc[["income", "late_payments"]].to_numpy().tolist() == [
        ["R1", "=Too low"],
        ["late_payments", "Paid late"],
    ]
    Path("job.toml").write_text(job + texts.replace("income", "incom"))
    assert "Did you mean 'income'" in refusal("train", "--config", "job.toml", "--favourable", "repaid")
    plain = json.loads(
        honam("train", "credit.csv", "--target", "outcome", "--name", "plain", "--order", 1, "--json").out
    )
    with Registry() as registry:
        answer = registry.load(plain["id"]).explain(credit[:1])
    assert answer.reference is None
    assert answer.results[0].reasons is None
