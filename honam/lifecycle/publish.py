"""Publishing a variant: a version that one change derives from another."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import msgspec
from sqlalchemy import Connection

from honam.api.variants import VariantRequest
from honam.changes import Derivation
from honam.errors import InputError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.register import add_version
from honam.lifecycle.replacement import Replacement
from honam.model.model import Model
from honam.records.actions import describe_action
from honam.records.approvals import PromotionWarning
from honam.records.description import summarise
from honam.records.entries import Variant, VersionDetail
from honam.records.ids import PRODUCTION, ModelId
from honam.records.stored_types import ComparisonDict, VersionDetails
from honam.schema.target import Label
from honam.storage import versions

if TYPE_CHECKING:
    from honam.reports.holdout import Holdout
    from honam.reports.rows.reviewed import Reviewed

UNPUBLISHED = "the new version"
"""What a warning calls a variant that has no id yet."""


@carry_out.register
def publish(request: VariantRequest, context: Context) -> Variant:
    """Make a change, measure it on the held-out rows and, unless this is a dry run, store it as a new version.

    The same change to the same parent gives the variant that exists already. No alias moves.
    """
    reviewed = context.reviewed(request.id)
    parent, holdout = reviewed.version, reviewed.holdout
    derivation = request.apply(context.store.load(parent.id), holdout)
    if request.reason is None and not request.dry_run:
        raise InputError("invalid_reason", "Publishing takes a reason; only a dry run needs none.")
    report = _report(reviewed, derivation, request.protected, request.explained_class)
    preview = Variant(
        id=None,
        parent=parent.id,
        masked=list(derivation.variant.schema.masked),
        report=report,
        created=False,
        curves=derivation.curves,
        interactions=derivation.interactions,
        largest_change=derivation.largest_change,
        descriptions=describe_action(request.origin, derivation.stored),
        changes_nothing=derivation.changes_nothing,
        reason_counts=derivation.reason_counts,
    )
    digest = derivation.digest(request.origin)
    if request.dry_run:
        with context.database.transaction() as connection:
            parent_id = versions.resolve(connection, ModelId.parse(parent.id))
            if number := versions.find_variant(connection, parent_id, digest):
                lineage = versions.describe_lineage(connection, ModelId(parent.name, number))
            else:
                ancestors = versions.describe_lineage(connection, parent_id)
                lineage = [_unpublished(parent, derivation, request.origin), *ancestors]
            return replace(preview, existing=lineage[0].id if number else None, warnings=_warnings(connection, lineage))

    if request.protected is not None or request.explained_class is not None:
        report = _report(reviewed, derivation)  # what is stored must not depend on how its author looked at it
    model = _with_reference_stats(derivation.variant, holdout)
    details: VersionDetails = {
        **summarise(model),
        "metrics": report["after"]["metrics"] if report["after"] else {},
        "derivation": {**derivation.stored, "report": report},
        "training": _without_distillation(parent.training) if derivation.changes_terms else parent.training,
        "holdout_rows": parent.holdout_rows,
        "protected": parent.protected,
    }
    new = versions.NewVersion(
        name=parent.name,
        model_file=model.to_bytes(),
        origin=request.origin,
        actor=context.actor,
        reason=request.reason,
        details=details,
        parent=parent.version,
        derivation=digest,
    )
    with context.database.change() as connection:
        parent_id = versions.resolve(connection, ModelId.parse(parent.id))  # it may have been deleted meanwhile
        if existing := versions.find_variant(connection, parent_id, digest):
            return replace(preview, id=str(ModelId(parent.name, existing)))
        return replace(preview, id=str(add_version(connection, new, derivation.stored)), created=True)


def _report(
    parent: "Reviewed", derivation: Derivation, protected: list[str] | None = None, explained_class: Label | None = None
) -> ComparisonDict:
    from honam.reports.review import compare_variant  # imports pandas, which a server that only scores does without

    report = compare_variant(parent, derivation.variant, protected, explained_class)
    has_notes_that_apply = derivation.changes_decisions or not parent.holdout
    return {**report, "notes": [*(report["notes"] if has_notes_that_apply else []), *derivation.notes]}


def _unpublished(parent: VersionDetail, derivation: Derivation, origin: str) -> VersionDetail:
    """As the variant would be described if it were published now. It goes by way of JSON, as what is stored does."""
    own = msgspec.json.decode(msgspec.json.encode({**summarise(derivation.variant), "derivation": derivation.stored}))
    return replace(
        parent,
        id=UNPUBLISHED,
        origin=origin,
        created_at=datetime.now(UTC),
        lineage=[parent.id, *parent.lineage],
        imported_lineage=[],
        **{name: own[name] for name in ("masked", "schema", "target", "reason_settings", "derivation")},
    )


def _warnings(connection: Connection, lineage: list[VersionDetail]) -> list[PromotionWarning]:
    """Those of promoting a version in place of production. `lineage` is the version and then its ancestors."""
    name = lineage[0].name
    if (serving := versions.aliased_version(connection, name, PRODUCTION)) is None:
        return []
    warnings = Replacement(versions.describe_lineage(connection, ModelId(name, serving)), lineage).warnings()
    return [
        replace(each, message=re.sub(f"^{UNPUBLISHED}", UNPUBLISHED.capitalize(), each.message)) for each in warnings
    ]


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
