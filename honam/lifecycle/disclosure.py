"""What is left of a result for a caller who lacks the `reports` scope: the model, and nothing of single people."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from honam.errors import ForbiddenError
from honam.model import file_format
from honam.model.model import Model
from honam.model.shapes import Shape
from honam.records.approvals import ApprovalRequest
from honam.records.entries import CurveChange, Promotion, Variant, Version
from honam.records.findings import Summary
from honam.records.rights import Scope
from honam.schema.columns import MIN_DISCLOSED_PEOPLE
from honam.schema.precision import rounded_range

Result = TypeVar("Result")


def disclosed(result: Result, scopes: Collection[Scope]) -> Result:
    """A page is left as it is, since each of its items may be of another model."""
    return result if "reports" in scopes else cast(Result, _without_reports(result, "develop" in scopes))


def disclosed_model(model: Model, version: Version, scopes: Collection[Scope]) -> Model:
    """A variant's deciles are held-out people's own scores, and a threshold chooses who is at its cutoff."""
    if "reports" in scopes or version.parent is None:
        return model
    population = replace(model.population, score_edges=None, score_shares=None, score_rows=None, score_means=None)
    return replace(model, population=replace(population, reference_cutoff=None) if "develop" in scopes else population)


def require_right_to_file(model: Model, scopes: Collection[Scope]) -> None:
    if "admin" not in scopes and any(column.pooled for column in model.schema.columns):
        message = f"{model.id}'s file names its rare categories, which can identify people, so it needs 'admin'."
        raise ForbiddenError("rare_categories", message)


def disclosed_model_file(data: bytes, scopes: Collection[Scope]) -> bytes:
    """It scores the same without its small counts."""
    if "reports" in scopes:
        return data
    metadata, tensors = file_format.unpack(data)
    for name in tensors.keys() & {"cell_counts", "row_counts"}:
        tensors[name] = np.where(tensors[name] < MIN_DISCLOSED_PEOPLE, 0, tensors[name])
    return file_format.pack(metadata, tensors)


def _without_reports(result: Any, can_develop: bool) -> Any:
    match result:
        case ApprovalRequest():
            return replace(result, proposal=replace(result.proposal, comparison=None))
        case Promotion():
            return replace(result, request=_without_reports(result.request, can_develop))
        case Version():
            shown = _description(vars(result))
            # Two edits that differ at one value have metrics that differ by the outcome of whoever has that value.
            shown["metrics"] = {} if can_develop and result.parent else shown["metrics"]
            return replace(result, **shown)
        case Variant():
            curves, interactions = _blurred(result.curves), _blurred(result.interactions)
            return replace(
                result, report=None, reason_counts=[], curves=curves, interactions=interactions, largest_change=None
            )
        case Summary():
            return replace(result, terms=[replace(term, gain=None) for term in result.terms], loss=None, loss_name=None)
        case Shape():
            return result.blurred()
    return result


def _blurred(changes: list[CurveChange]) -> list[CurveChange]:
    return [CurveChange(each.feature, each.before.blurred(), each.after.blurred()) for each in changes]


def _description(version: dict[str, Any]) -> dict[str, Any]:
    """A version's fields, or those of an imported ancestor, which can be any JSON."""
    shown = dict(version)
    for field, withheld in (("metrics", "reliability"), ("derivation", "report")):
        if isinstance(version.get(field), dict):
            shown[field] = {key: value for key, value in version[field].items() if key != withheld}
    match version:
        case {"schema": {"features": [*features]}}:
            shown["schema"] = version["schema"] | {"features": list(map(_with_rounded_ends, features))}
    match version:
        case {"imported_lineage": [*ancestors]}:
            shown["imported_lineage"] = [_description(each) if isinstance(each, dict) else each for each in ancestors]
    return shown


def _with_rounded_ends(feature: Any) -> Any:
    match feature:
        case {"min": int() | float() as low, "max": int() | float() as high}:
            return feature | dict(zip(("min", "max"), rounded_range(low, high), strict=True))
    return feature
