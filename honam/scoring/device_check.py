"""No model is placed on a GPU until it has given the CPU's answers there, and been timed beside it."""

import logging
import timeit
from functools import partial
from itertools import product

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.devices import describe_failure, gpu_min_rows, resolve_device, without_gpu
from honam.kernels.locate import ABSENT, Grid, locate
from honam.kinds.evaluation import HIGHEST, Wanted
from honam.kinds.interface import Kernel, ScoreFunction
from honam.schema.encoder import Encoder
from honam.schema.inputs import Schema
from honam.schema.values import UNSEEN
from honam.scoring.dispatch import TOLERANCE, Placement

CHECKED_ROWS, LISTED = 256, 10
TIMED_ROWS = (32, 64, 256, 1024, 4096, 16_384, 65_536)
TIMED_TERMS = 2**25  # in one batch, so that timing a large model takes no more than a few seconds
TURNS = 3

log = logging.getLogger(__name__)


def place(function: ScoreFunction, device: str) -> Placement:
    """Where to score, for `auto`, `cpu` or `cuda`. Raises `UnavailableError` if `cuda` cannot be had."""
    card = resolve_device(device)
    if card == "cpu":
        return Placement()
    min_rows, grid = gpu_min_rows(), Encoder(function.schema).grid
    try:
        cpu, gpu = function.kernel("cpu", "centred"), function.kernel(card, "centred")
        if gpu.backend == cpu.backend:  # a kind with no GPU kernel
            return Placement()
        problem = disagreement(function.schema, grid, cpu, gpu)
        if not problem and min_rows is None:
            min_rows = crossover(function, grid, cpu, gpu)
    except Exception as error:  # torch, Triton and the driver have no base class in common
        problem = describe_failure(error)
    if problem:
        return Placement(without_gpu(device, problem))
    if min_rows is None and device == "auto":
        log.warning("The CPU is used, since it scores this model faster than the GPU at every batch size tried.")
        return Placement()
    return Placement(card, TIMED_ROWS[-1] if min_rows is None else min_rows, cpu_fallback=device == "auto")


def disagreement(schema: Schema, grid: Grid, cpu: Kernel, gpu: Kernel) -> str | None:
    """What the two kernels differ in, over every sort of value. None if they agree.

    Triton compiles a program for each choice of results, so each that the scorer makes is tried.
    """
    values, listed = sample_values(schema, CHECKED_ROWS), min(LISTED, cpu.interaction_count)
    positions = locate(grid, values)[0]
    choices = [Wanted(output=HIGHEST), Wanted(listed, output=HIGHEST)]
    for count, has_reasons in product((None, listed), (False, True)):
        choices.append(Wanted(count, attributions=True, positions=has_reasons, output=len(cpu.baseline) - 1))
    for wanted in choices:
        expected, given = (kernel.evaluate(grid, values, wanted) for kernel in (cpu, gpu))
        pairs: dict[str, tuple[Floats | Ints, Floats | Ints]] = {
            "warnings": (given.flags, expected.flags),
            "knot positions": (given.positions, expected.positions),
            "scores": (given.scores, expected.scores),
            "predicted classes": (given.outputs, expected.outputs),
            "main effects": (given.mains, expected.mains),
            "largest interactions": (np.abs(given.interactions), np.abs(expected.interactions)),
            "Shapley values": (given.attributions, expected.attributions),
        }
        if wanted.listed is not None:
            # Rounding may swap two interactions of the same size, so each is compared with the one that it names.
            named = np.take_along_axis(cpu.contributions(positions, expected.outputs)[1], given.indices, axis=1)
            pairs["interactions"] = given.interactions, named
            pairs["sums of terms"] = given.listed_sums, expected.mains.sum(axis=1) + named.sum(axis=1)
        for name, (own, reference) in pairs.items():
            if not np.allclose(own, reference, rtol=0, atol=TOLERANCE * np.abs(reference).max(initial=1)):
                return f"its {name} for this model differ from the CPU's."
    return None


def crossover(function: ScoreFunction, grid: Grid, cpu: Kernel, gpu: Kernel) -> int | None:
    """The batch size from which the GPU gives contributions sooner, copies included. None if it never does."""
    wanted = Wanted(min(LISTED, cpu.interaction_count), output=HIGHEST)
    sizes = [rows for rows in TIMED_ROWS if rows * function.work_per_row <= TIMED_TERMS] or TIMED_ROWS[:1]
    values, least = sample_values(function.schema, sizes[-1]), None
    for rows in reversed(sizes):
        batch = np.ascontiguousarray(values[:, :rows])
        on_cpu, on_gpu = (_seconds(kernel, grid, batch, wanted) for kernel in (cpu, gpu))
        if on_gpu >= on_cpu:
            break
        least = rows
    return least


def _seconds(kernel: Kernel, grid: Grid, values: Floats, wanted: Wanted) -> float:
    """The best turn, since the first may compile. Results come back to the host, so nothing is left running."""
    return min(timeit.repeat(partial(kernel.evaluate, grid, values, wanted), number=1, repeat=TURNS))


def sample_values(schema: Schema, rows: int) -> Floats:
    """[features, rows]: levels, numbers between knots and out of range, codes, and missing and unseen values."""
    rng, values = np.random.default_rng(0), np.empty((len(schema.columns), rows))
    for feature, column in enumerate(schema.columns):
        knots = np.array(column.knots)
        ordinary = np.append(knots, knots[:-1] + np.diff(knots) / 3) if len(knots) else np.arange(column.levels)
        outside = [knots[0] - 1, knots[-1] + 1] if len(knots) else []
        unusual = np.array([np.nan, UNSEEN, ABSENT, *outside, *column.special_codes])
        values[feature] = rng.choice(unusual, rows)
        if len(ordinary):
            values[feature] = np.where(rng.random(rows) < 0.9, rng.choice(ordinary, rows), values[feature])
    return values
