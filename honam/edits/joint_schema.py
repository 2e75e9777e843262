"""The inputs of two models as those of one, with a table row for every value that either tells apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.schema.columns import Column, Source
from honam.schema.encoder import Encoder
from honam.schema.inputs import Offset, Schema
from honam.schema.values import UNSEEN, CellError, normalise_text

READING = {"unit": "units", "is_fraction": "percentages", "formula": "formulas"}


def cannot_combine(cause: str, feature: str | None = None) -> InputError:
    return InputError("cannot_combine", cause, feature=feature)


def joint_schema(first: Schema, second: Schema) -> Schema:
    """What neither uses is left out. Where they differ in what does not change a score, `first` decides."""
    parts, used = (first, second), dict[str, list[tuple[Schema, Column]]]()
    for part in parts:
        for column in (column for column in part.slot_columns if column.name not in part.unused):
            used.setdefault(column.name, []).append((part, column))
    offset = _joint_offset(first, second)
    _refuse_alike([*used, *([offset.name] if offset else [])])
    columns, optional = [], []
    for name, uses in used.items():
        with_terms = [column for part, column in uses if name in part.names and name not in part.optional]
        _refuse_other_readings([column for _, column in uses])
        columns.append(joint := _joint_column(*with_terms) if with_terms else uses[0][1])
        optional += [] if with_terms or isinstance(joint, Source) else [name]
        for part, column in uses:
            is_read = any(name in each.inputs for each in part.formulas.values() if each.name not in part.unused)
            if is_read and set(column.codes) != set(joint.codes):
                raise cannot_combine(
                    f"A formula reads {quoted(name)}, whose special codes differ between the two.", name
                )

    def absent(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(names) if name not in used and not (offset and name == offset.name))

    masked, features = absent(first.masked + second.masked), [each for each in columns if not isinstance(each, Source)]
    return Schema(
        columns=tuple(sorted(features, key=lambda column: column.formula is not None)),
        masked=masked,
        offset=offset,
        left_out=absent([name for part in parts for name in part.left_out + part.unused if name not in masked]),
        optional=tuple(optional),
        sources=tuple(each for each in columns if isinstance(each, Source)),
    )


def _joint_offset(first: Schema, second: Schema) -> Offset | None:
    if first.offset and second.offset:
        raise cannot_combine(
            f"Both have an exposure or an offset, {quoted(first.offset.name)} and {quoted(second.offset.name)}, and a "
            "model takes one. Train a severity on the mean amount of a claim, with the count of claims as --weight."
        )
    return first.offset or second.offset


def _refuse_alike(names: Sequence[str]) -> None:
    """A row's key is matched whatever its letter case."""
    seen: dict[str, str] = {}
    for name in names:
        if (key := normalise_text(name)) in seen:
            raise cannot_combine(
                f"{quoted(seen[key])} and {quoted(name)} are one column, in two roles or spellings.", name
            )
        seen[key] = name


def _refuse_other_readings(columns: Sequence[Column]) -> None:
    first, last, name = columns[0], columns[-1], columns[0].name
    if first.kind != last.kind and {first.kind, last.kind} != {"categorical", "ordered"}:
        advice = "Train both with the same --categorical or --numeric."
        raise cannot_combine(f"{quoted(name)} is {first.kind} in one, and {last.kind} in the other. {advice}", name)
    for field, noun in READING.items():
        if getattr(first, field) != getattr(last, field):
            raise cannot_combine(f"The two read {quoted(name)} with different {noun}.", name)


def _joint_column(first: Column, second: Column | None = None) -> Column:
    if second is None:
        return first
    joint = replace(first, has_gaps=first.has_gaps or second.has_gaps)
    if first.is_continuous:
        unseen = set(first.unseen_codes) & set(second.unseen_codes)
        codes = {*first.special_codes, *first.unseen_codes, *second.special_codes, *second.unseen_codes} - unseen
        return replace(
            joint,
            knots=tuple(np.union1d(first.knots, second.knots).tolist()),
            special_codes=tuple(sorted(codes)),
            unseen_codes=tuple(sorted(unseen)),
            code_aliases=tuple(sorted({*first.code_aliases, *second.code_aliases})),
            step=first.value_step,
        )
    added = [name for name in second.categories if not _is_spelt_in(first, second, name)]
    return replace(
        joint,
        kind="categorical" if added else first.kind,
        categories=tuple(sorted([*first.categories, *added])) if added else first.categories,
        pooled_count=first.pooled_count or second.pooled_count,
        has_dates=first.has_dates or second.has_dates,
    )


def _is_spelt_in(first: Column, second: Column, name: str) -> bool:
    """Whether one of `first`'s categories stands for this one of `second`'s, in both."""
    if name in first.categories:
        return True
    try:
        code = first.reader()(name)
        is_named = code != UNSEEN and code < len(first.categories)
        return is_named and second.reader()(first.categories[int(code)]) == second.categories.index(name)
    except CellError as error:
        raise cannot_combine(f"In {quoted(first.name)}, {error}.", first.name) from None


def positions_in(own: Column, joint: Column) -> Floats:
    """[the joint column's table rows]: the position that `own` gives to the value at each, from its first row."""
    encoder = Encoder(Schema((replace(own, formula=None),)))

    def located(cells: Sequence[object]) -> list[float]:
        return list(encoder.encode([{own.name: cell} for cell in cells]).positions[:, 0]) if cells else []

    if joint.is_continuous:  # not by the encoder, since a knot of one can be a code of the other
        levels: list[float] = np.interp(joint.knots, own.knots, np.arange(own.levels)).tolist()
    else:
        levels = located(joint.values) + [own.unknown_row] * bool(joint.pooled_count)
    return np.array([*levels, *located([*joint.special_codes, None]), own.size - 1], np.float64)


def rows_in(joint: Column, own: Column) -> Ints:
    """[own table rows]: each one's row in the joint column, which must have all of its values."""
    place = {value: level for level, value in enumerate(joint.values)}
    levels = [place[value] for value in own.values] + [joint.levels - 1] * bool(own.pooled_count)
    codes = [joint.levels + joint.special_codes.index(code) for code in own.special_codes]
    return np.array([*levels, *codes, joint.missing_row, joint.size - 1], np.int64)
