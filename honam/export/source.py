"""What a format's writer is given: a compact model, and the version that the export must name."""

import hashlib
from dataclasses import dataclass, replace
from importlib import metadata
from typing import Self

from honam.errors import InputError
from honam.kinds.compact.function import CompactFunction
from honam.model.model import Model
from honam.records.entries import VersionDetail


@dataclass(frozen=True)
class ExportSource:
    """A compact model and its identity.

    Attributes:
        model: The model.
        function: Its tables.
        id: The version, such as `credit@3`, or None for a model that no registry holds.
        sha256: The hash of the model's file, as `honam models show` and audit records give it.
        version: The registry's description, with the metrics and any change, if the export comes from a registry.
    """

    model: Model
    function: CompactFunction
    id: str | None
    sha256: str
    version: VersionDetail | None

    @classmethod
    def of(cls, model: Model, version: VersionDetail | None = None) -> Self:
        """Raises `InputError` if the model is not compact."""
        function = model.function
        if not isinstance(function, CompactFunction):
            message = (
                "Only a compact model can be written as SQL, ONNX or a workbook, and this one is dense or a NIT. "
                "To get one, train again with the default model and recipe, and without asking for all interactions."
            )
            raise InputError("not_compact", message)
        if version is not None:
            return cls(model, function, version.id, version.sha256, version)
        sha256 = hashlib.sha256(replace(model, lineage=()).to_bytes()).hexdigest()
        # A file from `honam models export` names its version, which holds only while the model is unchanged.
        exported = model.lineage[0] if model.lineage else {}
        model_id = exported.get("id") if exported.get("sha256") == sha256 else model.id
        return cls(model, function, model_id, sha256, None)

    @property
    def stamp(self) -> dict[str, str]:
        """What every export says of its origin, under these keys."""
        return {"model": self.id or "unregistered", "model_sha256": self.sha256, "release": metadata.version("honam")}
