"""How a version came to be: each step from its training, through any export and import, to its approval."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

import msgspec

from honam.records.actions import PROTECTION_ACTIONS, REQUEST_ACTIONS, ROLLOUT_ACTIONS, describe_action, is_automatic
from honam.records.actors import who
from honam.records.entries import AuditRecord, Change, Event, Version, VersionDetail
from honam.records.ids import ModelId

FIRST_VERSION = "The first version of this name"
"""The reason given for the one promotion that nobody asks for."""


class _Derivation(msgspec.Struct, omit_defaults=True):
    features: list[str] = []
    interactions: list[list[str]] = []
    threshold: float | None = None
    edits: list[dict[str, Any]] = []
    descriptions: list[str] = []


class _Description(msgspec.Struct):
    """What is needed of a `VersionDetail`, which for an import was written by another registry and release."""

    id: str
    origin: str
    created_at: Annotated[datetime, msgspec.Meta(tz=True)]
    actor: str
    person: str | None = None
    reason: str | None = None
    derivation: _Derivation | None = None
    imported_lineage: list[Any] = []


def changes_of(lineage: Sequence[VersionDetail]) -> list[Change]:
    """Oldest first, from the descriptions of a version and its ancestors, which are nearest first."""
    return [_change(*step) for step in _steps([vars(version) for version in lineage], is_imported=False)]


def threshold_time(lineage: Sequence[VersionDetail]) -> datetime | None:
    """When a threshold was last set, alone or with a mask. `lineage` is as for `changes_of`."""
    times = [
        version.created_at
        for version, _ in _steps([vars(version) for version in lineage], is_imported=False)
        if version.origin == "thresholded" or (version.derivation and version.derivation.threshold is not None)
    ]
    return times[-1] if times else None


def _steps(descriptions: Sequence[Any], *, is_imported: bool) -> Iterator[tuple[_Description, bool]]:
    """Oldest first, each with whether it was made before an import."""
    for description in reversed(descriptions):
        with suppress(msgspec.ValidationError):  # a model file's lineage can be any JSON
            version = msgspec.convert(description, _Description)
            yield from _steps(version.imported_lineage, is_imported=is_imported or version.origin != "combined")
            yield version, is_imported


def _change(version: _Description, is_imported: bool) -> Change:
    derivation = version.derivation or _Derivation()
    return Change(
        version=version.id,
        origin=version.origin,
        descriptions=describe_action(version.origin, msgspec.to_builtins(derivation)),
        edits=derivation.edits + [{"op": "remove", "features": term} for term in derivation.interactions],
        actor=version.actor,
        time=version.created_at,
        reason=version.reason,
        is_imported=is_imported,
        person=version.person,
        who=who(version.actor, version.person),
    )


def events_of(version: VersionDetail, events: Iterable[Event]) -> list[Event]:
    """How a version and its ancestors were made, each move of an alias to it or from it, and its approvals.

    An ancestor's promotion is left out, since it does not approve this version.
    """
    lineage = {version.id, *version.lineage}

    def is_about_version(event: Event) -> bool:
        if event.action in PROTECTION_ACTIONS:
            return True
        if event.action in ROLLOUT_ACTIONS:
            return version.version == event.version
        if event.alias or event.action in REQUEST_ACTIONS:
            return version.version in (event.version, event.previous_version)
        return f"{event.name}@{event.version}" in lineage

    return [event for event in events if is_about_version(event)]


def was_promoted(version: Version, events: Iterable[Event]) -> bool:
    """Whether any of its name's events points an alias at the version."""
    return any(event.alias and event.version == version.version for event in events)


def asked_alias(record: AuditRecord) -> str | None:
    """An earlier release's record has no `alias`, but has the id that the caller sent."""
    _, selector = ModelId.parse(record.options.get("model", record.model))
    return record.alias or (selector if isinstance(selector, str) else None)


def promotion_among(events: Mapping[int, Event], record: AuditRecord) -> int | None:
    """The id of the event under which a decision was scored. An earlier release's record names none."""
    alias, version = asked_alias(record), record.model
    moves = (
        number
        for number, event in events.items()
        if alias and event.alias == alias and f"{event.name}@{event.version}" == version and event.action != "unaliased"
    )
    return record.promotion_id or max(moves, default=None)


def approval_of(record: AuditRecord, promotion: Event | None, history: Iterable[Event]) -> tuple[bool, str]:
    """Whether somebody had approved a decision's version for its caller, and the one statement of that."""
    if (alias := asked_alias(record)) is None:
        by_number = f"The caller asked for {record.model} by its number"
        for event in history:
            if event.alias and "approved_by" in event.details and f"{event.name}@{event.version}" == record.model:
                return True, f"{by_number}. {_in_words(event)}"
        return False, f"None. {by_number}, so no alias's promotion applies."
    if promotion is None:
        return False, f"None. The history has no promotion of {record.model} as {alias} before this decision."
    if is_automatic(promotion.alias, promotion.previous_version, promotion.details):
        return False, f"None. {promotion.descriptions[0]}."
    return True, _in_words(promotion)


def _in_words(promotion: Event) -> str:
    by = "" if promotion.details.keys() & {"approved_by", "at_once"} else f" by {promotion.who}"  # said already
    return f"{promotion.descriptions[0]}, {promotion.time:%Y-%m-%d %H:%M} UTC{by}: {promotion.reason}"
