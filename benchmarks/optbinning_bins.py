"""How many bins optbinning gives a table at its defaults. `benchmarks.size` runs this in an environment of its own."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from optbinning import BinningProcess


def main(folder: Path) -> None:
    """Reads `job.json` and `train.csv` there, and writes `result.json`. A missing value's bin counts if it has rows."""
    job, train = json.loads((folder / "job.json").read_text()), pd.read_csv(folder / "train.csv")
    labels = np.array(job["labels"], float if job["task"] == "regression" else int)
    if job["task"] == "regression":
        labels += 0.5  # whole numbers would be taken for classes
    text = list(train.select_dtypes(exclude="number"))
    binning = BinningProcess(list(train), categorical_variables=text).fit(
        train.astype(dict.fromkeys(text, object)), labels
    )
    (folder / "result.json").write_text(str(int(binning.summary()["n_bins"].sum() + train.isna().any().sum())))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
