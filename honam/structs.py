"""Turns a dict that a user wrote, in TOML, JSON or Python, into a typed struct."""

import math
import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from honam.arrays import plain
from honam.errors import InputError, nearest_hint, quoted

Parsed = TypeVar("Parsed")

EXPECTED = re.compile(r"Expected `(?P<kinds>[^`]*)`(?P<limit>.*?)(?:, got `(?P<given>[^`]*)`)?")
KINDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
    "null": "empty",
}
LIMITS = {
    "length >=": "length at least",
    "length <=": "length at most",
    ">=": "of at least",
    "<=": "of at most",
    ">": "above",
    "<": "under",
}


class FiniteStruct(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Refuses NaN and infinities. msgspec turns a `ValueError` in `__post_init__` into its own validation error."""

    def __post_init__(self) -> None:
        for field in msgspec.structs.fields(self):
            given = getattr(self, field.name)
            for number in given if isinstance(given, tuple) else (given,):
                if isinstance(number, float) and not math.isfinite(number):
                    raise ValueError(f"{quoted(field.encode_name)} must be finite, and is {number}")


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
        raise InputError(code, f"{subject}: {_in_words(str(error).rstrip('.'))}.") from None


def _in_words(message: str) -> str:
    """msgspec's messages name Python's types, which mean nothing to someone who filled in a form."""
    problem, _, path = message.partition(" - at `")
    place = path.rpartition("$")[2].strip(".`").removesuffix("[...]")
    if not (expected := EXPECTED.fullmatch(problem)):
        problem = re.sub(r"Object missing required field `(.*)`", r"It needs '\1'", problem)
        problem = re.sub(r"Object contains unknown field `(.*)`", r"There is no key '\1'", problem)
        return f"{problem}, in {quoted(place)}" if place else problem
    kinds = [KINDS.get(name, name) for name in expected["kinds"].split(" | ")]
    wanted = " or ".join(kind for kind in kinds if kind != KINDS["null"]) + expected["limit"]
    for sign, words in LIMITS.items():
        wanted = wanted.replace(sign, words)
    given = f", and is {KINDS.get(expected['given'], expected['given'])}" if expected["given"] else ""
    is_entry = path.endswith("[...]`") or path.startswith("key`")
    name = f"{'Each entry of ' * is_entry}{quoted(place)}" if place else "It"
    return f"{name} must be {wanted.removesuffix('.0')}{given}"
