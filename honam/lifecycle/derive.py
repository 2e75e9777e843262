"""Variants: versions that are derived from another with no retraining, by a mask, edits, wordings or a threshold."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from honam.edits.operations import Edits, Remove, parse_edits
from honam.edits.wording import describe_edit
from honam.errors import InputError
from honam.kinds.interface import MaskMethod
from honam.lifecycle.register import add_version, summarise
from honam.model.model import Model
from honam.records.entries import CurveChange, Origin, Variant
from honam.records.ids import ModelId
from honam.records.stored_types import ChangeDict, VersionDetails
from honam.storage import versions
from honam.storage.history import actor_or_default, checked_text
from honam.storage.store import VersionStore

if TYPE_CHECKING:
    from honam.reports.holdout import Holdout

NO_CHANGE = (
    "These edits change nothing. A curve is flat past its training range already, and `band` with no `feature` "
    "passes over the numbers that have bands."
)


@dataclass(frozen=True, kw_only=True)
class Derivation:
    """A stored model, the model derived from it, and the change between the two."""

    parent: Model
    variant: Model
    origin: Origin
    change: ChangeDict
    curves: list[CurveChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def changes_terms(self) -> bool:
        return "edits" in self.change or "interactions" in self.change

    @property
    def digest(self) -> str:
        """Equal for equal changes. It is stored, so its form must never change."""
        change = {key: value for key, value in self.change.items() if key != "descriptions"}  # wording may change
        return hashlib.sha256(msgspec.json.encode([self.origin, change], order="sorted")).hexdigest()


def masked(
    parent: Model, features: Iterable[str], method: MaskMethod, interactions: Iterable[Sequence[str]]
) -> Derivation:
    interactions = list(interactions)
    variant = parent.mask(features, method, interactions=interactions)
    newly_masked = list(variant.schema.masked[len(parent.schema.masked) :])
    change: ChangeDict = {"features": newly_masked, "method": method}
    if interactions:
        terms = sorted(sorted(map(parent.schema.index, term)) for term in interactions)
        change["interactions"] = [[parent.features[feature] for feature in term] for term in terms]
        change["descriptions"] = [describe_edit(Remove(features=tuple(names))) for names in change["interactions"]]
    return Derivation(parent=parent, variant=variant, origin="masked", change=change)


def thresholded(parent: Model, threshold: float) -> Derivation:
    if threshold == parent.target.threshold:
        raise InputError("invalid_threshold", f"{parent.id} has the threshold {threshold} already.")
    variant = parent.with_threshold(threshold)
    return Derivation(parent=parent, variant=variant, origin="thresholded", change={"threshold": float(threshold)})


def edited(parent: Model, edits: Edits) -> Derivation:
    variant, parsed = parent.edit(edits), parse_edits(edits)
    change: ChangeDict = {"edits": msgspec.to_builtins(parsed), "descriptions": list(map(describe_edit, parsed))}
    curves = _changed_curves(parent, variant)
    notes = [NO_CHANGE] if _have_equal_tables(parent, variant) else []
    return Derivation(parent=parent, variant=variant, origin="edited", change=change, curves=curves, notes=notes)


def _have_equal_tables(parent: Model, variant: Model) -> bool:
    old, new = parent.function.tensors(), variant.function.tensors()
    return old.keys() == new.keys() and all(np.array_equal(old[name], new[name]) for name in old)


def _changed_curves(parent: Model, variant: Model) -> list[CurveChange]:
    changes = []
    for name in parent.features:
        for label in parent.target.classes if parent.target.outputs > 1 else [None]:
            before, after = (model.shape(name, explained_class=label) for model in (parent, variant))
            if before.contributions != after.contributions:
                changes.append(CurveChange(name, before, after))
    return changes


def publish(
    store: VersionStore, derivation: Derivation, *, reason: str | None, actor: str | None, dry_run: bool
) -> Variant:
    """Measure a derivation on the held-out rows and, unless this is a dry run, store it as a new version.

    The same change to the same parent gives the variant that exists already. No alias moves.
    """
    # These import pandas, which a server that only scores does without.
    from honam.reports.comparison import compare
    from honam.reports.reason_counts import count_reasons
    from honam.reports.rows.reviewed import Reviewed

    if not dry_run:
        if reason is None:
            raise InputError("invalid_reason", "Publishing takes a reason; only a dry run needs none.")
        checked_text(reason, "reason")
    reviewed = Reviewed.of(store, str(derivation.parent.id))
    parent, holdout = reviewed.version, reviewed.holdout
    before, after = reviewed.with_recorded_loss(derivation.parent), reviewed.with_recorded_loss(derivation.variant)
    report = compare(before, after, holdout)
    report["notes"] += derivation.notes
    masked_features = list(derivation.variant.schema.masked)
    preview = Variant(
        id=None, parent=parent.id, masked=masked_features, report=report, created=False, curves=derivation.curves
    )
    if holdout and derivation.origin == "reworded":
        counts, notes = count_reasons(derivation.parent, derivation.variant, holdout)
        report["notes"] = derivation.notes + notes  # the others are about decisions, and none of those changed
        preview = replace(preview, reason_counts=counts)
    if dry_run:
        return preview

    model = _with_reference_stats(derivation.variant, holdout)
    details: VersionDetails = {
        **summarise(model),
        "metrics": report["after"]["metrics"] if report["after"] else {},
        "derivation": {**derivation.change, "report": report},
        "training": _without_distillation(parent.training) if derivation.changes_terms else parent.training,
        "holdout_rows": parent.holdout_rows,
        "protected": parent.protected,
    }
    new = versions.NewVersion(
        name=parent.name,
        model_file=model.to_bytes(),
        origin=derivation.origin,
        actor=actor_or_default(actor),
        reason=reason,
        details=details,
        parent=parent.version,
        derivation=derivation.digest,
    )
    with store.database.change() as connection:
        parent_id = versions.resolve(connection, ModelId.parse(parent.id))  # it may have been deleted meanwhile
        if existing := versions.find_variant(connection, parent_id, derivation.digest):
            return replace(preview, id=str(ModelId(parent.name, existing)))
        return replace(preview, id=str(add_version(connection, new, derivation.change)), created=True)


def _without_distillation(training: dict[str, Any]) -> dict[str, Any]:
    """What each term bought in training is not true of edited terms. The parent keeps that record."""
    fit = training.get("fit")
    if not isinstance(fit, dict):
        return training
    return {**training, "fit": {key: value for key, value in fit.items() if key != "compact"}}


def _with_reference_stats(variant: Model, holdout: "Holdout | None") -> Model:
    """Keep the reference statistics that the change left valid, and measure the rest on the held-out rows."""
    if holdout is None:
        return variant
    measured = variant.with_population(holdout.rows, holdout.weights).population
    return replace(variant, population=variant.population.filled_from(measured))
