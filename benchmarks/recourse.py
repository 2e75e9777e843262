"""Recourse on FICO and German Credit, beside DiCE on the same model, limits and rows. It also checks FICO's reasons."""

import argparse
import io
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import percentileofscore

from benchmarks.datasets import is_scored, load_dataset
from benchmarks.markdown import print_table
from honam import Model, Registry
from honam.scoring.recourse.limits import Limits
from honam.scoring.recourse.moves import LEVEL_COST
from honam_training.job_parsing import make_job
from honam_training.train import train

Row = dict[str, Any]
Planner = Callable[[Row], list[Row]]
"""From a row to the changes of each of its plans."""

FICO_JOB = Path(__file__).parents[1] / "examples" / "fico.toml"
GERMAN_JOB = {
    "name": "german",
    "target": "class",
    "positive": "2",
    "favourable": "1",
    "protected": ["personal_status_sex", "age", "foreign_worker"],
    "changeable": {
        "duration": {"direction": "decreasing"},
        "credit_amount": {"direction": "decreasing"},
        "installment_rate": {"direction": "decreasing"},
        "checking_status": {"levels": ["A11", "A12", "A13"]},  # the fourth is no account
        "savings_status": {"levels": ["A61", "A62", "A63", "A64"]},  # the fifth is unknown
        "other_debtors": {},
        "other_installment_plans": {},
    },
}
DICE_SECONDS = 5  # for one row. Its genetic search never ends where there is no plan


class Case(NamedTuple):
    model: Model
    training: pd.DataFrame
    declined: list[Row]


class Attempt(NamedTuple):
    seconds: float
    proposed: int
    valid: list[tuple[float, int]]
    """The cost and the number of changes of each plan that keeps to the limits and flips the decision."""


def fit_case(name: str) -> Case:
    labels, flags, job_file = {"fico": (["Bad", "Good"], {}, FICO_JOB), "german_credit": ([1, 2], GERMAN_JOB, None)}[
        name
    ]
    training, test = load_dataset(name).split(0)
    target = flags.get("target", "RiskPerformance")
    with TemporaryDirectory() as folder, Registry(f"sqlite:///{folder}/models.db") as registry:
        files = {"file": Path(folder, "train.csv"), "test": Path(folder, "test.csv")}
        for path, part in zip(files.values(), (training, test), strict=True):
            part.features.assign(**{target: np.take(labels, part.target)}).to_csv(path, index=False)
        version = train(make_job(flags | files, job_file), registry, lambda message: None, lambda share: None)
        model = registry.load(version.id)
    rows = test.features[list(model.features)]
    declined = rows[~model.target.favours(model.scores(rows)) & is_scored(model, rows)]
    return Case(model, training.features[list(model.features)], declined.to_dict("records"))


def allowed_values(case: Case, name: str, limits: Limits, row: Row) -> list[Any]:
    """A category's levels or a number's two ends, worked out from the training rows. Empty if it cannot move."""
    column = case.model.schema.columns[case.model.schema.index(name)]
    if column.kind != "numeric":
        return list(limits.levels or column.categories)
    if row[name] in column.special_codes:
        return []
    amounts = case.training[name][~case.training[name].isin(column.special_codes)]
    reach = limits.max_move or np.inf
    low = row[name] if limits.direction == "increasing" else max(row[name] - reach, amounts.min())
    high = row[name] if limits.direction == "decreasing" else min(row[name] + reach, amounts.max())
    return [low, high] if low < high else []


def judged_cost(case: Case, row: Row, changes: Row) -> float | None:
    """By one rule for every method, or None for a plan that breaks a limit or leaves the decision as it was."""
    model, cost = case.model, 0.0
    for name, new in changes.items():
        allowed = allowed_values(case, name, model.changeable[name], row) if name in model.changeable else []
        if isinstance(row[name], str):
            if new not in allowed:
                return None
            cost += LEVEL_COST
            continue
        if not (allowed and allowed[0] <= new <= allowed[1] and float(new).is_integer()):
            return None
        codes = model.schema.columns[model.schema.index(name)].special_codes
        amounts = case.training[name][~case.training[name].isin(codes)]
        cost += abs(np.diff(percentileofscore(amounts, [row[name], new], kind="mean")).item())
    return cost if model.target.favours(model.scores([row | changes]))[0] else None


def honam_planner(case: Case) -> Planner:
    return lambda row: [plan.changes for plan in case.model.recourse([row]).results[0].plans]


class Classifier:
    """The model as DiCE expects one, with the favourable class second."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        favourable = 1 / (1 + np.exp(-self._model.target.margin(self._model.scores(frame))))
        return np.column_stack([1 - favourable, favourable])

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.predict_proba(frame).argmax(axis=1)


def dice_planner(case: Case, method: str) -> Planner:
    import dice_ml
    from raiutils.exceptions import UserConfigValidationException

    classifier, numbers = Classifier(case.model), list(case.training.select_dtypes("number"))
    types = {name: object for name in case.training if name not in numbers}
    frame = case.training.astype(types).assign(outcome=classifier.predict(case.training))
    data = dice_ml.Data(dataframe=frame, continuous_features=numbers, outcome_name="outcome")
    explainer = dice_ml.Dice(data, dice_ml.Model(model=classifier, backend="sklearn"), method=method)

    def plan(row: Row) -> list[Row]:
        ranges = {name: allowed_values(case, name, limits, row) for name, limits in case.model.changeable.items()}
        # DiCE refuses a category that lies outside its own permitted range.
        ranges = {name: own if name in numbers else [*{*own, row[name]}] for name, own in ranges.items() if own}
        if not ranges:
            return []
        try:
            with _time_limit(DICE_SECONDS), _quiet():
                answer = explainer.generate_counterfactuals(
                    pd.DataFrame([row]).astype(types),
                    total_CFs=3,
                    desired_class=1,
                    features_to_vary=list(ranges),
                    permitted_range=ranges,
                )
        except (UserConfigValidationException, TimeoutError):  # the first is how it says that it found none
            return []
        example = answer.cf_examples_list[0]
        found = example.final_cfs_df if example.final_cfs_df_sparse is None else example.final_cfs_df_sparse
        return [_changes(row, other) for other in found.to_dict("records")]

    return plan


def _changes(row: Row, other: Row) -> Row:
    typed = {name: other[name] if isinstance(value, str) else float(other[name]) for name, value in row.items()}
    return {name: value for name, value in typed.items() if value != row[name]}


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds, 0.1)  # again and again, in case the first is swallowed
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


@contextmanager
def _quiet() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        yield


def attempts(case: Case, planner: Planner, rows: list[Row]) -> list[Attempt]:
    planner(rows[0])  # so that nothing is timed while it compiles or loads
    made = []
    for row in rows:
        started = time.perf_counter()
        plans = planner(row)
        seconds = time.perf_counter() - started
        judged = [(judged_cost(case, row, changes), len(changes)) for changes in plans]
        made.append(Attempt(seconds, len(plans), [(cost, count) for cost, count in judged if cost is not None]))
    return made


def summary(own: list[Attempt], ours: list[Attempt]) -> list[str]:
    """Cost and changes are those of each row's cheapest valid plan. The ratio is on the rows that both solve."""
    cheapest = [min(attempt.valid) for attempt in own if attempt.valid]
    ratios = [
        min(one.valid)[0] / min(two.valid)[0] for one, two in zip(own, ours, strict=True) if one.valid and two.valid
    ]
    costs, changes = zip(*cheapest, strict=True) if cheapest else ([np.nan], [np.nan])
    median, slow = 1000 * np.percentile([attempt.seconds for attempt in own], [50, 95])
    return [
        f"{len(cheapest) / len(own):.0%}",
        f"{sum(len(attempt.valid) for attempt in own):,} of {sum(attempt.proposed for attempt in own):,}",
        f"{np.median(costs):.0f}",
        f"{np.median(ratios or [np.nan]):.2f}",
        f"{np.mean(changes):.1f}",
        f"{median:,.0f}",
        f"{slow:,.0f}",
    ]


def check_reasons(model: Model) -> Mapping[str, int]:
    """Over every row of FICO."""
    rows = load_dataset("fico").features
    results = model.explain(rows, strict=False).results
    declines = [result.reasons or () for result in results if result.prediction == "Bad"]
    no_file = [result.reasons or () for result, is_so in zip(results, (rows == -9).all(axis=1), strict=True) if is_so]
    return {
        "declines": len(declines),
        "that repeat a text": sum(len({reason.text for reason in reasons}) < len(reasons) for reasons in declines),
        "with no reason": declines.count(()),
        "rows of all −9": len(no_file),
        "given only no credit file": sum([reason.code for reason in reasons] == ["NOFILE"] for reasons in no_file),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100, help="how many declines DiCE is run on")
    count = parser.parse_args().rows
    np.random.seed(0)  # DiCE draws from NumPy's global generator
    header = ["", "Declines", "With a plan", "Valid plans", "Cost", "÷ HONAM's", "Changes", "Median ms", "p95 ms"]
    for name in ("fico", "german_credit"):
        case = fit_case(name)
        ours = attempts(case, honam_planner(case), case.declined)
        table = [["HONAM", len(ours), *summary(ours, ours)]]
        if len(ours) > count:
            table.append(["HONAM", count, *summary(ours[:count], ours[:count])])
        for method in ("random", "genetic"):
            theirs = attempts(case, dice_planner(case, method), case.declined[:count])
            table.append([f"DiCE, {method}", len(theirs), *summary(theirs, ours[:count])])
        results = case.model.recourse(case.declined).results
        cut_short = sum(not result.is_complete for result in results)
        print_table(f"{name}: {len(case.model.terms)} terms, {cut_short} searches cut short", header, table)
        if name == "fico":
            print(check_reasons(case.model))


if __name__ == "__main__":
    main()
