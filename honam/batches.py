"""Works through a stream in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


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


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, but a thread works on each item while the caller uses the last result and reads the next item.

    Results and errors come in the order that `map` would give them.
    """
    with ThreadPoolExecutor(1, thread_name_prefix="honam-ahead") as thread:
        unread, under_way = iter(items), list[Future[Result]]()
        while True:
            try:
                under_way.append(thread.submit(work, next(unread)))
            except Exception as stop:
                yield from (future.result() for future in under_way)
                if isinstance(stop, StopIteration):
                    return
                raise
            if len(under_way) > 1:
                yield under_way.pop(0).result()
