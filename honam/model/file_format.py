"""The model file: safetensors, with one JSON metadata entry that holds a format version and a checksum."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import msgspec
import safetensors.numpy
from safetensors import SafetensorError

from honam.arrays import Tensors
from honam.errors import InputError, ModelFileError
from honam.schema.inputs import Schema
from honam.schema.target import Target
from honam.scoring.notice_labels import NoticeLabels
from honam.scoring.recourse.limits import Limits
from honam.scoring.wordings import ReasonRules, Wording

FORMAT_VERSION = 3
# 2 added compact models, optional features, intervals, and the rules for reasons and recourse.
# 3 added formulas, ordered categories, curves on few knots, draws and horizons. A model with none is written as 2,
# and so keeps its hash.
READABLE_VERSIONS = (1, 2, 3)
SINCE_FORMAT_2 = ("sources", "formula", "decimal", "date_order", "is_fraction", "limits")  # left out unless set


@dataclass(frozen=True)
class ModelMetadata:
    kind: str
    schema: Schema
    target: Target
    lineage: tuple[dict[str, Any], ...] = field(default=())
    wordings: dict[str, Wording] = field(default_factory=dict)
    reason_rules: ReasonRules | None = None
    """None in a model from release 1, which gives the reasons that it always gave."""
    changeable: dict[str, Limits] = field(default_factory=dict)
    protected: tuple[str, ...] = ()
    labels: NoticeLabels | msgspec.UnsetType = msgspec.UNSET  # which the file leaves out


class _Envelope(msgspec.Struct):
    format_version: int
    sha256: str = ""
    model: msgspec.Raw = msgspec.Raw(b"null")


def pack(metadata: ModelMetadata, tensors: Tensors) -> bytes:
    described = msgspec.to_builtins(metadata) | {"target": metadata.target.to_dict()}
    schema = described["schema"]
    for part in (schema, schema["offset"] or {}, *schema["columns"]):
        for key in SINCE_FORMAT_2:
            if not part.get(key, True):
                del part[key]
    text = msgspec.json.encode(described)
    has_new_columns = any(each.formula or each.kind == "ordered" for each in metadata.schema.columns)
    is_new = "has_draws" in tensors or has_new_columns or metadata.target.horizons
    envelope = _Envelope(FORMAT_VERSION if is_new else 2, _checksum(text, tensors), msgspec.Raw(text))
    # One entry, because safetensors writes several in no fixed order, and equal models must have equal bytes.
    return safetensors.numpy.save(tensors, metadata={"honam": msgspec.json.encode(envelope).decode()})


def unpack(data: bytes) -> tuple[ModelMetadata, Tensors]:
    try:
        tensors = safetensors.numpy.load(data)
        header = msgspec.json.decode(data[8 : 8 + int.from_bytes(data[:8], "little")])
        envelope = msgspec.json.decode(header["__metadata__"]["honam"], type=_Envelope)
    except (SafetensorError, msgspec.DecodeError, KeyError, TypeError) as error:
        message = f"This is not a HONAM model file, or it is damaged or cut short ({error})."
        raise ModelFileError("invalid_model_file", message) from None
    if envelope.format_version not in READABLE_VERSIONS:
        message = (
            f"The model file has format {envelope.format_version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade honam to open it."
        )
        raise ModelFileError("newer_model_file", message)
    if envelope.sha256 != _checksum(bytes(envelope.model), tensors):
        raise ModelFileError("checksum_mismatch", "The model file fails its checksum: it was altered or damaged.")
    try:
        metadata = msgspec.json.decode(envelope.model, type=ModelMetadata)
        if not metadata.schema.has_valid_formulas():
            raise InputError("invalid_formula", "its formulas do not fit its columns.")
    except (msgspec.DecodeError, InputError) as error:
        raise ModelFileError("invalid_model_file", f"The model file's description is invalid: {error}") from None
    return metadata, tensors


def _checksum(metadata: bytes, tensors: Tensors) -> str:
    digest = hashlib.sha256(metadata)
    for name, tensor in sorted(tensors.items()):
        digest.update(msgspec.json.encode([name, tensor.dtype.str, tensor.shape]))
        digest.update(tensor.tobytes())
    return digest.hexdigest()
