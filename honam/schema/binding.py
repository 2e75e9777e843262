"""Matches the keys or columns that were sent with the inputs that a model needs."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from honam.errors import InputError, nearest_hint, quoted
from honam.schema.columns import Schema
from honam.schema.values import normalise_text

HINT_CANDIDATES = 2000
MAX_REMEMBERED_CHARACTERS = 100_000


@dataclass(frozen=True)
class Binding:
    """The keys of a row, or the columns of a frame, matched with a schema."""

    keys: dict[str, Hashable]
    """By input name, in the schema's order, the key that was sent. An optional feature may be absent."""
    extra: tuple[str, ...]
    """The keys that the model knows nothing of."""
    is_exact: bool = False
    """Whether it is known that every input was sent, under its own name."""


def refuse_repeats(names: Iterable[Hashable]) -> None:
    """Raise an `InputError` if two columns have the same name."""
    for name, count in Counter(map(str, names)).most_common(1):
        if count > 1:
            raise InputError("duplicate_column", f"{count} columns are named {quoted(name)}.", feature=name)


def bind(schema: Schema, sent: Collection[Hashable], row: int | None = None) -> Binding:
    """Bind by exact name first, then by a name that differs only by letter case or outer spaces."""
    refuse_repeats(sent)
    ignored = schema.masked + schema.left_out
    unbound = {str(key): key for key in sent if str(key) not in ignored}
    bound = {name: unbound.pop(name) for name in schema.inputs if name in unbound}
    absent = [name for name in schema.inputs if name not in bound]
    if not absent and not ignored:
        return Binding(bound, tuple(unbound))
    spellings: dict[str, list[str]] = {}
    for text in unbound:
        spellings.setdefault(normalise_text(text), []).append(text)
    schema_name_counts = Counter(map(normalise_text, [*schema.inputs, *ignored]))
    prefix = "" if row is None else f"Row {row}: "
    for name in absent:
        matches = spellings.get(normalise_text(name), [])
        if not matches and name in schema.optional:
            continue
        if not matches:
            hint = nearest_hint(name, islice(unbound, HINT_CANDIDATES), " The nearest that was sent is {}.")
            raise InputError("missing_feature", f"{prefix}{quoted(name)} is absent.{hint}", row=row, feature=name)
        if len(matches) > 1 or schema_name_counts[normalise_text(name)] > 1:
            message = f"{prefix}{quoted(matches)} cannot be bound to {quoted(name)} without a guess; use exact names."
            raise InputError("ambiguous_column", message, row=row, feature=name)
        bound[name] = unbound.pop(matches[0])
    ignored_spellings = set(map(normalise_text, ignored))
    return Binding(
        keys={name: bound[name] for name in schema.inputs if name in bound},
        extra=tuple(text for text in unbound if normalise_text(text) not in ignored_spellings),
    )


class RowBinder:
    """Binds dict rows. It remembers the last set of keys, as a caller sends the same ones in row after row."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._exact_keys = frozenset(schema.inputs)
        self._exact = Binding({name: name for name in schema.inputs}, (), is_exact=True)
        self._last: tuple[list[Any], Binding] = (list(schema.inputs), self._exact)

    def __call__(self, row: Mapping[Any, Any], number: int | None = None) -> Binding:
        if row.keys() == self._exact_keys:
            return self._exact
        keys, (last_keys, binding) = list(row), self._last
        if keys == last_keys:
            return binding
        if self._schema.required <= row.keys() <= self._exact_keys:
            binding = Binding({name: name for name in self._schema.inputs if name in row}, ())
        else:
            binding = bind(self._schema, keys, number)
        if sum(len(str(key)) for key in keys) <= MAX_REMEMBERED_CHARACTERS:
            self._last = keys, binding
        return binding
