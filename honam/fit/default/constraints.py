"""Monotone features, and features that are kept out of interactions."""

from typing import NamedTuple

from honam.errors import InputError, quoted
from honam.fit.settings import FitSettings
from honam.schema.inputs import Schema


class Constraints(NamedTuple):
    directions: dict[int, int]
    """By feature: 1 for increasing, and −1 for decreasing."""
    isolated: frozenset[int]
    """The features that take no part in interactions."""

    def of(self, features: list[int]) -> "Constraints":
        """Renumbered for a problem that has only these features."""
        return Constraints(
            {index: self.directions[feature] for index, feature in enumerate(features) if feature in self.directions},
            frozenset(index for index, feature in enumerate(features) if feature in self.isolated),
        )


def constraints_of(schema: Schema, outputs: int, settings: FitSettings) -> Constraints:
    directions = {
        schema.index(name): 1 if way == "increasing" else -1 for name, way in (settings.monotone or {}).items()
    }
    if directions and outputs > 1:
        raise InputError("invalid_option", "A multiclass model has a score for each class, so it cannot be monotone.")
    for column in (schema.columns[feature] for feature in directions):
        if not column.type.is_ordered:
            message = (
                f"{quoted(column.name)} is categorical, so it has no order to be monotone in. List it in `ordered`."
            )
            raise InputError("invalid_option", message, feature=column.name)
    return Constraints(directions, frozenset(map(schema.index, settings.no_interactions or ())))
