"""The statement's text, including for the databases that can only be parsed here."""

import re
from typing import get_args

import numpy as np
import pytest
import sqlglot
from sqlglot import exp

from honam.errors import LimitError
from honam.export import Dialect
from honam.export.sql.engines import ENGINES
from honam.schema.columns import Column
from honam.schema.inputs import Schema
from honam.schema.target import Target
from tests.support.awkward import AWKWARD_TEXTS, COLUMNS, awkward_model, jump, random_tables_model
from tests.support.exported_sql import additive_model, sql_of
from tests.support.random_models import REGRESSION

DIALECTS = get_args(Dialect)


def text_of(node):
    """The value of a literal, or of literals and characters that are joined."""
    if isinstance(node, exp.Chr):
        return chr(int(node.expressions[0].name))
    if isinstance(node, exp.DPipe | exp.Add):
        return text_of(node.left) + text_of(node.right)
    return text_of(node.this) if isinstance(node, exp.Paren) else node.name


def case_depth(node):
    return isinstance(node, exp.Case | exp.Nullif) + max(map(case_depth, node.iter_expressions()), default=0)


def test_every_dialect_has_an_engine():
    assert tuple(engine.dialect for engine in ENGINES) == DIALECTS


@pytest.mark.slow
@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("case", ["binary", "multiclass"])
def test_it_parses_as_one_select_in_which_names_and_categories_are_intact(dialect, case):
    model = awkward_model(case)
    (statement,) = sqlglot.parse(sql_of(model, dialect, table="lake.my table"), dialect)
    assert isinstance(statement, exp.Select)
    assert {(t.db, t.name) for t in statement.find_all(exp.Table) if t.db} == {("lake", "my table")}
    defined = {alias.alias: alias.this for alias in statement.find_all(exp.Alias)}
    defined |= {field.name: field.expression for field in statement.find_all(exp.PropertyEQ)}  # in Spark's STRUCT
    main_effect = next(value for name, value in defined.items() if re.fullmatch("term.*_x_y_z", name))
    compared = [branch.this for branch in main_effect.find_all(exp.If) if isinstance(branch.this, exp.EQ)]
    assert {text_of(condition.right) for condition in compared} >= set(AWKWARD_TEXTS)
    read = {column.name for column in statement.find_all(exp.Column) if column.table == "source"}
    if dialect == "bigquery":
        assert len(read) == len(model.schema.required)
        assert all(re.fullmatch(r"[\w &%=+:'<>#|-]+", name) for name in [*read, *statement.named_selects])
    else:
        assert read == model.schema.required


def test_sql_server_gets_exact_text_doubles_and_shallow_cases():
    sql = sql_of(awkward_model("banded"), "tsql")
    statement = sqlglot.parse_one(sql, "tsql")
    assert 4 <= case_depth(statement) <= 10
    assert "CONVERT(NVARCHAR(MAX), source.[zip], 121) AS printed_zip" in sql
    assert "printed_zip COLLATE Latin1_General_100_BIN2" in sql
    assert "CAST(CONVERT(NVARCHAR(MAX), source.[zip], 3) AS FLOAT)" in sql
    assert "CAST(float_zip AS BIGINT)" in sql
    assert "N'naïve 東京 🙂'" in sql
    numbers = [literal.name for literal in statement.find_all(exp.Literal) if literal.is_number]
    assert all(number.isdigit() or "e" in number for number in numbers)
    assert all(float(number) == 0 or float(number) > 1e-307 for number in numbers)
    assert not re.search(r"\$[({]|\r", sql)


@pytest.mark.parametrize(
    ("dialect", "collation"), [("tsql", "Latin1_General_100_BIN2"), ("snowflake", ""), ("bigquery", "")]
)
def test_a_category_and_every_reasons_value_have_one_exact_collation(dialect, collation):
    columns = Column("home", "categorical", categories=("Flat", "FLAT")), *COLUMNS[:1], COLUMNS[4]
    model = additive_model(*columns, target=Target("y", "target", favourable="high"))
    defined = {each.alias: each.this for each in sqlglot.parse_one(sql_of(model, dialect), dialect).find_all(exp.Alias)}
    assert defined["text_home"].find(exp.Trim).this.expression.name == collation
    choices = defined["reason_1_value" if dialect == "bigquery" else "reason.1.value"].args["ifs"]
    shown = [defined[choice.args["true"].name] for choice in choices]
    assert [(type(value), value.expression.name) for value in shown] == [(exp.Collate, collation)] * 3


def test_a_banded_model_is_a_case_of_constants_on_its_edges():
    age = Column("age", "numeric", knots=(18.0, *jump(25.0), 30.0, *jump(40.5), 90.0))
    model = random_tables_model(Schema((age,)), [(0,)], REGRESSION, banded=True)
    young, middle, old = model.function.tables[0,].values[[0, 3, 6], 0].tolist()
    expected = f"""
    CAST(CASE
      WHEN x_age IS NULL THEN 0
      WHEN x_age < 25 THEN {young}
      WHEN x_age < 40.5 THEN {middle}
      ELSE {old}
    END AS DOUBLE PRECISION) AS term_age
"""
    assert expected in sql_of(model, "postgres")
    assert "honam_tables" not in sql_of(awkward_model("banded"), "sqlite")


def test_the_header_says_what_is_read_and_which_rows_get_no_score():
    header = sql_of(awkward_model("masked"), "postgres").partition("\nWITH\n")[0]
    assert all(line.startswith("--") for line in header.splitlines())
    assert "'zip'" in header
    assert "'select'" not in header
    assert "far outside the training range" in header
    assert "Strict is off" in sql_of(awkward_model("masked"), "postgres", strict=False)


@pytest.mark.slow
def test_a_model_past_a_limit_is_refused_with_a_way_out():
    wide = [Column(f"c{index}", "boolean") for index in range(900)]
    with pytest.raises(LimitError, match=r"1,802 columns, and PostgreSQL allows 1,664.*fewer selected features"):
        sql_of(additive_model(*wide), "postgres", explain=False)
    with pytest.raises(LimitError, match=r"ranks up to 250.*without explanations"):
        sql_of(additive_model(*wide[:251], target=Target("y", "target", favourable="high")), "duckdb")
    fine = [Column(name, "numeric", knots=tuple(np.arange(640.0).tolist())) for name in "ab"]
    with pytest.raises(LimitError, match="BigQuery allows 1,024,000"):
        sql_of(random_tables_model(Schema(tuple(fine)), [(0, 1)], REGRESSION), "bigquery")
