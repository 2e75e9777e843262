"""Which of a model's features are protected. Release 1 kept that in a version's description, and not in its file."""

from collections.abc import Iterable, Mapping
from typing import Any

from honam.schema.inputs import Schema
from honam.schema.values import normalise_text


def protected_features(schema: Schema, columns: Iterable[str]) -> tuple[str, ...]:
    """Those of some protected columns that the model reads, or did before a mask, and the formulas that read them."""
    wanted = set(map(normalise_text, columns))
    slots = {slot for slot, column in enumerate(schema.slot_columns) if normalise_text(column.name) in wanted}
    present = [schema.slots[slot] for slot in sorted(slots | schema.features_from(slots))]
    return (*present, *(name for name in schema.masked if normalise_text(name) in wanted))


def protected_in(schema: Schema, descriptions: Iterable[Mapping[str, Any]]) -> tuple[str, ...]:
    """From versions' descriptions, which name those of the held-out rows, and those of the training job."""
    columns: list[str] = []
    for description in descriptions:
        for part in (description, description.get("training")):
            match part:
                case {"protected": [*listed]} | {"settings": {"protected": [*listed]}}:
                    columns += map(str, listed)
    return protected_features(schema, columns)
