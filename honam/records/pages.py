"""Long lists, a page at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")

DEFAULT_PAGE = 100
MAX_PAGE = 1000


@dataclass(frozen=True)
class Page(Generic[Item]):
    """One page of a list. `every_item` follows all the pages.

    Attributes:
        items: The items on this page.
        next: Pass it as `cursor` for the page after this one. None on the last page.
    """

    items: list[Item]
    next: str | None


def every_item(fetch: Callable[..., Page[Item]], *arguments: Any, **options: Any) -> Iterator[Item]:
    """Iterate over all the pages of a list, holding one at a time.

    Args:
        fetch: A method that takes `cursor` and returns a `Page`, such as `Registry.models`.
        *arguments: Passed to `fetch`.
        **options: Passed to `fetch`.

    Returns:
        An iterator over the items.

    Examples:
        >>> from honam import Registry, every_item
        >>> with Registry("sqlite:///pages.db") as registry:
        ...     list(every_item(registry.models))
        []
    """
    page = fetch(*arguments, **options)
    yield from page.items
    while page.next:
        page = fetch(*arguments, cursor=page.next, **options)
        yield from page.items
