"""What a caller can ask of the scorer."""

from typing import Literal, NamedTuple

from honam.model.results import Decomposition, Reference
from honam.schema.target import Label

TopInteractions = int | Literal["all"]


class ScoringOptions(NamedTuple):
    """`Model.explain` describes each. `attributions` adds the Shapley values and the reasons."""

    contributions: bool = True
    attributions: bool = False
    top_interactions: TopInteractions = 10
    decomposition: Decomposition = "centred"
    strict: bool = False
    explained_class: Label | None = None
    uncertainty: bool = False
    reference: Reference = "all"

    def wants_only_contributions(self) -> bool:
        """Whether this is a plain `predict`, which is all that a one-row kernel computes."""
        return (
            self.contributions
            and not self.attributions
            and not self.uncertainty
            and self.decomposition == "centred"
            and self.explained_class is None
        )
