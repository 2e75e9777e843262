"""A model's inputs and results, as the Open Inference Protocol's tensors."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np

from honam.model.model import Model
from honam.schema.target import Label, label_key
from honam.scoring.json_types import ResultDict
from honam_service.protocols.tensors import Datatype, binary_dtype

SCORES_ALONE = {"prediction", "probabilities", "risks", "score", "reaches_threshold"}


class Output(NamedTuple):
    datatype: Datatype
    width: int
    cells: Callable[[Any], Any]
    """From one `ResultDict`."""
    columns: tuple[str, ...] = ()

    def describe(self, name: str, rows: int = -1) -> dict[str, Any]:
        named = {"parameters": {"columns": msgspec.json.encode(self.columns).decode()}} if self.columns else {}
        return {"name": name, "datatype": self.datatype, "shape": [rows, self.width], **named}

    def tensor(self, name: str, results: list[ResultDict], *, as_binary: bool) -> tuple[dict[str, Any], bytes]:
        """The tensor's part of a response's JSON, and its part of the bytes that follow the JSON."""
        described = self.describe(name, len(results))
        cells = [cell for result in results for cell in self.cells(result)]
        if not as_binary:
            return described | {"data": cells}, b""
        data = _to_binary(cells, self.datatype)
        described.setdefault("parameters", {})["binary_data_size"] = len(data)
        return described, data


def _to_binary(cells: list[Any], datatype: Datatype) -> bytes:
    if datatype == "BYTES":
        return b"".join(len(text).to_bytes(4, "little") + text for text in map(str.encode, cells))
    return np.array(cells, binary_dtype(datatype)).tobytes()


def inputs_of(model: Model) -> list[dict[str, Any]]:
    discrete = (column for column in model.schema.input_columns if not column.is_continuous)
    kinds = {column.name: "BYTES" if column.type.is_text else "BOOL" for column in discrete}
    return [{"name": name, "datatype": kinds.get(name, "FP64"), "shape": [-1, 1]} for name in model.schema.inputs]


def outputs_of(model: Model, top_interactions: int = 10) -> dict[str, Output]:
    target, listed = model.target, model.scorer.listed_count(top_interactions)

    def scalar(field: str, datatype: Datatype = "FP64") -> Output:
        return Output(datatype, 1, lambda result: [label_key(result[field]) if datatype == "BYTES" else result[field]])

    def keyed(field: str, columns: tuple[str, ...]) -> Output:
        return Output("FP64", len(columns), lambda result: result[field].values(), columns)

    outputs = {"prediction": scalar("prediction", _label_datatype(target.classes)), "score": scalar("score")}
    if target.classes:
        outputs["probabilities"] = keyed("probabilities", target.class_keys)
    elif target.threshold is not None:
        outputs["reaches_threshold"] = scalar("reaches_threshold", "BOOL")
    if target.horizons:
        outputs["risks"] = keyed("risks", tuple(target.risk_links))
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


def _label_datatype(classes: tuple[Label, ...]) -> Datatype:
    """The datatype that holds every class exactly. A regression has none, and predicts a float."""
    if all(type(label) is float for label in classes):
        return "FP64"
    if all(type(label) is bool for label in classes):
        return "BOOL"
    if all(type(label) is int and -(2**63) <= label < 2**63 for label in classes):
        return "INT64"
    if all(type(label) is int and 0 <= label < 2**64 for label in classes):
        return "UINT64"
    return "BYTES"
