"""Scoring and explaining FICO rows in one process, each beside its peer."""

import numpy as np
import pandas as pd
import xgboost

from benchmarks.fico import fit_fico
from benchmarks.markdown import print_table
from benchmarks.timing import seconds_each


def main() -> None:
    model, ebm, trees, rows = fit_fico()
    row, frame = rows.to_dict("records")[0], rows.sample(100_000, replace=True, random_state=0)
    some, booster, used = frame[:10_000], trees.get_booster(), (0, trees.best_iteration + 1)
    contests = {
        "One row, raw values to contributions": (
            lambda: model.predict([row]).results[0],
            {
                "EBM `eval_terms`, by way of an array": lambda: ebm.eval_terms(
                    np.array([[row[n] for n in model.features]])
                ),
                "EBM `eval_terms`, by way of a data frame": lambda: ebm.eval_terms(pd.DataFrame([row])),
            },
        ),
        "100,000-row data frame, probabilities": (
            lambda: model.predict(frame, contributions=False),
            {"EBM `predict_proba`": lambda: ebm.predict_proba(frame)},
        ),
        "10,000 rows, Shapley values": (
            lambda: model.attributions(some),
            {
                f"XGBoost `pred_contribs`, {used[1]} trees": lambda: booster.predict(
                    xgboost.DMatrix(some), pred_contribs=True, iteration_range=used
                )
            },
        ),
        "10,000 rows, `explain`: terms, Shapley values and reasons": (lambda: model.explain(some), {}),
    }
    table = []
    for work, (ours, peers) in contests.items():
        own, *others = seconds_each({"": ours, **peers}).values()
        figures = [
            (peer, f"{taken * 1e3:.4g}", f"{taken / own:.1f}") for peer, taken in zip(peers, others, strict=True)
        ]
        table += [[work, f"{own * 1e3:.3g}", *cells] for cells in figures or [("", "", "")]]
    print_table("In process", ["Work", "HONAM, ms", "Peer", "Peer, ms", "Ratio"], table)


if __name__ == "__main__":
    main()
