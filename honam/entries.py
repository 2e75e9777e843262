"""What a registry says about its contents. A `Registry`, the service and a `Client` all return these."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from honam.model.results import RowId

Origin = Literal["trained", "imported", "masked"]
Scope = Literal["predict", "read", "audit", "admin"]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None
    """Pass it as `cursor` for the page after this one."""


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
    schema: dict[str, Any]
    target: dict[str, Any]
    training: dict[str, Any]
    """The data's hash, the settings and the library versions, if a training job made it or its ancestor."""
    derivation: dict[str, Any] | None
    """How it was made from its parent, with the report."""
    imported_lineage: list[dict[str, Any]]
    holdout_rows: int


@dataclass(frozen=True)
class Variant:
    id: str
    parent: str
    masked: list[str]
    """Every feature that is masked in it, by this mask or an earlier one."""
    report: dict[str, Any]
    created: bool
    """False if the same mask of the same parent existed already."""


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
    details: dict[str, Any]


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
    options: dict[str, Any]
    inputs: dict[str, Any]
    result: dict[str, Any]
    warnings: list[dict[str, Any]]
    backend: str
    release: str
