"""Edits as variants, from Python, the command and HTTP."""

import json
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

from honam import HONAMRegressor, Model
from honam.changes import NO_CHANGE
from honam.display.labels import point_labels
from honam.errors import InputError
from honam.plots import shape_plot
from honam.reports.drift.report import drift
from tests.support.commands import honam, refusal
from tests.support.edits import MODEL, one_curve
from tests.support.http import bearer, error_of
from tests.support.simulations import uniform_frame

ONE_DATABASE = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
CAP = {"op": "cap", "feature": "debt_ratio", "above": 0.3}
FILE = """
[[edits]]
op = "cap"
feature = "debt_ratio"
above = 0.3
"""


def test_an_edit_is_published_once_by_any_front_and_its_dry_run_stores_nothing(stocked, server, client):
    Path("edits.toml").write_text(FILE, encoding="utf-8-sig")
    preview = client.edit("credit", [CAP], dry_run=True)
    printed = honam("edit", "credit", "edits.toml", "--dry-run").out
    assert "takes a reason" in refusal("edit", "credit", "edits.toml")
    assert preview.id is None
    assert len(stocked.models().items) == 1
    assert printed.splitlines()[0].split() == ["debt_ratio", "BEFORE", "AFTER"]

    headers = bearer(stocked.keys.create("reviewer", ["admin"]))
    response = server.post("/models/credit/edit", json={"edits": [CAP], "reason": "Policy"}, headers=headers)
    assert response.status_code == 201
    again = stocked.edit("credit", [dict(reversed(CAP.items()))], reason="Policy")
    assert again.id == "credit@2"
    assert not again.created
    assert json.loads(honam("edit", "credit", "edits.toml", "--reason", "r", "--json").out)["id"] == "credit@2"
    assert again.report == preview.report
    assert stocked.compare("credit@1", "credit@2") == preview.report | {"terms": ANY}
    assert again.report["flipped"]["rows"] > 0
    assert stocked.load("credit").id == "credit@1"

    curves = {change.feature: change for change in preview.curves}
    assert curves["debt_ratio"].before == stocked.load("credit@1").shape("debt_ratio")
    assert curves["debt_ratio"].after.contributions == stocked.load("credit@2").shape("debt_ratio").contributions
    assert "has_guarantor" not in curves

    event = stocked.history("credit").items[0]
    assert (event.action, event.actor, event.reason) == ("edited", "reviewer", "Policy")
    assert event.details == {"edits": [CAP], "descriptions": ["Capped debt_ratio above 0.3"]}
    assert "Capped debt_ratio above 0.3" in honam("models", "history", "credit").out


def test_decisions_before_and_after_an_edit_each_replay_on_their_own_version(stocked, client, applicant):
    before = client.explain("credit", [applicant]).results[0]
    client.promote(client.edit("credit", [CAP, {"op": "band", "count": 5}], reason="Policy").id, reason="Approved")
    after = client.explain("credit", [applicant]).results[0]
    assert after.score < before.score - 0.1
    for result, version in ((before, "credit@1"), (after, "credit@2")):
        assert stocked.audit_record(result.audit_id).model == version
        replay = stocked.replay(result.audit_id)
        assert replay.matches
        assert replay.result["score"] == result.score
    assert stocked.replay(before.audit_id, against="credit@2").result["score"] == after.score


@ONE_DATABASE
def test_references_are_measured_again_and_intervals_follow_their_curves(api, credit_model, credit_holdout):
    api.register("credit", credit_model, holdout=credit_holdout)
    edited = api.load(api.edit("credit", [CAP], reason="r").id)
    measured = edited.with_population(credit_holdout.rows).population
    np.testing.assert_allclose(edited.population.reference_all, measured.reference_all)
    np.testing.assert_allclose(edited.population.reference_cutoff, measured.reference_cutoff)
    np.testing.assert_allclose(edited.population.score_edges, measured.score_edges)
    assert edited.shape("debt_ratio").interval is None
    assert edited.mask(["sex"]).shape("debt_ratio").interval is None
    old, new = credit_model.shape("housing"), edited.shape("housing")
    assert np.abs(np.subtract(new.contributions, old.contributions)).max() > 0.01
    np.testing.assert_allclose(
        np.transpose(new.interval) - new.contributions, np.transpose(old.interval) - old.contributions, atol=1e-12
    )


@ONE_DATABASE
def test_edits_that_change_nothing_say_so(api):
    api.register("random", MODEL)
    banded = api.edit("random", [{"op": "band", "count": 3}], reason="r")
    assert NO_CHANGE not in banded.report["notes"]
    assert NO_CHANGE in api.edit(banded.id, [{"op": "band", "count": 2}], dry_run=True).report["notes"]


@ONE_DATABASE
def test_the_command_lists_the_knot_that_moved_the_most(registry):
    registry.register("dip", one_curve(np.arange(61), lambda x: x - 30.0 * (x == 14)))
    Path("edits.toml").write_bytes(b'[[edits]]\r\nop = "monotone"\r\nfeature = "x"\r\ndirection = "increasing"\r\n')
    lines = honam("edit", "dip", "edits.toml", "--dry-run").out.splitlines()
    assert [line.split()[0] for line in lines[1:5]] == ["0", "10", "14", "20"]


def test_the_training_rows_show_no_drift_from_an_edited_model(credit_model, credit):
    edited = credit_model.edit([{"op": "band", "count": 8}])
    assert edited.population.row_counts.sum() == pytest.approx(credit_model.population.row_counts.sum())
    report = drift(edited, credit[:4000].to_dict("records"))
    assert max(feature.psi for feature in report.features) < 0.001


@pytest.mark.slow
@ONE_DATABASE
def test_the_card_tells_of_edits_and_drops_what_training_measured(registry, credit):
    credit[:2000].rename(columns={"debt_ratio": "<b>debt</b>"}).to_csv("credit.csv", index=False)
    honam("train", "credit.csv", "--target", "outcome", "--name", "credit", "--order", "2")
    registry.edit("credit", [{**CAP, "feature": "<b>debt</b>"}], reason="Policy <7>", actor="Risk")
    registry.mask("credit@2", ["age"], reason="r")
    assert "Out-of-fold" in registry.card("credit@1")
    card = registry.card("credit@3")
    assert "Out-of-fold" not in card
    assert "Capped &lt;b&gt;debt&lt;/b&gt; above 0.3" in card
    assert "Policy &lt;7&gt;" in card
    assert "<b>debt" not in card


def test_training_records_its_monotone_constraints():
    _, frame = uniform_frame(0, 200, ["a", "b"])
    estimator = HONAMRegressor(order=1, monotone={"b": "decreasing"}, random_state=0)
    model = Model.from_bytes(estimator.fit(frame, frame["a"] - frame["b"]).model_.to_bytes())
    with pytest.raises(InputError, match="decreasing in 'b'"):
        model.edit([{"op": "shift", "feature": "b", "from": 0.1, "value": 1}])


@ONE_DATABASE
def test_a_bad_edit_gets_the_same_refusal_everywhere(stocked, server, client):
    bad = {**CAP, "feature": "housing"}
    assert error_of(server.post("/models/credit/edit", json={"edits": [bad], "reason": "r"})) == (422, "invalid_edit")
    # JSON would carry NaN as null, which is an open end.
    for edit, cause in ((bad, "is not a number"), ({**CAP, "below": np.nan}, "'below' must be finite")):
        for front in (stocked, client):
            with pytest.raises(InputError, match=cause):
                front.edit("credit", [edit], reason="r")
    files = {b"[[edits]": "is not TOML", b"\xff": "UTF-8", b"[[edit]]": "It has ['edit']", b"[edits]": "double"}
    for content, cause in files.items():
        Path("edits.toml").write_bytes(content)
        assert cause in refusal("edit", "credit", "edits.toml", "--dry-run")
    assert len(stocked.models().items) == 1


@pytest.mark.slow
def test_jumps_are_drawn_and_labelled():
    one_point = {"op": "set", "feature": "n2", "from": 0.2, "to": 0.2, "value": 1}
    model = MODEL.edit([{"op": "band", "feature": "n2", "edges": [0]}, one_point])
    for features in (["n2"], ["n2", "n3"], ["n1", "n2", "flag"]):
        shape_plot(model.shape(*features)).savefig("shape.png", dpi=30)
    assert point_labels(model.shape("n2", "n3").axes[0]) == ["-2.5", "<0", "0", "<0.2", "0.2", ">0.2", "2.5"]
