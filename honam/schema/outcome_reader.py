"""Reads an observed outcome as a trained model's target defines it."""

import math
from collections.abc import Callable

from honam.errors import quoted
from honam.schema.number_reader import NumberReader
from honam.schema.target import Target, label_key
from honam.schema.values import (
    MISSING_CODES,
    MISSING_WORDS,
    UNSEEN,
    CategoryReader,
    CellError,
    normalise_text,
    read_boolean,
)

LARGEST_AMOUNT = 1e100  # its square, which errors need, is still finite


def outcome_reader(target: Target) -> Callable[[object], float]:
    """A function from a cell to the amount or the class's index, with NaN for a missing value."""
    return _class_reader(target) if target.classes else _amount_reader(target)


def _amount_reader(target: Target) -> Callable[[object], float]:
    read_amount, takes_negatives = NumberReader(target.unit), target.distribution.takes_negatives

    def read(cell: object) -> float:
        amount = read_amount(cell)
        if amount < 0 and not takes_negatives:
            raise CellError(f"this model's outcomes cannot be negative, got {quoted(cell)}")
        if abs(amount) > LARGEST_AMOUNT:
            raise CellError(f"{quoted(cell)} is too large")
        return amount

    return read


def _class_reader(target: Target) -> Callable[[object], float]:
    codes = [(key, index) for index, key in enumerate(target.class_keys)]
    known = CategoryReader(codes + [(label_key(label), 0) for label in target.negative_labels])
    has_boolean_labels = all(isinstance(label, bool) for label in target.classes)

    def read(cell: object) -> float:
        if has_boolean_labels:
            truth = read_boolean(cell)
            return truth if math.isnan(truth) else known(bool(truth))
        if (code := known(cell)) != UNSEEN:
            return code
        if isinstance(cell, str) and normalise_text(cell) in MISSING_WORDS | MISSING_CODES:
            return math.nan
        raise CellError(f"{quoted(cell)} is not one of the labels {quoted([*target.classes, *target.negative_labels])}")

    return read
