"""How the time for a forward pass through the interactions grows, beside enumeration."""

from functools import partial
from math import comb

import torch

from benchmarks.markdown import print_table
from benchmarks.timing import seconds_each
from honam.nn.interactions import enumeration, power_sum_recursion, running_product

ROWS, CHANNELS = 64, 32
MAX_ENUMERATED = 5000
WAYS = {"Running product": running_product, "Equation 8": power_sum_recursion, "Enumeration": enumeration}


def tasks() -> list[partial]:
    return []  # timed in `report`, when no fit is running


def milliseconds(features: int, order: int) -> list[str]:
    vectors = torch.rand(ROWS, features, CHANNELS)
    ways = {
        name: way for name, way in WAYS.items() if way is not enumeration or comb(features, order) <= MAX_ENUMERATED
    }
    seconds = seconds_each({name: partial(way, vectors, order) for name, way in ways.items()}, turns=3)
    return [f"{seconds[name] * 1000:.2f}" if name in seconds else "" for name in WAYS]


def report() -> None:
    rows = [[features, 2, *milliseconds(features, 2)] for features in (25, 50, 100, 200, 400)]
    rows += [[14, order, *milliseconds(14, order)] for order in (2, 3, 4, 5, 6)]
    print_table(f"Milliseconds for {ROWS} rows of {CHANNELS} channels", ["Features", "Order", *WAYS], rows)
