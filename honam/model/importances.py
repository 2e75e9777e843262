"""How much each term matters, over many rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from honam.arrays import Floats
from honam.errors import InputError
from honam.kinds.interface import CHUNK_TERMS, ScoreFunction
from honam.kinds.terms import as_tuples
from honam.model.results import Ranking
from honam.schema.columns import Schema
from honam.schema.encoder import Rows
from honam.scoring.scorer import Scorer

if TYPE_CHECKING:
    import pandas as pd

MOST_DRAWS, FEWEST_DRAWS, WORK_BUDGET = 2000, 100, 20_000_000


@dataclass(frozen=True)
class Importance:
    features: tuple[str, ...]
    importance: float


@dataclass(frozen=True)
class Importances:
    model: str | None
    ranking: Ranking
    features: list[Importance]
    interactions: list[Importance]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        terms = sorted(self.features + self.interactions, key=lambda term: -term.importance)
        rows = [(" × ".join(term.features), len(term.features), term.importance) for term in terms]
        return pd.DataFrame(rows, columns=["term", "order", "importance"])


def importances(
    function: ScoreFunction,
    scorer: Scorer,
    density: Floats,
    rows: "Rows | None",
    outputs: list[int],
    model_id: str | None,
) -> Importances:
    if rows is None:
        count = int(np.clip(WORK_BUDGET // function.work_per_row, FEWEST_DRAWS, MOST_DRAWS))
        positions = _draws(function.schema, density, count)
    else:
        positions = scorer.encoder.encode(rows).positions
    if not len(positions):
        raise InputError("too_few_rows", "Importances need at least one row.")
    members = [(index,) for index in range(positions.shape[1])] + as_tuples(function.interactions)
    totals = np.zeros(len(members))
    for part in np.array_split(positions, -(-len(positions) * len(members) // CHUNK_TERMS)):
        for output in outputs:
            totals += np.abs(np.hstack(scorer.kernel().terms(part, np.full(len(part), output)))).sum(axis=0)
    means = totals / (len(positions) * len(outputs))
    ranked = [
        Importance(tuple(function.schema.names[feature] for feature in members[index]), float(means[index]))
        for index in np.argsort(-means, kind="stable")
    ]
    mains, interactions = ([term for term in ranked if (len(term.features) > 1) == joint] for joint in (False, True))
    return Importances(model_id, "complete" if function.is_complete else "shortlist", mains, interactions)


def _draws(schema: Schema, density: Floats, count: int) -> Floats:
    """[count, features]: evenly spaced quantiles of each feature, each column shuffled alone and repeatably."""
    rng, quantiles = np.random.default_rng(0), (np.arange(count) + 0.5) / count
    columns = [
        rows.start + rng.permutation(np.searchsorted(density[rows].cumsum()[:-1], quantiles))
        for rows in map(schema.rows_of, range(len(schema.columns)))
    ]
    return np.column_stack(columns).astype(np.float64)
