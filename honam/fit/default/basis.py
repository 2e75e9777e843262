"""The fixed hidden layer of each feature's network: hat functions over its rank, at resolutions 1, 2, 4 and so on."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from honam.arrays import Floats, Ints
from honam.schema.columns import Column
from honam.schema.inputs import Schema

LINE_HEIGHT = 0.15  # of the unit that is linear in the value itself, for each standard deviation
STEP_HEIGHT = 2.0
MAX_RAMP_RESOLUTION = 32  # a ramp is non-zero over half of the knots, so finer ones cost much and add little
MANY_LEVELS, MIN_INTERACTING_ROWS = 256, 50


class BasisConfig(NamedTuple):
    """Resolution and decay of the hat basis."""

    max_resolution: int
    decay: float
    """A hat at resolution L is L^−decay high."""
    interaction_decay: float
    """The same, in the channels that interact."""


class Basis(NamedTuple):
    """The basis functions (units) of all features, evaluated at every table row."""

    pointers: Ints
    """With `units` and `heights`, the [table rows, units] matrix in CSR form."""
    units: Ints
    heights: Floats
    means: Floats
    """[units]: each one's mean over the training rows."""
    row_starts: Ints
    """[features + 1]"""
    unit_starts: Ints
    """[features + 1]"""
    lower_bounds: Floats
    """[units]: 0 where a coefficient must not be negative, or else −∞."""
    interacts: Floats
    """[units]: each one's height in the interacting channels, relative to `heights`; 0 keeps it out of them."""


def make_basis(
    schema: Schema,
    density: Floats,
    config: BasisConfig,
    monotone: Mapping[int, int],
    isolated: Collection[int],
    rows: float = np.inf,
    step_levels: Sequence[Ints] = (),
) -> Basis:
    """Build the basis.

    Args:
        schema: The features and their knots.
        density: [table rows], the share of the training rows at each.
        config: The hats' resolution and decay.
        monotone: 1 or −1 by feature. These get ramps with non-negative coefficients instead of hats.
        isolated: The features that take no part in interactions.
        rows: The number of training rows, which decides whether a category is too rare to interact.
        step_levels: For each feature, as `Problem.step_levels`. Each step gets a unit of its own.
    """
    blocks = []
    lower_bounds: list[float] = []
    interacts: list[float] = []
    for feature, column in enumerate(schema.columns):
        shares = density[schema.rows_of(feature)]
        tops = step_levels[feature][:, 1].tolist() if step_levels else []
        levels, resolutions = _level_units(column, shares[: column.levels], config, monotone.get(feature, 0), tops)
        others = np.eye(column.size - column.levels)
        block = sparse.block_diag([levels, sparse.csr_array(others[:, :-1])], format="csr")
        blocks.append(block)
        bounded = levels.shape[1] if feature in monotone else 0
        lower_bounds += [0.0] * bounded + [-np.inf] * (block.shape[1] - bounded)
        relative = np.append(resolutions, np.ones(len(others) - 1)) ** (config.decay - config.interaction_decay)
        if not column.type.is_ordered and column.levels > MANY_LEVELS:
            # Thousands of rare categories would fit noise in every channel, and drown the other features' interactions.
            relative[: column.levels] *= rows * shares[: column.levels] >= MIN_INTERACTING_ROWS
        interacts += [0.0] * len(relative) if feature in isolated else relative.tolist()
    matrix = sparse.block_diag(blocks, format="csr").astype(np.float32)
    return Basis(
        pointers=matrix.indptr.astype(np.int32),
        units=matrix.indices.astype(np.int32),
        heights=matrix.data,
        means=(matrix.T @ density).astype(np.float32),
        row_starts=schema.starts,
        unit_starts=np.cumsum([0] + [block.shape[1] for block in blocks]),
        lower_bounds=np.array(lower_bounds, np.float32),
        interacts=np.array(interacts, np.float32),
    )


def _level_units(
    column: Column, shares: Floats, config: BasisConfig, direction: int, step_tops: Sequence[int]
) -> tuple[sparse.csr_array, Floats]:
    """[levels, units], and each unit's resolution."""
    if not column.type.is_ordered or (column.levels <= 2 and not direction):
        return sparse.eye_array(column.levels, format="csr"), np.ones(column.levels)
    if column.levels == 1:
        return sparse.csr_array((1, 0)), np.ones(0)
    shares = (shares + 1e-12) / (shares + 1e-12).sum()
    # Half by rank and half by knot, so that rare values beside a common one still get room of their own.
    places = (np.cumsum(shares) - shares / 2 + np.linspace(0, 1, column.levels)) / 2
    places = ((places - places[0]) / (places[-1] - places[0]))[:, None]
    max_resolution = min(
        MAX_RAMP_RESOLUTION if direction else config.max_resolution, config.max_resolution, 2 * (column.levels - 1)
    )
    line = _line(np.array(column.knots or range(column.levels), float), shares)
    steps = np.arange(column.levels)[:, None] >= np.array(step_tops)
    units = [np.hstack([LINE_HEIGHT * line, STEP_HEIGHT * steps])]
    for resolution in 2 ** np.arange(max_resolution.bit_length()):
        distances = places * resolution - np.arange(resolution + 1)
        curves = np.clip(distances[:, :-1], 0, 1) if direction else np.maximum(1 - np.abs(distances), 0)
        units.append(curves[:, curves.any(axis=0)] * float(resolution) ** -config.decay)
    resolutions = np.repeat([1.0, *2.0 ** np.arange(len(units) - 1)], [part.shape[1] for part in units])
    return sparse.csr_array(np.hstack(units) * (direction or 1)), resolutions


def _line(knots: Floats, shares: Floats) -> Floats:
    """[knots, 1]: the standardised value, bent so that an outlier cannot dominate."""
    knots = knots / np.abs(knots).max()
    centred = knots - shares @ knots
    line: Floats = 3 * np.arcsinh(centred / np.sqrt(shares @ centred**2) / 3)
    return line[:, None]
