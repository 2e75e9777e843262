"""optbinning's scorecard at its defaults. `benchmarks.scorecard` runs this in an environment of its own."""

import json
import sys
from pathlib import Path

import pandas as pd
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression


def main(folder: Path) -> None:
    """Reads `job.json`, `train.csv` and `test.csv` there, and writes `result.json`."""
    job = json.loads((folder / "job.json").read_text())
    train, test = pd.read_csv(folder / "train.csv"), pd.read_csv(folder / "test.csv")
    # As a dict, each code gets a bin of its own, and "empirical" gives that bin its own weight of evidence.
    binning = BinningProcess(list(train), special_codes={str(code): [code] for code in job["special_codes"]})
    scorecard = Scorecard(binning, LogisticRegression(max_iter=1000))
    scorecard.fit(train, job["labels"], metric_special="empirical", metric_missing="empirical")
    table = scorecard.table(style="detailed")
    result = {
        "scores": scorecard.decision_function(test).tolist(),
        "terms": table["Variable"].nunique(),
        "cells": int((table["Count"] > 0).sum()),
    }
    (folder / "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
