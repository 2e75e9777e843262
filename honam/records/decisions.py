"""How a version decides, and what a recorded result's decision was."""

from dataclasses import dataclass
from typing import Literal

from honam.display.formats import exact
from honam.schema.target import Label, Target
from honam.scoring.json_types import ResultDict

Decision = Literal["favourable", "unfavourable"]


@dataclass(frozen=True)
class DecisionRule:
    """How a version's predictions become decisions.

    Attributes:
        text: The rule in a sentence.
        favourable_decision: The `prediction` that is favourable or, for a regression, the `reaches_threshold`. None if
            there is no decision, or none is favourable.
        higher_is_favourable: Whether a higher score is better for the person, if the model says.
        scored_class: The class whose chance the reports give. None for a regression.
    """

    text: str
    favourable_decision: Label | None
    higher_is_favourable: bool | None
    scored_class: Label | None


def rule_of(target: Target) -> DecisionRule:
    is_higher = None if target.favourable is None else target.direction > 0
    if target.classes:
        scored_class = target.classes[1 if target.outputs == 1 else target.favourable_output]
        return DecisionRule(_in_words(target), target.favourable, is_higher, scored_class)
    return DecisionRule(_in_words(target), None if target.threshold is None else is_higher, is_higher, None)


def _in_words(target: Target) -> str:
    if target.threshold is None:
        no_decision = "There is no threshold, so it gives an amount and makes no decision."
        return "The likeliest class is predicted." if target.classes else no_decision
    if target.classes:
        chance = f"its chance {target.by_horizon}".strip()
        return f"“{target.class_keys[1]}” is predicted when {chance} is {exact(100 * target.threshold)}% or more."
    if target.favourable is None:
        return f"The threshold is a predicted {target.name} of {exact(target.threshold)}."
    side = "at or above" if target.direction > 0 else "below"
    return f"A predicted {target.name} {side} {exact(target.threshold)} is favourable."


def decision_of(result: ResultDict) -> Label | None:
    """The predicted class, or whether a regression reaches its threshold. None if it has no threshold."""
    return result["prediction"] if "probabilities" in result else result.get("reaches_threshold")


def is_favourable(result: ResultDict, rule: DecisionRule) -> bool | None:
    return None if rule.favourable_decision is None else decision_of(result) == rule.favourable_decision


def decision_in_words(result: ResultDict, rule: DecisionRule) -> Decision | None:
    favourable = is_favourable(result, rule)
    return None if favourable is None else "favourable" if favourable else "unfavourable"
