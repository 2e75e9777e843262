"""Markdown tables, ready for the docs."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev


def print_table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def mean_and_spread(values: Iterable[float], digits: int = 3) -> str:
    values = list(values)
    return f"{fmean(values):.{digits}f}" + (f" ± {stdev(values):.{digits}f}" if len(values) > 1 else "")
