"""`honam models` and `honam mask`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

import honam
from honam.ids import PRODUCTION
from honam_cli.options import JsonFlag, ModelIdArgument, ReasonFlag, text_flag
from honam_cli.output import headline, print_json, print_table, say
from honam_training.names import split_names

app = Typer(help="List, inspect, promote, export and import versions.", no_args_is_help=True)


def every_item(fetch: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    page = fetch(*arguments)
    yield from page.items
    while page.next:
        page = fetch(*arguments, cursor=page.next)
        yield from page.items


@app.command("list")
def list_versions(name: Annotated[str | None, Argument()] = None, as_json: JsonFlag = False) -> None:
    """Every version, or those of one name."""
    with honam.Registry() as registry:
        versions = list(every_item(registry.models, name))
    if as_json:
        print_json(versions)
        return
    rows = [(v.id, v.aliases, v.parent, v.masked, v.created_at, headline(v.metrics)) for v in versions]
    print_table(("ID", "ALIASES", "PARENT", "MASKED", "CREATED", "METRICS"), rows)


@app.command()
def show(model_id: ModelIdArgument, as_json: JsonFlag = True) -> None:
    """A version's schema, metrics, lineage, data hash and settings, as JSON."""
    with honam.Registry() as registry:
        print_json(registry.describe(model_id))


@app.command()
def promote(
    model_id: ModelIdArgument, reason: ReasonFlag, alias: Annotated[str, Option(help="The alias to move.")] = PRODUCTION
) -> None:
    """Point an alias at a version. To roll back, promote the earlier version."""
    with honam.Registry() as registry:
        promotion = registry.promote(model_id, reason=reason, alias=alias)
    print(f"{promotion.name}@{promotion.alias} is {promotion.name}@{promotion.version}")


@app.command()
def history(name: str, as_json: JsonFlag = False) -> None:
    """Who trained, masked, promoted or rolled back what, newest first."""
    with honam.Registry() as registry:
        events = list(every_item(registry.history, name))
    if as_json:
        print_json(events)
        return
    rows = [(e.time, e.action, e.version, e.previous_version, e.alias, e.actor, e.reason) for e in events]
    print_table(("TIME", "ACTION", "VERSION", "FROM", "ALIAS", "ACTOR", "REASON"), rows)


@app.command()
def export(
    model_id: ModelIdArgument,
    output: Annotated[Path | None, Option("--output", "-o", help="NAME-VERSION.honam by default.")] = None,
) -> None:
    """Write a version and its lineage, without any data rows, to a file."""
    with honam.Registry() as registry:
        version = registry.describe(model_id)
        path = output or Path(f"{version.name}-{version.version}.honam")
        registry.export(version.id, path)
    print(path)


@app.command("import")
def import_file(
    file: Path,
    name: Annotated[str, text_flag("The model's name in this registry.", "NAME")],
    reason: Annotated[str | None, text_flag("Why, for the history.")] = None,
) -> None:
    """Make a new version from a model file."""
    with honam.Registry() as registry:
        print(registry.import_file(file, name, reason=reason).id)


def mask(
    model_id: ModelIdArgument,
    features: Annotated[str, text_flag("The features to remove.", "A,B")],
    reason: ReasonFlag,
    method: Annotated[Literal["mean", "zero"], Option(help="Average them out, or set them to zero.")] = "mean",
    as_json: JsonFlag = False,
) -> None:
    """Publish a variant without some features, and show what that changes on the held-out rows."""
    with honam.Registry() as registry:
        variant = registry.mask(model_id, split_names(features), reason=reason, method=method)
    if as_json:
        print_json(variant)
        return
    print(f"{variant.id}  from {variant.parent}" + ("" if variant.created else " (existed already)"))
    print_comparison(variant.report)
    say(f"To serve it: honam models promote {variant.id} --reason TEXT")


def print_comparison(report: dict[str, Any]) -> None:
    if report["before"]:
        before, after = ({**report[side]["metrics"], **report[side]} for side in ("before", "after"))
        rows = [(name, value, after[name]) for name, value in before.items() if isinstance(value, float)]
        print_table(("", "BEFORE", "AFTER"), rows)
    for note in report["notes"]:
        say(note)
