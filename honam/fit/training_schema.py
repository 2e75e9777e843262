"""Decides what each column of a training table is to the model: a feature, a formula's source, or nothing."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from honam.arrays import Floats, Ints
from honam.environment import max_features
from honam.errors import DataWarning, InputError, LimitError, quoted
from honam.fit.derived import check_inputs, source_of, with_formulas
from honam.fit.input_options import formulas_for, parse_ordered
from honam.fit.screening import MIN_CATEGORY_ROWS, screen_codes, screen_ids, screen_personal_columns
from honam.fit.settings import FitSettings
from honam.formulas.syntax import name_text
from honam.schema.columns import Column
from honam.schema.infer import ColumnType, infer_columns, infer_type
from honam.schema.inputs import Offset, Schema, find_name


def infer_schema(
    frame: pd.DataFrame,
    targets: Floats,
    settings: FitSettings,
    *,
    max_knots: int,
    types: Mapping[str, ColumnType],
    people: Ints | None,
) -> Schema:
    """`targets` is from `as_targets`. `fit_model` describes the rest."""
    offset = _offset(frame, settings, types)
    formulas = list(formulas_for(settings.derive, list(frame.columns)).values())
    table = frame.drop(columns=offset.name) if offset else frame
    if (count := table.shape[1] + len(formulas)) > (limit := max_features()):
        raise LimitError("limit_exceeded", f"{count:,} features is past the limit of {limit:,} (HONAM_MAX_FEATURES).")

    def found(names: Collection[str] | None) -> list[str]:
        known = [*table.columns, *(formula.name for formula in formulas)]
        return [find_name(name, known, "feature") for name in (() if names is None else names)]

    levels = parse_ordered(settings.ordered)
    categorical, ordered = found(settings.categorical), dict(zip(found(levels), levels.values(), strict=True))
    codes = special_codes_by_column(list(table.columns), settings)
    dates = {name for formula in formulas for name in formula.dates}
    columns = infer_columns(
        table, max_knots, categorical, codes, MIN_CATEGORY_ROWS, people, ordered=ordered, dates=dates
    )
    columns = tuple(_as_written(column, types.get(column.name)) for column in columns)
    check_inputs(formulas, {column.name: column.kind for column in columns})
    if people is not None:
        screen_personal_columns(columns, table)
    _check_codes(columns, codes, settings)

    read = {name for formula in formulas for name in formula.inputs}
    sources = [each for each in columns if each.name in read and (each.name in dates or each.name in settings.sources)]
    idle_dates = [column.name for column in columns if column.type.is_date and column.name not in read]
    others = [column for column in columns if not column.type.is_date and column not in sources]
    wanted = {*read, *categorical, *found(settings.numeric), *found(settings.monotone)}
    ids = screen_ids([column for column in others if column.name not in wanted], table, targets)
    if idle_dates:
        warnings.warn(_idle_dates_message(idle_dates), DataWarning, stacklevel=2)
    features = tuple(column for column in others if column.name not in ids)
    if not (features or formulas):
        advice = "To keep an id, name it in --numeric or --categorical. A date needs a formula."
        raise InputError(
            "no_features",
            f"No column is left to learn from: {quoted(ids + idle_dates)} look like ids or dates. {advice}",
        )
    own_sources = tuple(source_of(column, table) for column in sources)
    schema = Schema(features, offset=offset, left_out=(*ids, *idle_dates), sources=own_sources)
    return with_formulas(schema, formulas, frame, max_knots)


def special_codes_by_column(names: Collection[str], settings: FitSettings) -> Mapping[str, Sequence[float]]:
    """The option, keyed by the features' own spelling. A plain list of codes is for every feature."""
    if settings.special_codes is None:
        return {}
    if isinstance(settings.special_codes, Mapping):
        return {find_name(name, names, "feature"): codes for name, codes in settings.special_codes.items()}
    return dict.fromkeys(names, settings.special_codes)


def _offset(frame: pd.DataFrame, settings: FitSettings, types: Mapping[str, ColumnType]) -> Offset | None:
    if not (wanted := settings.exposure or settings.offset):
        return None
    name = find_name(wanted, frame.columns)
    column_type = types.get(name) or infer_type(frame[name], name)
    return Offset(name, bool(settings.exposure), column_type.unit, column_type.decimal)


def _as_written(column: Column, written: ColumnType | None) -> Column:
    if written is None:
        return column
    return replace(
        column,
        unit=written.unit,
        decimal=written.decimal,
        date_order=written.date_order,
        is_fraction=written.is_fraction,
    )


def _check_codes(columns: Sequence[Column], codes: Mapping[str, Sequence[float]], settings: FitSettings) -> None:
    if isinstance(settings.special_codes, Mapping):
        for column in (column for column in columns if column.name in codes):
            if not column.is_continuous:
                raise InputError("invalid_option", f"Special codes are for numbers, and {quoted(column.name)} is not.")
            screen_codes([column], codes[column.name])
    elif settings.special_codes is not None:
        screen_codes(columns, settings.special_codes)


def _idle_dates_message(names: list[str]) -> str:
    first, last = name_text(names[0]), name_text(names[-1])
    example = f"months=months_between({first}, {last})" if len(names) > 1 else f"month=month({first})"
    return (
        f"Left out, as dates that no formula reads: {', '.join(map(quoted, names))}. "
        f"To use one, derive a number from it, as with --derive {quoted(example)}."
    )
