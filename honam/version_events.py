"""Which of a name's events are about one version."""

from collections.abc import Iterable

from honam.entries import Event, Version, VersionDetail

FIRST_VERSION = "The first version of this name"
"""The reason given for the one promotion that nobody asks for."""


def events_of(version: VersionDetail, events: Iterable[Event]) -> list[Event]:
    """How a version and its ancestors were made, and each move of an alias to it or from it.

    An ancestor's promotion is left out, since it does not approve this version.
    """
    lineage = {version.id, *version.lineage}

    def is_about_version(event: Event) -> bool:
        if event.alias:
            return version.version in (event.version, event.previous_version)
        return f"{event.name}@{event.version}" in lineage

    return [event for event in events if is_about_version(event)]


def was_promoted(version: Version, events: Iterable[Event]) -> bool:
    """Whether any of its name's events points an alias at the version."""
    return any(event.alias and event.version == version.version for event in events)
