"""A model's inputs and results, as the Open Inference Protocol's tensors."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from honam.model.model import Model
from honam.schema.target import Label, label_key
from honam.scoring.json_types import ResultDict

DATATYPES = {"numeric": "FP64", "categorical": "BYTES", "boolean": "BOOL"}
LABEL_DATATYPES = {bool: "BOOL", int: "INT64", float: "FP64"}
SCORES_ALONE = {"prediction", "probabilities", "score", "reaches_threshold"}


class Output(NamedTuple):
    datatype: str
    width: int
    cells: Callable[[Any], Any]
    """From one `ResultDict`."""
    columns: tuple[str, ...] = ()

    def describe(self, name: str, rows: int = -1) -> dict[str, Any]:
        named = {"parameters": {"columns": msgspec.json.encode(self.columns).decode()}} if self.columns else {}
        return {"name": name, "datatype": self.datatype, "shape": [rows, self.width], **named}

    def tensor(self, name: str, results: list[ResultDict]) -> dict[str, Any]:
        return self.describe(name, len(results)) | {"data": [cell for result in results for cell in self.cells(result)]}


def inputs_of(model: Model) -> list[dict[str, Any]]:
    kinds = {column.name: DATATYPES[column.kind] for column in model.schema.columns}
    return [{"name": name, "datatype": kinds.get(name, "FP64"), "shape": [-1, 1]} for name in model.schema.inputs]


def outputs_of(model: Model, top_interactions: int = 10) -> dict[str, Output]:
    target, listed = model.target, model.scorer.listed_count(top_interactions)

    def scalar(field: str, datatype: str = "FP64") -> Output:
        return Output(datatype, 1, lambda result: [label_key(result[field]) if datatype == "BYTES" else result[field]])

    def keyed(field: str, columns: tuple[str, ...]) -> Output:
        return Output("FP64", len(columns), lambda result: result[field].values(), columns)

    outputs = {"prediction": scalar("prediction", _label_datatype(target.classes)), "score": scalar("score")}
    if target.classes:
        outputs["probabilities"] = keyed("probabilities", target.class_keys)
    elif target.threshold is not None:
        outputs["reaches_threshold"] = scalar("reaches_threshold", "BOOL")
    return outputs | {
        "baseline": scalar("baseline"),
        "offset": scalar("offset"),
        "features": keyed("features", model.features),
        "interactions": Output("FP64", listed, lambda r: [term["contribution"] for term in r["interactions"]]),
        "interaction_features": Output(
            "BYTES", listed, lambda r: [msgspec.json.encode(term["features"]).decode() for term in r["interactions"]]
        ),
        "remainder": scalar("remainder"),
    }


def _label_datatype(classes: tuple[Label, ...]) -> str:
    kinds = {LABEL_DATATYPES.get(type(label), "BYTES") for label in classes} or {"FP64"}
    return kinds.pop() if len(kinds) == 1 else "BYTES"
