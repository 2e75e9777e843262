"""Parses a formula, such as `payment / income`, into a tree."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from honam.errors import InputError, nearest_hint, quoted

MAX_CHARACTERS, MAX_DEPTH = 1000, 30

PLAIN_NAME = re.compile(r"[^\W\d]\w*")
TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<name>{PLAIN_NAME.pattern})|(?P<quoted>`(?:[^`]|``)+`)|(?P<sign>[-+*/(),])|(?P<other>\S)"
)
BACKQUOTES = "A column whose name has spaces or signs goes in backquotes, as in `loan amount`."

DATE_FUNCTIONS = {"days_between": 2, "months_between": 2, "years_between": 2, "month": 1, "weekday": 1, "hour": 1}
NUMBER_FUNCTIONS = {"abs": 1, "log": 1}
CHOICES = ("min", "max", "coalesce")  # of two or more numbers, or of two or more dates
FUNCTIONS = (*CHOICES, *NUMBER_FUNCTIONS, *DATE_FUNCTIONS)


class Token(NamedTuple):
    kind: str
    text: str
    start: int


@dataclass(frozen=True)
class Number:
    value: float
    token: Token = field(compare=False)


@dataclass(frozen=True)
class Name:
    name: str
    token: Token = field(compare=False)


@dataclass(frozen=True)
class Call:
    """An operator or a function. A minus sign before a value subtracts it from zero."""

    function: str
    arguments: tuple["Node", ...]
    token: Token = field(compare=False)

    @cached_property
    def depth(self) -> int:
        return 1 + max(each.depth if isinstance(each, Call) else 0 for each in self.arguments)


Node = Number | Name | Call


class Formula:
    """A derived feature's definition. Creating one raises `InputError` unless it is valid.

    Attributes:
        name: The feature's name.
        text: As it was written.
        tree: Its operations.
        inputs: The columns that it reads, in order.
        dates: Those of them that it reads as dates.
    """

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        if len(text) > MAX_CHARACTERS:
            message = f"The formula {quoted(name)} has {len(text):,} characters, past the limit of {MAX_CHARACTERS:,}."
            raise InputError("invalid_formula", message, feature=name)
        self.tree = _Parser(self).parse()
        uses = list(self._uses(self.tree, is_date=False))
        if not uses:
            raise self.error("it reads no column.", self.tree.token)
        self._names = [node for node, _ in uses]
        self.inputs = tuple(dict.fromkeys(node.name for node in self._names))
        self.dates = frozenset(node.name for node, is_date in uses if is_date)
        for node, is_date in uses:
            if node.name in self.dates and not is_date:
                raise self.error(f"{quoted(node.name)} is read both as a date and as a number.", node.token)

    def error(self, cause: str, token: Token) -> InputError:
        """An error that shows the text, with a mark under the token."""
        shown = "".join(character if character.isprintable() else " " for character in self.text)
        mark = " " * token.start + "^" * max(1, len(token.text))
        message = f"The formula {quoted(self.name)}, at character {token.start + 1}: {cause}\n  {shown}\n  {mark}"
        return InputError("invalid_formula", message, feature=self.name)

    def error_at(self, column: str, cause: str) -> InputError:
        """An error that points to where a column is first read."""
        return self.error(cause, next(node.token for node in self._names if node.name == column))

    def respelt(self, names: Mapping[str, str]) -> "Formula":
        """The same formula, with each column under the name that `names` gives it."""
        text = self.text
        for node in reversed(self._names):
            if names[node.name] != node.name:
                start, stop = node.token.start, node.token.start + len(node.token.text)
                text = text[:start] + name_text(names[node.name]) + text[stop:]
        return Formula(self.name, text)

    def _uses(self, node: Node, *, is_date: bool) -> Iterator[tuple[Name, bool]]:
        """Each column, and whether it stands where a date belongs."""
        if isinstance(node, Name):
            yield node, is_date
        elif is_date and not (isinstance(node, Call) and node.function in CHOICES):
            raise self.error("a date belongs here: a column, or the min, max or coalesce of some.", node.token)
        elif isinstance(node, Call):
            for argument in node.arguments:
                yield from self._uses(argument, is_date=is_date or node.function in DATE_FUNCTIONS)


def name_text(name: str) -> str:
    """A column's name as a formula writes it."""
    return name if PLAIN_NAME.fullmatch(name) else f"`{name.replace('`', '``')}`"


class _Parser:
    """Recursive descent. `depth` counts the brackets and signs that are open, which bounds the recursion."""

    def __init__(self, formula: Formula) -> None:
        self._error = formula.error
        tokens = [Token(str(match.lastgroup), match[0], match.start()) for match in TOKEN.finditer(formula.text)]
        self._tokens = [Token("end", "", len(formula.text)), *reversed(tokens)]

    def parse(self) -> Node:
        tree = self._sum(depth=0)
        if self._tokens[-1].kind != "end":
            raise self._unexpected("one of + - * /")
        return tree

    def _sum(self, depth: int) -> Node:
        node = self._product(depth)
        while sign := self._take("+", "-"):
            node = self._call(sign.text, [node, self._product(depth)], sign)
        return node

    def _product(self, depth: int) -> Node:
        node = self._value(depth)
        while sign := self._take("*", "/"):
            node = self._call(sign.text, [node, self._value(depth)], sign)
        return node

    def _value(self, depth: int) -> Node:
        token = self._tokens[-1]
        if depth > MAX_DEPTH:
            raise self._too_deep(token)
        if self._take("+"):
            return self._value(depth + 1)
        if self._take("-"):
            return self._call("-", [Number(0.0, token), self._value(depth + 1)], token)
        if self._take("("):
            node = self._sum(depth + 1)
            self._close("one of + - * / )")
            return node
        if token.kind not in ("number", "name", "quoted"):
            raise self._unexpected("a number, a column or a function")
        self._tokens.pop()
        if token.kind == "quoted":
            return Name(token.text[1:-1].replace("``", "`"), token)
        if token.kind == "name":
            return self._function(token, depth + 1) if self._take("(") else Name(token.text, token)
        if math.isinf(value := float(token.text)):
            raise self._error("the number is too large.", token)
        return Number(value, token)

    def _function(self, token: Token, depth: int) -> Node:
        name = token.text.lower()
        if name not in FUNCTIONS:
            hint = nearest_hint(name, FUNCTIONS) or f" The functions are {', '.join(FUNCTIONS)}."
            raise self._error(f"there is no function {quoted(token.text)}.{hint}", token)
        arguments = [self._sum(depth)]
        while self._take(","):
            arguments.append(self._sum(depth))
        self._close("one of + - * / , )")
        count = (NUMBER_FUNCTIONS | DATE_FUNCTIONS).get(name)
        if len(arguments) != count if count else len(arguments) < 2:
            raise self._error(f"{name} takes {count or '2 or more'} value(s), and has {len(arguments)}.", token)
        if count:
            return self._call(name, arguments, token)
        node = arguments[0]
        for argument in arguments[1:]:
            node = self._call(name, [node, argument], token)
        return node

    def _call(self, function: str, arguments: list[Node], token: Token) -> Call:
        call = Call(function, tuple(arguments), token)
        if call.depth > MAX_DEPTH:
            raise self._too_deep(token)
        return call

    def _take(self, *signs: str) -> Token | None:
        return self._tokens.pop() if self._tokens[-1].text in signs else None

    def _close(self, expected: str) -> None:
        if not self._take(")"):
            raise self._unexpected(expected)

    def _unexpected(self, expected: str) -> InputError:
        token = self._tokens[-1]
        found = "the end" if token.kind == "end" else quoted(token.text)
        advice = "" if token.kind in ("end", "sign") else f" {BACKQUOTES}"
        return self._error(f"expected {expected}, got {found}.{advice}", token)

    def _too_deep(self, token: Token) -> InputError:
        return self._error(f"operations are nested past the limit of {MAX_DEPTH}.", token)
