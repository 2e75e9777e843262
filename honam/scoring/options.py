"""What a caller can ask of the scorer."""

from typing import Literal, NamedTuple

from honam.errors import InputError, quoted
from honam.kinds.evaluation import HIGHEST
from honam.kinds.interface import Decomposition
from honam.schema.target import Label, Target
from honam.scoring.results import Reference

TopInteractions = int | Literal["all"]


class ScoringOptions(NamedTuple):
    """`Model.explain` describes each. `attributions` adds the Shapley values and the reasons."""

    contributions: bool = True
    attributions: bool = False
    top_interactions: TopInteractions = 10
    decomposition: Decomposition = "centred"
    strict: bool = True
    explained_class: Label | None = None
    uncertainty: bool = False
    reference: Reference = "all"


def explained_output(target: Target, explained_class: Label | None) -> int:
    """The output to explain. For a multiclass model with no class named, it is `HIGHEST`: the predicted one."""
    if target.task == "multiclass":
        return HIGHEST if explained_class is None else target.class_index(explained_class)
    if explained_class is not None and not (target.classes and target.class_index(explained_class) == 1):
        explains = f"its positive class, {quoted(target.classes[1])}" if target.classes else "a number"
        raise InputError("invalid_option", f"Only a multiclass model takes a class; this one explains {explains}.")
    return 0


def has_reasons(target: Target, options: ScoringOptions) -> bool:
    """Whether an explanation's results will have them. Raises if a reference is named for a model that has none."""
    if target.favourable is None and options.reference != "all":
        raise InputError("reference_unavailable", "This model has no favourable outcome, and so no reasons.")
    return target.favourable is not None
