"""A compact model as one SELECT, which has the columns of `honam predict`."""

from honam.export.options import ExportOptions
from honam.export.source import ExportSource
from honam.export.sql.engines import find_engine
from honam.export.sql.explanation import add_explanation
from honam.export.sql.header import header
from honam.export.sql.inputs import read_inputs, row_offset
from honam.export.sql.prediction import add_prediction
from honam.export.sql.query import Query
from honam.export.sql.terms import define_terms


def write(source: ExportSource, options: ExportOptions) -> bytes:
    """The statement, in UTF-8."""
    model, function = source.model, source.function
    explain, strict = options.explain is not False, options.strict is not False
    engine = find_engine("postgres" if options.dialect is None else options.dialect)
    query = Query(engine, "input" if options.table is None else options.table)
    for name in dict.fromkeys(options.keep or ()):
        query.keep(name)
    inputs = read_inputs(query, function, strict=strict)
    offset = row_offset(query, function.schema.offset, inputs.values())
    terms = define_terms(query, function, inputs)
    scores = add_prediction(query, model.target, function.baseline, terms, offset, explain=explain)
    if explain:
        add_explanation(query, source, inputs, terms, scores, reference=options.reference or "all")
    return query.render(header(source, query, strict=strict)).encode()
