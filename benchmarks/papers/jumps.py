"""Figures 8 to 11 of the HONAM paper: how sharp a shape each unit can learn, alone and jointly."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import logit
from threadpoolctl import threadpool_limits

from benchmarks.cache import cached
from benchmarks.markdown import print_table
from honam.fit.epochs import Trainer
from honam.fit.fitting import prepare_problem
from honam.fit.paper.fused_epoch import FusedEpoch
from honam.fit.paper.recipe import LEARNING_RATE, build_network, export_honam
from honam.fit.settings import FitSettings
from honam.schema.target import Target

TASKS, UNITS, JOINT = ("regression", "classification"), ("linear", "exu", "expdive"), (1, 100)
POINTS, LABELS_PER_POINT, STEPS = 100, 100, 10_000
PICTURES = Path(__file__).parents[2] / "docs" / "images"


def simulate(task: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points, the true score at each, and the outcomes as [points, outcomes a point]."""
    rng = np.random.default_rng(0)
    points = np.sort(rng.uniform(-1, 1, POINTS))
    if task == "regression":
        truth = rng.uniform(-1, 1, POINTS)
        return points, truth, truth[:, None]
    probabilities = rng.uniform(0.1, 0.9, POINTS)
    return points, logit(probabilities), (rng.random((POINTS, LABELS_PER_POINT)) < probabilities[:, None]).astype(float)


def learned(task: str, unit: str, joint: int) -> list[float]:
    """The aim is to see what a network can fit, so it trains on every row for a fixed number of steps."""

    def run() -> list[float]:
        points, _, outcomes = simulate(task)
        settings = FitSettings(recipe="paper", order=1, unit=unit, joint=joint)
        target = Target("y", "target") if task == "regression" else Target("y", "log-odds", (0, 1), 0.5)
        problem = prepare_problem(
            pd.DataFrame({"x": points.repeat(outcomes.shape[1])}), outcomes.ravel(), target, settings
        )
        trainer = Trainer(problem, 0, "cpu", validation=np.empty(0, int))
        network = build_network(problem, settings, trainer.generator)
        epoch, batch_size = FusedEpoch(problem, settings, network, LEARNING_RATE), min(1000, problem.rows)
        with threadpool_limits(1):
            for _ in range(STEPS * batch_size // problem.rows):
                epoch(trainer.batches(batch_size))
        kernel = export_honam(problem, network).kernel("cpu", "centred")
        return kernel.scores(problem.positions[:: outcomes.shape[1]].copy())[:, 0].tolist()

    return cached(f"papers/jumps-{task}-{unit}-{joint}", run)


def tasks() -> list[partial]:
    return [partial(learned, *case) for case in product(TASKS, UNITS, JOINT)]


def report() -> None:
    rows = []
    for task in TASKS:
        points, truth, _ = simulate(task)
        figure = Figure((11, 5), layout="constrained")
        for axes, (joint, unit) in zip(
            figure.subplots(2, 3, sharex=True, sharey=True).flat, product(JOINT, UNITS), strict=True
        ):
            shape = np.array(learned(task, unit, joint))
            axes.scatter(points, truth, s=8, color="0.65")
            axes.plot(points, shape, color="#0072B2", linewidth=1)
            axes.set_title(f"{unit}, {joint} {'networks' if joint > 1 else 'network'}", fontsize=10)
            halves = [1 - np.mean((shape - truth)[half] ** 2) / truth[half].var() for half in (points < 0, points >= 0)]
            rows.append([task, unit, joint, *(f"{share:.2f}" for share in halves)])
        figure.supxlabel("x")
        figure.supylabel("Target" if task == "regression" else "Log-odds")
        figure.savefig(PICTURES / f"jumps-{task}.png", dpi=80)
    print_table(
        "Share of the true shape's variance that was fitted", ["Task", "Unit", "Networks", "x < 0", "x ≥ 0"], rows
    )
