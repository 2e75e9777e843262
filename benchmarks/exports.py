"""The SQL and ONNX exports of the ten default models, run for real and compared with the service's answers.

Each model scores its test rows and 1,000 awkward generated ones. PostgreSQL is the server that
HONAM_TEST_POSTGRES_URL names. The run fails if a score is off by more than 1e-6 of the scores' standard deviation, or
if a decision differs.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
import sqlglot

import honam
from benchmarks.awkward_rows import awkward_rows
from benchmarks.cache import cached
from benchmarks.datasets import SOURCES, Dataset, load_dataset
from benchmarks.markdown import print_table
from benchmarks.onnx_runner import run_onnx
from benchmarks.sql_runner import RUNNABLE, score_in_database
from honam.errors import LimitError
from honam.export import Dialect, ExportOptions, export_model

TOLERANCE = 1e-6
AWKWARD_ROWS = 1000
REASONS = ["reason.1", "reason.2", "reason.3", "reason.4"]


class Agreement(NamedTuple):
    error: float
    """The largest difference in a score, over the standard deviation of the test rows' scores."""
    other_decisions: int
    other_reasons: int


def default_model(name: str, train: Dataset, folder: Path | None) -> honam.Model:
    """With a favourable outcome, so that there are reasons to compare."""

    def fit() -> str:
        kind = honam.HONAMRegressor if train.task == "regression" else honam.HONAMClassifier
        return kind(device="cpu", random_state=0).fit(train.features, train.target).model_.to_bytes().hex()

    if folder:
        model = honam.load(folder / f"{name}.honam")
    else:
        model = honam.Model.from_bytes(bytes.fromhex(cached(f"exports/{name}", fit)))
    favourable = model.target.classes[-1] if model.target.classes else "high"
    return replace(model, target=replace(model.target, favourable=favourable)).with_population(train.features)


def write_sql(model: honam.Model, dialect: Dialect) -> str:
    return export_model(model, "sql", ExportOptions(dialect=dialect)).data.decode()


def compare_sql(model: honam.Model, dialect: Dialect, frames: list[pd.DataFrame], served: pd.DataFrame) -> Agreement:
    options = ExportOptions(dialect=dialect, strict=False)
    result = pd.concat([score_in_database(model, frame, options) for frame in frames], ignore_index=True)
    other_decisions = (result["prediction"] != served["prediction"]).sum() if model.target.classes else 0
    other_reasons = (result[REASONS].fillna("") != served[REASONS].fillna("")).any(axis=1).sum()
    return Agreement(score_error(result["score"], served, len(frames[0])), other_decisions, other_reasons)


def score_error(scores: pd.Series | np.ndarray, served: pd.DataFrame, test_rows: int) -> float:
    """NaN if any score is missing."""
    differences = np.abs(np.asarray(scores, float) - served["score"].to_numpy())
    return float(differences.max() / served["score"][:test_rows].std())


def parse_others(model: honam.Model) -> str:
    """Parse the dialects that cannot be run here, and name any that the model is too large for."""
    too_large = []
    for dialect in (dialect for dialect in get_args(Dialect) if dialect not in RUNNABLE):
        try:
            sqlglot.parse_one(write_sql(model, dialect), dialect)
        except LimitError:
            too_large.append(dialect)
    return f"too large for {', '.join(too_large)}" if too_large else "parsed"


def check(name: str, folder: Path | None) -> tuple[list[object], bool]:
    """The data set's row of the table, and whether every export agreed."""
    train, test = load_dataset(name).split(0)
    model = default_model(name, train, folder)
    frames = [test.features, awkward_rows(model, AWKWARD_ROWS)]
    served = pd.concat([model.explain(frame, strict=False).to_frame() for frame in frames], ignore_index=True)
    results = [compare_sql(model, dialect, frames, served) for dialect in RUNNABLE]
    graph = export_model(model, "onnx", ExportOptions(strict=False)).data
    onnx_scores = np.concatenate([run_onnx(graph, frame)["score"] for frame in frames])
    errors = [*(result.error for result in results), score_error(onnx_scores, served, len(test.features))]
    other_decisions = sum(result.other_decisions for result in results)
    row = [
        name,
        f"{len(served):,}",
        len(model.terms),
        f"{len(write_sql(model, 'postgres')) / 1000:,.0f}",
        *(f"{error:.0e}" for error in errors),
        other_decisions,
        sum(result.other_reasons for result in results),
        parse_others(model),
    ]
    return row, all(error <= TOLERANCE for error in errors) and not other_decisions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SOURCES), help="data sets; all ten by default")
    parser.add_argument("--models", type=Path, help="a folder of NAME.honam files, fitted on split 0, to use")
    arguments = parser.parse_args()
    rows, agreed = zip(*(check(name, arguments.models) for name in arguments.names), strict=True)
    header = ["Data", "Rows", "Terms", "SQL (kB)", "SQLite", "PostgreSQL", "DuckDB", "ONNX"]
    header += ["Other decisions", "Other reasons", "Other dialects"]
    print_table("Largest error in a score, over the scores' standard deviation", header, rows)
    if not all(agreed):
        raise SystemExit("An export disagrees with the service.")


if __name__ == "__main__":
    main()
