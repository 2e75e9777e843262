from dataclasses import replace

import pytest

from honam import Model, load
from honam.display.formats import amount
from honam.errors import InputError
from honam.records.description import summarise
from honam.schema.target import Target
from tests.releases.make import FOLDER
from tests.support.random_compact import random_compact


@pytest.fixture(scope="module")
def model():
    return random_compact(0, 2, Target("y", "log-odds", (False, True), threshold=0.5, favourable=False))[0]


def test_labels_are_stored_under_the_models_spellings_and_added_to(model):
    first = {
        "outcomes": {True: "Declined"},
        "features": {" N0": "Zero", "n1": "Old"},
        "codes": {"-9.0": "No file"},
        "values": {"Colour": {"RED": "Red", "Teal": "Teal"}, "flag": {1: "Flagged"}, "n0": {None: "Never", 2.0: "Two"}},
    }
    second = {"target": "Risk", "features": {"n1": "One"}, "values": {"colour": {"blue": "Blue"}}}
    labelled = Model.from_bytes(model.with_labels(first).with_labels(second).to_bytes())
    assert summarise(labelled)["reason_settings"]["labels"] == {
        "target": "Risk",
        "outcomes": {"true": "Declined"},
        "features": {"n0": "Zero", "n1": "One"},
        "codes": {"-9": "No file"},
        "values": {
            "colour": {"red": "Red", "teal": "Teal", "blue": "Blue"},
            "flag": {"true": "Flagged"},
            "n0": {"missing": "Never", "2": "Two"},
        },
    }
    assert labelled.mask(["n0"]).with_labels(first).labels.features == {"n0": "Zero", "n1": "Old"}


def test_a_model_with_no_labels_keeps_its_bytes(model):
    path = FOLDER / "2" / "binary.honam"
    assert load(path).with_labels({}).to_bytes() == path.read_bytes()
    assert "labels" not in summarise(model.with_labels({"values": {"n0": {}}}))["reason_settings"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"feature": {}}, "Did you mean 'features'"),
        ({"features": {"n00": "a"}}, "The labels: There is no feature 'n00'. Did you mean 'n0'"),
        ({"features": {"n0": " "}}, "The label of n0: Its text is blank"),
        ({"features": {"n0": 3}}, "Each entry of 'features' must be text"),
        ({"codes": {-7: "a"}}, "No feature has the special code '-7'"),
        ({"codes": {"none": "a"}}, "No feature has the special code 'none'"),
        ({"values": {"n0": {"low": "a"}}}, "'n0' has no such value"),
        ({"values": {"flag": {"2": "a"}}}, "'flag' has no such value"),
        ({"outcomes": {"high": "a"}}, "There is no class 'high'"),
        ("Income", "must be a table"),
    ],
)
def test_a_label_that_fits_nothing_is_refused(model, labels, message):
    with pytest.raises(InputError, match=message):
        model.with_labels(labels)


def test_a_regressions_outcomes_are_the_sides_of_its_threshold(model):
    regression = replace(model, target=Target("y", "target", threshold=0.0))
    assert regression.with_labels({"outcomes": {"High": "Referred"}}).labels.outcomes == {"high": "Referred"}


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (25800.0, None, "25,800"),
        (-0.0, None, "0"),
        (0.1 + 0.2, None, "0.3"),
        (1 / 3, None, "0.333333"),
        (1234567.891, None, "1,234,567.89"),
        (2e-7, None, "0.0000002"),
        (10**17 + 1, None, "100,000,000,000,000,001"),
        (-1250.5, "$", "-$1,250.50"),
        (7.5, "%", "7.5%"),
    ],
)
def test_an_amount_is_written_as_a_person_writes_it(value, unit, text):
    assert amount(value, unit) == text
