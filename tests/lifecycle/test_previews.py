"""What a variant's preview says, against the models' own scores."""

import json
from pathlib import Path

import numpy as np
import pytest

from honam.changes import ADMITS_MORE, NO_CHANGE, Mask
from honam.errors import InputError
from tests.support.commands import honam
from tests.support.http import bearer

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
CAP = {"op": "cap", "feature": "debt_ratio", "above": 0.3}


def codes(result):
    return [warning.code for warning in result.warnings]


def rates_of(side):
    (column,) = side["fairness"]["columns"]
    return {group["group"]: group["favourable_rate"] for group in column["groups"]}


def test_a_mask_is_previewed_and_published_with_its_own_threshold(stocked_api, credit_model, credit_holdout):
    api, rows = stocked_api, credit_holdout.rows
    chances = 1 / (1 + np.exp(-credit_model.mask(["sex"]).scores(rows)[:, 0]))
    preview = api.mask("credit", ["sex"], threshold=0.3, dry_run=True)
    assert preview.report["after"]["approval_rate"] == pytest.approx((chances < 0.3).mean())

    variant = api.mask("credit", ["sex"], threshold=0.3, reason="r")
    assert variant.report == preview.report
    assert ((api.load(variant.id).predict(rows).to_frame()["prediction"] == "repaid") == (chances < 0.3)).all()
    words = ["Masked sex", "Set the threshold to 0.3"]
    assert api.history("credit").items[0].descriptions == api.summary(variant.id).changes[-1].descriptions == words

    plain = api.mask("credit", ["sex"], reason="r")
    assert plain.id != variant.id
    assert api.mask("credit", ["sex"], threshold=0.5, reason="The parent's own").id == plain.id
    api.promote(variant.id, reason="r")
    assert codes(api.preview_promotion(plain.id)) == ["threshold_lost"]
    with pytest.raises(InputError, match="between 0 and 1"):
        api.mask("credit@1", ["sex"], threshold=2, dry_run=True)


def test_a_mask_with_no_threshold_is_stored_as_it_always_was(database_url, credit_model):
    assert Mask(features=["sex"]).apply(credit_model, None).stored == {"features": ["sex"], "method": "mean"}


@pytest.mark.slow
def test_any_preview_compares_groups_by_the_chosen_column(stocked, server, client, credit_model, credit_holdout):
    rows, options = credit_holdout.rows, {"protected": ["housing"], "dry_run": True}
    previews = [
        (client.mask("credit", ["housing"], **options), credit_model.mask(["housing"])),
        (client.edit("credit", [CAP], **options), credit_model.edit([CAP])),
        (client.set_threshold("credit", 0.3, **options), credit_model.with_threshold(0.3)),
        (client.reword("credit", {"age": "Your age"}, **options), credit_model),
    ]
    for preview, variant in previews:
        for side, model in (("before", credit_model), ("after", variant)):
            favoured = model.predict(rows).to_frame()["prediction"] == "repaid"
            expected = favoured.groupby(rows["housing"].to_numpy()).mean().to_dict()
            assert rates_of(preview.report[side]) == pytest.approx(expected)
    printed = honam("mask", "credit", "--features", "housing", "--protected", "housing", "--dry-run", "--json")
    assert json.loads(printed.out)["report"] == previews[0][0].report
    with pytest.raises(InputError, match="hosing"):
        client.mask("credit", ["sex"], protected=["hosing"], dry_run=True)

    body = {"features": ["housing"], "protected": ["housing"], "reason": "r"}
    response = server.post(
        "/models/credit/mask", json=body, headers=bearer(stocked.keys.create("a", ["develop", "reports"]))
    )
    assert response.json()["report"] == previews[0][0].report
    plain = stocked.mask("credit", ["housing"], reason="r")
    assert (plain.id, plain.created) == (response.json()["id"], False)
    assert stocked.describe(plain.id).derivation["report"] == plain.report


@pytest.mark.slow
def test_a_preview_warns_of_just_what_promoting_the_variant_would_undo(stocked_api):
    api = stocked_api
    edited = api.edit(api.mask("credit", ["sex"], reason="r").id, [CAP], reason="r")
    api.promote(api.set_threshold(edited.id, 0.3, reason="r").id, reason="r")
    for publish, expected in [
        (lambda **how: api.set_threshold("credit@1", 0.17, **how), ["masked_features_return", "edits_lost"]),
        (lambda **how: api.mask("credit@1", ["sex"], threshold=0.17, **how), ["edits_lost"]),
        (lambda **how: api.edit("credit@1", [CAP], **how), ["masked_features_return", "threshold_lost"]),
        (lambda **how: api.reword("credit", {"age": "Your age"}, **how), []),
    ]:
        preview = publish(dry_run=True)
        assert (codes(preview), preview.existing) == (expected, None)
        variant = publish(reason="r")
        promoted = api.preview_promotion(variant.id).warnings
        said = [each.message.replace("the new version", variant.id) for each in preview.warnings]
        assert said == [each.message for each in promoted]
        again = publish(dry_run=True)
        assert (again.id, again.existing, again.warnings) == (None, variant.id, promoted)

    printed = honam("threshold", "credit@1", "--to", 0.17, "--dry-run")
    assert "exists already, as credit@5" in printed.out
    assert "(edits_lost)" in printed.err


@pytest.mark.slow
def test_an_edit_that_moves_no_score_is_said_to_change_nothing(stocked, credit_holdout):
    monotone = {"op": "monotone", "feature": "debt_ratio", "direction": "increasing"}
    parent, rows = stocked.edit("credit", [monotone], reason="r").id, credit_holdout.rows
    shift = {"op": "shift", "feature": "debt_ratio", "from": 0.31234, "to": 0.312341, "value": 0.5}
    far_cap = {"op": "cap", "feature": "age", "above": 500}
    for edits in ([monotone], [monotone | {"from": 0.2345}], [far_cap], [shift, shift | {"value": -0.5}]):
        preview = stocked.edit(parent, edits, dry_run=True)
        assert stocked.load(parent).edit(edits).scores(rows) == pytest.approx(stocked.load(parent).scores(rows))
        assert (preview.changes_nothing, preview.curves, preview.interactions) == (True, [], [])
        assert NO_CHANGE in preview.report["notes"]
        assert (ADMITS_MORE in preview.report["notes"]) == (edits == [far_cap])

    unseen = stocked.edit(parent, [shift], dry_run=True)
    assert unseen.largest_change < 1e-9  # no held-out row is in that range, but a caller's can be
    others = [
        stocked.edit(parent, [{"op": "calibrate", "mean": 0.2}], dry_run=True),
        stocked.edit(parent, [{"op": "group", "feature": "housing", "levels": ["rent", "own"]}], dry_run=True),
        stocked.set_threshold(parent, 0.3, dry_run=True),
        stocked.reword(parent, {"age": "Your age"}, dry_run=True),
    ]
    assert not any(each.changes_nothing for each in [unseen, *others])
    Path("edits.toml").write_text('[[edits]]\nop = "cap"\nfeature = "age"\nabove = 500\n')
    assert f"same score as {parent}" in honam("edit", parent, "edits.toml", "--dry-run").out
