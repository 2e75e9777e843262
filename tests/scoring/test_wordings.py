"""Reasons that are grouped by code, limited, and worded by value."""

from dataclasses import replace

import numpy as np
import pytest

from honam import Model, Predictions, Wording, load
from honam.errors import InputError, LimitError
from honam.schema.json_rows import json_rows
from honam.schema.target import Target
from honam.scoring.wording_table import wording_table
from tests.releases.make import FOLDER, simulate
from tests.support.random_compact import random_compact
from tests.support.wordings import GROUPS, VALUE_REASONS


def wording_by_hand(name, value):
    if name == "n1" and value == -9:
        return "NONE", "No file"
    if name == "n0" and value is None:
        return "NONE", "Not given"
    if name in ("n1", "n2") and value < 0 and value != -8:
        return "LOW", "Negative"
    if name == "n2" and value <= 1:
        return "A", "Middling"
    special = {("colour", "teal"): ("RARE", "Rare"), ("flag", True): ("A", "Flagged")}
    own = {"n0": ("A", "Zero"), "n1": ("A", "One"), "n2": ("A", "Two"), "flag": ("flag", "Flag")}
    return special.get((name, value)) or own.get(name, (name, f"{name} weighed against a favourable outcome"))


@pytest.fixture
def model():
    return random_compact(0, 3, Target("y", "target", threshold=0.0, favourable="high"))[0]


@pytest.fixture
def rows():
    return json_rows(random_compact(0, 3)[1])[0]


def test_one_value_is_given_the_wording_that_scoring_chooses(model, rows):
    worded = model.with_reasons(GROUPS, value_reasons=VALUE_REASONS, max_reasons=6)
    table = wording_table(worded.schema, worded.wordings, worded.reason_rules)
    rows += [row | {"colour": "unseen", "n2": 99} for row in rows]
    for reason in (each for result in worded.explain(rows, strict=False).results for each in result.reasons):
        index = worded.schema.index(reason.feature)
        assert table[index].of_cell(worded.schema.columns[index], reason.value)[:2] == (reason.code, reason.text)


@pytest.mark.parametrize(("count", "least"), [(4, 0), (2, 0), (6, 0.8)])
def test_a_group_is_ranked_by_its_summed_shortfall_and_worded_by_its_worst_member(model, rows, count, least):
    worded = model.with_reasons(GROUPS, value_reasons=VALUE_REASONS, max_reasons=count, min_shortfall=least)
    answer, texts = Model.from_bytes(worded.to_bytes()).explain(rows), set()
    for row, result in zip(rows, answer.results, strict=True):
        groups = {}
        for name, attribution in result.attributions.items():
            code, text = wording_by_hand(name, row[name])
            groups.setdefault(code, []).append((-attribution, name, text))
        ranked = sorted(
            ((sum(each[0] for each in group), code, *max(group)[1:]) for code, group in groups.items()), reverse=True
        )
        expected = [(pytest.approx(size), *rest, row[rest[1]]) for size, *rest in ranked[:count] if size > least]
        assert [(r.shortfall, r.code, r.feature, r.text, r.value) for r in result.reasons] == expected
        texts |= {reason.text for reason in result.reasons}
    assert count != 4 or texts >= {"No file", "Not given", "Negative", "Middling", "Flagged", "One"}
    frame = answer.to_frame()
    assert list(frame)[-1] == f"reason.{count}.text"
    assert Predictions.from_dict(answer.to_dict()).to_frame().equals(frame)


def test_features_with_one_text_and_no_code_are_one_reason(model, rows):
    worded = model.with_reasons(dict.fromkeys(("n1", "n2", "n3"), "Delinquency"))
    given = [[reason.text for reason in result.reasons].count("Delinquency") for result in worded.explain(rows).results]
    assert max(given) == 1
    reasons = [reason for result in worded.explain(rows).results for reason in result.reasons]
    assert {reason.code for reason in reasons if reason.text == "Delinquency"} == {"n1"}


def test_a_wording_that_names_its_feature_comes_before_a_general_one(model, rows):
    general, particular = {"level": -9, "code": 7, "text": "Any"}, {"feature": "n1", "level": -9, "text": "This"}
    for value_reasons, wanted in (([general], ("7", "Any")), ([general, particular], ("n1", "This"))):
        results = model.with_reasons({}, value_reasons=value_reasons).explain(rows).results
        assert {(r.code, r.text) for result in results for r in result.reasons if r.value == -9} == {wanted}


def test_a_missing_value_is_worded_as_missing_by_default(model, rows):
    reasons = [
        reason for result in model.with_reasons({"n0": "Too low"}).explain(rows).results for reason in result.reasons
    ]
    texts = {(reason.value is None, reason.code, reason.text) for reason in reasons if reason.feature == "n0"}
    assert texts == {(True, "n0", "n0 is missing"), (False, "n0", "Too low")}


def test_a_range_is_judged_by_the_value_that_was_sent_not_the_one_it_is_held_at(model, rows):
    worded = model.with_reasons(
        {},
        value_reasons=[{"feature": "n3", "from": 10, "text": "Huge"}, {"feature": "n3", "to": -10, "text": "Huge"}],
        max_reasons=6,
    )
    far = [row | {"n3": value} for row in rows for value in (-10, -9.5, 9.5, 10)]
    reasons = [reason for result in worded.explain(far).results for reason in result.reasons if reason.feature == "n3"]
    assert {(abs(reason.value), reason.text == "Huge") for reason in reasons} == {(10, True), (9.5, False)}


def test_a_mask_drops_its_features_wordings_and_the_same_ones_can_be_given_again(model, rows):
    masked = model.with_reasons(GROUPS, value_reasons=VALUE_REASONS).mask(["n1", "colour"])
    assert b"Rare" not in masked.to_bytes()
    again = masked.with_reasons(GROUPS, value_reasons=VALUE_REASONS[1:])
    assert again.explain(rows) == masked.explain(rows)


def test_release_1s_models_keep_their_reasons_until_they_are_reworded():
    old = load(FOLDER / "1" / "binary.honam")
    old = replace(old, wordings=dict.fromkeys(old.features, Wording("Same", "S")))
    rows = json_rows(simulate(100))[0]
    row = max(rows, key=lambda row: len(old.explain([row]).results[0].reasons))
    for kept in (
        old,
        Model.from_bytes(old.to_bytes()),
        old.mask(["years"]),
        old.with_threshold(0.3),
    ):
        texts = [reason.text for reason in kept.explain([row]).results[0].reasons]
        assert len(texts) > 1
        assert set(texts) == {"Same"}
    assert len(old.with_reasons({}).explain([row]).results[0].reasons) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wordings": {"n0": {"txt": "a"}}}, "Did you mean 'text'"),
        ({"wordings": {"n0": 3}}, "must be a table"),
        ({"wordings": {"n0": "a\0"}}, "NUL"),
        ({"wordings": {"n0": " "}}, "blank"),
        ({"wordings": {"n0": {"code": "A "}}}, "spaces around it"),
        ({"wordings": {"n0": "a", "N0": "b"}}, "worded twice"),
        ({"value_reasons": VALUE_REASONS[:1] * 2}, "Two value reasons are for any feature at -9"),
        ({"wordings": ["n0"]}, "a text for each feature"),
        ({"max_reasons": 0}, "max_reasons"),
        ({"max_reasons": 21}, "max_reasons"),
        ({"min_shortfall": np.nan}, "min_shortfall"),
        ({"value_reasons": {"level": -9}}, r"\[\[value-reasons\]\]"),
        ({"value_reasons": [{"level": -9, "code": "c"}]}, "It needs 'text'"),
        ({"value_reasons": [{"level": -9, "text": "t"}]}, "needs a code"),
        ({"value_reasons": [{"feature": "n0", "text": "t"}]}, "either a level, or a range"),
        ({"value_reasons": [{"feature": "n0", "from": 2, "to": 1, "text": "t"}]}, "range is empty"),
        ({"value_reasons": [{"feature": "n00", "to": 1, "text": "t"}]}, "Value reason 1: .*Did you mean 'n0'"),
        ({"value_reasons": [{"feature": "n0", "level": -9, "text": "t"}]}, "no special code -9"),
        ({"value_reasons": [{"feature": "n1", "from": -9, "to": -8, "text": "t"}]}, "in no range"),
        ({"value_reasons": [{"level": -7, "code": "c", "text": "t"}]}, "No feature has the level -7"),
        ({"value_reasons": [{"feature": "colour", "to": 1, "text": "t"}]}, "takes a level and not a range"),
        ({"value_reasons": [{"feature": "colour", "level": "gren", "text": "t"}]}, "Did you mean 'green'"),
    ],
)
def test_a_wording_that_does_not_fit_is_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        model.with_reasons(**{"wordings": {}} | options)


def test_wordings_have_limits(model):
    for options in ({"wordings": {"n0": "a" * 2001}}, {"value_reasons": VALUE_REASONS * 200}):
        with pytest.raises(LimitError):
            model.with_reasons(**{"wordings": {}} | options)
