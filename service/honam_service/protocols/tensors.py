"""The Open Inference Protocol's input tensors, as JSON or in its binary extension."""

from collections.abc import Iterator
from math import prod
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, SkipValidation

from honam.api.operation import validated
from honam.errors import InputError, quoted
from honam.schema.inputs import Schema
from honam.schema.precision import tensor_cells
from honam_service.bodies import parse_json
from honam_service.protocols.rows import Parameters, Row, rows_from_columns, rows_from_lists
from honam_service.settings import Settings

Datatype = Literal[
    "BOOL", "BYTES", "FP16", "FP32", "FP64", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64"
]
NUMPY_KINDS = {"FP": "float", "INT": "int", "UINT": "uint", "BOOL": "bool"}
NARROW_FLOATS: dict[Datatype, type[np.floating]] = {"FP16": np.float16, "FP32": np.float32}
LENGTH_HEADER = "Inference-Header-Content-Length"


def binary_dtype(datatype: Datatype) -> np.dtype[Any]:
    """How the binary extension stores an element of any datatype but BYTES."""
    kind = datatype.rstrip("0123456789")
    return np.dtype(NUMPY_KINDS[kind] + datatype[len(kind) :]).newbyteorder("<")


class TensorParameters(BaseModel):
    binary_data_size: NonNegativeInt | None = None


class InputTensor(BaseModel):
    model_config = ConfigDict(strict=True)

    name: str
    shape: list[Annotated[int, Field(ge=0, lt=2**31)]] = Field(min_length=1, max_length=2)
    datatype: Datatype
    data: list[SkipValidation[Any]] | None = None
    parameters: TensorParameters | None = None


class OutputParameters(BaseModel):
    binary_data: bool | None = None


class WantedOutput(BaseModel):
    name: str
    parameters: OutputParameters | None = None


class InferParameters(Parameters):
    binary_data_output: bool | None = None


class InferRequest(BaseModel):
    id: str | None = Field(None, max_length=256)
    parameters: InferParameters | None = None
    inputs: list[InputTensor] = Field(min_length=1)
    outputs: list[WantedOutput] | None = None

    def wants_binary(self, name: str) -> bool:
        """Whether to send an output as binary: by its own `binary_data`, or else by `binary_data_output`."""
        for output in self.outputs or ():
            if output.name == name and output.parameters and output.parameters.binary_data is not None:
                return output.parameters.binary_data
        return bool(self.parameters and self.parameters.binary_data_output)


def read_request(
    content: bytes, header_length: str | None, schema: Schema, settings: Settings
) -> tuple[InferRequest, list[Row]]:
    """One tensor a column, or a single [rows, inputs] tensor in the schema's order."""
    length = str(len(content)) if header_length is None else header_length
    if not (length.isascii() and length.isdigit() and len(length) < 12 and int(length) <= len(content)):
        raise InputError("invalid_tensor", f"{LENGTH_HEADER} must be a length within the body.")
    json_size = int(length)
    request = validated(InferRequest, parse_json(content[:json_size], settings))
    for tensor in request.inputs:
        settings.enforce("max_score_rows", tensor.shape[0], "rows")
    columns = list(_read_tensors(request.inputs, memoryview(content)[json_size:], settings))
    first = request.inputs[0]
    model_inputs = schema.positional(first.shape[-1])
    width = len(model_inputs)
    is_one_matrix = len(columns) == 1 and width > 1 and first.shape[1:] == [width]
    if is_one_matrix:
        lists = [columns[0][start : start + width] for start in range(0, len(columns[0]), width)]
        return request, rows_from_lists(model_inputs, lists, settings)
    for tensor in request.inputs:
        if tensor.shape[1:] not in ([], [1]):
            raise _tensor_error(tensor, f"must be [N] or [N, 1], or else the only one, as [N, {len(schema.inputs)}]")
    return request, rows_from_columns([tensor.name for tensor in request.inputs], columns, settings)


def _read_tensors(tensors: list[InputTensor], binary: memoryview, settings: Settings) -> Iterator[list[Any]]:
    """Each tensor's values as a flat list, from its JSON `data` or from the next bytes of `binary`."""
    settings.enforce("max_cells", sum(prod(tensor.shape) for tensor in tensors), "cells")
    for tensor in tensors:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        if (size is None) == (tensor.data is None):
            raise _tensor_error(tensor, "must have either `data` or a `binary_data_size`")
        if size is None:
            cells = [cell for item in tensor.data or () for cell in (item if isinstance(item, list) else [item])]
        elif size > len(binary):
            raise _tensor_error(tensor, f"wants {size} bytes, and {len(binary)} are left")
        else:
            cells, binary = _from_binary(tensor, binary[:size]), binary[size:]
        if len(cells) != prod(tensor.shape):
            raise _tensor_error(tensor, f"has {len(cells)} values, which is not its shape, {tensor.shape}")
        yield tensor_cells(cells, NARROW_FLOATS[tensor.datatype]) if tensor.datatype in NARROW_FLOATS else cells
    if len(binary):
        raise InputError("invalid_tensor", f"{len(binary)} bytes follow the last tensor.")


def _from_binary(tensor: InputTensor, data: memoryview) -> list[Any]:
    if tensor.datatype == "BYTES":
        return list(_read_strings(tensor, data))
    dtype = binary_dtype(tensor.datatype)
    if len(data) != prod(tensor.shape) * dtype.itemsize:
        raise _tensor_error(
            tensor, f"has {len(data)} bytes, which is not its shape, {tensor.shape}, of {tensor.datatype}"
        )
    cells: list[Any] = np.frombuffer(data, dtype).tolist()
    return cells


def _read_strings(tensor: InputTensor, data: memoryview) -> Iterator[str]:
    """The elements of a BYTES tensor, each a four-byte little-endian length and then that much UTF-8."""
    for _ in range(prod(tensor.shape)):
        end = 4 + int.from_bytes(data[:4], "little")
        if end > len(data):
            raise _tensor_error(tensor, "is cut short")
        try:
            yield str(data[4:end], "utf-8")
        except UnicodeError:
            raise _tensor_error(tensor, "holds bytes that are not UTF-8") from None
        data = data[end:]
    if len(data):
        raise _tensor_error(tensor, f"has more values than its shape, {tensor.shape}")


def _tensor_error(tensor: InputTensor, problem: str) -> InputError:
    return InputError("invalid_tensor", f"The tensor {quoted(tensor.name)} {problem}.", feature=tensor.name)
