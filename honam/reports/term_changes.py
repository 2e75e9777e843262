"""How each term's contribution differs between two models, on the same rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from honam.arrays import Bools, Floats
from honam.display.formats import ROUNDING
from honam.kinds.evaluation import Wanted
from honam.kinds.terms import as_tuples
from honam.model.model import Model
from honam.records.stored_types import TermChangeDict

MAX_INTERACTIONS = 200  # a dense model has more, which are taken together
BASELINE, INTERACTIONS = "(baseline)", "(interactions)"
MAX_TERMS_BEHIND = 5


class TermChanges(NamedTuple):
    """Each model's contributions, as [rows] by the term's name. With the baseline, they sum to its score."""

    before: dict[str, Floats]
    after: dict[str, Floats]

    @classmethod
    def of(cls, before: Model, after: Model, rows: pd.DataFrame) -> "TermChanges":
        """For a multiclass model, of its favourable class, or else its last."""
        has_few = all(
            each.function.is_complete and len(each.function.interactions) <= MAX_INTERACTIONS
            for each in (before, after)
        )
        output = after.target.favourable_output
        order = list(dict.fromkeys([*after.features, *before.features]))
        return cls(*(_contributions(each, rows, output, order, has_few) for each in (before, after)))

    def listed(self, weights: Floats | None = None, rows: Bools | slice = slice(None)) -> list[TermChangeDict]:
        """Over some rows, with the largest movement first."""

        def mean(values: Floats) -> float:
            return float(np.average(values[rows], weights=None if weights is None else weights[rows]))

        changes = []
        for name in self.after | self.before:
            old, new = self.before.get(name), self.after.get(name)
            difference = np.subtract(0.0 if new is None else new, 0.0 if old is None else old)
            changes.append(
                TermChangeDict(
                    term=name,
                    before=None if old is None else mean(np.abs(old)),
                    after=None if new is None else mean(np.abs(new)),
                    movement=mean(np.abs(difference)),
                    mean_change=mean(difference),
                )
            )
        return sorted(changes, key=lambda change: -change["movement"])

    def behind(self, rows: Bools, direction: int) -> list[TermChangeDict]:
        """The terms that moved these rows' scores furthest up, for a `direction` of 1, or down for −1."""
        changes = sorted(self.listed(rows=rows), key=lambda change: -direction * change["mean_change"])
        return [change for change in changes[:MAX_TERMS_BEHIND] if direction * change["mean_change"] > ROUNDING]


def _contributions(model: Model, rows: pd.DataFrame, output: int, order: list[str], has_few: bool) -> dict[str, Floats]:
    function, names = model.function, model.features
    interactions = as_tuples(function.interactions) if has_few else []
    found = model.scorer.evaluate(rows, Wanted(listed=len(interactions), output=output))
    terms = {BASELINE: np.full(len(rows), model.scorer.kernel().baseline[output])}
    terms |= {names[feature]: found.mains[:, feature] for feature in function.used_features}
    by_index = np.take_along_axis(found.interactions, found.indices.argsort(axis=1), axis=1)
    for term, values in zip(interactions, by_index.T, strict=True):
        terms[" × ".join(sorted((names[feature] for feature in term), key=order.index))] = values
    if not has_few:
        offsets = model.scorer.encoder.encode(rows).offsets
        terms[INTERACTIONS] = found.scores[:, output] - offsets - terms[BASELINE] - found.listed_sums
    return terms
