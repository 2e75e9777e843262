"""Adds derived features to a schema, from the training rows that their formulas read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.errors import InputError, quoted
from honam.fit.options import Direction
from honam.formulas.kernel import FormulaKernel
from honam.formulas.syntax import Formula
from honam.kernels.locate import density_of
from honam.schema.columns import COLUMN_KINDS, Column, Kind, Source
from honam.schema.encoder import Encoder
from honam.schema.frames import read_dates, read_series
from honam.schema.infer import ColumnType, numeric_column
from honam.schema.inputs import Schema

TRIED_ROWS = 20_000


def check_inputs(formulas: Iterable[Formula], kinds: Mapping[str, Kind]) -> None:
    """Raise unless each column that a formula reads as a number holds numbers, or true and false."""
    for formula in formulas:
        for name in (name for name in formula.inputs if name not in formula.dates):
            if name not in kinds:
                raise formula.error_at(name, f"{quoted(name)} is the offset, which a formula cannot read.")
            if COLUMN_KINDS[kinds[name]].is_date:
                advice = "Make a number of it, as with month(…) or days_between(…, …)."
                raise formula.error_at(name, f"{quoted(name)} holds dates. {advice}")
            if COLUMN_KINDS[kinds[name]].is_text:
                raise formula.error_at(name, f"{quoted(name)} holds categories, and a number belongs here.")


def values_of(formula: Formula, typed: pd.DataFrame, codes: Mapping[str, Sequence[float]]) -> Floats:
    """[rows]: a formula that is no part of a model, from columns as `typed_column` gives them."""
    inputs = [
        read_dates(typed[name], name) if name in formula.dates else typed[name].to_numpy(float, na_value=np.nan)
        for name in formula.inputs
    ]
    values = np.array([*inputs, np.zeros(len(typed))])
    own_codes = {name: codes.get(name, ()) for name in formula.inputs}
    FormulaKernel([formula], [*formula.inputs, formula.name], own_codes).fill(values)
    return np.asarray(values[-1])


def source_of(column: Column, frame: pd.DataFrame) -> Source:
    if not column.type.is_date:
        positions = Encoder(Schema((column,))).encode(frame[[column.name]]).positions
        return Source(
            **_fields(column), density=tuple(density_of(positions, np.ones(len(frame)), column.size).tolist())
        )
    seconds = read_series(frame[column.name], column.name, column.reader())
    present = seconds[~np.isnan(seconds)]
    middle = np.datetime64(int(np.median(present)), "s").astype("datetime64[M]") if len(present) else None
    gap_share = 1 - len(present) / len(seconds)
    return Source(
        **_fields(replace(column, has_gaps=gap_share > 0)),
        density=(gap_share, 0.0),
        typical_date=None if middle is None else f"{middle}-01",
    )


def _fields(column: Column) -> dict[str, Any]:
    return {field.name: getattr(column, field.name) for field in fields(Column)}


def with_formulas(schema: Schema, formulas: Sequence[Formula], frame: pd.DataFrame, max_knots: int) -> Schema:
    """The schema with a feature for each formula, after its own."""
    if not formulas:
        return schema
    blanks = [Column(formula.name, "numeric", knots=(0.0,), formula=formula.text) for formula in formulas]
    values = Encoder(replace(schema, columns=(*schema.columns, *blanks))).derived(frame)
    added = [
        replace(
            numeric_column(pd.Series(values[each.name]), each.name, ColumnType("numeric"), max_knots), formula=each.text
        )
        for each in formulas
    ]
    return replace(schema, columns=(*schema.columns, *added))


def with_implied_directions(
    monotone: Mapping[str, Direction], schema: Schema, frame: pd.DataFrame
) -> dict[str, Direction]:
    """The score is monotone in a column only if it is so in each formula that reads it, so those are constrained too.

    Raises:
        InputError: Among the training rows, a formula moves both ways with the column, or against a constraint.
    """
    named = {schema.slot(name): way for name, way in monotone.items()}
    directions = {slot: way for slot, way in named.items() if slot < len(schema.columns)}
    encoder = Encoder(schema)
    values = encoder.read(frame.iloc[:TRIED_ROWS]).values
    for slot, way in named.items():
        moved = values.copy()
        moved[slot] = np.random.default_rng(0).permutation(values[slot])
        encoder.derive(moved)
        for feature in sorted(schema.features_from([slot]) - {slot}):
            slopes = np.sign(moved[feature] - values[feature]) * np.sign(moved[slot] - values[slot])
            slopes[np.isin(values[slot], schema.slot_columns[slot].codes)] = 0
            slopes[np.isin(moved[slot], schema.slot_columns[slot].codes)] = 0
            rises, falls = bool((slopes > 0).any()), bool((slopes < 0).any())
            needed: Direction = "increasing" if rises == (way == "increasing") else "decreasing"
            if (rises or falls) and (directions.setdefault(feature, needed) != needed or (rises and falls)):
                name, formula = quoted(schema.slots[slot]), quoted(schema.slots[feature])
                cause = (
                    "moves both ways with it"
                    if rises and falls
                    else f"would have to be {needed}, and cannot also be {directions[feature]}"
                )
                message = f"The score cannot be {way} in {name}, since the formula {formula} {cause}."
                raise InputError("invalid_option", f"{message} Constrain only the formula, or leave it out.")
    return {schema.names[feature]: way for feature, way in directions.items()}
