"""Builds the network, trains it as the paper does, and exports it."""

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from honam.fit.dense_export import dense_function
from honam.fit.epochs import Epoch, Trainer
from honam.fit.interaction_step import MAX_FUSED_ORDER
from honam.fit.paper.fused_epoch import FusedEpoch
from honam.fit.paper.opaque import OpaqueFunction
from honam.fit.problem import Problem, Progress, RecipeResult
from honam.fit.settings import FitSettings
from honam.kinds.interface import ScoreFunction
from honam.nn.crossnet import CrossNet, ScalarInputs, SummedNetworks
from honam.nn.honam import HONAM
from honam.nn.layers import uniform
from honam.nn.perceptrons import WIDTHS, Perceptrons

KNOTS, SHARP_KNOTS = 128, 1024
LEARNING_RATE, EPOCHS, PATIENCE, BATCHES = 1e-3, 1000, 100, 100


def knots_for(settings: FitSettings) -> int:
    """The most knots that a numeric feature gets: more where the networks can learn jumps."""
    return KNOTS if settings.unit == "linear" and settings.joint == 1 else SHARP_KNOTS


def fit_paper(problem: Problem, settings: FitSettings, progress: Progress) -> RecipeResult:
    """Return the function at its best validation epoch, and a summary."""
    trainer = Trainer(problem, settings.seed, settings.device, seconds=settings.time_budget)
    network = build_network(problem, settings, trainer.generator)
    fits_the_kernel = settings.fixed_order <= MAX_FUSED_ORDER and problem.outputs <= WIDTHS[-1]
    if isinstance(network, HONAM) and settings.device == "cpu" and fits_the_kernel:
        run_epoch: Epoch = FusedEpoch(problem, settings, network, LEARNING_RATE)
    else:
        run_epoch = trainer.adam(network, LEARNING_RATE)
    with threadpool_limits(1, "blas"):  # the products are too small to share out
        summary = train_as_in_paper(trainer, network, run_epoch, settings, progress)
    was_cut_short = trainer.deadline.has_stopped_work
    if isinstance(network, HONAM):
        return RecipeResult(export_honam(problem, network), summary, was_cut_short=was_cut_short)
    return RecipeResult(OpaqueFunction(problem, network, settings.fixed_order), summary, was_cut_short=was_cut_short)


def train_as_in_paper(
    trainer: Trainer, network: nn.Module, run_epoch: Epoch, settings: FitSettings, progress: Progress
) -> dict[str, float]:
    batch_size = max(1, trainer.training_rows // BATCHES)
    return trainer.fit(
        network, run_epoch, batch_size, settings.epochs or EPOCHS, settings.patience or PATIENCE, progress
    )


def build_network(problem: Problem, settings: FitSettings, generator: torch.Generator) -> HONAM | CrossNet:
    # Near zero, since a sum over every set of four out of sixty features would otherwise start in the hundreds.
    weights = uniform(generator, 1e-4, problem.outputs, settings.fixed_order, WIDTHS[-1])
    bias, inputs = torch.tensor(problem.intercept, dtype=torch.float32), quantile_inputs(problem)
    if settings.model == "crossnet":
        return CrossNet(ScalarInputs(inputs), len(problem.schema.columns), weights, bias, generator)
    starts, coded = torch.tensor(problem.schema.starts), torch.tensor(problem.schema.coded_rows & (problem.density > 0))
    networks = Perceptrons(
        inputs=inputs,
        starts=starts,
        coded=coded,
        unit=settings.unit,
        cap=settings.relu_n,
        joint=settings.joint,
        generator=generator,
    )
    if settings.model == "honam-star":
        return CrossNet(SummedNetworks(networks), WIDTHS[-1], weights, bias, generator)
    return HONAM(networks, weights, bias)


def quantile_inputs(problem: Problem) -> Tensor:
    """[table rows]: each knot's or category's quantile, stretched over (−1, 1). Missing values and codes are at 0."""
    inputs = np.zeros(len(problem.density), np.float32)
    for column, start in zip(problem.schema.columns, problem.schema.starts, strict=False):
        shares = problem.density[start : start + column.levels]
        inputs[start : start + column.levels] = (2 * shares.cumsum() - shares) / (shares.sum() or 1) - 1
    return torch.tensor(inputs)


@torch.no_grad()
def export_honam(problem: Problem, network: HONAM) -> ScoreFunction:
    """Evaluate the feature networks at every table row, to give the function that is stored and served."""
    weights = np.pad(network.weights.double().numpy(), ((0, 0), (1, 0), (0, 0)))
    weights[:, 0, 0] = network.bias.numpy()
    return dense_function(problem, network.networks.table().numpy(), weights)
