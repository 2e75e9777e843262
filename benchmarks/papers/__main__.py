"""Runs what is not cached yet, and prints the tables. `python -m benchmarks.papers [--jobs N] [PART …]`."""

import argparse
from importlib import import_module
from multiprocessing import get_context
from operator import call

import torch
from tqdm import tqdm

PARTS = ("accuracy", "compas", "jumps", "nit", "scaling")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--jobs", type=int, default=1, help="fits at once, each on one thread")
    arguments = parser.parse_args()
    parts = [import_module(f"benchmarks.papers.{name}") for name in arguments.parts]
    tasks = [task for part in parts for task in part.tasks()]
    with get_context("spawn").Pool(arguments.jobs, torch.set_num_threads, [1]) as pool:
        for _ in tqdm(pool.imap_unordered(call, tasks), total=len(tasks)):
            pass
    torch.set_num_threads(1)
    for part in parts:
        part.report()


if __name__ == "__main__":
    main()
