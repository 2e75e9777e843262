"""Distributions: the loss that a model is fitted on, and the deviance that measures it.

A server that only scores imports this module, so torch and SciPy are imported where they are used.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.schema.links import LINKS, NUMPY, Link, Scale, Task

if TYPE_CHECKING:
    from torch import Tensor

LossName = Literal["squared", "poisson", "gamma", "tweedie"]
"""What the option `loss` takes. `DEFAULT_LOSS` stands for whichever distribution comes first for the task."""
DEFAULT_LOSS: LossName = "squared"
SCORE_CAP = 30.0  # keeps a wild step of a log-link model from overflowing


class Scaled(NamedTuple):
    """The fields of a `Problem` that bring its outcomes to unit scale."""

    outcomes: Floats
    offsets: Floats
    shift: float = 0.0
    scale: float = 1.0
    outcome_scale: float = 1.0


@dataclass(frozen=True)
class Distribution(ABC):
    """A negative log-likelihood, up to a constant, as a function of the score.

    Attributes:
        power: Its parameter, if it has one, which a model stores as `Target.tweedie_power`.
        name: As the option `loss` takes it.
        link: From the score to the distribution's mean.
        metric: The name of its loss among a report's metrics.
        title: What a training job calls the figure that `reported` gives.
        is_quadratic: Whether the loss is half a squared error.
        takes_negatives: Whether an outcome can be below 0.
    """

    power: float = 0.0
    name: ClassVar[str]
    link: ClassVar[Link]
    metric: ClassVar[str]
    title: ClassVar[str]
    is_quadratic: ClassVar[bool] = False
    takes_negatives: ClassVar[bool] = False

    @property
    def has_labels(self) -> bool:
        """Whether an outcome is a class's index. An amount has a dispersion too, which the loss leaves out."""
        return self.link.task != "regression"

    @staticmethod
    @abstractmethod
    def gradient(score: float, outcome: float, power: float) -> float:
        """Of one row's loss. Numba compiles it for the fused steps, which pass a float32 score and outcome."""

    @abstractmethod
    def per_row(self, scores: "Tensor", outcomes: "Tensor") -> "Tensor":
        """The loss, from [rows, outputs] and [rows] to [rows]."""

    def least_per_row(self, outcomes: "Tensor") -> "Tensor | float":
        """[rows]: the loss of a perfect score."""
        return 0.0

    @abstractmethod
    def derivatives(self, scores: Floats, observed: Floats) -> tuple[Floats, Floats]:
        """The gradient and the expected curvature (the Hessian's diagonal). All four arrays are [..., outputs].

        `observed` is in the form that `expected` gives, so it is one-hot for classes, and may be soft.
        """

    def expected(self, scores: Floats) -> Floats:
        """Scores as [..., outputs] to the mean outcomes, which for labels are probabilities."""
        return self.link.inverse(NUMPY, scores)

    @abstractmethod
    def best_constant(self, outcomes: Floats, weights: Floats, offsets: Floats, outputs: int) -> Floats:
        """[outputs]: the score to start from. The other arrays are [rows]."""

    def unmet_rule(self, outcomes: Floats) -> str | None:
        """What outcomes must be, if these, [rows], cannot be fitted."""
        return None

    def on_unit_scale(self, outcomes: Floats, weights: Floats, offsets: Floats) -> Scaled:
        """So that one set of learning rates and penalties serves any units. Each array is [rows]."""
        return Scaled(outcomes, offsets)

    def reported(self, mean_loss: float, outcome_scale: float) -> float:
        """A mean loss on unit scale, less a perfect score's, as the figure that `title` names."""
        return mean_loss

    def deviances(self, predicted: Floats, observed: Floats) -> dict[str, Floats]:
        """By metric, [rows]: what reports average, beyond the errors of any model. Each name ends in `_deviance`."""
        return {}


class Normal(Distribution):
    name, link, metric, title = "squared", LINKS["target"], "rmse", "RMSE"
    is_quadratic = takes_negatives = True

    @staticmethod
    def gradient(score: float, outcome: float, power: float) -> float:
        return score - outcome

    def per_row(self, scores: "Tensor", outcomes: "Tensor") -> "Tensor":
        return (scores[:, 0] - outcomes).square() / 2

    def derivatives(self, scores: Floats, observed: Floats) -> tuple[Floats, Floats]:
        return scores - observed, np.ones_like(scores)

    def best_constant(self, outcomes: Floats, weights: Floats, offsets: Floats, outputs: int) -> Floats:
        return np.array([np.average(outcomes - offsets, weights=weights)])

    def on_unit_scale(self, outcomes: Floats, weights: Floats, offsets: Floats) -> Scaled:
        rest = outcomes - offsets
        shift = float(np.average(rest, weights=weights))
        scale = float(np.sqrt(np.average((rest - shift) ** 2, weights=weights))) or 1.0
        return Scaled((rest - shift) / scale, np.zeros(len(rest)), shift, scale, outcome_scale=scale)

    def reported(self, mean_loss: float, outcome_scale: float) -> float:
        return outcome_scale * float(np.sqrt(2 * mean_loss))


@dataclass(frozen=True)
class Tweedie(Distribution):
    """Its variance is the mean to the `power`."""

    power: float = 1.5
    name, link, metric, title = "tweedie", LINKS["log"], "tweedie_deviance", "deviance"

    @staticmethod
    def gradient(score: float, outcome: float, power: float) -> float:
        score = min(max(score, -SCORE_CAP), SCORE_CAP)
        return float(np.exp((2 - power) * score) - outcome * np.exp((1 - power) * score))

    def per_row(self, scores: "Tensor", outcomes: "Tensor") -> "Tensor":
        score = scores[:, 0]
        score = score + (score.clamp(-SCORE_CAP, SCORE_CAP) - score).detach()
        return _integral(score, 2 - self.power) - outcomes * _integral(score, 1 - self.power)

    def least_per_row(self, outcomes: "Tensor") -> "Tensor":
        return self.per_row(outcomes.log().clamp(min=-SCORE_CAP)[:, None], outcomes)

    def derivatives(self, scores: Floats, observed: Floats) -> tuple[Floats, Floats]:
        expected = self.expected(scores)
        return expected ** (1 - self.power) * (expected - observed), expected ** (2 - self.power)

    def expected(self, scores: Floats) -> Floats:
        return super().expected(scores.clip(-SCORE_CAP, SCORE_CAP))

    def best_constant(self, outcomes: Floats, weights: Floats, offsets: Floats, outputs: int) -> Floats:
        from scipy.special import logsumexp

        expected = logsumexp((2 - self.power) * offsets, b=weights)
        return np.array([logsumexp((1 - self.power) * offsets, b=weights * outcomes) - expected])

    def unmet_rule(self, outcomes: Floats) -> str | None:
        return "0 or more, and not always 0" if outcomes.min() < 0 or outcomes.max() == 0 else None

    def on_unit_scale(self, outcomes: Floats, weights: Floats, offsets: Floats) -> Scaled:
        typical_offset, mean = float(offsets.mean()), float(np.average(outcomes, weights=weights))
        shift = float(np.log(mean)) - typical_offset
        return Scaled(outcomes / mean, offsets - typical_offset, shift, outcome_scale=mean)

    def reported(self, mean_loss: float, outcome_scale: float) -> float:
        return 2 * mean_loss * float(outcome_scale ** (2 - self.power))

    def deviances(self, predicted: Floats, observed: Floats) -> dict[str, Floats]:
        """Each is NaN for an outcome that it cannot have. Poisson's, which takes 0, is always among them."""
        with np.errstate(all="ignore"):
            halves = {each.metric: each.half_deviance(predicted, observed) for each in (self, Poisson())}
        return {metric: np.where(np.isfinite(half), 2 * half, np.nan) for metric, half in halves.items()}

    def half_deviance(self, predicted: Floats, observed: Floats) -> Floats:
        power = self.power
        half = observed ** (2 - power) / ((1 - power) * (2 - power)) + predicted ** (2 - power) / (2 - power)
        return np.asarray(half - observed * predicted ** (1 - power) / (1 - power))


def _integral(score: "Tensor", rate: float) -> "Tensor":
    """∫ exp(rate · s) ds from 0 to the score."""
    return (rate * score).expm1() / rate if rate else score


@dataclass(frozen=True)
class Poisson(Tweedie):
    power: float = 1.0
    name, metric = "poisson", "poisson_deviance"

    def half_deviance(self, predicted: Floats, observed: Floats) -> Floats:
        from scipy.special import xlogy

        return np.asarray(xlogy(observed, observed / predicted) - observed + predicted)


@dataclass(frozen=True)
class Gamma(Tweedie):
    power: float = 2.0
    name, metric = "gamma", "gamma_deviance"

    def unmet_rule(self, outcomes: Floats) -> str | None:
        return "positive" if outcomes.min() <= 0 else None

    def half_deviance(self, predicted: Floats, observed: Floats) -> Floats:
        return np.asarray(np.log(predicted / observed) + observed / predicted - 1)


@dataclass(frozen=True)
class ProportionalHazards(Poisson):
    """Cox's partial likelihood has the gradient of a Poisson count of events, exposed to the baseline hazard.

    An outcome here is whether the event came, and `honam.fit.hazards` puts that exposure in the offset.
    """

    name, link, metric = "proportional hazards", LINKS["log-hazard"], "log_loss"

    def expected(self, scores: Floats) -> Floats:
        return NUMPY.exp(scores.clip(-SCORE_CAP, SCORE_CAP))

    def on_unit_scale(self, outcomes: Floats, weights: Floats, offsets: Floats) -> Scaled:
        return Scaled(outcomes, offsets)

    def deviances(self, predicted: Floats, observed: Floats) -> dict[str, Floats]:
        return {}


class Binomial(Distribution):
    name, link, metric, title = "logistic", LINKS["log-odds"], "log_loss", "log loss"

    @staticmethod
    def gradient(score: float, outcome: float, power: float) -> float:
        one = np.float32(1)
        return float(one / (one + np.exp(-score)) - outcome)

    def per_row(self, scores: "Tensor", outcomes: "Tensor") -> "Tensor":
        from torch.nn.functional import binary_cross_entropy_with_logits

        return binary_cross_entropy_with_logits(scores[:, 0], outcomes, reduction="none")

    def derivatives(self, scores: Floats, observed: Floats) -> tuple[Floats, Floats]:
        expected = self.expected(scores)
        return expected - observed, expected * (1 - expected)

    def expected(self, scores: Floats) -> Floats:
        from scipy.special import expit  # unlike the link's inverse, it keeps single precision

        return np.asarray(expit(scores))

    def best_constant(self, outcomes: Floats, weights: Floats, offsets: Floats, outputs: int) -> Floats:
        logs = np.log(np.bincount(outcomes.astype(int), weights, 2) + 0.5)
        return np.asarray(np.diff(logs) - float(np.average(offsets, weights=weights)))


class Multinomial(Binomial):
    """Its outputs are coupled, so the fused steps work out their gradient themselves."""

    name, link = "softmax", LINKS["logit"]

    def per_row(self, scores: "Tensor", outcomes: "Tensor") -> "Tensor":
        from torch.nn.functional import cross_entropy

        return cross_entropy(scores, outcomes.long(), reduction="none")

    def expected(self, scores: Floats) -> Floats:
        from scipy.special import softmax

        return np.asarray(softmax(scores, axis=-1))

    def best_constant(self, outcomes: Floats, weights: Floats, offsets: Floats, outputs: int) -> Floats:
        logs = np.log(np.bincount(outcomes.astype(int), weights, outputs) + 0.5)
        return np.asarray(logs - logs.mean())


DISTRIBUTIONS: dict[str, Distribution] = {
    each.name: each
    for each in (Normal(), Poisson(), Gamma(), Tweedie(), Binomial(), Multinomial(), ProportionalHazards())
}
DEVIANCES = [each.metric for each in DISTRIBUTIONS.values() if each.metric.endswith("_deviance")]
"""The names of those metrics. Poisson's, which every model with a log link has, is first."""


def stated_task(loss: str) -> Task | None:
    """The task that the option `loss` is for. The default suits any."""
    return None if loss == DEFAULT_LOSS else DISTRIBUTIONS[loss].link.task


def chosen_distribution(task: Task, loss: str, tweedie_power: float) -> Distribution:
    """The one that the options name, if it is for this task, and otherwise the task's first."""
    candidates = DISTRIBUTIONS[loss], *DISTRIBUTIONS.values()
    chosen = next(each for each in candidates if each.link.task == task)
    return Tweedie(float(tweedie_power)) if chosen == Tweedie() else chosen


def stored_distribution(scale: Scale, power: float | None) -> Distribution:
    """The one that a model was fitted on: that with its scale and its power, or else the first with its scale."""
    on_scale = [each for each in (*DISTRIBUTIONS.values(), Tweedie(power or 1.0)) if each.link.scale == scale]
    return next((each for each in on_scale if each.power == power), on_scale[0])
