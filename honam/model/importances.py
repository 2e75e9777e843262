"""How much each term matters, over many rows."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from honam.arrays import Floats
from honam.display.html_tables import Bar, note, section, table
from honam.errors import InputError
from honam.kinds.interface import CHUNK_TERMS, Kernel, ScoreFunction
from honam.kinds.terms import as_tuples
from honam.schema.target import Label
from honam.scoring.results import Ranking

if TYPE_CHECKING:
    import pandas as pd

MAX_SHOWN = 60

MAX_DRAWS, MIN_DRAWS, WORK_BUDGET = 2000, 100, 20_000_000


@dataclass(frozen=True)
class Importance:
    """How much one term matters.

    Attributes:
        features: The names of its features.
        importance: Its mean absolute contribution, on the score's scale.
    """

    features: tuple[str, ...]
    importance: float


@dataclass(frozen=True)
class Importances:
    """How much each of a model's terms matters.

    Attributes:
        model: The version, if the model came from a registry.
        ranking: `shortlist` if the model has too many interactions to measure them all, or else `complete`.
        features: The main effects, largest first.
        interactions: The interactions, largest first.
        explained_class: The one class of a multiclass model that was asked for. None if they cover every output.
    """

    model: str | None
    ranking: Ranking
    features: list[Importance]
    interactions: list[Importance]
    explained_class: Label | None = None

    def to_frame(self) -> "pd.DataFrame":
        """Main effects and interactions in one table.

        Returns:
            The columns `term`, `order` and `importance`, with the largest term first.
        """
        import pandas as pd

        terms = sorted(self.features + self.interactions, key=lambda term: -term.importance)
        rows = [(" × ".join(term.features), len(term.features), term.importance) for term in terms]
        return pd.DataFrame(rows, columns=["term", "order", "importance"])

    def _repr_html_(self) -> str:
        title = f"Importances of {self.model}" if self.model else "Importances"
        if self.explained_class is not None:
            title += f", for the class {self.explained_class}"
        return section(title, terms_html(self.features, self))


def terms_html(main_effects: list[Importance], importances: Importances) -> str:
    terms = sorted(main_effects + importances.interactions, key=lambda term: -term.importance)
    largest = max((term.importance for term in terms), default=0) or 1
    rows = [(" × ".join(term.features), term.importance, Bar(term.importance / largest)) for term in terms[:MAX_SHOWN]]
    summary = f"{len(main_effects):,} main effect(s) and {len(importances.interactions):,} interaction(s)"
    if importances.ranking == "shortlist":
        summary += ", which are a shortlist of the strongest"
    if len(terms) > MAX_SHOWN:
        summary += f". The {MAX_SHOWN} largest terms are shown"
    return table(["Term", "Importance", ""], rows) + note(f"{summary}. Importance is the mean absolute contribution.")


def importances(
    function: ScoreFunction, kernel: Kernel, positions: Floats, *, outputs: list[int], model_id: str | None
) -> Importances:
    """Each term's mean absolute value over `positions`, [rows, features], and over `outputs`."""
    if not len(positions):
        raise InputError("too_few_rows", "Importances need at least one row.")
    terms = [(feature,) for feature in range(positions.shape[1])] + as_tuples(function.interactions)
    totals = np.zeros(len(terms))
    for chunk in np.array_split(positions, math.ceil(len(positions) * len(terms) / CHUNK_TERMS)):
        for output in outputs:
            totals += np.abs(np.hstack(kernel.contributions(chunk, np.full(len(chunk), output)))).sum(axis=0)
    means = totals / (len(positions) * len(outputs))
    ranked = [
        Importance(tuple(function.schema.names[feature] for feature in terms[index]), float(means[index]))
        for index in np.argsort(-means, kind="stable")
    ]
    return Importances(
        model=model_id,
        ranking="complete" if function.is_complete else "shortlist",
        features=[term for term in ranked if len(term.features) == 1],
        interactions=[term for term in ranked if len(term.features) > 1],
    )


def draw_positions(function: ScoreFunction, density: Floats) -> Floats:
    """[draws, features]: evenly spaced quantiles of each feature, each column shuffled alone and repeatably."""
    schema, count = function.schema, int(np.clip(WORK_BUDGET // function.work_per_row, MIN_DRAWS, MAX_DRAWS))
    rng, quantiles = np.random.default_rng(0), (np.arange(count) + 0.5) / count
    columns = [
        rows.start + rng.permutation(np.searchsorted(density[rows].cumsum()[:-1], quantiles))
        for rows in map(schema.rows_of, range(len(schema.columns)))
    ]
    return np.column_stack(columns).astype(np.float64)
