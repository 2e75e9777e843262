"""The monotone constraints that edits added. A model stores only those of its training."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from honam.edits.constraints import SLACK
from honam.edits.draft import ROUNDING
from honam.edits.monotone import worst_steps
from honam.edits.operations import SIGNS, Band, Edits, Monotone, parse_edits
from honam.edits.selection import chosen_output
from honam.errors import InputError
from honam.kinds.compact.function import CompactFunction
from honam.schema.target import Target


class Constraint(NamedTuple):
    feature: str
    direction: str
    scope: str = ""
    """Any range or class that it is limited to, in words, after a space."""


def constraints_of(function: CompactFunction, target: Target, edits: Edits) -> list[Constraint]:
    """Training's, and those of the `edits` that the tables still obey, since a later edit may have undone one."""
    names, directions = function.schema.names, {sign: name for name, sign in SIGNS.items()}
    found = [Constraint(names[feature], directions[sign]) for feature, sign in function.directions.items()]
    for given in edits:
        with suppress(InputError):  # its feature has since been masked, or it is from a damaged history
            for edit in _as_monotone(parse_edits([given])[0], function):
                if _holds(function, edit, chosen_output(target, edit.label)):
                    for_class = "" if edit.label is None else f" for the class {edit.label}"
                    found.append(Constraint(edit.feature, edit.direction, edit.range_text + for_class))
    first: dict[tuple[str, str], Constraint] = {}
    for each in found:
        first.setdefault((each.feature, each.scope), each)  # a flat curve obeys both directions
    return list(first.values())


def _as_monotone(given: object, function: CompactFunction) -> Iterator[Monotone]:
    if isinstance(given, Monotone):
        yield given
    elif isinstance(given, Band) and given.direction:
        columns = (function.schema.columns[feature] for feature in function.used_features)
        for name in [given.feature] if given.feature else [each.name for each in columns if each.is_continuous]:
            for direction in SIGNS if given.direction == "auto" else [given.direction]:
                yield Monotone(feature=name, direction=direction)


def _holds(function: CompactFunction, edit: Monotone, output: int) -> bool:
    """Whatever the other features are."""
    if edit.feature not in function.schema.names:
        return False
    feature = function.schema.index(edit.feature)
    tables = [table for term, table in function.tables.items() if feature in term]
    formulas = function.schema.features_from([feature]) - {feature}
    if not tables or formulas.intersection(function.used_features):
        return False
    steps = np.sum([worst_steps(table, feature, edit.sign, output) for table in tables], axis=0)
    if edit.has_range:
        knots = np.array(function.schema.columns[feature].knots)
        steps = steps[(knots[1:] > edit.low) & (knots[:-1] < edit.high)]
    return bool((steps >= -SLACK * ROUNDING * max(np.abs(table.values).max() for table in tables)).all())
