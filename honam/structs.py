"""Turns a dict that a user wrote, in TOML, JSON or Python, into a typed struct."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from honam.arrays import plain
from honam.errors import InputError, nearest_hint, quoted

Parsed = TypeVar("Parsed")


class FiniteStruct(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Refuses NaN and infinities. msgspec turns a `ValueError` in `__post_init__` into its own validation error."""

    def __post_init__(self) -> None:
        for field in msgspec.structs.fields(self):
            given = getattr(self, field.name)
            for number in given if isinstance(given, tuple) else (given,):
                if isinstance(number, float) and not math.isfinite(number):
                    raise ValueError(f"`{field.encode_name}` must be finite, and is {number}")


def parse_struct(given: Any, struct_type: type[Parsed], *, code: str, subject: str) -> Parsed:
    """Raises an `InputError` with this `code`, whose message starts with `subject` and names the key at fault."""
    described: Any = msgspec.inspect.type_info(struct_type)
    keys = [field.encode_name for field in described.fields]
    if isinstance(given, Mapping):
        given = {str(key).replace("-", "_"): value for key, value in given.items()}  # as a job file spells its keys
        for key in given:
            if key not in keys and key != getattr(described, "tag_field", None):
                message = f"There is no key {quoted(key)}; it takes {', '.join(keys)}.{nearest_hint(key, keys)}"
                raise InputError(code, f"{subject}: {message}")
    elif not isinstance(given, struct_type):
        raise InputError(code, f"{subject}: It must be a table with any of {', '.join(keys)}; got {quoted(given)}.")
    try:
        return msgspec.convert(msgspec.to_builtins(given, enc_hook=plain), struct_type)
    except (msgspec.ValidationError, InputError) as error:
        cause = str(error).replace("`$.", "`").rstrip(".")
        raise InputError(code, f"{subject}: {cause}.") from None
