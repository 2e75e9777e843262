"""Untrained models with random tables, and brute-force answers to check them against."""

from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
import torch

from honam.fit import nit
from honam.fit.dense_export import dense_function
from honam.fit.prepare import make_problem
from honam.fit.settings import FitSettings
from honam.model.model import Model
from honam.nn.gates import Gates
from honam.schema.infer import infer_columns
from honam.schema.inputs import Schema
from honam.schema.target import Target

REGRESSION = Target("y", "target")
THREE_CLASSES = Target("y", "logit", ("a", "b", "c"))


def random_frame(rng, rows=40, numbers=4):
    frame = pd.DataFrame(rng.normal(size=(rows, numbers)), columns=[f"n{index}" for index in range(numbers)])
    frame.loc[::7, "n0"] = np.nan
    return frame.assign(colour=rng.choice(["red", "green", "blue"], rows), flag=rng.random(rows) < 0.4)


def random_model(seed, order, target=REGRESSION, numbers=4, channels=19):
    """Its tables are far from centred, as the paper's are."""
    rng = np.random.default_rng(seed)
    frame = random_frame(rng, numbers=numbers)
    schema = Schema(infer_columns(frame, max_knots=6))
    problem = make_problem(schema, frame, target, rng.integers(0, 3, len(frame)).astype(float))
    table = rng.normal(0.4, 0.7, (schema.starts[-1], channels))
    weights = rng.normal(size=(target.outputs, order + 1, channels))
    weights[:, 2:, :2] = 0
    return Model(dense_function(problem, table, weights), target, problem.density), frame


def random_nit(order, gates="blocks", target=REGRESSION):
    rng = np.random.default_rng(order)
    frame = random_frame(rng, numbers=3)
    problem = make_problem(Schema(infer_columns(frame, 3)), frame, target, rng.integers(0, 3, len(frame)).astype(float))
    settings = FitSettings("nit", order=order, gates=gates, blocks=4, widths=(12, 9))
    network = nit.build_network(problem, settings, torch.Generator().manual_seed(order))
    for module in network.modules():
        if isinstance(module, Gates):
            module.logits.data = torch.tensor(rng.normal(-1.5, 3, module.logits.shape), dtype=torch.float32)
    network.freeze(order)
    return Model(nit.export_nit(problem, network), target, problem.density), frame, network, problem


def vectors_of(model, frame):
    """[rows, features, channels]"""
    positions, table = model.scorer.encoder.encode(frame).positions, model.function.vectors.astype(float)
    return np.stack([np.interp(positions, np.arange(len(table)), channel) for channel in table.T], axis=-1)


def subsets(items, largest=None):
    return [group for size in range((largest or len(items)) + 1) for group in combinations(items, size)]


def enumerated_score(model, vectors, output=0):
    """[features, channels] to the score, one term at a time."""
    weights = model.function.weights[output]
    return sum(weights[len(s)] @ vectors[list(s)].prod(axis=0) for s in subsets(range(len(vectors)), model.order))


def coalition_values(model, frame, row, output=0):
    """The mean score with some features held at the row's values and the rest drawn, each alone, from the frame."""
    vectors = vectors_of(model, frame)
    features, means = range(vectors.shape[1]), vectors.mean(axis=0)
    return {
        held: enumerated_score(model, np.where(np.isin(features, held)[:, None], vectors[row], means), output)
        for held in subsets(features)
    }


def anova_term(values, members):
    return sum((-1) ** (len(members) - len(part)) * values[part] for part in subsets(members))


def shapley_value(values, feature):
    count = max(map(len, values))
    return sum(
        (values[tuple(sorted((*held, feature)))] - values[held])
        * factorial(len(held))
        * factorial(count - len(held) - 1)
        for held in values
        if feature not in held
    ) / factorial(count)


def parts_of(result):
    interactions = [term.contribution for term in result.interactions]
    return np.array([result.baseline, result.offset, *result.features.values(), *interactions, result.remainder])
