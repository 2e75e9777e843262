import numpy as np
import pytest

from honam import HONAMRegressor, Model
from honam.errors import InputError
from tests.support.random_models import parts_of
from tests.support.simulations import simulated_claims


@pytest.mark.slow
def test_the_poisson_model_recovers_known_claim_rates():
    rng, frame, rates = simulated_claims()
    estimator = HONAMRegressor(loss="poisson", exposure="years", max_size="full", random_state=0)
    model = Model.from_bytes(estimator.fit(frame, rng.poisson(rates * frame["years"])).model_.to_bytes())
    errors = np.abs(estimator.predict(frame.assign(years=1)) / rates - 1)
    assert errors.mean() < 0.04
    assert errors.quantile(0.99) < 0.15
    target = model.explain([{"age": 30, "region": "city", "years": years} for years in (1, 1000)])
    one, many = target.results
    assert target.scale == "log"
    assert target.warnings == []
    assert list(one.attributions) == ["age", "region"]
    assert many.offset == pytest.approx(np.log(1000))
    assert many.prediction == pytest.approx(1000 * one.prediction)
    assert many.score == pytest.approx(parts_of(many).sum())
    for years in (0, -1, None):
        with pytest.raises(InputError, match="exposure must be a positive"):
            model.predict([{"age": 30, "region": "city", "years": years}])
    with pytest.raises(InputError, match="is the offset"):
        model.mask(["years"])


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["gamma", "tweedie"])
def test_gamma_and_tweedie_recover_known_means(loss):
    rng, frame, rates = simulated_claims(8000)
    claims = rng.poisson(4 * rates) if loss == "tweedie" else 4
    amounts = rng.gamma(claims, 250 if loss == "tweedie" else 250 * rates)
    estimator = HONAMRegressor(2, loss=loss, random_state=0).fit(frame[["age", "region"]], amounts)
    assert np.abs(estimator.predict(frame) / (1000 * rates) - 1).mean() < 0.06
