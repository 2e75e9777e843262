"""Which of a model's features are protected. Release 1 kept that in a version's description, and not in its file."""

from collections.abc import Iterable, Mapping
from typing import Any

from honam.schema.inputs import Schema
from honam.schema.values import normalise_text


def protected_features(schema: Schema, columns: Iterable[str]) -> tuple[str, ...]:
    """Those of some protected columns that are features, or were before a mask."""
    wanted = set(map(normalise_text, columns))
    return tuple(name for name in schema.names + schema.masked if normalise_text(name) in wanted)


def protected_in(schema: Schema, descriptions: Iterable[Mapping[str, Any]]) -> tuple[str, ...]:
    """From versions' descriptions, which name those of the held-out rows, and those of the training job."""
    columns: list[str] = []
    for description in descriptions:
        for part in (description, description.get("training")):
            match part:
                case {"protected": [*listed]} | {"settings": {"protected": [*listed]}}:
                    columns += map(str, listed)
    return protected_features(schema, columns)
