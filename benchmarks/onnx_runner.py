"""Runs an exported graph in ONNX Runtime, on a data frame."""

import json
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd

ERRORS_ONLY = 3


def open_session(data: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = ERRORS_ONLY
    return onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])


def as_inputs(session: onnxruntime.InferenceSession, frame: pd.DataFrame) -> dict[str, Any]:
    """The inputs that the graph requires."""
    return {
        item.name: frame[item.name].fillna("").to_numpy(object)
        if item.type == "tensor(string)"
        else frame[item.name].to_numpy(np.float64, na_value=np.nan)
        for item in session.get_inputs()
    }


def run_onnx(data: bytes, frame: pd.DataFrame) -> dict[str, Any]:
    """Every output, under its usual name."""
    session = open_session(data)
    names = json.loads(session.get_modelmeta().custom_metadata_map["outputs"])
    return dict(zip(names, session.run(list(names.values()), as_inputs(session, frame)), strict=True))
