"""A model of the time to death, fitted once."""

from functools import cache

from honam import HONAMSurvival
from honam_training.simulated import simulated_patients

FEATURES = ["age", "stage", "albumin", "sodium", "treated"]


@cache
def mortality_model():
    table = simulated_patients(4000)
    estimator = HONAMSurvival(2, horizon=[1825, 365], favourable=False, threshold=0.3, random_state=0)
    return estimator.fit(table[FEATURES], table[["died", "days"]]).model_


def register_mortality(registry):
    return registry.register(
        "mortality", mortality_model(), holdout=simulated_patients(1500, seed=1), protected=["sex"]
    )
