import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss

from honam import Client, HONAMClassifier, load
from tests.support.commands import honam
from tests.support.random_models import random_model

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_every_term_is_listed_with_what_removing_it_costs(stocked, credit_model, credit):
    summary, rows = stocked.summary("credit"), credit[4000:]
    assert {term.features for term in summary.terms} == set(credit_model.terms)
    assert summary.has_every_term
    results = credit_model.predict(rows.drop(columns="outcome")).results
    scores, income = np.array([(result.score, result.features["income"]) for result in results]).T
    whole, without = (
        log_loss(rows["outcome"] == "default", 1 / (1 + np.exp(-own))) for own in (scores, scores - income)
    )
    term = next(term for term in summary.terms if term.features == ("income",))
    assert (summary.loss, term.gain) == ("log_loss", pytest.approx(1 - whole / without))
    shape = credit_model.shape("income")
    top = int(np.argmax(np.where(shape.counts, shape.contributions, -np.inf)))
    assert (term.highest.contribution, list(term.highest.interval)) == (shape.contributions[top], shape.interval[top])


def test_the_command_and_the_client_give_the_same(server, stocked):
    with Client(server.url) as client:
        assert client.summary("credit") == stocked.summary("credit")
    assert json.loads(honam("models", "summary", "credit", "--json").out) == server.get("/models/credit/summary").json()
    assert "debt_ratio × housing" in honam("models", "summary", "credit").out


def test_constraints_and_each_change_with_its_author_survive_an_import(registry, credit):
    estimator = HONAMClassifier(1, monotone={"age": "decreasing"}, positive="default", random_state=0)
    registry.register("m", estimator.fit(credit[["age", "sex", "income"]], credit["outcome"]).model_, actor="trainer")
    registry.mask("m", ["sex"], reason="Fair", actor="lawyer")
    registry.edit("m@2", [{"op": "cap", "feature": "income", "above": 90_000}], reason="Policy", actor="expert")
    registry.export("m@3", "m.honam")
    registry.import_file("m.honam", "copy", actor="operator")
    summary = registry.summary("copy")
    assert summary.monotone == {"age": "decreasing"}
    assert summary.description == "Compact HONAM, with 2 main effects and no interactions: it is additive"
    assert [term.features for term in summary.terms if term.is_edited] == [("income",)]
    assert [(change.descriptions, change.actor, change.is_imported) for change in summary.changes] == [
        (["Trained"], "trainer", True),
        (["Masked sex"], "lawyer", True),
        (["Capped income above 90000"], "expert", True),
        (["Imported"], "operator", False),
    ]


def test_a_lineage_of_any_shape_and_a_dense_model_are_summarised(registry):
    replace(random_model(0, 3)[0], lineage=({"id": 7}, {"derivation": "?"})).save("odd.honam")
    registry.import_file("odd.honam", "odd")
    summary = registry.summary("odd")
    assert [change.origin for change in summary.changes] == ["imported"]
    assert (summary.has_every_term, summary.loss) == (False, None)
    assert len(summary.terms) == len(load("odd.honam").features) + 10
