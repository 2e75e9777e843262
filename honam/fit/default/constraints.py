"""Monotone features, and features that are kept out of interactions."""

from typing import NamedTuple

from honam.errors import InputError, quoted
from honam.fit.settings import FitSettings
from honam.schema.columns import Schema


class Constraints(NamedTuple):
    directions: dict[int, int]
    """By feature: 1 for increasing, and −1 for decreasing."""
    isolated: frozenset[int]
    """Monotone features are among these: with no interactions, a monotone main effect makes the whole score so."""


def constraints_of(schema: Schema, outputs: int, settings: FitSettings) -> Constraints:
    directions = {
        schema.index(name): 1 if way == "increasing" else -1 for name, way in (settings.monotone or {}).items()
    }
    if directions and outputs > 1:
        raise InputError("invalid_option", "A multiclass model has a score for each class, so it cannot be monotone.")
    for column in (schema.columns[feature] for feature in directions):
        if column.kind == "categorical":
            message = f"{quoted(column.name)} is categorical, so it has no order to be monotone in."
            raise InputError("invalid_option", message, feature=column.name)
    return Constraints(directions, frozenset(map(schema.index, settings.no_interactions or ())).union(directions))
