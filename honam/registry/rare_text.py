"""Release 1 stored the names of rare categories with each version. One may be a person's, so only a count is served."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

Description = TypeVar("Description", bound=Mapping[str, Any])


def without_rare_text(description: Description) -> Description:
    """A copy of a version's stored details, or of an exported description, with `pooled_count` for each `pooled`."""
    cleaned = dict(description)
    schema = description.get("schema")
    # An imported file's lineage can hold any JSON.
    if isinstance(schema, dict) and isinstance(schema.get("features"), list):
        cleaned["schema"] = schema | {"features": [_with_count(feature) for feature in schema["features"]]}
    if isinstance(lineage := description.get("imported_lineage"), list):
        cleaned["imported_lineage"] = [without_rare_text(each) if isinstance(each, dict) else each for each in lineage]
    return cast(Description, cleaned)


def _with_count(feature: Any) -> Any:
    if not isinstance(feature, dict) or not isinstance(names := feature.get("pooled"), list):
        return feature
    counted = {key: value for key, value in feature.items() if key != "pooled"} | {"pooled_count": len(names)}
    if counted.get("typical") in names:
        counted["typical"] = None
    return counted
