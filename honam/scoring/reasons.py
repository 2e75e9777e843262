"""Ranks features by how far a row's attribution falls short of a reference, in the adverse direction only."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.model.results import Reference
from honam.schema.columns import find_name
from honam.schema.target import Target
from honam.scoring.reference_stats import ReferenceStats

MAX_REASONS = 4
ROUNDING = 1e-12  # a shortfall below this is arithmetic, not a reason
REASON_FIELDS = ("feature", "value", "shortfall", "code", "text")
VALUE, SHORTFALL = REASON_FIELDS.index("value"), REASON_FIELDS.index("shortfall")

ReasonTable = NDArray[np.object_]
"""[rows, ranks, `REASON_FIELDS`], with None in every field of a rank that a row does not fill."""


@dataclass(frozen=True)
class Wording:
    """How a feature is put to the person, when it is a reason.

    Attributes:
        text: The sentence to show.
        code: A reason code. It is the feature's name by default.
    """

    text: str
    code: str | None = None


def normalise_wordings(features: Sequence[str], given: Mapping[str, str | Wording]) -> dict[str, Wording]:
    """Keyed by the features' own spelling."""
    return {
        find_name(name, features, "feature"): Wording(wording) if isinstance(wording, str) else wording
        for name, wording in given.items()
    }


def code_and_text(feature: str, wordings: Mapping[str, Wording]) -> tuple[str, str]:
    """How a feature is given when it is a reason, with the default for whatever has not been worded."""
    wording = wordings.get(feature) or Wording(f"{feature} weighed against a favourable outcome")
    return wording.code or feature, wording.text


class ReasonRanker:
    """Turns attributions into each row's reasons."""

    def __init__(
        self, features: Sequence[str], target: Target, population: ReferenceStats, wordings: Mapping[str, Wording]
    ) -> None:
        self._direction = target.direction
        # With no rows, the average is over the features taken independently, where every centred term's is zero.
        population_mean = np.zeros(len(features)) if population.reference_all is None else population.reference_all
        self._references = {"all": population_mean, "cutoff": population.reference_cutoff}
        self._labels = np.full((len(features), len(REASON_FIELDS)), None, object)
        for index, name in enumerate(features):
            self._labels[index] = name, None, None, *code_and_text(name, wordings)

    def reference(self, name: Reference) -> Floats:
        if name not in self._references:
            raise InputError("invalid_option", f"The reference must be 'all' or 'cutoff', got {quoted(name)}.")
        if (reference := self._references[name]) is None:
            message = (
                "This version has no 'cutoff' reference. That takes a threshold, and rows on its favourable side "
                "when the version was made."
            )
            raise InputError("reference_unavailable", message)
        return reference

    def rank(self, attributions: Floats, reference: Reference, cells: Callable[[Ints], Any]) -> ReasonTable:
        """From centred attributions as [rows, features]. `cells` gives the values of features as [rows, ranks]."""
        shortfalls = self._direction * (self.reference(reference) - attributions)
        worst = np.argsort(-shortfalls, axis=1, kind="stable")[:, :MAX_REASONS]
        sizes = shortfalls[np.arange(len(worst))[:, None], worst]
        is_adverse = sizes > ROUNDING
        table: ReasonTable = self._labels[worst]
        table[..., VALUE], table[..., SHORTFALL] = cells(worst), sizes
        table[~is_adverse] = None
        return table
