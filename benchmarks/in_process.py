"""Scoring in one process beside EBM, on each public data set: frames of 100,000 rows, and one row at a time."""

import warnings
from functools import partial

import xgboost

from benchmarks.cache import cached
from benchmarks.contenders import contenders, parser_with_sets, summary_rows
from benchmarks.datasets import load_dataset
from benchmarks.markdown import print_table
from benchmarks.peers import fit_xgboost
from benchmarks.timing import seconds_each

FRAME_ROWS, SINGLE_ROWS, SHAPLEY_ROWS = 100_000, 200, 10_000


def measure(name: str) -> dict[str, float]:
    """Seconds for a frame, or for one row."""
    each = contenders(name)
    model, ebm, frame = each.model, each.ebm, each.frame(FRAME_ROWS)
    requests = [[row] for row in each.records(SINGLE_ROWS)]
    # EBM is fastest from an array, and is not charged for making one.
    arrays = list(each.frame(SINGLE_ROWS).to_numpy(object if each.has_text else float)[:, None])

    def our_rows() -> None:
        for rows in requests:
            _ = model.predict(rows).results

    def their_rows() -> None:
        for array in arrays:
            ebm.eval_terms(array)

    calls = {
        "scores": partial(model.predict, frame, contributions=False),
        "EBM's scores": partial(ebm.predict, frame),
        "terms": partial(model.predict, frame),
        "EBM's terms": partial(ebm.eval_terms, frame),
        "row": our_rows,
        "EBM's row": their_rows,
    }
    return {work: taken / (SINGLE_ROWS if work.endswith("row") else 1) for work, taken in seconds_each(calls).items()}


def shapley_values() -> None:
    fico, trees = contenders("fico"), fit_xgboost(load_dataset("fico").split(0)[0], 0)[-1]
    rows, used = fico.frame(SHAPLEY_ROWS), (0, trees.best_iteration + 1)
    calls = {
        "ours": partial(fico.model.attributions, rows),
        "theirs": lambda: trees.get_booster().predict(xgboost.DMatrix(rows), pred_contribs=True, iteration_range=used),
    }
    ours, theirs = seconds_each(calls, turns=3).values()
    print(f"\nShapley values of {SHAPLEY_ROWS:,} FICO rows take {ours * 1e3:.1f} ms.", end=" ")
    print(f"XGBoost's `pred_contribs`, with {used[1]} trees, takes {theirs / ours:,.0f} times as long.")


def main() -> None:
    names = parser_with_sets(__doc__).parse_args().sets
    warnings.filterwarnings("ignore", module="interpret")
    seconds = {name: cached(f"in_process/{name}", partial(measure, name)) for name in names}
    for title, unit, works in (("Frames, ms", 1e3, ("scores", "terms")), ("One row, µs", 1e6, ("row",))):
        header, columns, ratios = [""], [], []
        for work in works:
            ours, theirs = ([each[key] * unit for each in seconds.values()] for key in (work, f"EBM's {work}"))
            header += [work.title(), "EBM's", "Ratio"]
            ratios += [None, None, [their / our for our, their in zip(ours, theirs, strict=True)]]
            columns += [ours, theirs, ratios[-1]]
        rows = [[name, *(f"{figure:,.1f}" for figure in row)] for name, *row in zip(names, *columns, strict=True)]
        print_table(title, header, rows + summary_rows(ratios))
    shapley_values()


if __name__ == "__main__":
    main()
