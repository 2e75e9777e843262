"""Release 1 stored details that can single out one person. They stay as they are, and are cleaned as they are read."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast

import msgspec

from honam.records.comparisons import completed
from honam.schema.columns import MIN_DISCLOSED_PEOPLE
from honam.schema.target import Target

Description = TypeVar("Description", bound=Mapping[str, Any])


def without_rare_text(description: Description) -> Description:
    """A copy of a stored version's details, with a count for the names of rare categories that release 1 recorded."""
    return _with_lineage(description, _schema_without_rare_text)


def without_tiny_groups(description: Description) -> Description:
    """A copy of a stored version's details, less the tiny groups and calibration bins that release 1 recorded.

    Its own report's derived fields are worked out from what is left, whether or not they were stored.
    """
    cleaned = _with_lineage(description, _reports_without_tiny_groups)
    if (derivation := cleaned.get("derivation")) and "report" in derivation:
        with suppress(msgspec.ValidationError):  # a figure that was NaN is stored as null, and must not hide a version
            derivation["report"] = completed(derivation["report"], msgspec.convert(cleaned["target"], Target))
    return cleaned


def _with_lineage(description: Description, changes: Callable[[Mapping[str, Any]], dict[str, Any]]) -> Description:
    """Apply the changes to a description and to its imported ancestors, which can be any JSON."""
    cleaned = dict(description) | changes(description)
    if isinstance(lineage := description.get("imported_lineage"), list):
        cleaned["imported_lineage"] = [
            _with_lineage(each, changes) if isinstance(each, dict) else each for each in lineage
        ]
    return cast(Description, cleaned)


def _schema_without_rare_text(description: Mapping[str, Any]) -> dict[str, Any]:
    schema = description.get("schema")
    if not isinstance(schema, dict) or not isinstance(schema.get("features"), list):
        return {}
    return {"schema": schema | {"features": [_with_count(feature) for feature in schema["features"]]}}


def _with_count(feature: Any) -> Any:
    if not isinstance(feature, dict) or not isinstance(names := feature.get("pooled"), list):
        return feature
    counted = {key: value for key, value in feature.items() if key != "pooled"} | {"pooled_count": len(names)}
    if counted.get("typical") in names:
        counted["typical"] = None
    return counted


def _reports_without_tiny_groups(description: Mapping[str, Any]) -> dict[str, Any]:
    changes = {}
    if isinstance(metrics := description.get("metrics"), dict):
        changes["metrics"] = _metrics_without_tiny_bins(metrics)
    if (derivation := description.get("derivation")) and "report" in derivation:
        report = derivation["report"]
        sides = {side: _evaluation_without_tiny_groups(report[side]) for side in ("before", "after") if report[side]}
        changes["derivation"] = derivation | {"report": report | sides}
    return changes


def _metrics_without_tiny_bins(metrics: dict[str, Any]) -> dict[str, Any]:
    bins = metrics.get("reliability")
    # A caller's own metrics can hold anything under this name.
    if not isinstance(bins, list) or not all(isinstance(each, dict) and "rows" in each for each in bins):
        return metrics
    return metrics | {"reliability": [each for each in bins if each["rows"] >= MIN_DISCLOSED_PEOPLE]}


def _evaluation_without_tiny_groups(evaluation: dict[str, Any]) -> dict[str, Any]:
    fairness = evaluation["fairness"]
    columns = [_disparity_without_tiny_groups(column) for column in fairness["columns"]]
    metrics = _metrics_without_tiny_bins(evaluation["metrics"])
    return evaluation | {"metrics": metrics, "fairness": fairness | {"columns": columns}}


def _disparity_without_tiny_groups(disparity: dict[str, Any]) -> dict[str, Any]:
    tiny = {group["group"] for group in disparity["groups"] if group["rows"] < MIN_DISCLOSED_PEOPLE}
    cleaned = disparity | {"groups": [group for group in disparity["groups"] if group["group"] not in tiny]}
    if disparity["reference"] in tiny:
        cleaned["reference"] = None
    if (gap := disparity["score_gap"]) and tiny & {gap["higher"], gap["lower"]}:
        cleaned["score_gap"] = None
        cleaned["proxies"] = [proxy | {"gap": None, "gap_share": None} for proxy in disparity["proxies"]]
    return cleaned
