"""`honam mask` and `honam threshold`."""

from typing import Annotated, Literal

from typer import Option

from honam.errors import InputError
from honam.fit.interactions_option import parse_named_interactions
from honam.records.entries import Variant
from honam_cli.connection import connect
from honam_cli.options import JsonFlag, ModelIdArgument, text_flag
from honam_cli.output import print_json, say
from honam_cli.report_output import print_comparison, say_notes
from honam_training.names import split_names

Reason = Annotated[str | None, text_flag("Why, for the history. Required, except with --dry-run.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the report, and publish nothing.")]


def mask(
    model_id: ModelIdArgument,
    features: Annotated[str, text_flag("The features to remove.", "A,B")] = "",
    interactions: Annotated[str, text_flag("Interactions to drop on their own, from a compact model.", "A:B,C:D")] = "",
    reason: Reason = None,
    method: Annotated[Literal["mean", "zero"], Option(help="Average them out, or set them to zero.")] = "mean",
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Publish a variant without some features, and show what that changes on the held-out rows."""
    if not (features or interactions):
        raise InputError("invalid_mask", "Name what to remove, with --features or --interactions.")
    terms = parse_named_interactions(interactions)
    with connect() as registry:
        variant = registry.mask(
            model_id, split_names(features), interactions=terms, reason=reason, method=method, dry_run=dry_run
        )
    if as_json:
        print_json(variant)
    else:
        print_variant(variant)


def threshold(
    model_id: ModelIdArgument,
    to: Annotated[float | None, text_flag("A probability, or for a regression an amount.", "X")] = None,
    approval_rate: Annotated[
        float | None, text_flag("In place of --to: the share to approve, such as 0.7.", "SHARE")
    ] = None,
    reason: Reason = None,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Publish a variant that decides at another cutoff, and show what that changes on the held-out rows."""
    with connect() as registry:
        if to is not None and approval_rate is None:
            variant = registry.set_threshold(model_id, to, reason=reason, dry_run=dry_run)
        elif approval_rate is not None and to is None:
            variant = registry.set_approval_rate(model_id, approval_rate, reason=reason, dry_run=dry_run)
        else:
            raise InputError("invalid_option", "Give either --to or --approval-rate.")
    if as_json:
        print_json(variant)
    else:
        print_variant(variant)


def print_variant(variant: Variant, *, has_same_decisions: bool = False) -> None:
    existed = " (existed already)" if variant.id and not variant.created else ""
    print(f"{variant.id or 'Dry run'}  from {variant.parent}{existed}")
    if variant.report is None:
        say("To see what it changes on the held-out rows, the key needs the scope `reports`.")
    elif has_same_decisions:
        say_notes(variant.report["notes"], None)
    else:
        print_comparison(variant.report)
    if variant.id:
        say(f"To serve it: honam models promote {variant.id} --reason TEXT")
