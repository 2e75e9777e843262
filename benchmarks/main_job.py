"""The commands as a user runs them: training California Housing, and masking race on COMPAS."""

import json
import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.datasets import data_path

COMPAS = "--target score_text --positive Low --negative Medium,High --features sex,age,race,priors_count --name compas"
SEEDS = range(5)


def honam(*arguments: object) -> Any:
    command = [sys.executable, "-m", "honam_cli", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def main() -> None:
    started = time.perf_counter()
    trained = honam("train", data_path("california_housing.csv"), "--target", "median_house_value", "--name", "housing")
    print(f"California Housing: R² {trained['metrics']['r2']:.3f} in {time.perf_counter() - started:.0f} s\n")
    print("| Seed | AUROC before | AUROC after | Mean risk before | Mean risk after |\n" + "| --- " * 5 + "|")
    for seed in SEEDS:
        version = honam("train", data_path("compas.csv"), *COMPAS.split(), "--seed", seed)["id"]
        report = honam("mask", version, "--features", "race", "--reason", "Benchmark")["report"]
        sides = report["before"], report["after"]
        figures = [side["metrics"]["auroc"] for side in sides] + [1 - side["mean_prediction"] for side in sides]
        print(f"| {seed} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["HONAM_DATABASE_URL"] = f"sqlite:///{folder}/honam.db"
        main()
