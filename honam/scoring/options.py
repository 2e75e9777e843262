"""What a caller can ask of the scorer."""

from typing import Literal, NamedTuple

from honam.model.results import Decomposition, Reference
from honam.schema.target import Label

TopInteractions = int | Literal["all"]


class ScoringOptions(NamedTuple):
    contributions: bool = True
    attributions: bool = False
    top_interactions: TopInteractions = 10
    decomposition: Decomposition = "centred"
    strict: bool = False
    explained_class: Label | None = None
    uncertainty: bool = False
    reference: Reference = "all"
