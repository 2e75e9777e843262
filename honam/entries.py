"""What a registry says about its contents. A `Registry`, the service and a `Client` all return these."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Literal, TypedDict, TypeVar

from honam.model.results import RowId
from honam.scoring.json_types import RecordedOptions, ResultDict, WarningDict
from honam.stored_types import ComparisonDict, DerivationDict, EventDetails, SchemaDict, TargetDict, Verbatim

Origin = Literal["trained", "imported", "masked", "thresholded"]
Scope = Literal["predict", "read", "audit", "admin"]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None
    """Pass it as `cursor` for the page after this one."""


def every_item(fetch: Callable[..., Page[Item]], *arguments: Any, **options: Any) -> Iterator[Item]:
    """Follows a list through all its pages, holding one at a time."""
    page = fetch(*arguments, **options)
    yield from page.items
    while page.next:
        page = fetch(*arguments, cursor=page.next, **options)
        yield from page.items


@dataclass(frozen=True)
class Version:
    id: str
    name: str
    version: int
    aliases: list[str]
    parent: str | None
    origin: Origin
    created_at: datetime
    actor: str
    reason: str | None
    sha256: str
    """Of the model file."""
    kind: str
    order: int
    task: str
    masked: list[str]
    metrics: dict[str, Any]


@dataclass(frozen=True)
class VersionDetail(Version):
    lineage: list[str]
    """Its ancestors, nearest first."""
    schema: Verbatim[SchemaDict]
    target: Verbatim[TargetDict]
    training: dict[str, Any]
    """The data's hash, the settings and the library versions, if a training job made it or its ancestor."""
    derivation: Verbatim[DerivationDict] | None
    """How it was made from its parent, with the report."""
    imported_lineage: list[dict[str, Any]]
    holdout_rows: int
    protected: list[str]


@dataclass(frozen=True)
class Variant:
    id: str | None
    """None for a dry run."""
    parent: str
    masked: list[str]
    """Every feature that is masked in it, by this mask or an earlier one."""
    report: Verbatim[ComparisonDict]
    created: bool
    """False for a dry run, and if the same change to the same parent existed already."""


@dataclass(frozen=True)
class Promotion:
    name: str
    alias: str
    version: int
    previous_version: int | None


@dataclass(frozen=True)
class Event:
    time: datetime
    action: str
    actor: str
    reason: str | None
    name: str | None
    version: int | None
    alias: str | None
    previous_version: int | None
    details: Verbatim[EventDetails]


@dataclass(frozen=True)
class Key:
    name: str
    scopes: list[Scope]
    created_at: datetime
    revoked_at: datetime | None


@dataclass(frozen=True)
class AuditRecord:
    audit_id: str
    time: datetime
    key_name: str | None
    """None while the server runs open."""
    id: RowId | None
    """The caller's id for the row."""
    model: str
    model_sha256: str
    source: str
    request_id: str | None
    """As in the server's log and the response's `X-Request-ID`."""
    options: Verbatim[RecordedOptions]
    inputs: dict[str, Any]
    result: Verbatim[ResultDict]
    warnings: list[Verbatim[WarningDict]]
    backend: str
    release: str


@dataclass(frozen=True)
class AuditDetail(AuditRecord):
    history: list[Event]
    """Who had trained, derived and promoted that version and its ancestors by then, newest first."""


class AuditFilter(TypedDict, total=False):
    """Which records. A time without a zone is in UTC."""

    id: RowId | None
    """The caller's id for the row."""
    model: str | None
    """A name alone takes all its versions."""
    since: datetime | None
    until: datetime | None
    """Not included."""
