"""Trains a NIT in two phases: learn which features each block may see, and then fit those blocks afresh."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from honam.arrays import Floats
from honam.fit.epochs import Trainer
from honam.fit.problem import Problem, Progress, RecipeResult
from honam.fit.settings import FitSettings
from honam.kinds.nit.function import NitFunction, background_of
from honam.nn.gates import Gates
from honam.nn.nit import BlockNetwork, GatedNetwork, Inputs, LayeredNetwork

KNOTS = 256
BLOCK_WIDTHS, LAYERED_WIDTHS = (20, 15, 10, 5), (140, 100, 60, 20)
BATCH_SIZE, MIN_BATCHES = 256, 20
GATE_LEARNING_RATE, WEIGHT_LEARNING_RATE = 5e-2, 5e-3
GATE_EPOCHS, GATE_PATIENCE, RAMP_EPOCHS = 60, 10, 24
LEARNING_RATE, EPOCHS, PATIENCE, L2 = 3e-3, 500, 30, 1e-5
UNGATED_EPOCHS, UNGATED_PATIENCE = 20, 10
RESTART_LOSS_RATIO = 0.9  # an ungated network's loss must be under this share of the NIT's
FIRST_RUN_SHARE, GATE_SHARE = 0.7, 0.25  # of the progress bar, and of one run's part of it


class Run(NamedTuple):
    network: GatedNetwork
    summary: dict[str, float]

    @property
    def loss(self) -> float:
        return self.summary["validation_loss"]


def fit_nit(problem: Problem, settings: FitSettings, progress: Progress) -> RecipeResult:
    """Fit once, and again if a network with no gates shows that the first fit missed something.

    An interaction whose features have no effect alone gives no gradient at first, so its gates can shut before any
    block has learned it. A restart therefore begins from the ungated network's weights, which already hold it.
    """
    trainer = Trainer(problem, settings.seed, settings.device, seconds=settings.time_budget)
    network = build_network(problem, settings, trainer.generator)
    runs = [_run(trainer, network, settings, lambda share: progress(FIRST_RUN_SHARE * share))]
    ungated_loss = None
    if settings.fixed_order > 1 and not trainer.deadline.has_passed:
        network = build_network(problem, settings, trainer.generator)
        ungated_loss = _train_ungated(trainer, network, settings)
        if ungated_loss < RESTART_LOSS_RATIO * runs[0].loss and not trainer.deadline.has_passed:
            rest = 1 - FIRST_RUN_SHARE
            runs.append(_run(trainer, network, settings, lambda share: progress(FIRST_RUN_SHARE + rest * share)))
    progress(1)
    best = min(runs, key=lambda run: run.loss)
    function = export_nit(problem, best.network)
    summary = {
        **best.summary,
        "restarts": len(runs) - 1,
        "validation_losses": [run.loss for run in runs],
        "ungated_validation_loss": ungated_loss,
        "orders": function.order_statistics(),
    }
    return RecipeResult(function, summary, was_cut_short=trainer.deadline.has_stopped_work)


def _run(trainer: Trainer, network: GatedNetwork, settings: FitSettings, progress: Progress) -> Run:
    """Both phases, starting from the network's present weights."""
    gate_epochs = disentangle(trainer, network, settings, lambda share: progress(GATE_SHARE * share))
    network.initialise()
    summary = refit(trainer, network, settings, lambda share: progress(GATE_SHARE + (1 - GATE_SHARE) * share))
    return Run(network, {"gate_epochs": gate_epochs, **summary})


def _train_ungated(trainer: Trainer, network: GatedNetwork, settings: FitSettings) -> float:
    """Train briefly with every gate held open, then release the gates. Return the validation loss."""
    all_gates = [module for module in network.modules() if isinstance(module, Gates)]
    for gates in all_gates:
        gates.frozen = torch.ones_like(gates.logits)
    summary = trainer.fit(
        network,
        trainer.adam(network, WEIGHT_LEARNING_RATE),
        batch_size=_batch_size(trainer),
        epochs=min(UNGATED_EPOCHS, settings.epochs or EPOCHS),
        patience=UNGATED_PATIENCE,
        progress=lambda share: None,
    )
    for gates in all_gates:
        gates.frozen = None
    return summary["validation_loss"]


def build_network(problem: Problem, settings: FitSettings, generator: torch.Generator) -> GatedNetwork:
    inputs, bias = _inputs(problem), torch.tensor(problem.intercept, dtype=torch.float32)
    if settings.gates == "layers":
        return LayeredNetwork(inputs, tuple(settings.widths or LAYERED_WIDTHS), bias, generator)
    return BlockNetwork(inputs, tuple(settings.widths or BLOCK_WIDTHS), bias, generator, settings.blocks)


def disentangle(trainer: Trainer, network: GatedNetwork, settings: FitSettings, progress: Progress) -> int:
    """Train weights and gates until the order limit has held for a while, then freeze the gates. Return the epochs."""
    limit = settings.fixed_order
    # The penalties are stated beside a squared error, and the loss here is half of one.
    scale = 0.5 if trainer.problem.loss.is_quadratic else 1.0

    def penalty() -> Tensor:
        orders = network.orders
        mean_order = orders.sum() / orders.count_nonzero().clamp(min=1)
        # At full strength from the start, it shuts nearly every gate before the weights show which ones matter.
        strength = settings.order_penalty * min(1, (epoch + 1) / RAMP_EPOCHS) ** 2
        return scale * (strength * (orders.max() - limit).relu() + settings.sparsity * mean_order)

    gates = [module.logits for module in network.to(trainer.device).modules() if isinstance(module, Gates)]
    weights = [parameter for parameter in network.parameters() if all(parameter is not gate for gate in gates)]
    groups = [{"params": gates, "lr": GATE_LEARNING_RATE}, {"params": weights, "lr": WEIGHT_LEARNING_RATE}]
    run_epoch = trainer.make_epoch(network, torch.optim.Adam(groups, fused=True), penalty)
    epoch, epochs_within_limit, deadline = 0, 0, trainer.deadline.for_fraction(0.5)
    while epoch < GATE_EPOCHS and epochs_within_limit < GATE_PATIENCE:
        run_epoch(trainer.batches(_batch_size(trainer)))
        epoch += 1
        is_within_limit = network.seen().sum(dim=1).max() <= limit
        epochs_within_limit = epochs_within_limit + 1 if is_within_limit else 0
        progress(epoch / GATE_EPOCHS)
        if deadline.has_passed:
            break
    network.freeze(limit)
    del network.orders  # it holds the last step's graph
    return epoch


def refit(trainer: Trainer, network: GatedNetwork, settings: FitSettings, progress: Progress) -> dict[str, float]:
    """Train the weights behind frozen gates, with early stopping."""
    epochs, patience = settings.epochs or EPOCHS, settings.patience or PATIENCE
    return trainer.fit(
        network, trainer.adam(network, LEARNING_RATE, L2), _batch_size(trainer), epochs, patience, progress
    )


def _batch_size(trainer: Trainer) -> int:
    return max(1, min(BATCH_SIZE, trainer.training_rows // MIN_BATCHES))


def _inputs(problem: Problem) -> Inputs:
    """The input encoding: one number for a feature's knots, and one-hot for its other table rows."""
    columns: list[int] = []
    values: list[float] = []
    feature_of: list[int] = []
    for feature, column in enumerate(problem.schema.columns):
        shares = problem.density[problem.schema.rows_of(feature)]
        knots = len(column.knots)
        input_of_row = [len(feature_of)] * knots  # the knots share one numeric input
        if knots:
            feature_of.append(feature)
        for share in shares[knots:]:
            # A row that training never saw has the value 0, so it needs no input of its own.
            if share or not input_of_row:
                feature_of.append(feature)
            input_of_row.append(len(feature_of) - 1)
        columns += input_of_row
        values += [*_standard_scores(np.array(column.knots), shares[:knots]), *(shares[knots:] > 0)]
    return Inputs(torch.tensor(columns), torch.tensor(np.array(values, np.float32)), torch.tensor(feature_of))


def _standard_scores(knots: Floats, shares: Floats) -> Floats:
    """Standardised ranks, so that a long tail cannot squeeze the common values together."""
    if len(knots) < 2:
        return np.zeros(len(knots))
    shares = shares / shares.sum()
    ranks = shares.cumsum() - shares / 2 - 0.5
    return np.asarray(ranks / (np.sqrt(shares @ ranks**2) or 1))


def export_nit(problem: Problem, network: GatedNetwork) -> NitFunction:
    """Turn a network with frozen gates into the function that is stored and served."""
    schema, blocks = problem.schema, network.blocks()
    first, *later = (weight.double().numpy() for weight in blocks.weights)
    biases = [bias.double().numpy() for bias in blocks.biases]
    term_features = [tuple(seen.nonzero()[:, 0].tolist()) for seen in blocks.features]
    columns, values = network.inputs.columns.numpy(), network.inputs.values.numpy()
    tables = [
        values[rows, None] * first[block, columns[rows]]
        for block, features in enumerate(term_features)
        for rows in map(schema.rows_of, features)
    ]
    later[-1], bias = later[-1] * problem.scale, problem.shift + problem.scale * network.bias.detach().double().numpy()
    if problem.outputs > 1:
        later[-1], bias = later[-1] - later[-1].mean(axis=-1, keepdims=True), bias - bias.mean()
    background = background_of(schema, problem.density, max(map(len, term_features)))
    return NitFunction.of_networks(schema, term_features, tables, later, biases, bias, background)
