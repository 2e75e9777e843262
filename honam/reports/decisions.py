"""Reads the decision in a result that was recorded."""

from honam.schema.target import Label
from honam.scoring.json_types import ResultDict


def decision_of(result: ResultDict) -> Label | None:
    """The predicted class, or whether a regression reaches its threshold. None if it has no threshold."""
    return result["prediction"] if "probabilities" in result else result.get("reaches_threshold")


def is_favourable(result: ResultDict, favourable: Label | None) -> bool | None:
    """None if there is no decision, or no outcome is favourable."""
    decision = decision_of(result)
    if decision is None or favourable is None:
        return None
    return decision == (favourable if "probabilities" in result else favourable == "high")
