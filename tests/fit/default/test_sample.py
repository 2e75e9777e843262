import pytest

from honam import HONAMClassifier
from tests.support.simulations import uniform_frame


@pytest.mark.slow
def test_distillation_does_not_diverge_on_separable_classes():
    _rng, frame = uniform_frame(0, 1200)
    labels = 3 * frame["a"] * frame["c"] > frame[["a", "b"]].max(axis=1)
    summary = HONAMClassifier(2, random_state=0).fit(frame, labels).fit_summary_["compact"]
    assert summary["main_effects_loss"] < 0.7  # about what a constant gives
    assert summary["loss"] < 1.5 * summary["dense_loss"]
