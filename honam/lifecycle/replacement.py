"""What callers of an alias would notice, and what would be undone, if one version replaced another."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from honam.entries import VersionDetail
from honam.errors import quoted
from honam.schema.values import normalise_text
from honam.version_changes import changes_of


class Replacement:
    """Each argument is a version and then its ancestors."""

    def __init__(self, old: Sequence[VersionDetail], new: Sequence[VersionDetail]) -> None:
        self._old, self._new = old[0], new[0]
        self._old_changes, self._new_changes = changes_of(old), changes_of(new)
        self._old_edits = [edit for change in self._old_changes for edit in change.edits]
        self._new_edits = [edit for change in self._new_changes for edit in change.edits]
        self._have_one_training = old[-1].id == new[-1].id

    def differences(self) -> Iterator[str]:
        """Each is about the new version."""
        old, new = self._old, self._new
        if not self._have_one_training:
            yield "It was trained or imported separately, so every term can differ."
        if new.target["threshold"] != old.target["threshold"]:
            yield f"Its threshold is {_threshold(new)}, in place of {_threshold(old)}."
        if added := _without(_used_features(new), _used_features(old)):
            yield f"It also uses {_listed(added)}."
        if removed := _without(_used_features(old), _used_features(new)):
            yield f"It does not use {_listed(removed)}."
        yield from (f"It has the edit: {edit}." for edit in _without(self._new_edits, self._old_edits))
        yield from (f"It lacks the edit: {edit}." for edit in _without(self._old_edits, self._new_edits))
        if old.reason_settings and new.reason_settings and _wordings(old, new) != _wordings(new, old):
            yield "Its reasons are worded or limited differently."

    def warnings(self) -> Iterator[str]:
        old, new = self._old, self._new
        used = _used_features(new)
        if returning := [name for name in used if normalise_text(name) in map(normalise_text, old.masked)]:
            yield f"Masked features come back: {old.id} masks {_listed(returning)}, which {new.id} uses."
        newly_used = _without(used, [*_used_features(old), *returning])
        if protected := [name for name in newly_used if name in (*old.protected, *new.protected)]:
            yield f"{new.id} uses the protected {_listed(protected)}, which {old.id} does not."
        if lost := _without(self._old_edits, self._new_edits):
            yield f"Edits are undone: {new.id} lacks these of {old.id}'s: {'; '.join(lost)}."
        was_chosen, is_chosen = (
            any(change.origin == "thresholded" for change in changes)
            for changes in (self._old_changes, self._new_changes)
        )
        if was_chosen and not is_chosen and new.target["threshold"] != old.target["threshold"]:
            yield f"The threshold that was set for {old.id}, {_threshold(old)}, goes back to {_threshold(new)}."
        if _predicted(old) != _predicted(new):
            yield f"{new.id} predicts {_predicted(new)}, where {old.id} predicts {_predicted(old)}."


def _used_features(version: VersionDetail) -> list[str]:
    return [feature["name"] for feature in version.schema["features"] if not feature.get("optional")]


def _without(items: Iterable[str], others: Sequence[str]) -> list[str]:
    """An edit that was made twice counts twice."""
    return list((Counter(items) - Counter(others)).elements())


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


def _threshold(version: VersionDetail) -> str:
    threshold = version.target["threshold"]
    return "none" if threshold is None else str(threshold)


def _wordings(version: VersionDetail, other: VersionDetail) -> dict[str, object]:
    """Its reason settings, less the wordings of features that the other lacks, since a mask drops those."""
    settings = version.reason_settings or {}
    shared = {feature["name"] for feature in other.schema["features"]}
    return settings | {"wordings": {name: each for name, each in settings["wordings"].items() if name in shared}}


def _predicted(version: VersionDetail) -> str:
    target = version.target
    classes = f" as one of {quoted(target['classes'])}" if target["classes"] else ""
    favourable = "" if target["favourable"] is None else f", with {quoted(target['favourable'])} favourable"
    return f"{quoted(target['name'])}{classes}{favourable}"
