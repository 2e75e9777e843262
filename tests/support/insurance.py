"""A frequency and a severity, fitted once."""

from functools import cache

from honam import HONAMRegressor
from honam_training.simulated import simulated_policies

FEATURES = ["driver_age", "power", "car_age", "area"]


@cache
def frequency_and_severity():
    book = simulated_policies(12_000)
    claimed = book[book["claims"] > 0]
    frequency = HONAMRegressor(
        2, loss="poisson", exposure="years", interactions=[("driver_age", "power")], random_state=0
    )
    severity = HONAMRegressor(2, loss="gamma", interactions=[("car_age", "area")], random_state=0)
    frequency.fit(book[[*FEATURES, "years"]], book["claims"])
    severity.fit(claimed[FEATURES], claimed["mean_claim"], claimed["claims"])
    return frequency.model_, severity.model_


def register_parts(registry, **options):
    for name, model in zip(("frequency", "severity"), frequency_and_severity(), strict=True):
        registry.register(name, model, **options)


def register_premium(registry, name="premium"):
    rows = simulated_policies(6000, seed=1)
    return registry.combine(
        "frequency", "severity", name=name, target="cost", holdout=rows, keep=["current_premium", "broker"]
    )
