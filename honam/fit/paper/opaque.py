"""A trained CrossNet or HONAM*: it scores, and refuses everything that would need its terms."""

from collections.abc import Collection, Sequence
from typing import NoReturn

import numpy as np
import torch
from torch import nn

from honam.arrays import Floats, Ints, Tensors
from honam.errors import InputError
from honam.fit.epochs import SCORING_ROWS
from honam.fit.problem import Problem
from honam.kinds.interface import Decomposition, Kernel, MaskMethod, ScoreFunction
from honam.kinds.terms import Term
from honam.schema.inputs import Schema

REFUSAL = (
    "CrossNet and HONAM* are for comparison only. Their terms hold powers of a feature, such as age², which explain "
    "nothing to a reader, so they cannot be explained, masked, saved or registered."
)


def refuse() -> NoReturn:
    raise InputError("unexplainable_model", REFUSAL)


class OpaqueKernel(Kernel):
    backend, interaction_count = "torch-cpu", 0

    def __init__(self, problem: Problem, network: nn.Module) -> None:
        self._network, self._shift, self._scale = network, problem.shift, problem.scale

    @torch.no_grad()
    def scores(self, positions: Floats) -> Floats:
        scores = torch.cat([self._network(part) for part in torch.tensor(positions).split(SCORING_ROWS)])
        return np.asarray(self._shift + self._scale * scores.double().numpy())

    def contributions(self, positions: Floats, outputs: Ints) -> NoReturn:
        refuse()

    def attributions(self, positions: Floats, outputs: Ints) -> NoReturn:
        refuse()


class OpaqueFunction(ScoreFunction):
    kind, is_complete, is_explainable = "crossnet", True, False

    def __init__(self, problem: Problem, network: nn.Module, order: int) -> None:
        self.schema, self.order, self.interactions = problem.schema, order, np.empty((0, order), np.int64)
        self._kernel = OpaqueKernel(problem, network)

    def kernel(self, device: str, decomposition: Decomposition) -> Kernel:
        return self._kernel

    @property
    def terms(self) -> NoReturn:
        refuse()

    def term_values(self, term: Term, rows: Sequence[Ints]) -> NoReturn:
        refuse()

    def tensors(self) -> NoReturn:
        refuse()

    def without(self, features: Collection[int], method: MaskMethod) -> NoReturn:
        refuse()

    @classmethod
    def from_tensors(cls, schema: Schema, outputs: int, tensors: Tensors) -> NoReturn:
        refuse()
