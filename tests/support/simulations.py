"""Small simulated tables with a known answer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from honam.fit.epochs import Trainer
from honam.fit.paper.recipe import build_network
from honam.fit.prepare import make_problem
from honam.fit.settings import FitSettings
from honam.schema.infer import infer_columns
from honam.schema.inputs import Schema
from tests.support.random_models import REGRESSION, random_frame


def uniform_frame(seed, rows, names="abc"):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.uniform(-1, 1, (rows, len(names))), columns=[*names])


def simulated_claims(rows=20_000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "region": rng.choice(["city", "town", "rural"], rows),
            "years": rng.uniform(0.1, 3, rows),
        }
    )
    rates = (
        0.3 * frame["region"].map({"city": 2.0, "town": 1.0, "rural": 0.5}) * (1 + 2 * np.exp((18 - frame["age"]) / 10))
    )
    return rng, frame, rates


def small_problem(loss=None):
    rng = np.random.default_rng(0)
    frame = random_frame(rng, rows=300)
    problem = make_problem(Schema(infer_columns(frame, 16)), frame, REGRESSION, (frame["n1"] * frame["n2"]).to_numpy())
    if loss is None:
        return problem
    outputs = 3 if loss.link.task == "multiclass" else 1
    outcomes, weights, offsets = (
        rng.integers(0, max(2, outputs), 300),
        rng.uniform(0.5, 1.5, 300),
        rng.normal(0, 0.2, 300),
    )
    return replace(
        problem, outcomes=outcomes.astype(float), weights=weights, offsets=offsets, loss=loss, outputs=outputs
    )


def paper_network(problem, **options):
    """An untrained network, with output weights large enough that every layer affects the score."""
    settings, trainer = FitSettings(recipe="paper", **options), Trainer(problem, 0, "cpu")
    network = build_network(problem, settings, trainer.generator)
    network.weights.data *= 1000
    return settings, trainer, network


LOAN_FORMULAS = {"payment_share": "payment / income", "months_on_file": "months_between(opened, applied)"}
GRADES = ["A", "B", "C", "D"]


def simulated_loans(rows, seed=0):
    """The risk rises with the payment's share of income and with the grade, and falls with the months on file."""
    rng = np.random.default_rng(seed)
    applied = np.datetime64("2024-01-01") + rng.integers(0, 700, rows)
    days, grade = rng.integers(30, 3600, rows), rng.integers(0, len(GRADES), rows)
    income, payment = rng.lognormal(8, 0.4, rows).round(), rng.uniform(200, 1500, rows).round()
    log_odds = 7 * np.minimum(payment / income, 0.8) - days / 1500 + 0.6 * grade - 2.2
    return pd.DataFrame(
        {
            "income": income,
            "payment": payment,
            "grade": np.take(GRADES, grade),
            "opened": (applied - days).astype(str),
            "applied": applied.astype(str),
            "outcome": np.where(rng.logistic(size=rows) < log_odds, "default", "repaid"),
        }
    )
