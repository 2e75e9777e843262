"""`honam mask` and `honam threshold`."""

from typing import Annotated, Literal

from typer import Option

import honam
from honam.entries import Variant
from honam_cli.options import JsonFlag, ModelIdArgument, text_flag
from honam_cli.output import print_json, say
from honam_cli.reports import print_comparison
from honam_training.names import split_names

Reason = Annotated[str | None, text_flag("Why, for the history. Required, except with --dry-run.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the report, and publish nothing.")]


def mask(
    model_id: ModelIdArgument,
    features: Annotated[str, text_flag("The features to remove.", "A,B")],
    reason: Reason = None,
    method: Annotated[Literal["mean", "zero"], Option(help="Average them out, or set them to zero.")] = "mean",
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Publish a variant without some features, and show what that changes on the held-out rows."""
    with honam.Registry() as registry:
        variant = registry.mask(model_id, split_names(features), reason=reason, method=method, dry_run=dry_run)
    if as_json:
        print_json(variant)
    else:
        print_variant(variant)


def threshold(
    model_id: ModelIdArgument,
    to: Annotated[float, text_flag("A probability, or for a regression an amount.", "X")],
    reason: Reason = None,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Publish a variant that decides at another cutoff, and show what that changes on the held-out rows."""
    with honam.Registry() as registry:
        variant = registry.set_threshold(model_id, to, reason=reason, dry_run=dry_run)
    if as_json:
        print_json(variant)
    else:
        print_variant(variant)


def print_variant(variant: Variant) -> None:
    existed = " (existed already)" if variant.id and not variant.created else ""
    print(f"{variant.id or 'Dry run'}  from {variant.parent}{existed}")
    print_comparison(variant.report)
    if variant.id:
        say(f"To serve it: honam models promote {variant.id} --reason TEXT")
