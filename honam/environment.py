"""Reads the library's settings from environment variables. The server's own are in `honam_service.settings`."""

import os
from contextlib import suppress

from honam.errors import InputError, quoted

DEFAULT_MAX_FEATURES = 2000
YES, NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def whole_number_setting(name: str, *, default: int, minimum: int) -> int:
    """The variable's value, or `default` if it is unset or empty. Raises an `InputError` that names it."""
    number = optional_whole_number_setting(name, minimum=minimum)
    return default if number is None else number


def optional_whole_number_setting(name: str, *, minimum: int) -> int | None:
    """The variable's value, or None if it is unset or empty. Raises an `InputError` that names it."""
    text = os.environ.get(name)
    if not text:
        return None
    with suppress(ValueError):
        if int(text) >= minimum:
            return int(text)
    raise InputError("invalid_setting", f"{name} must be a whole number of at least {minimum}, got {quoted(text)}.")


def switch_setting(name: str) -> bool:
    """False if the variable is unset or empty. Raises an `InputError` that names it."""
    text = os.environ.get(name) or "false"
    if text.lower() not in (*YES, *NO):
        raise InputError("invalid_setting", f"{name} must be true or false, got {quoted(text)}.")
    return text.lower() in YES


def max_features() -> int:
    """The most features that a model may be fitted with."""
    return whole_number_setting("HONAM_MAX_FEATURES", default=DEFAULT_MAX_FEATURES, minimum=1)
