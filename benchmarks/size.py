"""How small and how steady the default model is, beside the full one and optbinning's count of bins."""

import json
import subprocess
import warnings
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from timeit import timeit
from typing import Any

import numpy as np

from benchmarks.accuracy import fit_honam
from benchmarks.cache import cached
from benchmarks.datasets import SOURCES, load_dataset
from benchmarks.markdown import print_table
from benchmarks.scorecard import optbinning_python
from benchmarks.trials import measure
from honam import Model
from honam.display.labels import knot_count
from honam.export import export_model
from honam.export.options import ExportOptions

RESAMPLES, FICO_SIZE = 5, 100
EXPORTS = "SQL, kB", "Unexplained", "With reasons", "In BigQuery"


def turns(model: Model) -> list[int]:
    """How often each number's curve changes direction, for each class."""
    counts = []
    for name in (term[0] for term in model.terms if len(term) == 1):
        for label in model.target.classes if model.target.outputs > 1 else [None]:
            shape = model.shape(name, explained_class=label)
            if knots := knot_count(shape.axes[0]):
                signs = np.sign(np.diff(shape.contributions[:knots]))
                counts.append(int(np.count_nonzero(np.diff(signs[signs != 0]))))
    return counts


def readability(name: str) -> dict[str, Any]:
    train, test = load_dataset(name).split(0)
    favourable = "high" if train.task == "regression" else int(train.target.max())
    model, reasoned = fit_honam(train, 0).model_, fit_honam(train, 0, favourable=favourable).model_
    exports = [
        (model, ExportOptions()),
        (model, ExportOptions(explain=False)),
        (reasoned, ExportOptions()),
        (reasoned, ExportOptions(dialect="bigquery")),
    ]
    sql = {
        title: export_model(own, "sql", options).data for title, (own, options) in zip(EXPORTS, exports, strict=True)
    }
    full, rows = (
        fit_honam(train, 0, max_size="full").model_,
        test.features.sample(100_000, replace=True, random_state=0),
    )
    speed = median(
        timeit(partial(full.scores, rows), number=1) / timeit(partial(model.scores, rows), number=1) for _ in range(9)
    )
    return {
        "size": model.size,
        "turns": turns(model),
        "speed": speed,
        **{each: len(text) / 1000 for each, text in sql.items()},
    }


def optbinning_bins(name: str) -> int:
    train, _ = load_dataset(name).split(0)
    with TemporaryDirectory() as folder:
        train.features.to_csv(Path(folder, "train.csv"), index=False)
        Path(folder, "job.json").write_text(json.dumps({"labels": train.target.tolist(), "task": train.task}))
        subprocess.run([optbinning_python(), "-P", Path(__file__).with_name("optbinning_bins.py"), folder], check=True)
        return int(Path(folder, "result.json").read_text())


def agreement(name: str, max_size: int | str) -> list[float]:
    """Between the models of two resamples, on the test rows: of decisions, and of first reasons where both decline.

    The last figure is of first reasons again, with identical rows counted once.
    """
    train, test = load_dataset(name).split(0)
    answers = []
    for seed in range(RESAMPLES):
        # Without replacement, since copies of a row in several folds would flatter the out-of-fold loss.
        part, _ = train.split(seed + 1)
        model = fit_honam(part, seed, max_size=max_size, favourable=1).model_
        frame = model.explain(test.features, strict=False).to_frame()
        answers.append((frame["prediction"].to_numpy(int), frame["reason.1"].to_numpy(str)))
    pairs = list(combinations(answers, 2))
    decisions = [(one == other).mean() for (one, _), (other, _) in pairs]
    reasons = [
        fmean((first == second)[rows & (one == 0) & (other == 0)].mean() for (one, first), (other, second) in pairs)
        for rows in (True, ~test.features.duplicated().to_numpy())
    ]
    return [fmean(decisions), *reasons]


def fico_auroc(max_size: int | str) -> list[float]:
    train, test = load_dataset("fico").split(0)
    estimator = fit_honam(train, 0, max_size=max_size)
    return [estimator.model_.size, measure(estimator, test)[1]]


def main() -> None:
    warnings.simplefilter("ignore")
    found = {name: cached(f"size/{name}", partial(readability, name)) for name in SOURCES}
    rows = [
        [
            name,
            f"{own['size']:,}",
            cached(f"size/{name}-optbinning", partial(optbinning_bins, name)),
            f"{median(own['turns']):g}",
            *(f"{own[title]:.0f}" for title in EXPORTS),
            f"{own['speed']:.2f}",
        ]
        for name, own in found.items()
    ]
    sizes, *kilobytes = (median(own[key] for own in found.values()) for key in ("size", *EXPORTS))
    every_curve = median(count for own in found.values() for count in own["turns"])
    rows.append(["Median", f"{sizes:,g}", "", f"{every_curve:g}", *(f"{each:.0f}" for each in kilobytes), ""])
    print_table(
        "Size",
        ["", "Numbers", "optbinning's bins", "Turns of the median curve", *EXPORTS, "Speed ÷ Full's"],
        rows,
    )

    sizes = {size: cached(f"size/fico-{size}", partial(fico_auroc, size)) for size in (FICO_SIZE, "auto", "full")}
    rows = [[size, f"{count:,}", f"{auroc:.4f}"] for size, (count, auroc) in sizes.items()]
    print_table("FICO", ["--max-size", "Numbers", "AUROC"], rows)

    rows = [
        [
            name,
            size,
            *(f"{share:.1%}" for share in cached(f"size/steady-{name}-{size}", partial(agreement, name, size))),
        ]
        for name in ("fico", "adult")
        for size in ("auto", 400, "full")
    ]
    print_table(
        "Agreement between resamples", ["", "--max-size", "Decisions", "First reasons", "On distinct rows"], rows
    )


if __name__ == "__main__":
    main()
