"""One FICO row, from a dict of raw values to its contributions, beside EBM's `eval_terms`."""

import numpy as np
import pandas as pd

from benchmarks.cache import cached_peer
from benchmarks.datasets import load_dataset
from benchmarks.peers import fit_ebm
from benchmarks.timing import seconds_each
from honam import HONAMClassifier


def main() -> None:
    train, test = load_dataset("fico").split(0)
    ebm = cached_peer("fico-ebm", lambda: fit_ebm(train, 0))
    model = HONAMClassifier(random_state=0, device="cpu").fit(train.features, train.target).model_
    row = test.features.to_dict("records")[0]
    seconds = seconds_each(
        {
            "HONAM": lambda: model.predict([row]).results[0],
            "EBM, by way of a data frame": lambda: ebm.eval_terms(pd.DataFrame([row])),
            "EBM, by way of an array": lambda: ebm.eval_terms(np.array([[row[name] for name in model.features]])),
        }
    )
    print(f"Order {model.order}, {model.function.vectors.shape[1]} channels, {len(model.features)} features\n")
    print("| | Microseconds | Times HONAM's |\n| --- | --- | --- |")
    for name, taken in seconds.items():
        print(f"| {name} | {taken * 1e6:,.0f} | {taken / seconds['HONAM']:.1f} |")


if __name__ == "__main__":
    main()
