"""`honam edit`."""

import tomllib
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument

from honam.display.labels import knots_of, point_labels
from honam.edits.operations import Edits
from honam.errors import InputError, quoted
from honam.kinds.compact.bands import is_jump
from honam.records.entries import CurveChange
from honam_cli.connection import connect
from honam_cli.options import ClassFlag, JsonFlag, ModelIdArgument
from honam_cli.output import cell_text, print_json, print_table
from honam_cli.variants import DryRun, Protected, Reason, print_variant, shared_options

LISTED_KNOTS, LISTED_LEVELS = 7, 12

Line = tuple[str, float, float]
"""A point's label, and the curve there before and after."""


def edit(
    model_id: ModelIdArgument,
    file: Annotated[
        Path, Argument(metavar="EDITS.toml", help="A TOML file, with a table under 'edits' for each edit.")
    ],
    reason: Reason = None,
    dry_run: DryRun = False,
    protected: Protected = None,
    explained_class: ClassFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Publish a variant with curves corrected or banded, and show what that changes on the held-out rows."""
    edits = _read_edits(file)
    with connect() as registry:
        variant = registry.edit(model_id, edits, **shared_options(reason, dry_run, protected, explained_class))
    if as_json:
        print_json(variant)
        return
    for change in variant.curves:
        _print_curve(change)
    if names := dict.fromkeys(change.feature for change in variant.interactions):
        print(f"These interactions change too: {cell_text(', '.join(names))}\n")
    if variant.largest_change is not None:
        print(f"The largest change to a held-out row's score is {variant.largest_change:.4g}.\n")
    print_variant(variant)


def _read_edits(file: Path) -> Edits:
    try:
        content = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError("invalid_edit", f"{file} is not TOML in UTF-8: {error}") from None
    if list(content) != ["edits"]:
        message = (
            f"{file} must hold an [[edits]] table for each edit, and nothing else. It has {quoted(list(content))}."
        )
        raise InputError("invalid_edit", message)
    if isinstance(content["edits"], dict):
        raise InputError("invalid_edit", f"{file} has [edits]. Start each edit with [[edits]], in double brackets.")
    edits: Edits = content["edits"]
    return edits


def _print_curve(change: CurveChange) -> None:
    title = change.feature
    if change.after.scale == "logit":
        title += f", class {change.after.explained_class}"
    print_table((cell_text(title), "BEFORE", "AFTER"), _lines(change))
    print()


def _lines(change: CurveChange) -> list[Line]:
    """Evenly ranked knots, the one after each jump, and the knot and the other levels that moved the most."""
    (old_axis,), (axis,) = change.before.axes, change.after.axes
    old_knots, knots = knots_of(old_axis), knots_of(axis)
    before, after = np.array(change.before.contributions), np.array(change.after.contributions)
    shown: list[int] = []
    if len(knots):
        before = np.append(np.interp(knots, old_knots, before[: len(old_knots)]), before[len(old_knots) :])
        jumps = np.flatnonzero(is_jump(knots))
        spaced = np.linspace(0, len(knots) - 1, LISTED_KNOTS).round().astype(np.int64)
        steps = (after - before)[: len(knots)]
        most_moved = np.abs(steps - np.median(steps)).argmax()  # centring moves them all alike
        shown += np.union1d(np.setdiff1d([*spaced, most_moved], jumps), jumps + 1).tolist()
    moves = np.abs(after - before)[len(knots) :]
    shown += sorted((len(knots) + np.argsort(-moves, kind="stable")[:LISTED_LEVELS]).tolist())
    labels = point_labels(axis)
    return [(labels[point], float(before[point]), float(after[point])) for point in shown]
