"""What callers of an alias would notice, and what would be undone, if one version replaced another."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from honam.errors import quoted
from honam.records.approvals import PromotionWarning
from honam.records.description import described_columns, input_names
from honam.records.entries import Change, VersionDetail
from honam.records.lineage import changes_of, threshold_time
from honam.schema.target import Target
from honam.schema.values import normalise_text


class _Edit(NamedTuple):
    settings: dict[str, Any]
    description: str

    @property
    def features(self) -> list[Any]:
        """Empty for an edit of every feature."""
        named = self.settings.get("features") or self.settings.get("feature") or []
        return named if isinstance(named, list) else [named]

    def is_pinned_by(self, other: "_Edit") -> bool:
        """Whether this searched for bands or groups, and the other states them."""
        states_them = self.settings.get("count") is not None and other.settings.get("count") is None
        return states_them and self.settings["op"] == other.settings["op"] and self.features in ([], other.features)


class Replacement:
    """Each argument is a version and then its ancestors."""

    def __init__(self, old: Sequence[VersionDetail], new: Sequence[VersionDetail]) -> None:
        self._old, self._new = old[0], new[0]
        self._threshold_times = threshold_time(old), threshold_time(new)
        # An edit of a feature that a version does not use is neither lost nor gained.
        self._old_edits = _edits_of(changes_of(old), _used_features(self._new))
        self._new_edits = _edits_of(changes_of(new), _used_features(self._new))
        if new[-1].retrained.get("keeps_terms"):
            self._old_edits = [edit for edit in self._old_edits if not any(map(edit.is_pinned_by, self._new_edits))]
        self._have_one_training = old[-1].id == new[-1].id
        self._new_parts = (new[-1].derivation or {}).get("parts", [])
        self._is_derived = old[0].id in new[0].lineage
        self._old_orders, self._new_orders = _input_orders(old), _input_orders(new)

    def differences(self) -> Iterator[str]:
        """Each is about the new version."""
        old, new = self._old, self._new
        if not self._have_one_training and (source := new.retrained.get("from")):
            kept = "with the same terms and knots" if new.retrained.get("keeps_terms") else "so every term can differ"
            yield f"It was retrained from {source}, {kept}."
        elif not self._have_one_training and self._new_parts:
            yield f"It is the product of {' and '.join(self._new_parts)}, so every term can differ."
        elif not self._have_one_training:
            yield "It was trained or imported separately, so every term can differ."
        if new.target["threshold"] != old.target["threshold"]:
            yield f"Its threshold is {_threshold(new)}, in place of {_threshold(old)}."
        if added := _without(_used_features(new), _used_features(old)):
            yield f"It also uses {_listed(added)}."
        if removed := _without(_used_features(old), _used_features(new)):
            yield f"It does not use {_listed(removed)}."
        gained, lost = _unmatched(self._new_edits, self._old_edits), _unmatched(self._old_edits, self._new_edits)
        yield from (f"It has the edit: {description}." for description in gained)
        yield from (f"It lacks the edit: {description}." for description in lost)
        old_order, new_order = ([edit.settings for edit in edits] for edits in (self._old_edits, self._new_edits))
        if not (gained or lost) and old_order != new_order:
            yield "It makes the same edits in another order."
        if old.reason_settings and new.reason_settings and _wordings(old, new) != _wordings(new, old):
            yield "Its reasons are worded or limited differently."

    def warnings(self) -> Iterator[PromotionWarning]:
        old, new = self._old, self._new
        used = _used_features(new)
        if returning := [name for name in used if normalise_text(name) in map(normalise_text, old.masked)]:
            message = f"Masked features come back: {old.id} masks {_listed(returning)}, which {new.id} uses."
            yield PromotionWarning("masked_features_return", message)
        newly_used = _without(used, [*_used_features(old), *returning])
        if protected := [name for name in newly_used if name in (*old.protected, *new.protected)]:
            message = f"{new.id} uses the protected {_listed(protected)}, which {old.id} does not."
            yield PromotionWarning("protected_features_added", message)
        if lost := _unmatched(self._old_edits, self._new_edits):
            message = f"Edits are undone: {new.id} lacks these of {old.id}'s: {'; '.join(lost)}."
            yield PromotionWarning("edits_lost", message)
        was_set, is_set = self._threshold_times
        if was_set and (not is_set or is_set < was_set) and new.target["threshold"] != old.target["threshold"]:
            message = f"The threshold that was set for {old.id}, {_threshold(old)}, goes back to {_threshold(new)}."
            yield PromotionWarning("threshold_lost", message)
        if _predicted(old) != _predicted(new):
            message = f"{new.id} predicts {_predicted(new)}, where {old.id} predicts {_predicted(old)}."
            yield PromotionWarning("target_changed", message)
        if not self._is_derived and (texts := _without(_texts(old, used), _texts(new, used))):
            message = f"Wording is lost: {new.id} lacks {len(texts)} of {old.id}'s texts, such as {quoted(texts[0])}."
            yield PromotionWarning("wording_lost", message)
        for width, order in self._old_orders.items():
            pairs = zip(order, self._new_orders.get(width, order), strict=True)
            if moved := [(was, now) for was, now in pairs if normalise_text(was) != normalise_text(now)]:
                was, now = map(quoted, moved[0])
                message = f"Inputs are in another order: a caller who sends no names would have {was} read as {now}."
                yield PromotionWarning("inputs_reordered", message)
                break


def _input_orders(lineage: Sequence[VersionDetail]) -> dict[int, list[str]]:
    """By a row's width, the inputs that its unnamed values are taken for: the version's own, or training's."""
    orders = input_names(lineage[-1].schema), input_names(lineage[0].schema)
    return {len(order): order for order in orders}


def _texts(version: VersionDetail, features: Sequence[str]) -> list[str]:
    """Each wording and label that a person can be given about these features."""
    settings = version.reason_settings or {}
    wordings = [each for name, each in settings.get("wordings", {}).items() if name in features]
    for each in settings.get("value_reasons", ()):
        if not set(each.get("features") or features).isdisjoint(features):
            wordings.append(each)
    labels = settings.get("labels", {})
    tables = [labels.get("outcomes", {}), labels.get("codes", {})]
    tables += [table for name, table in labels.get("values", {}).items() if name in features]
    texts = [each["text"] for each in wordings] + [text for table in tables for text in table.values()]
    texts += [text for name, text in labels.get("features", {}).items() if name in features]
    return texts + ([labels["target"]] if labels.get("target") else [])


def _edits_of(changes: Sequence[Change], features: Sequence[str]) -> list[_Edit]:
    """Those that bear only on these features, in order."""
    edits = [
        _Edit(*pair)
        for change in changes
        for pair in zip(change.edits, change.descriptions[-len(change.edits) :], strict=False)
    ]
    known = [normalise_text(name) for name in features]
    return [edit for edit in edits if all(normalise_text(str(name)) in known for name in edit.features)]


def _unmatched(edits: Sequence[_Edit], others: Sequence[_Edit]) -> list[str]:
    """The descriptions of the edits that `others` lacks. One that was made twice counts twice."""
    remaining, descriptions = [other.settings for other in others], []
    for edit in edits:
        if edit.settings in remaining:
            remaining.remove(edit.settings)
        else:
            descriptions.append(edit.description)
    return descriptions


def _without(names: Iterable[str], others: Sequence[str]) -> list[str]:
    return [name for name in names if name not in others]


def _used_features(version: VersionDetail) -> list[str]:
    return [column["name"] for column in described_columns(version.schema) if not column.get("optional")]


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
    target = msgspec.convert(version.target, Target)
    return target.subject + ("" if target.favourable is None else f", with {quoted(target.favourable)} favourable")
