"""Links: how a score becomes a prediction. A link states its inverse once, for NumPy, SQL and ONNX alike."""

import math
import operator
from abc import ABC, abstractmethod
from typing import Literal, Protocol, TypeVar

import numpy as np

from honam.arrays import Floats
from honam.kernels.logistic import class_probabilities

Task = Literal["regression", "binary", "multiclass"]
Scale = Literal["target", "log", "log-odds", "logit", "log-hazard"]
Operator = Literal["+", "-", "*", "/"]
Value = TypeVar("Value")

LARGEST_LOG = 700.0  # exp of more than about 709 is infinite


class Arithmetic(Protocol[Value]):
    """What an inverse is written in. A value is one number for each row: an array, a SQL expression or a tensor."""

    def apply(self, left: Value | float, sign: Operator, right: Value) -> Value: ...

    def exp(self, power: Value) -> Value:
        """With the power held at `LARGEST_LOG`."""

    def logistic(self, score: Value) -> tuple[Value, Value]:
        """1 / (1 + exp(score)) and 1 / (1 + exp(−score)), each to full precision."""


class NumpyArithmetic:
    def apply(self, left: Floats | float, sign: Operator, right: Floats) -> Floats:
        operators = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
        return np.asarray(operators[sign](left, right))

    def exp(self, power: Floats) -> Floats:
        return np.exp(np.minimum(power, LARGEST_LOG))

    def logistic(self, score: Floats) -> tuple[Floats, Floats]:
        negative, positive = class_probabilities(score.reshape(-1, 1)).T
        return negative.reshape(score.shape), positive.reshape(score.shape)


NUMPY: Arithmetic[Floats] = NumpyArithmetic()


class Link(ABC):
    """A subclass gives `scale`, `task`, `formula`, `score` and `inverse`.

    Attributes:
        scale: The units of the score. A model's file names its link by this.
        task: What it predicts.
        formula: The inverse, as a reader is shown it.
        multiplies: Whether each term multiplies the prediction, as an exposure then can.
        multiplies_odds: Whether each term multiplies the odds of two classes, so that a scorecard can give it points.
        is_in_row_kernel: Whether the one-row kernel's score or probabilities are the prediction already.
    """

    scale: Scale
    task: Task
    formula: str
    multiplies = multiplies_odds = is_in_row_kernel = False

    @abstractmethod
    def score(self, prediction: float) -> float:
        """The score that gives this amount, or this probability of the positive class."""

    @abstractmethod
    def inverse(self, arithmetic: Arithmetic[Value], score: Value) -> Value:
        """The amount, or the probability of the positive class."""

    def both_classes(self, arithmetic: Arithmetic[Value], score: Value) -> tuple[Value, Value]:
        """The probabilities of the negative class and of the positive."""
        positive = self.inverse(arithmetic, score)
        return arithmetic.apply(1.0, "-", positive), positive

    def probabilities(self, scores: Floats) -> Floats:
        """[rows, outputs] to [rows, classes]."""
        return np.column_stack(self.both_classes(NUMPY, scores[:, 0]))

    def describe(self, subject: str) -> str:
        """What the score is, given the target's name or the class's."""
        return f"the {self.scale} of {subject}"


class Identity(Link):
    scale, task, formula, is_in_row_kernel = "target", "regression", "The score", True

    def score(self, prediction: float) -> float:
        return prediction

    def inverse(self, arithmetic: Arithmetic[Value], score: Value) -> Value:
        return score

    def describe(self, subject: str) -> str:
        return subject


class Log(Link):
    scale, task, formula, multiplies = "log", "regression", "exp(score)", True

    def score(self, prediction: float) -> float:
        return math.log(max(prediction, math.ulp(0)))

    def inverse(self, arithmetic: Arithmetic[Value], score: Value) -> Value:
        return arithmetic.exp(score)


class LogOdds(Link):
    scale, task, formula = "log-odds", "binary", "1 / (1 + exp(−score))"
    multiplies_odds = is_in_row_kernel = True

    def score(self, prediction: float) -> float:
        return math.log(prediction) - math.log1p(-prediction)

    def inverse(self, arithmetic: Arithmetic[Value], score: Value) -> Value:
        return arithmetic.logistic(score)[1]

    def both_classes(self, arithmetic: Arithmetic[Value], score: Value) -> tuple[Value, Value]:
        return arithmetic.logistic(score)

    def probabilities(self, scores: Floats) -> Floats:
        return class_probabilities(scores)


class Hazard(Link):
    """Proportional hazards at one horizon, by which a row with a score of 0 has met `cumulative_hazard`."""

    scale, task, formula = "log-hazard", "binary", "1 − exp(−baseline hazard × exp(score))"

    def __init__(self, cumulative_hazard: float = 1.0) -> None:
        self._log_hazard = math.log(cumulative_hazard)

    def score(self, prediction: float) -> float:
        return math.log(-math.log1p(-prediction)) - self._log_hazard

    def inverse(self, arithmetic: Arithmetic[Value], score: Value) -> Value:
        return self.both_classes(arithmetic, score)[1]

    def both_classes(self, arithmetic: Arithmetic[Value], score: Value) -> tuple[Value, Value]:
        hazard = arithmetic.exp(arithmetic.apply(self._log_hazard, "+", score))
        survival = arithmetic.exp(arithmetic.apply(0.0, "-", hazard))
        return survival, arithmetic.apply(1.0, "-", survival)

    def describe(self, subject: str) -> str:
        return f"the log hazard ratio of {subject}"


class Softmax(Link):
    """`score` and `inverse` are of one class, before its probability is divided by the sum over all."""

    scale, task, is_in_row_kernel = "logit", "multiclass", True
    formula = "exp(the class's score), divided by the sum of exp(score) over all the classes"

    def score(self, prediction: float) -> float:
        return math.log(prediction)

    def inverse(self, arithmetic: Arithmetic[Value], score: Value) -> Value:
        return arithmetic.exp(score)

    def probabilities(self, scores: Floats) -> Floats:
        return class_probabilities(scores)


LINKS: dict[Scale, Link] = {link.scale: link for link in (Identity(), Log(), LogOdds(), Hazard(), Softmax())}
