import re

import pytest

from honam import HONAMRegressor
from tests.support.commands import honam
from tests.support.planted import planted_model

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
        assert re.search(f">{' × '.join(step['features'])}</td>.*<td>{step['loss']:.5g}</td><td>{gain}</td>", card)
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
    assert "Buys" not in card
    assert "never been promoted" not in card
    registry.register("additive", HONAMRegressor(interactions=0).fit(frame[["y"]], model.scores(frame)[:, 0]).model_)
    card = registry.card("additive")
    assert "This model is a sum of single features' effects" in card
    assert captions(card) == ["y"]
