"""What is left of a result for a caller who lacks the `reports` scope: the model, and nothing of single people."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from honam.model import file_format
from honam.model.shapes import MIN_DISCLOSED_PEOPLE, Shape
from honam.records.entries import CurveChange, Scope, Variant, Version, VersionDetail
from honam.records.findings import Summary
from honam.records.pages import Page
from honam.schema.precision import rounded_range

Result = TypeVar("Result")


def disclosed(result: Result, scopes: Collection[Scope]) -> Result:
    return result if "reports" in scopes else cast(Result, _without_reports(result))


def disclosed_model_file(data: bytes, scopes: Collection[Scope]) -> bytes:
    """It scores the same without its small counts."""
    if "reports" in scopes:
        return data
    metadata, tensors = file_format.unpack(data)
    if (counts := tensors.get("cell_counts")) is not None:
        tensors["cell_counts"] = np.where(counts < MIN_DISCLOSED_PEOPLE, 0, counts)
    return file_format.pack(metadata, tensors)


def _without_reports(result: Any) -> Any:
    match result:
        case Page():
            return replace(result, items=list(map(_without_reports, result.items)))
        case VersionDetail() | Version():
            return replace(result, **_description(vars(result)))
        case Variant():
            curves = [CurveChange(each.feature, each.before.blurred(), each.after.blurred()) for each in result.curves]
            return replace(result, report=None, reason_counts=[], curves=curves)
        case Summary():
            return replace(result, terms=[replace(term, gain=None) for term in result.terms], loss=None, loss_name=None)
        case Shape():
            return result.blurred()
    return result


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
