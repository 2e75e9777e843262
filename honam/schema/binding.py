"""Matches the keys or columns that were sent with the inputs that a model needs."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from itertools import islice

from honam.errors import InputError, nearest_hint, quoted
from honam.schema.columns import Schema
from honam.schema.values import normalise_text

HINT_CANDIDATES = 2000


@dataclass(frozen=True)
class Binding:
    keys: tuple[Hashable, ...]
    """The key that was sent for each of the schema's inputs."""
    extra: tuple[str, ...]


def refuse_repeats(names: Iterable[Hashable]) -> None:
    for name, count in Counter(map(str, names)).items():
        if count > 1:
            raise InputError("duplicate_column", f"{count} columns are named {quoted(name)}.", feature=name)


def bind(schema: Schema, sent: Collection[Hashable], row: int | None = None) -> Binding:
    """Bind by exact name first, then by a name that differs only by letter case or outer spaces."""
    refuse_repeats(sent)
    unused = schema.masked + schema.left_out
    spare = {str(key): key for key in sent if str(key) not in unused}
    bound = {name: spare.pop(name) for name in schema.inputs if name in spare}
    spellings: dict[str, list[str]] = {}
    for text in spare:
        spellings.setdefault(normalise_text(text), []).append(text)
    absent = [name for name in schema.inputs if name not in bound]
    claims = Counter(map(normalise_text, [*schema.inputs, *unused]))
    place = "" if row is None else f"Row {row}: "
    for name in absent:
        matches = spellings.get(normalise_text(name), [])
        if not matches:
            hint = nearest_hint(name, islice(spare, HINT_CANDIDATES), " The nearest that was sent is {}.")
            raise InputError("missing_feature", f"{place}{quoted(name)} is absent.{hint}", row, name)
        if len(matches) > 1 or claims[normalise_text(name)] > 1:
            message = f"{place}{quoted(matches)} cannot be bound to {quoted(name)} without a guess; use exact names."
            raise InputError("ambiguous_column", message, row, name)
        bound[name] = spare.pop(matches[0])
    masked = set(map(normalise_text, unused))
    return Binding(
        tuple(bound[name] for name in schema.inputs), tuple(t for t in spare if normalise_text(t) not in masked)
    )
