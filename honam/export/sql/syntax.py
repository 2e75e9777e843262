"""Builds sqlglot expressions. Users' text reaches a statement only through `identifier` and `Syntax.text`.

sqlglot's own operators copy their operands, which takes quadratic time on a long sum. These functions share them.
"""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import reduce
from math import ulp

from sqlglot import exp
from sqlglot.expressions import Expr

from honam.errors import InputError, quoted
from honam.export.sql.engines import Engine
from honam.schema.target import Label

Branch = tuple[Expr, Expr]
"""A CASE's condition, and its result."""

UNWRITABLE = re.compile("[\0\ud800-\udfff]")
# Editors change line ends and spaces, and Spark and sqlcmd fill in ${name} and $(name), even between quotes.
WRITTEN_BY_CODE = re.compile(r"([\x01-\x1f]|[^\S ]|\$(?=[({]))")
CLOSE_CALL = 0.495
MAX_CHAIN = 200  # SQLite and DuckDB refuse an expression that is 1,000 deep, and each + is one level


def checked_text(text: str) -> str:
    if UNWRITABLE.search(text):
        raise InputError("invalid_text", f"{quoted(text)} holds a character that SQL cannot, such as NUL.")
    return text


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=checked_text(name), quoted=True)


def integer(value: int) -> Expr:
    return exp.Literal(this=str(value), is_string=False)


def cast(value: Expr, to: exp.DType | str) -> Expr:
    """`to` is a type for sqlglot to translate, or the database's own name for one."""
    if isinstance(to, str):
        return exp.Cast(this=value, to=exp.DataType(this=exp.DType.USERDEFINED, kind=to))
    return exp.Cast(this=value, to=exp.DataType(this=to))


def double(value: Expr) -> Expr:
    return cast(value, exp.DType.DOUBLE)


def case(branches: Iterable[Branch], default: Expr | None = None) -> Expr:
    """With no default, a row that meets no condition gets NULL."""
    ifs = [exp.If(this=condition, true=result) for condition, result in branches]
    if not ifs:
        return exp.Null() if default is None else default
    return exp.Case(ifs=ifs, default=default)


def is_null(value: Expr) -> Expr:
    return exp.Is(this=value, expression=exp.Null())


def equals(left: Expr, right: Expr) -> Expr:
    return exp.EQ(this=left, expression=right)


def one_of(value: Expr, choices: Sequence[Expr]) -> Expr:
    return equals(value, choices[0]) if len(choices) == 1 else exp.In(this=value, expressions=list(choices))


def call(function: str, *arguments: Expr) -> Expr:
    """A function by the database's own name for it."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def chain(operator: type[exp.Binary], operands: Sequence[Expr]) -> Expr:
    """The operands, joined from left to right."""
    if len(operands) > MAX_CHAIN:
        starts = range(0, len(operands), MAX_CHAIN)
        operands = [exp.Paren(this=chain(operator, operands[start : start + MAX_CHAIN])) for start in starts]
    return reduce(lambda left, right: operator(this=left, expression=right), operands)


def total(operands: Sequence[Expr]) -> Expr:
    return chain(exp.Add, operands) if operands else double(integer(0))


def minus(left: Expr, right: Expr) -> Expr:
    return exp.Sub(this=left, expression=_grouped(right))


def times(left: Expr, right: Expr) -> Expr:
    return exp.Mul(this=_grouped(left), expression=_grouped(right))


def over(numerator: Expr, denominator: Expr) -> Expr:
    """One side must be a double, as several databases divide whole numbers without a remainder."""
    divisor = exp.Paren(this=denominator) if isinstance(denominator, exp.Binary) else denominator
    return exp.Div(this=_grouped(numerator), expression=divisor, typed=True)


def _grouped(operand: Expr) -> Expr:
    return exp.Paren(this=operand) if isinstance(operand, exp.Add | exp.Sub) else operand


def _is_close_call(value: float) -> bool:
    """Whether the shortest decimal lies about halfway to the next double. SQLite may read it as that one."""
    return float(abs(Decimal(repr(value)) - Decimal(value))) > CLOSE_CALL * ulp(value)


class Syntax:
    """The expressions that depend on the database."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def digits(self, value: float) -> str:
        """The shortest literal that reads as this double."""
        if value.is_integer() and abs(value) < 1e9:
            return str(int(value))
        if self.engine.dialect == "sqlite" and _is_close_call(value):
            return f"{value:.18g}"
        return f"{value!r}e0" if self.engine.needs_exponent and "e" not in repr(value) else repr(value)

    def number(self, value: float) -> Expr:
        return exp.Literal(this=self.digits(float(value)), is_string=False)

    def text(self, text: str) -> Expr:
        # Splitting on a group leaves the matches at the odd places.
        pieces = enumerate(WRITTEN_BY_CODE.split(checked_text(text)))
        parts = [
            self.character(piece) if place % 2 else self._string(piece) for place, piece in pieces if piece or not text
        ]
        return parts[0] if len(parts) == 1 else exp.Paren(this=chain(exp.DPipe, parts))

    def character(self, character: str) -> Expr:
        """By its code, where the database has a way."""
        code = ord(character)
        if character.isascii() or self.engine.dialect not in ("spark", "tsql"):
            return exp.Chr(expressions=[integer(code)])
        if code > 0xFFFF:
            return self._string(character)
        # Their CHAR gives only one byte.
        return call("NCHAR", integer(code)) if self.engine.dialect == "tsql" else exp.Var(this=f"'\\u{code:04x}'")

    def _string(self, text: str) -> Expr:
        return exp.National(this=text) if self.engine.dialect == "tsql" else exp.Literal.string(text)

    def texts(self, texts: Iterable[str]) -> list[Expr]:
        return [self.text(text) for text in texts]

    def boolean(self, value: bool) -> Expr:
        return exp.Boolean(this=value) if self.engine.has_booleans else integer(int(value))

    def one_if(self, condition: Expr) -> Expr:
        """And otherwise 0."""
        if self.engine.has_booleans:
            return cast(condition, exp.DType.INT)
        return case([(condition, integer(1))], integer(0))

    def label(self, label: Label) -> Expr:
        if isinstance(label, bool):
            return self.boolean(label)
        if isinstance(label, int):
            return integer(label)
        return self.text(label) if isinstance(label, str) else double(self.number(label))

    def as_text(self, value: Expr) -> Expr:
        return cast(value, self.engine.text_type or exp.DType.TEXT)

    def exact(self, text: Expr) -> Expr:
        """The text, in a collation under which it equals only itself."""
        collation = self.engine.collation
        return exp.Collate(this=text, expression=exp.Var(this=collation)) if collation else text

    def like(self, text: Expr, pattern: str) -> Expr:
        return exp.Like(this=text, expression=self.text(pattern))

    def trim(self, text: Expr, characters: str) -> Expr:
        return exp.Trim(this=text, expression=self.text(characters))
