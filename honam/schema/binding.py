"""Matches the keys or columns that were sent with the inputs that a model needs."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any

from honam.errors import InputError, nearest_hint, quoted
from honam.schema.inputs import Schema
from honam.schema.values import normalise_text

HINT_CANDIDATES = 2000
MAX_CHARACTERS = 1000  # of a row's key or value, which its audit record and every report on that must hold
MAX_REMEMBERED_CHARACTERS, MAX_REMEMBERED_BINDINGS = 100_000, 16
NO_KEY = object()


@dataclass(frozen=True)
class Binding:
    """The keys of a row, or the columns of a frame, matched with a schema."""

    keys: dict[str, Hashable]
    """By input name, in the schema's order, the key that was sent. An optional feature may be absent."""
    extra: tuple[str, ...]
    """The keys that the model knows nothing of."""
    slot_keys: tuple[Hashable, ...]
    """[slots]: the same keys by position, with `NO_KEY` for a feature that is absent or derived."""
    cells: Callable[[Mapping[Any, Any]], Iterable[Any]]
    """From a row to its cells, [inputs], with `NO_KEY` for an absent feature."""


def refuse_repeats(names: Iterable[Hashable]) -> None:
    """Raise an `InputError` if two columns have the same name."""
    for name, count in Counter(map(str, names)).most_common(1):
        if count > 1:
            raise InputError("duplicate_column", f"{count} columns are named {quoted(name)}.", feature=name)


def bind(schema: Schema, sent: Collection[Hashable], row: int | None = None, *, is_partial: bool = False) -> Binding:
    """Bind by exact name, or else by one that differs only by letter case or outer spaces.

    With `is_partial`, even a required input may be absent.
    """
    refuse_repeats(sent)
    ignored = schema.masked + schema.left_out
    unbound = {str(key): key for key in sent if str(key) not in ignored}
    bound = {name: unbound.pop(name) for name in schema.inputs if name in unbound}
    absent = [name for name in schema.inputs if name not in bound]
    if not absent and not ignored:
        return _binding(schema, bound, tuple(unbound))
    spellings: dict[str, list[str]] = {}
    for text in unbound:
        spellings.setdefault(normalise_text(text), []).append(text)
    schema_name_counts = Counter(map(normalise_text, [*schema.inputs, *ignored]))
    prefix = "" if row is None else f"Row {row}: "
    for name in absent:
        matches = spellings.get(normalise_text(name), [])
        if not matches and (is_partial or name not in schema.required):
            continue
        if not matches:
            hint = nearest_hint(name, islice(unbound, HINT_CANDIDATES), " The nearest that was sent is {}.")
            raise InputError("missing_feature", f"{prefix}{quoted(name)} is absent.{hint}", row=row, feature=name)
        if len(matches) > 1 or schema_name_counts[normalise_text(name)] > 1:
            message = f"{prefix}{quoted(matches)} cannot be bound to {quoted(name)} without a guess; use exact names."
            raise InputError("ambiguous_column", message, row=row, feature=name)
        bound[name] = unbound.pop(matches[0])
    ignored_spellings = set(map(normalise_text, ignored))
    extra = tuple(text for text in unbound if normalise_text(text) not in ignored_spellings)
    return _binding(schema, bound, extra)


def _binding(schema: Schema, keys: Mapping[str, Hashable], extra: tuple[str, ...]) -> Binding:
    in_order = {name: keys[name] for name in schema.inputs if name in keys}
    input_keys = tuple(keys.get(name, NO_KEY) for name in schema.inputs)
    # An `itemgetter` is twice as fast, but it needs every key, and gives no tuple for just one.
    is_whole = len(in_order) == len(input_keys) > 1
    cells = itemgetter(*input_keys) if is_whole else partial(_cells, input_keys)
    return Binding(in_order, extra, tuple(keys.get(name, NO_KEY) for name in schema.slots), cells)


def _cells(keys: Iterable[Hashable], row: Mapping[Any, Any]) -> list[Any]:
    return [row.get(key, NO_KEY) for key in keys]


class RowBinder:
    """Binds dict rows. It remembers a few sets of keys, as each caller sends the same ones in row after row."""

    def __init__(self, schema: Schema) -> None:
        self._schema, self._input_names = schema, frozenset(schema.inputs)
        self._remembered: dict[tuple[Any, ...], Binding] = {}

    def bind(self, row: Mapping[Any, Any], number: int | None = None) -> Binding:
        keys = tuple(row)
        if binding := self._remembered.get(keys):
            return binding
        if self._schema.required <= row.keys() <= self._input_names:
            binding = _binding(self._schema, {key: key for key in keys}, ())
        elif any(len(str(key)) > MAX_CHARACTERS and key not in self._input_names for key in keys):
            message = f"Row {number or 0} has a key that is past the limit of {MAX_CHARACTERS:,} characters."
            raise InputError("invalid_row", message, number)
        else:
            binding = bind(self._schema, keys, number)
        if sum(len(str(key)) for key in keys) <= MAX_REMEMBERED_CHARACTERS:
            if len(self._remembered) >= MAX_REMEMBERED_BINDINGS:
                self._remembered.clear()
            self._remembered[keys] = binding
        return binding
