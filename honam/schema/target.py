"""What a model predicts, and how a score becomes a prediction."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite, isnan
from typing import Any

import msgspec
import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.errors import InputError, quoted
from honam.schema.distributions import Distribution, stored_distribution
from honam.schema.links import LINKS, NUMPY, Hazard, Link, Task
from honam.schema.links import Scale as Scale
from honam.schema.precision import number_text, widen_scalar
from honam.schema.values import UNSEEN, CategoryReader, CellError

Label = bool | int | float | str


@dataclass(frozen=True)
class Target:
    """What a model predicts, as `Model.target` gives it.

    Attributes:
        name: The target column's name.
        scale: The units of the score: `target` or `log` for a regression, `log-odds` for two classes, `logit` for
            multiclass, and `log-hazard` for a time to an event.
        classes: The labels. A binary target has the negative one first, and a regression has none.
        threshold: The probability of the positive class, or a regression's prediction, at which the decision changes.
        favourable: The label that is good for the person scored, or `high` or `low` for a regression.
        tweedie_power: For the `log` scale, the loss that it was fitted on: 1 is Poisson, 2 is gamma, and Tweedie lies
            between. A file of format 1 lacks it.
        negative_labels: Where one label is set against several, the others. `classes` has one name for them all.
        unit: The percent or currency sign that a regression's outcomes carried in training, and may carry later.
        duration: For a time to an event, the column that says how long each row was followed. The positive class is
            then the event, by the first horizon.
        horizons: The durations by which it gives the risk of the event.
        baseline_hazards: The cumulative hazard by each horizon, of a row whose score is 0.

    Raises:
        InputError: If the classes, the threshold or the favourable outcome do not suit the scale.

    Examples:
        >>> target = Target("outcome", "log-odds", classes=("repaid", "default"), threshold=0.5)
        >>> target.task
        'binary'
        >>> target.class_index("default")
        1
    """

    name: str
    scale: Scale
    classes: tuple[Label, ...] = ()
    threshold: float | None = None
    favourable: Label | None = None
    tweedie_power: float | None = None
    negative_labels: tuple[Label, ...] = ()
    unit: str | None = None
    duration: str | None = None
    horizons: tuple[float, ...] = ()
    baseline_hazards: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.scale not in LINKS:
            raise InputError("invalid_target", f"The scale must be one of {quoted(list(LINKS))}, got {self.scale!r}.")
        has_valid_classes = {
            "regression": not self.classes,
            "binary": len(self.classes) == 2,
            "multiclass": len(self.classes) > 1,
        }
        if not has_valid_classes[self.task]:
            raise InputError("invalid_target", f"A {self.task} target cannot have {len(self.classes)} classes.")
        if self.task == "binary" and not (self.threshold is not None and 0 < self.threshold < 1):
            raise InputError("invalid_threshold", f"The threshold must lie between 0 and 1, got {self.threshold}.")
        if self.threshold is not None and (self.task == "multiclass" or not isfinite(self.threshold)):
            raise InputError("invalid_threshold", f"A {self.task} model cannot have the threshold {self.threshold}.")
        if self.threshold is not None:
            object.__setattr__(self, "threshold", widen_scalar(self.threshold))  # it may be a NumPy scalar
        has_hazards = len(self.baseline_hazards) == len(self.horizons) and min(self.baseline_hazards, default=1) > 0
        if not (has_hazards and (self.scale == Hazard.scale) == bool(self.horizons) == bool(self.duration)):
            message = "A duration, horizons and a positive baseline hazard for each go with the scale 'log-hazard'."
            raise InputError("invalid_target", message)
        choices = self.classes or ("high", "low")
        if self.favourable is not None and self.favourable not in choices:
            message = f"The favourable outcome must be one of {quoted(choices)}, got {quoted(self.favourable)}."
            raise InputError("invalid_favourable", message)

    @cached_property
    def link(self) -> Link:
        """How a score becomes a prediction."""
        return next(iter(self.risk_links.values()), LINKS[self.scale])

    @cached_property
    def risk_links(self) -> dict[str, Link]:
        """For a time to an event, the link to the risk by each horizon. They are keyed as a result's `risks` are."""
        pairs = zip(self.horizons, self.baseline_hazards, strict=True)
        return {number_text(horizon): Hazard(hazard) for horizon, hazard in pairs}

    def with_horizons(self, duration: str, horizons: tuple[float, ...]) -> "Target":
        """A binary target as the time to its positive class. Fitting then sets the baseline hazards."""
        hazards = (1.0,) * len(horizons)
        return replace(self, scale=Hazard.scale, duration=duration, horizons=horizons, baseline_hazards=hazards)

    def risks(self, scores: Floats) -> Floats:
        """For a time to an event, [rows, 1] scores to [rows, horizons]."""
        return np.column_stack([link.inverse(NUMPY, scores[:, 0]) for link in self.risk_links.values()])

    def without_durations(self, outcomes: Floats) -> Floats:
        """[rows]: the outcomes, but for a time to an event only whether it came at all."""
        return (np.sign(outcomes) + 1) / 2 if self.horizons else outcomes

    def observed(self, outcomes: Floats) -> Floats:
        """[rows]: the outcomes, but for a time to an event whether it was seen by the first horizon."""
        return self.without_durations(outcomes) * (outcomes <= self.horizons[0]) if self.horizons else outcomes

    @property
    def subject(self) -> str:
        """What it predicts, in words."""
        classes = f" as one of {quoted(list(self.classes))}" if self.classes else ""
        return f"{quoted(self.name)}{classes}" + (f" {self.by_horizon}" if self.horizons else "")

    @property
    def by_horizon(self) -> str:
        """The first horizon in words, or nothing if there is none."""
        return f"by {self.duration} = {number_text(self.horizons[0])}" if self.horizons else ""

    def to_dict(self) -> dict[str, Any]:
        """As it is stored. Only a time to an event has the fields for that, so any other model keeps its hash."""
        described: dict[str, Any] = msgspec.to_builtins(self)
        absent = () if self.horizons else ("duration", "horizons", "baseline_hazards")
        return {name: value for name, value in described.items() if name not in absent}

    @property
    def distribution(self) -> Distribution:
        """The loss that it was fitted on."""
        return stored_distribution(self.scale, self.tweedie_power)

    @cached_property
    def task(self) -> Task:
        """`regression`, `binary` or `multiclass`."""
        return self.link.task

    @property
    def outputs(self) -> int:
        """The number of scores for each row: one for each class if multiclass, and otherwise one."""
        return len(self.classes) if self.task == "multiclass" else 1

    @cached_property
    def class_keys(self) -> tuple[str, ...]:
        """The labels as text, as they key a result's `probabilities`."""
        return tuple(map(label_key, self.classes))

    def class_index(self, label: Label) -> int:
        """The position of `label` in `classes`. Raises `InputError` if there is no such class."""
        return find_label(label, self.classes)

    def probabilities(self, scores: Floats) -> Floats:
        """[rows, outputs] scores to [rows, classes] probabilities."""
        return self.link.probabilities(scores)

    def decide(self, probabilities: Floats) -> Ints:
        """[rows, classes] probabilities to [rows] predicted class indices."""
        if self.task == "binary" and self.threshold is not None:
            return (probabilities[:, 1] >= self.threshold).astype(np.int64)
        chosen: Ints = probabilities.argmax(axis=1)
        return chosen

    def decisions(self, scores: Floats) -> Ints | None:
        """[rows]: the class index, or whether a regression reaches its threshold. None for one that has none."""
        if self.classes:
            return self.decide(self.probabilities(scores))
        return None if self.threshold is None else (self.inverse_link(scores) >= self.threshold).astype(np.int64)

    @cached_property
    def _favourable_decision(self) -> int:
        if self.favourable is None:
            return 0
        outcomes = self.classes or ("low", "high")
        return outcomes.index(self.favourable)

    @property
    def favourable_output(self) -> int:
        """The output whose score says how favourable a row is."""
        return self._favourable_decision if self.task == "multiclass" else 0

    @property
    def direction(self) -> int:
        """1 if a higher score of that output is better for the person, and −1 if a lower one is."""
        return 1 if self.task == "multiclass" or self._favourable_decision == 1 else -1

    def favours(self, scores: Floats) -> Bools | None:
        """[rows]: whether each decision is the favourable one. None where there is no such thing."""
        decisions = None if self.favourable is None else self.decisions(scores)
        return None if decisions is None else np.asarray(decisions == self._favourable_decision)

    def margin(self, scores: Floats) -> Floats:
        """[rows]: rises with how clearly a row gets the favourable decision."""
        favourable_score = self.direction * scores[:, self.favourable_output]
        if self.outputs == 1:
            return favourable_score
        best_other_score: Floats = np.delete(scores, self.favourable_output, axis=1).max(axis=1)
        return favourable_score - best_other_score

    def is_borderline(self, scores: Floats, tolerance: float) -> Bools:
        """[rows]: whether a change of `tolerance` in the scores, relative to their size, could change the decision."""
        margins = tolerance * (1 + np.abs(scores).max(axis=1, keepdims=True, initial=0))
        if self.task == "multiclass":
            ascending = np.sort(scores, axis=1)
            return np.asarray(ascending[:, -1] - ascending[:, -2] <= 2 * margins[:, 0])
        if self.threshold is None:
            return np.zeros(len(scores), bool)
        return np.asarray(self.decisions(scores - margins) != self.decisions(scores + margins))

    def inverse_link(self, scores: Floats) -> Floats:
        """[rows, 1] to [rows]: a regression's predictions, or the probabilities of the positive class."""
        return self.link.inverse(NUMPY, scores[:, 0])


def label_key(label: Label) -> str:
    """The label as text, with numbers and Booleans in their JSON spelling."""
    return label if isinstance(label, str) else json.dumps(label)


def find_label(wanted: Label, classes: tuple[Label, ...]) -> int:
    """The index of a label that may have been typed as text."""
    try:
        code = CategoryReader((label_key(label), index) for index, label in enumerate(classes))(wanted)
    except CellError as error:
        raise InputError("unknown_class", f"{error}.") from None
    if code == UNSEEN or isnan(code):
        raise InputError("unknown_class", f"There is no class {quoted(wanted)}; the classes are {quoted(classes)}.")
    return int(code)
