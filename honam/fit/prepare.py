"""Turns a data frame and its outcomes into a `Problem`."""

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.fit.losses import LOGISTIC, SOFTMAX, SQUARED, Loss
from honam.fit.problem import Problem
from honam.schema.columns import Schema
from honam.schema.encoder import Encoder
from honam.schema.target import Target


def make_problem(schema: Schema, frame: pd.DataFrame, target: Target, outcomes: Floats) -> Problem:
    """`outcomes` is [rows]: numbers for a regression, or else indices into the target's classes."""
    encoded = Encoder(schema).encode(frame[list(schema.inputs)])
    weights = np.ones(len(frame))
    if target.classes:
        loss = Loss(LOGISTIC if target.task == "binary" else SOFTMAX)
        return Problem(schema, encoded.positions, outcomes, weights, encoded.offsets, loss, target.outputs)
    shift, scale = float(outcomes.mean()), float(outcomes.std()) or 1.0
    return Problem(
        schema, encoded.positions, (outcomes - shift) / scale, weights, encoded.offsets, Loss(SQUARED), 1, shift, scale
    )
