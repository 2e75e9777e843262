from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_ratio

from honam.errors import InputError
from honam.reports.choosing.thresholds import Splits
from honam.schema.target import Target

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@sqlite_only
@pytest.mark.parametrize("favourable", ["repaid", "default"])
def test_each_row_is_what_its_threshold_really_does(stocked, credit_model, credit, favourable):
    rows, table = credit[4000:], stocked.cutoffs("credit", favourable=favourable).cutoffs
    assert len(table) >= 98
    assert [cutoff.threshold for cutoff in table if cutoff.is_current] == [0.5]
    for cutoff in table[5::12]:
        predictions = credit_model.with_threshold(cutoff.threshold).predict(rows, contributions=False).to_frame()
        approved = predictions["prediction"] == favourable
        assert cutoff.approval_rate == pytest.approx(approved.mean())
        assert cutoff.bad_rate == pytest.approx((rows["outcome"][approved] != favourable).mean())
        ratio = demographic_parity_ratio(approved, approved, sensitive_features=rows["sex"])
        assert min(group.ratio for group in cutoff.groups["sex"]) == pytest.approx(ratio)


@sqlite_only
def test_no_two_rows_differ_by_under_five_people(stocked, credit):
    approved = [cutoff.approved for cutoff in stocked.cutoffs("credit", data=credit[:90]).cutoffs]
    assert min(high - low for low, high in pairwise([0, *approved, 90])) >= 5


@sqlite_only
def test_a_threshold_can_be_set_by_its_approval_rate(stocked, credit_model):
    variant = stocked.set_approval_rate("credit", 0.7, reason="Policy")
    assert variant.report["after"]["approval_rate"] == 0.7
    assert stocked.load(variant.id).target.threshold == variant.report["after"]["threshold"] < 0.5
    with pytest.raises(InputError, match=r"such as 0\.7; got 70"):
        stocked.set_approval_rate("credit", 70, dry_run=True)

    stocked.register(
        "plain",
        replace(credit_model, target=replace(credit_model.target, favourable=None)),
        holdout=stocked.holdout("credit"),
    )
    for refused in (lambda: stocked.set_approval_rate("plain", 0.7, dry_run=True), lambda: stocked.cutoffs("plain")):
        with pytest.raises(InputError, match="whether 'repaid' or 'default' is favourable"):
            refused()
    preview = stocked.set_threshold("plain", variant.report["after"]["threshold"], dry_run=True).report["after"]
    assert (preview["approval_rate"], preview["positive_rate"]) == (None, 0.3)


@sqlite_only
def test_ties_that_keep_a_rate_out_of_reach_are_said(stocked, credit_model):
    few = stocked.mask("credit", [name for name in credit_model.features if name != "housing"], reason="Ties")
    note = stocked.set_approval_rate(few.id, 0.9, dry_run=True).report["notes"][-1]
    assert "No threshold gives a favourable rate of 90.0%" in note


@pytest.mark.parametrize("scale", [1e-12, 1, 1e15])
def test_a_threshold_is_short_and_strictly_between_two_predictions(scale):
    amounts = np.sort(np.random.default_rng(0).normal(size=200)) * scale
    splits = Splits(Target("y", "target", favourable="low"), amounts[:, None], np.ones(200))
    thresholds = np.array([splits.threshold(split) for split in range(199)])
    assert ((amounts[:-1] < thresholds) & (thresholds < amounts[1:])).all()
    assert all(float(f"{threshold:.7g}") == threshold for threshold in thresholds)


@sqlite_only
def test_no_bad_rate_is_given_far_past_the_last_outcome(stocked, credit_model, credit):
    rows = credit[4000:]
    scores = credit_model.scores(rows)[:, 0]
    booked = rows.assign(outcome=rows["outcome"].where(scores < np.median(scores)))
    whole, partial = stocked.cutoffs("credit").cutoffs, stocked.cutoffs("credit", data=booked)
    for truth, cutoff in zip(whole, partial.cutoffs, strict=True):
        assert cutoff.outcome_share == pytest.approx(min(1, 0.5 / cutoff.approval_rate), abs=0.002)
        if cutoff.approval_rate < 0.495:
            assert cutoff.bad_rate == truth.bad_rate
        elif cutoff.approval_rate > 0.55:
            assert cutoff.bad_rate is None
    assert "Some rows have no outcome" in partial.notes[-1]

    at_random = rows.assign(outcome=rows["outcome"].where(rows.index % 3 == 0))
    assert None not in [cutoff.bad_rate for cutoff in stocked.cutoffs("credit", data=at_random).cutoffs[2:-3]]
