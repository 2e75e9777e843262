"""Ids, names and the other texts that a registry stores.

`credit@3` is a version, `credit@staging` an alias, and `credit` means `credit@production`.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from honam.errors import ConflictError, InputError, NotFoundError, quoted

PRODUCTION = "production"
NAME = re.compile(r"[A-Za-z][A-Za-z0-9._-]{0,62}")
VERSION = re.compile(r"[1-9][0-9]{0,8}")
AUDIT_ID = re.compile(r"[0-9a-f]{32}")
WHOLE_FLOAT = re.compile(r"(0|-?[1-9][0-9]{0,14})\.0")
"""A whole number as a data frame writes it from a column of floats. A longer one may have lost digits."""
MAX_TEXT, MIN_TELLING_ID = 2000, 3


class ModelId(NamedTuple):
    """A model's name, with a version's number or an alias as its `selector`."""

    name: str
    selector: int | str

    @classmethod
    def parse(cls, text: str) -> "ModelId":
        name, separator, selector = text.partition("@")
        if NAME.fullmatch(name):
            if not separator:
                return cls(name, PRODUCTION)
            if VERSION.fullmatch(selector):
                return cls(name, int(selector))
            if NAME.fullmatch(selector):
                return cls(name, selector)
        message = f"{quoted(text)} is not a model id. Write NAME, NAME@VERSION or NAME@ALIAS, as in credit@3."
        raise InputError("invalid_model_id", message)

    def __str__(self) -> str:
        return f"{self.name}@{self.selector}"


def checked_name(name: str, noun: str = "model name") -> str:
    if not NAME.fullmatch(name):
        rule = "up to 63 letters, digits, '.', '_' and '-', starting with a letter"
        raise InputError("invalid_name", f"A {noun} is {rule}; got {quoted(name)}.")
    return name


def refuse_case_clash(new: str, existing: Iterable[str]) -> None:
    """Refuse a new name or alias that people would mistake for an existing one."""
    for known in existing:
        if known != new and known.lower() == new.lower():
            raise ConflictError("name_clash", f"{new!r} differs from the existing {known!r} only by letter case.")


def unknown_name(name: str) -> NotFoundError:
    return NotFoundError("unknown_model", f"The registry has no model named {name!r}.")


def unknown_audit_id(text: str) -> NotFoundError:
    return NotFoundError("unknown_audit_id", f"There is no audit record {quoted(text)}.")


def checked_audit_id(text: str) -> str:
    if not AUDIT_ID.fullmatch(text):
        raise unknown_audit_id(text)
    return text


def checked_text(text: str, noun: str) -> str:
    faults = {
        "is blank": not text.strip(),
        f"has {len(text):,} characters, past the limit of {MAX_TEXT:,}": len(text) > MAX_TEXT,
        "holds a NUL character": "\0" in text,
    }
    for fault, applies in faults.items():
        if applies:
            raise InputError(f"invalid_{noun}", f"The {noun} {fault}.")
    return text


def checked_idempotency_key(text: str, limit: int = 200) -> str:
    """A server's limit is higher, which leaves `Client` room to number the parts of a table."""
    if not (0 < len(text) <= limit and text.isascii() and text.isprintable() and text == text.strip()):
        message = f"An idempotency key is 1 to {limit} printable ASCII characters, with no space at either end."
        raise InputError("invalid_idempotency_key", message)
    return text


def check_keeps_out(reason: str, caller_id: object) -> None:
    """A reason is sealed, and cannot be erased with the person. A very short id would be found there by chance."""
    text = "" if caller_id is None else str(caller_id)
    if len(text) >= MIN_TELLING_ID and re.search(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", reason, re.IGNORECASE):
        message = "The reason holds the person's id, and stays in the history for good. Cite their request instead."
        raise InputError("invalid_reason", message)
