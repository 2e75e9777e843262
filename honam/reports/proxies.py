"""How much each feature tells about a protected column, and how much of the gap in score it carries."""

import numpy as np
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from honam.arrays import Floats, Ints
from honam.reports.findings import Proxy
from honam.schema.columns import Column, Schema

NUMERIC_BINS = 10


def proxies(schema: Schema, positions: Floats, groups: Ints, gaps: Floats | None, whole_gap: float) -> list[Proxy]:
    """From positions as [rows, features] and each feature's part of the gap. The most telling comes first."""
    found = []
    for index, column in enumerate(schema.columns):
        gap = None if gaps is None else float(gaps[index])
        told = information(_binned(column, positions[:, index] - schema.starts[index]), groups)
        found.append(Proxy(column.name, told, gap, gap / whole_gap if gap is not None and whole_gap else None))
    return sorted(found, key=lambda proxy: -proxy.information)


def information(bins: Ints, groups: Ints) -> float:
    """Theil's U, less what shuffled groups show: without that, any feature of many values would look like a proxy."""
    rng, whole = np.random.default_rng(0), entropy(np.bincount(groups))
    chance = np.mean([mutual_info_score(rng.permutation(groups), bins) for _ in range(3)])
    return (
        float(np.clip((mutual_info_score(groups, bins) - chance) / (whole - chance), 0, 1)) if whole > chance else 0.0
    )


def _binned(column: Column, local: Floats) -> Ints:
    is_amount = local <= column.levels - 1
    if column.kind != "numeric" or not is_amount.any():
        return local.astype(np.int64)
    edges = np.quantile(local[is_amount], np.arange(1, NUMERIC_BINS) / NUMERIC_BINS)
    return np.where(is_amount, np.searchsorted(edges, local), NUMERIC_BINS + local).astype(np.int64)
