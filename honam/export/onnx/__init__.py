"""A compact model as an ONNX graph of standard operators, in double precision."""

import json

import onnx
from onnx import helper

from honam.export.onnx.graph import Graph
from honam.export.onnx.inputs import add_inputs
from honam.export.onnx.outputs import add_outputs
from honam.export.onnx.terms import add_terms
from honam.export.options import ExportOptions
from honam.export.source import ExportSource

RULES = (
    "A row gets the service's score, or else NaN and an empty label. Only NaN and the empty string are missing. A "
    "category matches as it was spelt, or in lower, upper or title case. A row is refused if the service would refuse "
    "it, or if its category may be a known one in any other spelling, such as with spaces around it. A "
    "date is ISO text, such as 2024-01-31 or 2024-01-31T10:30:00+01:00."
)


def write(source: ExportSource, options: ExportOptions) -> bytes:
    """The contents of an `.onnx` file."""
    function, target = source.function, source.model.target
    graph = Graph(function.schema.inputs)
    strict = options.strict is not False
    # A model with no terms still reads one input, to learn the number of rows.
    inputs = add_inputs(graph, function.schema, function.used_features or [0], strict=strict and bool(function.terms))
    terms = add_terms(graph, function, inputs)
    add_outputs(graph, target, function.baseline, terms, inputs.offsets, len(function.terms))

    model = helper.make_model_gen_version(
        graph.finish(source.stamp["model"]),
        opset_imports=graph.opsets(),
        producer_name="honam",
        producer_version=source.stamp["release"],
        doc_string=RULES,
    )
    described = {
        "outputs": graph.output_names,
        "terms": source.model.terms,
        "classes": target.class_keys,
        "threshold": target.threshold,
        **({"horizons": target.horizons} if target.horizons else {}),
        "strict": strict,
        "formulas": {formula.name: formula.text for formula in function.schema.formulas.values()},
    }
    as_json = {key: json.dumps(value) for key, value in described.items()}
    texts = {"target": target.name, "scale": target.scale, "rules": RULES}
    helper.set_model_props(model, source.stamp | texts | as_json)
    onnx.checker.check_model(model)
    data: bytes = model.SerializeToString()
    return data
