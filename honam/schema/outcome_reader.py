"""Reads an observed outcome as a trained model's target defines it."""

import math
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from honam.errors import InputError, quoted
from honam.schema.conversion import Rows, as_rows
from honam.schema.number_reader import NumberReader
from honam.schema.target import Target, label_key
from honam.schema.values import (
    MISSING_CODES,
    MISSING_WORDS,
    UNSEEN,
    CategoryReader,
    CellError,
    is_missing,
    normalise_text,
    plain_cell,
    read_boolean,
)

LARGEST_AMOUNT = 1e100  # its square, which errors need, is still finite
LARGEST_EXACT = {float: 2**53, np.float64: 2**53, np.float32: 2**24}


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
        labels = ", ".join(map(quoted, [*target.classes, *target.negative_labels]))
        raise CellError(f"{quoted(cell)} is not one of the labels {labels}")

    return read


def outcome_rows(outcomes: Rows) -> Iterator[dict[str, Any]]:
    """Each row's `outcome` and any `duration`, and as text its `audit_id`, which is more exact, or else its `id`."""
    for number, row in enumerate(_records(outcomes)):
        if "outcome" not in row:
            raise InputError("invalid_outcome", f"Row {number} has no 'outcome'; it has {quoted(list(row))}.", number)
        field = "id" if is_missing(row.get("audit_id")) else "audit_id"
        try:
            duration = {"duration": _duration_cell(row["duration"])} if "duration" in row else {}
            yield {field: id_text(row.get(field)), "outcome": plain_cell(row["outcome"]), **duration}
        except CellError as error:
            raise InputError("invalid_outcome", f"Row {number}: {error}.", number) from None


def _duration_cell(cell: object) -> object:
    """Only a time to an event reads it, so one that is no value is left for that to refuse."""
    try:
        return plain_cell(cell)
    except CellError:
        return quoted(cell)


def _records(outcomes: Rows) -> Iterator[Mapping[Any, Any]]:
    """An iterator's items are rows or tables, of which only one is held at a time."""
    for part in outcomes if isinstance(outcomes, Iterator) else [outcomes]:
        plain = [part] if type(part) is dict and part is not outcomes else as_rows(part)
        if isinstance(plain, list):
            yield from plain
            continue
        from honam.schema.series import cells_of  # imports pandas, which the route's dicts do without

        names = [name for name in ("id", "audit_id", "outcome") if name in plain.columns]
        if "outcome" not in names or len(names) < 2:
            message = f"Outcomes need the columns 'outcome', and 'id' or 'audit_id'; got {quoted(list(plain.columns))}."
            raise InputError("invalid_outcome", message)
        names += ["duration"] if "duration" in plain.columns else []
        for cells in zip(*(cells_of(plain[name]) for name in names), strict=True):
            yield dict(zip(names, cells, strict=True))


def id_text(cell: Any) -> str:
    if is_missing(cell):
        raise CellError("the id is missing")
    if isinstance(cell, str | UUID | int | np.integer) and not isinstance(cell, bool):
        return str(cell)
    # Spreadsheets and data frames turn whole numbers into floats, which are exact only up to a point.
    limit = math.inf if isinstance(cell, Decimal) else LARGEST_EXACT.get(type(cell), 0)
    if limit and abs(cell) < limit and cell == int(cell):
        return str(int(cell))
    raise CellError(f"an id is text, or a whole number that has kept all its digits; got {quoted(cell)}")
