"""`honam mask` and `honam threshold`."""

from typing import Annotated, Any, Literal

from typer import Option

from honam.errors import InputError
from honam.fit.interactions_option import parse_named_interactions
from honam.records.entries import Variant
from honam_cli.connection import connect
from honam_cli.options import ClassFlag, JsonFlag, ModelIdArgument, text_flag
from honam_cli.output import cell_text, print_json, say
from honam_cli.report_output import print_comparison, say_notes
from honam_training.names import split_names

Reason = Annotated[str | None, text_flag("Why, for the history. Required, except with --dry-run.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the report, and publish nothing.")]
Protected = Annotated[str | None, text_flag("The columns that the report compares groups by.", "A,B")]


def mask(
    model_id: ModelIdArgument,
    features: Annotated[str, text_flag("The features to remove.", "A,B")] = "",
    interactions: Annotated[str, text_flag("Interactions to drop on their own, from a compact model.", "A:B,C:D")] = "",
    threshold: Annotated[float | None, text_flag("The variant's own, in place of the parent's.", "X")] = None,
    reason: Reason = None,
    method: Annotated[Literal["mean", "zero"], Option(help="Average them out, or set them to zero.")] = "mean",
    dry_run: DryRun = False,
    protected: Protected = None,
    explained_class: ClassFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Publish a variant without some features, and show what that changes on the held-out rows."""
    if not (features or interactions):
        raise InputError("invalid_mask", "Name what to remove, with --features or --interactions.")
    terms, options = parse_named_interactions(interactions), shared_options(reason, dry_run, protected, explained_class)
    with connect() as registry:
        variant = registry.mask(
            model_id, split_names(features), interactions=terms, threshold=threshold, method=method, **options
        )
    if as_json:
        print_json(variant)
    else:
        print_variant(variant)


def threshold(
    model_id: ModelIdArgument,
    to: Annotated[float | None, text_flag("A probability, or for a regression an amount.", "X")] = None,
    approval_rate: Annotated[
        float | None, text_flag("In place of --to: the favourable rate, such as 0.7.", "SHARE")
    ] = None,
    reason: Reason = None,
    dry_run: DryRun = False,
    protected: Protected = None,
    explained_class: ClassFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Publish a variant that decides at another threshold, and show what that changes on the held-out rows."""
    options = shared_options(reason, dry_run, protected, explained_class)
    with connect() as registry:
        if to is not None and approval_rate is None:
            variant = registry.set_threshold(model_id, to, **options)
        elif approval_rate is not None and to is None:
            variant = registry.set_approval_rate(model_id, approval_rate, **options)
        else:
            raise InputError("invalid_option", "Give either --to or --approval-rate.")
    if as_json:
        print_json(variant)
    else:
        print_variant(variant)


def shared_options(
    reason: str | None, dry_run: bool, protected: str | None, explained_class: str | None
) -> dict[str, Any]:
    """The keywords that every kind of variant takes."""
    columns = None if protected is None else split_names(protected)
    return {"reason": reason, "dry_run": dry_run, "protected": columns, "explained_class": explained_class}


def print_variant(variant: Variant, *, has_same_decisions: bool = False) -> None:
    existed = " (existed already)" if variant.id and not variant.created else ""
    print(f"{variant.id or 'Dry run'}  from {variant.parent}{existed}")
    if variant.existing:
        print(f"This change exists already, as {variant.existing}.")
    if variant.changes_nothing:
        print(f"It gives every row the same score as {variant.parent}.")
    if variant.report is None:
        say("To see what it changes on the held-out rows, the key needs the scope `reports`.")
    elif has_same_decisions:
        say_notes(variant.report["notes"], None)
    else:
        print_comparison(variant.report)
    for warning in variant.warnings:
        say(cell_text(f"Warning, if it replaced production: {warning.message} ({warning.code})"))
    if variant.id:
        say(f"To serve it: honam models promote {variant.id} --reason TEXT")
