"""Results go to standard output; progress and warnings go to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from honam.display.formats import number
from honam.io.atomic import STANDARD_OUTPUT, atomic_write

LOG_REDRAW_SECONDS = 5  # between redraws where the bar goes to a log rather than a terminal


def say(message: str) -> None:
    from tqdm import tqdm  # slow to import, and most commands say nothing

    tqdm.write(message, file=sys.stderr)


def json_text(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode()


def print_json(value: Any) -> None:
    print(json_text(value))


def write_page(html: str, path: Path, *, private: bool = False) -> None:
    """The file appears whole or not at all, and its path is printed."""
    with atomic_write(path, private=private) as temporary:
        temporary.write_text(html, "utf-8")
    print_path(path)


def print_path(path: Path) -> None:
    if path != STANDARD_OUTPUT and path.is_file():  # or the name would follow the contents
        print(path)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [list(header), *([cell_text(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return number(cell)
    if isinstance(cell, datetime):
        return cell.strftime("%Y-%m-%d %H:%M:%SZ")
    if isinstance(cell, list):
        return ", ".join(map(cell_text, cell))
    if isinstance(cell, dict):
        return "; ".join(f"{cell_text(name)} {cell_text(value)}" for name, value in cell.items())
    if cell is None:
        return ""
    # Users' text must not be able to move the cursor or forge a line.
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(cell))


def headline(metrics: dict[str, Any]) -> str:
    """The metrics that are single numbers, on one line."""
    return "  ".join(f"{name} {cell_text(value)}" for name, value in metrics.items() if isinstance(value, float))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done. The bar appears when there is work left to show."""
    from tqdm import tqdm

    bars: list[Any] = []

    def advance(share: float) -> None:
        if not bars and share < 1:
            interval = 0.1 if sys.stderr.isatty() else LOG_REDRAW_SECONDS
            layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
            bars.append(tqdm(total=1.0, desc=label, bar_format=layout, mininterval=interval, miniters=0))
        for bar in bars:
            bar.update(max(0.0, min(share, 1.0) - bar.n))
            if share >= 1:
                bar.close()  # or it would be drawn again after each later message

    try:
        yield advance
        advance(1.0)
    finally:
        for bar in bars:
            bar.close()
