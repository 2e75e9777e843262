"""Untrained models over the schema that training would infer from a table, before its knots are rounded."""

import numpy as np

from honam.fit.dense_export import dense_function
from honam.fit.fitting import prepare_problem
from honam.fit.settings import FitSettings
from honam.fit.sklearn_inputs import read_features
from honam.model.model import Model
from honam.schema.target import Target


def model_of(table, **options):
    """Each table row has an effect of its own, so that equal scores mean equal readings."""
    frame, _ = read_features(table)
    rng, target = np.random.default_rng(0), Target("y", "target", favourable="high")
    settings = FitSettings(**(options if options.keys() & {"recipe", "model"} else options | {"max_size": "full"}))
    problem = prepare_problem(frame, rng.normal(size=len(frame)), target, settings)
    function = dense_function(problem, rng.normal(size=(problem.schema.starts[-1], 4)), rng.normal(size=(1, 2, 4)))
    return Model.from_bytes(Model(function, target, problem.density).to_bytes())


def codes_of(predictions):
    return [(warning.row, warning.code) for warning in predictions.warnings]
