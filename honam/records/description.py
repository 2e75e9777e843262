"""The part of a version's description that comes from the model itself."""

from typing import Any, cast

import msgspec
import numpy as np

from honam.arrays import Floats
from honam.model.model import Model
from honam.records.stored_types import FeatureDict, SchemaDict, TargetDict, VersionDetails
from honam.schema.columns import Column
from honam.scoring.results import Reference


def summarise(model: Model) -> VersionDetails:
    features = [
        _summarise_feature(column, model.density[model.schema.rows_of(index)])
        for index, column in enumerate(model.schema.columns)
    ]
    sources = [_summarise_feature(source, np.array(source.density)) for source in model.schema.sources]
    for feature in features + sources:
        if feature["name"] in model.schema.unused:
            feature["optional"] = True
    for index, formula in model.schema.formulas.items():
        features[index] |= {"formula": formula.text, "reads": list(formula.inputs)}
    references: list[Reference] = []
    if model.target.favourable is not None:
        references.append("all")
    if model.population.reference_cutoff is not None:
        references.append("cutoff")
    schema: SchemaDict = {"features": features, "offset": None, "references": references}
    if offset := model.schema.offset:
        schema["offset"] = {"name": offset.name, "is_exposure": offset.is_exposure, "unit": offset.unit}
    if sources:
        schema["sources"] = sources
    return {
        "kind": model.function.kind,
        "order": model.order,
        "task": model.target.task,
        "masked": list(model.schema.masked),
        "schema": schema,
        "target": cast(TargetDict, model.target.to_dict()),
        "reason_settings": {
            "wordings": _as_json(model.wordings),
            **_as_json(model.reason_rules or {}),
            **({"labels": _as_json(model.labels)} if model.labels else {}),
        },
        "changeable": _as_json(model.changeable),
    }


def described_columns(schema: SchemaDict) -> list[FeatureDict]:
    """The features, and then the sources."""
    return schema["features"] + schema.get("sources", [])


def input_names(schema: SchemaDict) -> list[str]:
    """As `Schema.inputs`."""
    names = [column["name"] for column in described_columns(schema) if "formula" not in column]
    return names + ([schema["offset"]["name"]] if schema["offset"] else [])


def _as_json(value: object) -> dict[str, Any]:
    """With lists for tuples, so that a new description equals one that is read back."""
    decoded: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(value))
    return decoded


def _summarise_feature(column: Column, density: Floats) -> FeatureDict:
    feature: FeatureDict = {
        "name": column.name,
        "kind": column.kind,
        "has_gaps": column.has_gaps,
        "typical": column.typical(density),
    }
    if column.knots:
        feature["min"] = column.knots[0]
        feature["max"] = column.knots[-1]
    if column.categories:
        feature["categories"] = list(column.categories)
    if column.pooled_count:
        feature["pooled_count"] = column.pooled_count
    if column.unit:
        feature["unit"] = column.unit
    if column.special_codes:
        feature["special_codes"] = list(column.special_codes)
    return feature
