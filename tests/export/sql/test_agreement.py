"""The statement, run on real databases, gives what the service gives."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.sql_runner import RUNNABLE
from honam.kinds.compact.function import CompactFunction
from honam.schema.columns import Column
from honam.schema.inputs import Offset, Schema
from honam.schema.target import Target
from tests.support.awkward import CASES, awkward_model, awkward_rows, jump, random_tables_model
from tests.support.exported_sql import additive_model, assert_same_columns, run, scored, spark_settings, sql_of
from tests.support.random_compact import random_compact
from tests.support.random_models import REGRESSION
from tests.support.wordings import GROUPS, VALUE_REASONS

QUICK_CASES = ("binary", "multiclass")
SLOW = pytest.mark.slow
# Spark takes seconds to plan each large statement, so it runs only some.
WITHOUT_SPARK = pytest.mark.parametrize("dialect", RUNNABLE, indirect=True)
NUMBER = Column("x", "numeric", knots=(0.0, 1.0, 4.0))


def with_values(model, values_of):
    function = model.function
    tables = [replace(table, values=values_of(table)) for table in function.tables.values()]
    changed = CompactFunction(model.schema, model.order, 0 * function.baseline, function.estimator_baselines, tables)
    return replace(model, function=changed)


@pytest.mark.parametrize(
    ("dialect", "case"),
    [
        *((dialect, case) for dialect in RUNNABLE for case in QUICK_CASES),
        *(pytest.param(each, case, marks=SLOW) for each in RUNNABLE for case in CASES if case not in QUICK_CASES),
        pytest.param("spark", "binary", marks=SLOW),
    ],
    indirect=["dialect"],
)
def test_every_column_matches_the_service_on_awkward_rows(dialect, case):
    model = awkward_model(case)
    rows = awkward_rows(model)
    result = scored(model, dialect, rows.drop(columns="unused"), strict=False)
    assert_same_columns(result, model.explain(rows, strict=False).to_frame())

    listed = [result.interactions for result in model.predict(rows, strict=False, top_interactions="all").results]
    served = pd.DataFrame([{f"term.{' × '.join(t.features)}": t.contribution for t in terms} for terms in listed])
    assert set(served.columns) == {name for name in result.columns if name.startswith("term.")}
    np.testing.assert_allclose(result[served.columns], served, atol=1e-8)


@WITHOUT_SPARK
def test_with_no_explanations_it_has_the_columns_of_a_plain_prediction(dialect):
    model = awkward_model("exposure")
    rows = awkward_rows(model, 50)
    result = scored(model, dialect, rows, strict=False, explain=False)
    assert list(result.columns) == ["prediction", "score"]
    assert_same_columns(result, model.predict(rows, strict=False, contributions=False).to_frame())


def test_reasons_can_compare_with_the_cutoff(dialect):
    target = Target("y", "target", threshold=0.0, favourable="low")
    model = additive_model(NUMBER, replace(NUMBER, name="z"), target=target)
    rows = awkward_rows(model)
    model = model.with_population(rows)
    served = model.explain(rows, strict=False, reference="cutoff").to_frame()
    assert not served.equals(model.explain(rows, strict=False).to_frame())
    assert_same_columns(scored(model, dialect, rows, strict=False, reference="cutoff"), served)


def test_a_banded_model_has_the_same_bits_and_so_decides_alike_at_its_threshold(dialect):
    misread_by_sqlite = [0.627137, 0.982238, 0.999778, 38.47714872881782]
    edges = np.sort([*np.random.default_rng(0).lognormal(0, 5, 200), *misread_by_sqlite])
    column = Column("x", "numeric", knots=tuple(knot for edge in edges.tolist() for knot in jump(edge)))
    target = Target("y", "log-odds", (0, 1), threshold=0.5)
    model = random_tables_model(Schema((column,)), [(0,)], target, banded=True)
    rows = pd.DataFrame({"x": column.knots})
    model = model.with_threshold(model.predict(rows, strict=False).results[7].probabilities["1"])
    result, served = scored(model, dialect, rows, strict=False), model.predict(rows, strict=False).to_frame()
    assert result["score"].tolist() == served["score"].tolist()
    assert result["prediction"].tolist() == served["prediction"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    "edits",
    [
        [{"op": "band", "count": 4}],
        [
            {"op": "band", "feature": "n0", "edges": [0, 0.7]},
            {"op": "set", "feature": "n1", "value": 1.5, "from": -1, "to": 0},
            {"op": "shift", "feature": "n2", "value": -1, "from": 0.3, "to": 0.3},
            {"op": "cap", "feature": "n3", "above": 1},
        ],
    ],
)
@WITHOUT_SPARK
def test_an_edited_model_matches_on_both_sides_of_its_edges(dialect, edits):
    model = random_compact(0, 3)[0].edit(edits)
    rows = awkward_rows(model)
    result, served = scored(model, dialect, rows, strict=False), model.explain(rows, strict=False).to_frame()
    # Setting a range makes pairs of interactions cancel exactly, and rounding alone then orders each pair.
    ranked = served.filter(regex="^interaction").columns
    sizes = ranked[ranked.str.endswith(".contribution")]
    np.testing.assert_allclose(result[sizes].abs(), served[sizes].abs(), atol=1e-8)
    assert_same_columns(result.drop(columns=ranked), served.drop(columns=ranked))


def test_ties_go_to_the_earlier_class_interaction_and_reason(dialect):
    columns = tuple(Column(name, "boolean") for name in "edcba")
    terms = [(0,), (1,), (2,), (3,), (4,), (0, 1), (2, 3)]
    model = random_tables_model(Schema(columns), terms, Target("y", "logit", ("q", "p", "r"), favourable="r"))
    model = with_values(model, lambda table: -1.0 * (table.values != 0))
    rows = pd.DataFrame({name: [True] for name in "abcde"})
    result = scored(model, dialect, rows, strict=False)
    assert_same_columns(result, model.explain(rows, strict=False).to_frame())
    assert result.loc[0, ["prediction", "interaction.1", "reason.1", "reason.4"]].tolist() == ["q", "e × d", "e", "b"]


@pytest.mark.parametrize(
    "target",
    [Target("y", "log"), Target("y", "log-odds", (0.5, 1.5), threshold=0.5), Target("y", "logit", ("a", "b", "c"))],
)
def test_extreme_scores_neither_overflow_nor_underflow(dialect, target):
    model = with_values(additive_model(NUMBER, target=target, offset=Offset("o")), lambda table: 1e4 * table.values)
    rows = pd.DataFrame({"x": [0.0, 1.0, 4.0, 1.0], "o": [-1e6, 1e6, -800.0, 0.0]})
    served = model.predict(rows, strict=False, contributions=False).to_frame()
    assert_same_columns(scored(model, dialect, rows, strict=False, explain=False), served)


def test_a_model_with_no_term_gives_each_row_its_baseline(dialect):
    model = random_tables_model(Schema((NUMBER,), optional=("x",)), [], replace(REGRESSION, favourable="high"))
    rows = pd.DataFrame({"other": [1, 2, 3]})
    assert_same_columns(run(dialect, sql_of(model, dialect), rows), model.explain(rows).to_frame())


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_more_terms_than_an_expression_may_be_deep(dialect):
    columns = tuple(Column(f"c{index}", "boolean") for index in range(48))
    pairs = [(first, second) for first in range(48) for second in range(first + 1, 48)]
    model = random_tables_model(Schema(columns), pairs, REGRESSION)
    rows = awkward_rows(model, 10)
    assert len(pairs) > 1000
    np.testing.assert_allclose(
        scored(model, dialect, rows, strict=False, explain=False)["score"], model.scores(rows)[:, 0]
    )


@pytest.mark.slow
@WITHOUT_SPARK
def test_large_tables_are_looked_up(dialect):
    number = Column("x", "numeric", knots=tuple(np.linspace(-1, 1, 120).tolist()))
    category = Column("c", "categorical", categories=tuple(f"c{index}" for index in range(150)))
    schema = Schema((number, replace(number, name="z"), category, replace(category, name="d")))
    model = random_tables_model(schema, [(0, 1), (0, 2), (2, 3)], REGRESSION)
    rows = awkward_rows(model)
    assert_same_columns(scored(model, dialect, rows, strict=False), model.explain(rows, strict=False).to_frame())


def test_reasons_are_grouped_limited_and_worded_by_value_as_in_the_service(dialect):
    model, rows = random_compact(0, 3, Target("y", "target", threshold=0.0, favourable="high"))
    rows.loc[3::10, "n2"], rows.loc[4::10, "n2"], rows.loc[5::10, "colour"] = 0.0, 1.0, None
    worded = model.with_reasons(GROUPS, value_reasons=VALUE_REASONS, max_reasons=5, min_shortfall=0.3)
    assert_same_columns(scored(worded, dialect, rows, strict=False), worded.explain(rows, strict=False).to_frame())


def test_a_filter_on_a_reason_finishes_and_gives_the_services_rows(dialect, credit_model, credit):
    rows = credit.drop(columns="outcome")[:200].assign(id=range(200))
    rows.loc[::2, "housing"] = rows["housing"].str.title()
    served = credit_model.explain(rows.drop(columns="id")).to_frame()
    wanted = served[served["reason.1"] == "debt_ratio"]
    reason = "`reason.1`" if dialect == "spark" else '"reason.1"'
    sql = f"SELECT * FROM (\n{sql_of(credit_model, dialect, keep=['id'])}) AS scored WHERE {reason} = 'debt_ratio'"
    defaults = {"spark.sql.codegen.wholeStage": "true", "spark.sql.codegen.factoryMode": "FALLBACK"}
    with spark_settings(defaults) if dialect == "spark" else nullcontext():
        result = run(dialect, sql, rows).sort_values("id")
    assert result["id"].tolist() == wanted.index.tolist() != []
    assert_same_columns(result.drop(columns="id"), wanted)
