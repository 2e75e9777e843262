"""Splits a stream into batches that are bounded in bytes as well as in count."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches(
    items: Iterable[Item], size_of: Callable[[Item], int], *, max_items: int, max_bytes: float
) -> Iterator[list[Item]]:
    """A batch ends with the item that reaches either limit. Nothing is read ahead of the batch that is yielded."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= max_items or size >= max_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
