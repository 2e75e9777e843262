"""The inputs of two models as those of one, with a table row for every value that either tells apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from honam.arrays import Floats
from honam.edits.density import refined_row_counts
from honam.errors import InputError, quoted
from honam.schema.columns import Column, Source
from honam.schema.encoder import Encoder
from honam.schema.inputs import Offset, Schema
from honam.schema.values import UNSEEN, CellError, normalise_text

READING = {"unit": "units", "is_fraction": "percentages", "formula": "formulas"}
WRITING = {"decimal": "decimal marks", "date_order": "orders of day and month"}  # None is no conflict


def cannot_combine(cause: str, feature: str | None = None) -> InputError:
    return InputError("cannot_combine", cause, feature=feature)


def joint_schema(first: Schema, second: Schema) -> Schema:
    """What neither uses is left out. Where they differ in what does not change a score, `first` decides."""
    parts, offset = (first, second), _joint_offset(first, second)
    used = list(dict.fromkeys(name for part in parts for name in _used(part)))
    _refuse_alike([*used, *([offset.name] if offset else [])])
    columns = [_joint_input(name, parts) for name in used]

    def absent(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(names) if name not in used and not (offset and name == offset.name))

    masked, features = absent(first.masked + second.masked), [each for each in columns if not isinstance(each, Source)]
    return Schema(
        columns=tuple(sorted(features, key=lambda column: column.formula is not None)),
        masked=masked,
        offset=offset,
        left_out=absent([name for part in parts for name in part.left_out + part.unused if name not in masked]),
        optional=tuple(each.name for each in features if all(each.name not in with_terms(part) for part in parts)),
        sources=tuple(each for each in columns if isinstance(each, Source)),
    )


def with_terms(schema: Schema) -> list[str]:
    return [name for name in schema.names if name not in schema.optional]


def _used(schema: Schema) -> dict[str, Column]:
    return {column.name: column for column in schema.slot_columns if column.name not in schema.unused}


def _joint_input(name: str, parts: Sequence[Schema]) -> Column:
    by_part = [(part, columns[name]) for part in parts if name in (columns := _used(part))]
    used = [column for _, column in by_part]
    _refuse_other_readings(used)
    in_formulas = [
        column
        for part, column in by_part
        if any(name in each.inputs for each in part.formulas.values() if each.name not in part.unused)
    ]
    merged = [column for part, column in by_part if name in with_terms(part)]
    if not in_formulas and name in parts[0].optional:
        # It has no term, but it saw every policy, and so values that no claim had.
        idle = parts[0].columns[parts[0].names.index(name)]
        if all(getattr(idle, field) == getattr(merged[0], field) for field in ("kind", *READING)):
            merged.insert(0, idle)
    joint = _joint_column(*merged) if merged else used[0]
    if any(set(column.codes) != set(joint.codes) for column in in_formulas):
        raise cannot_combine(f"A formula reads {quoted(name)}, whose special codes differ between the two.", name)
    return replace(joint, **{field: getattr(used[0], field) or getattr(used[-1], field) for field in WRITING})


def _joint_offset(first: Schema, second: Schema) -> Offset | None:
    if first.offset and second.offset:
        raise cannot_combine(
            f"Both have an exposure or an offset, {quoted(first.offset.name)} and {quoted(second.offset.name)}, and a "
            "model takes one. Train a severity on the mean amount of a claim, with the count of claims as the weight."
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
        advice = "Train both with it as categorical, or both as numeric."
        raise cannot_combine(f"{quoted(name)} is {first.kind} in one, and {last.kind} in the other. {advice}", name)
    for field, noun in (READING | WRITING).items():
        if len({getattr(first, field), getattr(last, field)} - ({None} if field in WRITING else set())) > 1:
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


def holds(joint: Column, own: Column) -> bool:
    """Whether the joint column has a row for each of `own`'s."""
    has_values = {*own.values} <= {*joint.values} and {*own.special_codes} <= {*joint.special_codes}
    return has_values and own.is_continuous == joint.is_continuous and bool(joint.pooled_count or not own.pooled_count)


def density_in(joint: Column, own: Column, density: Floats) -> Floats:
    """From `own`'s table rows to those of a joint column that `holds` it."""
    if own.is_continuous:
        within = replace(own, knots=tuple(knot for knot in joint.knots if own.knots[0] <= knot <= own.knots[-1]))
        own, density = within, refined_row_counts(Schema((own,)), Schema((within,)), density)
    place = {value: level for level, value in enumerate(joint.values)}
    levels = [place[value] for value in own.values] + [joint.levels - 1] * bool(own.pooled_count)
    codes = [joint.levels + joint.special_codes.index(code) for code in own.special_codes]
    return np.bincount([*levels, *codes, joint.missing_row, joint.size - 1], density).astype(np.float64)
