"""Publishing a variant: a version that one change derives from another."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from honam.api.variants import VariantRequest
from honam.errors import InputError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.register import add_version
from honam.model.model import Model
from honam.records.description import summarise
from honam.records.entries import Variant
from honam.records.ids import ModelId
from honam.records.stored_types import VersionDetails
from honam.storage import versions

if TYPE_CHECKING:
    from honam.reports.holdout import Holdout


@carry_out.register
def publish(request: VariantRequest, context: Context) -> Variant:
    """Make a change, measure it on the held-out rows and, unless this is a dry run, store it as a new version.

    The same change to the same parent gives the variant that exists already. No alias moves.
    """
    from honam.reports.comparison import compare  # imports pandas, which a server that only scores does without

    reviewed = context.reviewed(request.id)
    parent, holdout = reviewed.version, reviewed.holdout
    derivation = request.apply(context.store.load(parent.id), holdout)
    if request.reason is None and not request.dry_run:
        raise InputError("invalid_reason", "Publishing takes a reason; only a dry run needs none.")
    report = compare(reviewed.model, reviewed.with_recorded_loss(derivation.variant), holdout)
    has_notes_that_apply = derivation.changes_decisions or not holdout
    report["notes"] = [*(report["notes"] if has_notes_that_apply else []), *derivation.notes]
    preview = Variant(
        id=None,
        parent=parent.id,
        masked=list(derivation.variant.schema.masked),
        report=report,
        created=False,
        curves=derivation.curves,
        interactions=derivation.interactions,
        largest_change=derivation.largest_change,
        reason_counts=derivation.reason_counts,
    )
    if request.dry_run:
        return preview

    model, digest = _with_reference_stats(derivation.variant, holdout), derivation.digest(request.origin)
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
