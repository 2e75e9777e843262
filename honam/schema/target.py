"""What a model predicts, and how a score becomes a prediction."""

import json
from dataclasses import dataclass
from functools import cached_property
from math import isfinite, isnan

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.errors import InputError, quoted
from honam.schema.distributions import Distribution, stored_distribution
from honam.schema.links import LINKS, NUMPY, Link, Task
from honam.schema.links import Scale as Scale
from honam.schema.precision import widen_scalar
from honam.schema.values import UNSEEN, CategoryReader, CellError

Label = bool | int | float | str


@dataclass(frozen=True)
class Target:
    """What a model predicts, as `Model.target` gives it.

    Attributes:
        name: The target column's name.
        scale: The units of the score: `target` or `log` for a regression, `log-odds` for two classes, and `logit`
            for multiclass.
        classes: The labels. A binary target has the negative one first, and a regression has none.
        threshold: The probability of the positive class, or a regression's prediction, at which the decision changes.
        favourable: The label that is good for the person scored, or `high` or `low` for a regression.
        tweedie_power: For the `log` scale, the loss that it was fitted on: 1 is Poisson, 2 is gamma, and Tweedie lies
            between. A file of format 1 lacks it.
        negative_labels: Where one label is set against several, the others. `classes` has one name for them all.
        unit: The percent or currency sign that a regression's outcomes carried in training, and may carry later.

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
        choices = self.classes or ("high", "low")
        if self.favourable is not None and self.favourable not in choices:
            message = f"The favourable outcome must be one of {quoted(choices)}, got {quoted(self.favourable)}."
            raise InputError("invalid_favourable", message)

    @cached_property
    def link(self) -> Link:
        """How a score becomes a prediction."""
        return LINKS[self.scale]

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
