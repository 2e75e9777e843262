"""The options `derive` and `ordered`, from any form that a flag, a job file or a program gives them in."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from honam.errors import InputError, LimitError, quoted
from honam.formulas.syntax import Formula
from honam.schema.inputs import find_name
from honam.schema.values import CellError, category_text, loose_key, normalise_text

AUTO = "auto"
MAX_FORMULAS, MAX_ORDERED_LEVELS = 100, 64
ENTRY = re.compile(r"(?:`[^`]*`|[^;])+")  # a name in backquotes may hold a semicolon

Derive = dict[str, str | bool]
"""Each derived feature's formula. The entry `auto: True` also adopts those that training suggests."""


def parse_derive(given: Any) -> Derive:
    """From a mapping, or from text such as `auto` or `share=payment/income;auto`. Every formula is checked."""
    if isinstance(given, str):
        given = _entries(given, "derive", "auto, or such as share=payment/income")
    if given is not None and not isinstance(given, Mapping):
        raise InputError("invalid_option", f"derive must be 'auto', or a formula for each name; got {quoted(given)}.")
    derive: Derive = dict(given or {})
    if len(derive) > MAX_FORMULAS:
        raise LimitError("limit_exceeded", f"{len(derive):,} formulas is past the limit of {MAX_FORMULAS}.")
    for name, text in derive.items():
        if name == AUTO and isinstance(text, bool):
            continue
        if not (isinstance(name, str) and name and name == name.strip() and isinstance(text, str)):
            message = f"derive needs a name and a formula, both as text; got {quoted(name)} and {quoted(text)}."
            raise InputError("invalid_formula", f"{message} In a job file, any other option goes above [derive].")
        Formula(name, text)
    return derive


def formulas_for(derive: Any, columns: Collection[str]) -> dict[str, Formula]:
    """The option's formulas, with their inputs spelt as a table's `columns` are."""
    formulas = [Formula(name, text) for name, text in parse_derive(derive).items() if isinstance(text, str)]
    taken = {normalise_text(name): name for name in columns}
    for formula in formulas:
        if (other := taken.get(normalise_text(formula.name))) is not None:
            message = f"The formula {quoted(formula.name)} needs a name of its own, since {quoted(other)} is taken."
            raise InputError("invalid_formula", message, feature=formula.name)
        taken[normalise_text(formula.name)] = formula.name
    derived = [formula.name for formula in formulas]
    return {formula.name: formula.respelt(dict(_spellings(formula, columns, derived))) for formula in formulas}


def _spellings(formula: Formula, columns: Collection[str], derived: Collection[str]) -> Iterator[tuple[str, str]]:
    for name in formula.inputs:
        if name in derived:
            raise formula.error_at(name, f"{quoted(name)} is derived too. Write its own formula here, in brackets.")
        try:
            yield name, find_name(name, columns)
        except InputError as error:
            raise formula.error_at(name, error.message[0].lower() + error.message[1:]) from None


def parse_ordered(given: Any) -> dict[str, list[str]]:
    """From a mapping, or from text such as `grade=A,B,C;size=S,M,L`."""
    if isinstance(given, str):
        entries = _entries(given, "ordered", "such as grade=A,B,C")
        given = {name: str(levels).split(",") for name, levels in entries.items()}
    if given is not None and not isinstance(given, Mapping):
        raise InputError(
            "invalid_option", f"ordered must give a list of categories for each name; got {quoted(given)}."
        )
    return {name: _levels(name, levels) for name, levels in (given or {}).items()}


def _levels(name: str, given: Any) -> list[str]:
    try:
        levels = [] if isinstance(given, str | set | frozenset | Mapping) else list(map(category_text, given))
    except (CellError, TypeError):
        levels = []
    texts = [text for text in levels if text is not None]
    if not 2 <= len(levels) <= MAX_ORDERED_LEVELS or len(set(map(loose_key, texts))) < len(levels):
        rule = f"a list of 2 to {MAX_ORDERED_LEVELS} different categories, lowest first"
        raise InputError("invalid_option", f"ordered must give {quoted(name)} {rule}; got {quoted(given)}.")
    return texts


def _entries(text: str, option: str, expected: str) -> dict[str, str | bool]:
    entries: dict[str, str | bool] = {}
    for entry in filter(str.strip, ENTRY.findall(text)):
        name, has_value, value = (part.strip() for part in entry.partition("="))
        if name in entries or not (has_value or (name, option) == (AUTO, "derive")):
            raise InputError("invalid_option", f"{option} must be {expected}, with each name once; got {quoted(text)}.")
        entries[name] = value if has_value else True
    return entries
