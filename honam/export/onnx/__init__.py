"""A compact model as an ONNX graph of standard operators, in double precision."""

import json

import onnx
from onnx import helper

from honam.export.onnx.graph import ML_DOMAIN, Graph
from honam.export.onnx.inputs import add_inputs
from honam.export.onnx.outputs import add_outputs
from honam.export.onnx.terms import add_terms
from honam.export.options import ExportOptions
from honam.export.source import ExportSource

# Those of ONNX 1.8, so that old runtimes load the file.
IR_VERSION = 7
OPSETS = {"": 13, ML_DOMAIN: 2}

DIFFERENCES = (
    "Names and categories must match exactly. The service also accepts another letter case, outer spaces, another "
    "Unicode composition, and another spelling of a number or a date, such as 1.0 for 1; here such a category is "
    "unseen. Only NaN and the empty string are missing. No text is read as a number or a Boolean. There are no "
    "warnings, and no strict mode. A row that the service would refuse gets NaN, and an empty label."
)


def write(source: ExportSource, options: ExportOptions) -> bytes:
    """The contents of an `.onnx` file. The format has no options."""
    function, target = source.function, source.model.target
    graph = Graph(function.schema.inputs)
    # A model with no terms still reads one input, to learn the number of rows.
    features = source.features_in_terms or [0]
    inputs = add_inputs(graph, function.schema, features)
    terms = add_terms(graph, function, inputs)
    add_outputs(graph, target, function.baseline, terms, inputs.offsets, len(function.terms))

    model = helper.make_model(
        graph.finish(source.stamp["model"]),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid(domain, version) for domain, version in OPSETS.items()],
        producer_name="honam",
        producer_version=source.stamp["release"],
        doc_string=DIFFERENCES,
    )
    described = {
        "outputs": graph.output_names,
        "terms": source.model.terms,
        "classes": target.class_keys,
        "threshold": target.threshold,
    }
    as_json = {key: json.dumps(value) for key, value in described.items()}
    texts = {"target": target.name, "scale": target.scale, "differences": DIFFERENCES}
    helper.set_model_props(model, source.stamp | texts | as_json)
    onnx.checker.check_model(model)
    data: bytes = model.SerializeToString()
    return data
