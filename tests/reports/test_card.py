import re
from base64 import b64decode
from datetime import UTC, datetime

import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor
from honam.display.formats import METRIC_MEANINGS
from honam_training.decisions import record_decisions
from tests.support.commands import honam
from tests.support.planted import planted_model
from tests.support.random_compact import random_compact
from tests.support.random_models import THREE_CLASSES

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def captions(card):
    return re.findall("<figcaption>(.*?)</figcaption>", card)


@pytest.mark.slow
def test_a_trained_compact_models_card_lists_and_draws_its_terms_and_what_each_bought(registry):
    model, frame = planted_model()
    frame.assign(amount=model.scores(frame)[:, 0]).to_csv("rows.csv", index=False)
    options = "--target", "amount", "--name", "planted", "--order", "3", "--select", "4"
    honam("train", "rows.csv", *options, "--interactions", "x:y,y:shop,x:y:flag")
    path, card = registry.describe("planted@1").training["fit"]["compact"]["path"], registry.card("planted@1")
    assert len(path) == 3
    for step in path:
        gain = f"{step['gain']:.2%}".replace("-", "−")
        assert re.search(f">{' × '.join(step['features'])}</td><td>{step['loss']:.5g}</td><td>{gain}</td>", card)
    assert set(captions(card)) == {" × ".join(term) for term in model.terms}
    assert ">noise</td><td>No term</td>" in card

    registry.mask("planted@1", ["flag"], reason="Not allowed")
    card = registry.card("planted@2")
    assert "x × y × flag" not in card
    assert "measured before the mask" in card
    assert "planted@2 has never been promoted" in card
    assert "Promoted as" not in card


@pytest.mark.slow
def test_a_card_needs_neither_interactions_nor_a_training_record(registry):
    model, frame = planted_model()
    registry.register("planted", model)
    card = registry.card("planted")
    assert "x × y × flag</td>" in card
    assert "Loss saved" not in card
    assert "never been promoted" not in card
    registry.register("additive", HONAMRegressor(interactions=0).fit(frame[["y"]], model.scores(frame)[:, 0]).model_)
    card = registry.card("additive")
    assert "no interactions: it is additive" in card
    assert captions(card) == ["y"]


@pytest.mark.slow
def test_a_card_has_what_a_validator_signs(registry, credit):
    estimator = HONAMClassifier(1, positive="default", favourable="repaid", monotone={"age": "decreasing"})
    model = estimator.fit(credit[["age", "sex", "late_payments"]][:3000], credit["outcome"][:3000]).model_
    registry.register("m", model, holdout=credit[3000:5000], protected=["sex"])
    registry.mask("m", ["sex"], reason="Fair lending", actor="the lawyer")
    registry.edit("m@2", [{"op": "cap", "feature": "late_payments", "above": 3}], reason="Policy", actor="the expert")
    rate = registry.set_approval_rate("m@3", 0.7, reason="Appetite", actor="the board").report["after"]["approval_rate"]
    record_decisions(registry, "m@4", credit[5000:], list(range(1000)), datetime(2026, 3, 9, tzinfo=UTC))
    registry.add_outcomes("m", pd.DataFrame({"id": range(1000), "outcome": credit["outcome"][5000:].tolist()}))
    text = " ".join(re.sub("<[^>]*>", " ", registry.card("m@4")).split())
    for expected in (
        "no interactions: it is additive",
        "The score never rises with a rise in: age.",
        "Masked sex the lawyer Fair lending",
        "Capped late_payments above 3 the expert Policy",
        "the board Appetite",
        f"(this version) {rate:.2%}",
        "late_payments (edited)",
        "Favourable rate Ratio Mean chance of default",
    ):
        assert expected in text
    assert re.search(rf"2026-03 1000 [\d.]+% 1000 {registry.performance('m@4').metrics['auroc']:.3f}", text)


@pytest.mark.slow
def test_a_multiclass_card_has_every_term_for_every_class(registry):
    model = random_compact(0, 2, THREE_CLASSES)[0]
    registry.register("m", model)
    card = registry.card("m")
    assert sorted(captions(card)) == sorted(" × ".join(term) for term in model.terms)
    by_class = [model.importances(explained_class=label).features for label in model.target.classes]
    cells = "".join(
        f"<td>{term.importance:.3f}</td>" for terms in by_class for term in terms if term.features == ("n0",)
    )
    assert f">n0</td>{cells}" in card
    picture = b64decode(re.search('base64,([^"]*)', card)[1]).decode()
    assert all(f">{label}</text>" in picture for label in model.target.classes)


@pytest.mark.slow
def test_a_small_models_card_prints_every_number_of_it(stocked, credit_model):
    (whole,) = re.findall('<section class="model">.*?</section>', stocked.card("credit"), re.DOTALL)
    figures = re.findall('<td class="figure">(.*?)</td>', whole)
    assert len([figure for figure in figures if figure != "0.000"]) == credit_model.size
    assert f"the baseline of {credit_model.function.baseline[0]:.3f}".replace("-", "−") in whole


@pytest.mark.slow
def test_a_constraint_that_an_edit_added_is_on_the_card_and_in_the_summary(stocked):
    stocked.edit("credit@1", [{"op": "monotone", "feature": "age", "direction": "decreasing"}], reason="Policy")
    assert stocked.summary("credit@2").monotone == {"age": "decreasing"}
    card = stocked.card("credit@2")
    assert "The score never rises with a rise in: age." in card
    assert ">age</td><td>Decreasing</td>" in card
    assert card.index("<td>Baseline</td>") < card.index("<small>(edited)</small>")
    assert all(METRIC_MEANINGS[key] in card for key in stocked.describe("credit@2").metric_names)
    assert not re.search("(?i)approval rate|bad rate|cutoff|declin", re.sub('src="[^"]*"', "", card))
