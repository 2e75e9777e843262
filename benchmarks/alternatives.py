"""The frontier of less discriminatory alternatives on COMPAS and Adult, and the time that it takes to find."""

import time
from tempfile import TemporaryDirectory

from benchmarks.datasets import load_dataset
from benchmarks.markdown import print_table
from honam import HONAMClassifier, Registry
from honam.display.formats import with_interval

# The favourable class, and the protected column.
CASES = {"compas": (0, "race"), "adult": (1, "sex")}


def main() -> None:
    for name, (favourable, protected) in CASES.items():
        train, test = load_dataset(name).split(0)
        model = HONAMClassifier(favourable=favourable, random_state=0).fit(train.features, train.target).model_
        with TemporaryDirectory() as folder, Registry(f"sqlite:///{folder}/models.db") as registry:
            holdout = test.features.assign(label=test.target)
            registry.register(name, model, holdout=holdout, outcome="label", protected=[protected])
            started = time.perf_counter()
            found = registry.alternatives(name)
            seconds = time.perf_counter() - started
        rows = [
            [
                ", ".join([*point.features, *map(" × ".join, point.interactions)]) or "Nothing",
                with_interval(point.accuracy, point.accuracy_interval),
                with_interval(point.ratio, point.ratio_interval),
                f"{point.search_ratio:.3f}",
            ]
            for point in [found.current, *found.frontier]
        ]
        groups = f"{found.current.lowest_group} over {found.current.highest_group}"
        title = f"{name}: {found.tried:,} masks in {seconds:.1f} s, approving {found.approval_rate:.1%}, {groups}"
        print_table(title, ["Removes", "AUROC", "Ratio", "Ratio in the search"], rows)


if __name__ == "__main__":
    main()
