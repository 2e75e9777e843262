"""Edits a `Model`."""

from dataclasses import replace

from honam.edits.apply import apply_edits
from honam.edits.operations import Edits
from honam.model.model import Model
from honam.scoring.reference_stats import ReferenceStats


def edit_model(model: Model, edits: Edits) -> Model:
    """A new model, which has no references for reasons or drift until `with_population`."""
    edited = apply_edits(model.function, edits, target=model.target, density=model.density, intervals=model.intervals)
    return replace(model, **edited._asdict(), population=ReferenceStats(), id=None, lineage=())
