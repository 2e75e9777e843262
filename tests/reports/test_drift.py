import numpy as np
import pytest

from honam.reports.drift import drift
from honam_training.simulated import simulated_credit


def test_drift_finds_what_moved_and_nothing_else(credit_model):
    fresh = simulated_credit(3000, seed=1)
    calm = drift(credit_model, fresh.to_dict("records"))
    assert max(calm.score_psi, calm.features[0].psi) < 0.02
    moved = fresh.assign(income=fresh["income"] * 0.6, housing=fresh["housing"].mask(fresh.index % 5 == 0, "boat"))
    moved.loc[::10, "age"] = np.nan
    report = drift(credit_model, moved.to_dict("records"))
    found = {feature.feature: feature for feature in report.features}
    assert {name for name, feature in found.items() if feature.shift != "stable"} == {"income", "housing", "age"}
    assert found["housing"].unseen_rate == 0.2
    assert found["age"].gap_rate == 0.1
    assert found["age"].training_gap_rate == 0
    assert report.score_shift != "stable"
    edges = np.quantile(simulated_credit(6000)["income"][:4000], np.arange(1, 10) / 10)
    shares = np.bincount(np.searchsorted(edges, moved["income"])) / len(moved)
    assert found["income"].psi == pytest.approx(((shares - 0.1) * np.log(shares / 0.1)).sum(), rel=0.05)
