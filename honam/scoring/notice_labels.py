"""What a customer's notice calls a model's inputs, their values and its outcomes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec import field

from honam.errors import InputError, nearest_hint, quoted
from honam.schema.columns import Column
from honam.schema.inputs import Schema
from honam.schema.levels import MISSING
from honam.schema.precision import number_text
from honam.schema.sent_cells import shown_cell
from honam.schema.target import Target, find_label, label_key
from honam.schema.values import CellError, category_text, is_missing, normalise_text, read_number
from honam.scoring.wording_checks import check_texts
from honam.scoring.wordings import INVALID
from honam.structs import FiniteStruct, parse_struct

SIDES = ("low", "high")  # of a regression's threshold


class NoticeLabels(FiniteStruct, frozen=True, kw_only=True):
    """Each is optional. A value's key is its `value_key`."""

    target: str | None = None
    outcomes: dict[str, str] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)
    """For each feature that has the special code."""
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    """By feature. These come before `codes`."""

    def __bool__(self) -> bool:
        return bool(self.by_subject())

    def filled_from(self, other: "NoticeLabels") -> "NoticeLabels":
        """With the other's label for whatever has none here."""
        values = {name: other.values.get(name, {}) | self.values.get(name, {}) for name in other.values | self.values}
        return NoticeLabels(
            target=self.target or other.target,
            outcomes=other.outcomes | self.outcomes,
            features=other.features | self.features,
            codes=other.codes | self.codes,
            values=values,
        )

    def of_value(self, column: Column, cell: object) -> str | None:
        key = value_key(column, cell)
        return self.values.get(column.name, {}).get(key) or (self.codes.get(key) if key in code_keys(column) else None)

    def by_subject(self) -> dict[str, str]:
        """Every label, under what it is for in words."""
        return {
            **({} if self.target is None else {"the target": self.target}),
            **{f"the outcome {key}": text for key, text in self.outcomes.items()},
            **self.features,
            **{f"the code {key}": text for key, text in self.codes.items()},
            **{f"{name} at {key}": text for name, table in self.values.items() for key, text in table.items()},
        }


NO_LABELS = NoticeLabels()


def value_key(column: Column, cell: object) -> str:
    """The same for every spelling that the column reads as one value. Raises `CellError` if it cannot be read."""
    if is_missing(cell) or (cell == MISSING and not column.type.is_text):
        return MISSING
    read = column.reader()
    if column.type.is_text:
        code = read(cell)
        is_named = 0 <= code < len(column.categories)
        return column.categories[int(code)] if is_named else normalise_text(str(category_text(cell)))
    if (value := shown_cell(read, cell)) is None:
        return MISSING
    return number_text(value) if column.is_continuous else label_key(bool(read(cell)))


def code_keys(column: Column) -> set[str]:
    return set(map(number_text, column.special_codes + column.unseen_codes))


def checked_labels(schema: Schema, target: Target, given: Mapping[str, Any]) -> NoticeLabels:
    """`given`, under the model's own spellings. A masked or unused column is passed over."""
    labels = parse_struct(_with_text_keys(given), NoticeLabels, code=INVALID, subject="The labels")
    for subject, text in labels.by_subject().items():
        check_texts(f"The label of {subject}", text)
    outcomes = target.classes or SIDES
    try:
        return NoticeLabels(
            target=labels.target,
            outcomes={label_key(outcomes[find_label(key, outcomes)]): text for key, text in labels.outcomes.items()},
            features={name: text for key, text in labels.features.items() if (name := _input_name(schema, key))},
            codes={_checked_code(schema, key): text for key, text in labels.codes.items()},
            values=dict(_checked_values(schema, labels.values)),
        )
    except InputError as error:
        raise InputError(error.code, f"The labels: {error}", feature=error.feature) from None


def _with_text_keys(given: Any) -> Any:
    """In Python, a code or a class is more often a number than text."""
    if not isinstance(given, Mapping):
        return given
    return {_key_text(key): _with_text_keys(each) for key, each in given.items()}


def _key_text(key: object) -> str:
    with suppress(CellError):
        return category_text(key) or MISSING
    return str(key)


def _input_name(schema: Schema, name: str) -> str | None:
    is_offset = schema.offset is not None and normalise_text(name) == normalise_text(schema.offset.name)
    return schema.inputs[-1] if is_offset else schema.find(name, or_source=True)


def _checked_code(schema: Schema, key: str) -> str:
    with suppress(CellError):
        if any((code := number_text(read_number(key))) in code_keys(column) for column in schema.slot_columns):
            return code
    raise InputError(
        INVALID, f"No feature has the special code {quoted(key)}. Label any other value among its feature's values."
    )


def _checked_values(schema: Schema, values: dict[str, dict[str, str]]) -> Iterator[tuple[str, dict[str, str]]]:
    for given, table in values.items():
        if table and (name := schema.find(given, or_source=True)):
            column = schema.slot_columns[schema.slot(name)]
            yield name, {_checked_value(column, key): text for key, text in table.items()}


def _checked_value(column: Column, given: str) -> str:
    """A model does not keep the names of its rare categories, so where it has some, any name may be one."""
    try:
        key = value_key(column, given)
    except CellError as error:
        raise InputError(INVALID, f"{quoted(column.name)} has no such value: {error}.", feature=column.name) from None
    if column.type.is_text and not column.pooled_count and key not in (*column.categories, MISSING):
        message = f"{quoted(column.name)} has no category {quoted(given)}.{nearest_hint(given, column.categories)}"
        raise InputError(INVALID, message, feature=column.name)
    return key
