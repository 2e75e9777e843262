"""What a notebook shows."""

import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier
from honam.scoring.predictions import Predictions
from tests.support.planted import planted_model
from tests.support.random_models import THREE_CLASSES, random_model

MARKUP = "<script>'\"&$a$</script>"


def parsed(thing):
    """Fails unless every tag is closed and every special character is escaped."""
    return ElementTree.fromstring(thing._repr_html_())


def tables_of(thing):
    return [
        [["".join(cell.itertext()) for cell in row] for row in table.iter("tr")]
        for table in parsed(thing).iter("table")
    ]


@pytest.mark.slow
def test_a_model_shows_what_it_predicts_and_its_terms_by_importance():
    model = planted_model()[0]
    about, terms = tables_of(model)
    assert dict(about)["Predicts"] == model.target.name
    assert dict(about)["Features with no term"] == "noise"
    assert [row[0] for row in terms[1:]] == model.importances().to_frame()["term"].tolist()[:-1]


def test_a_results_tables_add_up_from_the_baseline_to_the_score():
    model, frame = random_model(0, 3)
    result = model.explain(frame[:1]).results[0]
    _, terms, shapley_values = tables_of(result)
    assert terms[-2][0] == "(all others)"
    for table in (terms, shapley_values):
        *parts, score = (float(row[1].replace(",", "")) for row in table[1:])
        assert score == pytest.approx(result.score, rel=1e-3)
        assert sum(parts) == pytest.approx(score, abs=1e-3 * np.abs(parts).sum())


def test_a_large_batch_shows_its_first_rows_and_builds_no_others(credit_model, credit):
    predictions = credit_model.explain(credit[100:600].drop(columns="outcome"))
    ((header, *rows),) = tables_of(predictions)
    assert "results" not in vars(predictions)
    assert [row[0] for row in rows] == [str(label) for label in range(100, 110)]
    shown = [float(row[header.index("P(default)")]) for row in rows]
    assert shown == pytest.approx([result.probabilities["default"] for result in predictions.results[:10]], rel=1e-3)
    assert tables_of(Predictions.from_dict(predictions.to_dict(), range(100, 600))) == tables_of(predictions)


def test_an_empty_batch_and_bare_scores_display():
    model, frame = random_model(0, 2, THREE_CLASSES)
    assert "0 prediction(s)" in model.predict(frame[:0])._repr_html_()
    bare = model.predict(frame[:1], contributions=False)
    assert "largest terms" not in tables_of(bare)[0][0]
    assert len(tables_of(bare.results[0])) == 1


@pytest.mark.slow
def test_a_wide_model_is_cut_short():
    model, frame = random_model(0, 2, numbers=100, channels=4)
    predictions = model.explain(frame, top_interactions="all")
    for thing in (model, model.importances(), predictions, predictions.results[0]):
        assert len(thing._repr_html_()) < 20_000
    assert "The 60 largest terms are shown" in model._repr_html_()


def test_users_text_stays_text():
    frame = pd.DataFrame({MARKUP: [MARKUP, "other"] * 50}, index=[MARKUP] * 100)
    labels = pd.Series([MARKUP, "good"] * 40 + ["good", MARKUP] * 10, name=MARKUP)
    model = replace(HONAMClassifier(order=1, favourable="good", random_state=0).fit(frame, labels).model_, id=MARKUP)
    predictions = model.explain(frame[:2].replace("other", "<script>unseen"), ids=[MARKUP, 2], strict=False)
    assert predictions.warnings
    assert predictions.results[0].reasons
    for thing in (model, model.importances(), model.shape(MARKUP), predictions, predictions.results[0]):
        page = parsed(thing)
        assert page.find(".//script") is None
        assert MARKUP in "".join(page.itertext())


@pytest.mark.slow
def test_a_shape_is_a_picture():
    source = parsed(planted_model()[0].shape("x", "y", "flag")).find("img").get("src")
    assert "flag = true" in b64decode(source.removeprefix("data:image/svg+xml;base64,")).decode()


def test_only_a_shapes_display_imports_matplotlib_and_none_imports_pandas():
    model, frame = planted_model()
    model.save("planted.honam")
    program = f"""
import sys, honam
model = honam.load("planted.honam")
predictions, shape = model.predict({frame[1:2].to_dict("records")}), model.shape("x")
for thing in (model, model.importances(), predictions, predictions.results[0]):
    thing._repr_html_()
print(sorted({{"pandas", "matplotlib"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"
