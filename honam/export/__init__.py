"""Writes a model as SQL, as ONNX, as a workbook or as its own file. `export_model` is the way in."""

from honam.export.formats import FORMATS, Export, choose_format, export_model
from honam.export.options import Dialect, ExportFormat, ExportOptions, Points

__all__ = [
    "FORMATS",
    "Dialect",
    "Export",
    "ExportFormat",
    "ExportOptions",
    "Points",
    "choose_format",
    "export_model",
]
