"""How much each feature tells about a protected column, and how much of a difference in score it carries."""

import numpy as np
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from honam.arrays import Floats, Ints
from honam.interruption import checkpoint
from honam.records.findings import Proxy
from honam.schema.columns import Column
from honam.schema.inputs import Schema

NUMERIC_BINS = 10


def proxies(
    schema: Schema, positions: Floats, groups: Ints, *, feature_differences: Floats | None, score_difference: float
) -> list[Proxy]:
    """Rank the features by how much they tell about the groups.

    Args:
        schema: The model's features.
        positions: [rows, features]: the encoded rows.
        groups: [rows]: each row's group.
        feature_differences: [features]: each one's part of `score_difference`, or None if there is only one group.
        score_difference: The difference in mean score between the highest and the lowest group.
    """
    found = []
    for index, column in enumerate(schema.columns):
        checkpoint()
        bins = _binned(column, positions[:, index] - schema.starts[index])
        difference = None if feature_differences is None else float(feature_differences[index])
        share = difference / score_difference if difference is not None and score_difference else None
        found.append(Proxy(feature=column.name, information=information(bins, groups), gap=difference, gap_share=share))
    return sorted(found, key=lambda proxy: -proxy.information)


def information(bins: Ints, groups: Ints) -> float:
    """Theil's U, less what shuffled groups show: without that, any feature of many values would look like a proxy."""
    rng = np.random.default_rng(0)
    group_entropy = entropy(np.bincount(groups))
    chance = np.mean([mutual_info_score(rng.permutation(groups), bins) for _ in range(3)])
    if group_entropy <= chance:
        return 0.0
    return float(np.clip((mutual_info_score(groups, bins) - chance) / (group_entropy - chance), 0, 1))


def _binned(column: Column, local: Floats) -> Ints:
    """[rows]: deciles of a numeric feature. Each category, special code and the missing value has its own bin."""
    is_number = local <= column.levels - 1
    if not column.is_continuous or not is_number.any():
        return local.astype(np.int64)
    edges = np.quantile(local[is_number], np.arange(1, NUMERIC_BINS) / NUMERIC_BINS)
    return np.where(is_number, np.searchsorted(edges, local), NUMERIC_BINS + local).astype(np.int64)
