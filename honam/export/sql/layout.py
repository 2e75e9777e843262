"""Sets an expression out in lines, with one WHEN to a line.

sqlglot spells every part. Its own layout takes five lines for each piece of a curve, which no one could read.
"""

from collections.abc import Iterable, Sequence

from sqlglot import exp
from sqlglot.dialects import Dialect
from sqlglot.expressions import Expr

WIDTH = 110


class Block(list[str]):
    """Lines of a statement. They are never split again, so a line break inside a quoted name stays as it is."""

    def between(self, prefix: str, suffix: str) -> "Block":
        lines = Block(self)
        lines[0] = prefix + lines[0]
        lines[-1] += suffix
        return lines


def indented(lines: Iterable[str]) -> Block:
    return Block(f"  {line}" for line in lines)


class Layout:
    def __init__(self, dialect: str) -> None:
        self._generator = Dialect.get_or_raise(dialect).generator()

    def line(self, node: Expr) -> str:
        return str(self._generator.sql(node))

    def lines(self, node: Expr) -> Block:
        if isinstance(node, exp.Case):
            return self._case(node)
        if isinstance(node, exp.Cast) and isinstance(node.this, exp.Case | exp.DPipe | exp.Array):
            return self.lines(node.this).between("CAST(", f" AS {self.line(node.to)})")
        if isinstance(node, exp.Array):
            empty = self.line(exp.Array(expressions=[]))  # such as ARRAY[] or ARRAY()
            rows = [f"{self.line(row)}," for row in node.expressions[:-1]] + [self.line(node.expressions[-1])]
            return Block([empty[:-1], *indented(rows), empty[-1]])
        if isinstance(node, exp.Add | exp.DPipe):
            # Asked of the dialect, as SQL Server joins text with +.
            _, operator, _ = self.line(type(node)(this=exp.Null(), expression=exp.Null())).split()
            return _wrapped([self.line(operand) for operand in node.flatten(unnest=False)], operator)
        return Block([self.line(node)])

    def _case(self, node: exp.Case) -> Block:
        branches = [
            self.lines(branch.args["true"]).between(f"WHEN {self.line(branch.this)} THEN ", "")
            for branch in node.args["ifs"]
        ]
        if (default := node.args.get("default")) is not None:
            branches.append(self.lines(default).between("ELSE ", ""))
        lines = [line for branch in branches for line in branch]
        if len(lines) <= 2 and sum(map(len, lines)) <= WIDTH:
            return Block([" ".join(["CASE", *lines, "END"])])
        return Block(["CASE", *indented(lines), "END"])


def _wrapped(operands: Sequence[str], operator: str) -> Block:
    lines = Block(operands[:1])
    for operand in operands[1:]:
        if len(lines[-1]) + len(operand) <= WIDTH:
            lines[-1] += f" {operator} {operand}"
        else:
            lines.append(f"  {operator} {operand}")
    return lines
