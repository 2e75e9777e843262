"""What a rewording does to the reasons that the held-out rows are given."""

from collections import Counter

import numpy as np

from honam.model.model import Model
from honam.records.entries import ReasonCount
from honam.reports.holdout import Holdout
from honam.scoring.reference_stats import max_explained_rows


def count_reasons(before: Model, after: Model, holdout: Holdout) -> tuple[list[ReasonCount], list[str]]:
    """The counts, and a note that sums them up. A model that makes no decision is counted on every row."""
    favoured = before.target.favours(before.scores(holdout.rows))
    chosen = np.arange(len(holdout)) if favoured is None else np.flatnonzero(~favoured)
    rows = holdout.rows.iloc[chosen[: max_explained_rows(before.function.work_per_row)]]
    old, new = (
        [[(reason.code, reason.text) for reason in result.reasons or ()] for result in answer.results]
        for answer in (model.explain(rows, top_interactions=0) for model in (before, after))
    )
    old_counts, new_counts = (Counter(reason for row in each for reason in set(row)) for each in (old, new))
    listed = sorted(old_counts | new_counts, key=lambda reason: (-new_counts[reason], reason))
    changed = sum(one != other for one, other in zip(old, new, strict=True))
    subject = "held-out rows" if favoured is None else "unfavourable held-out decisions"
    note = f"Of {len(rows):,} {subject}, {changed:,} get different reasons, and {new.count([]):,} get none."
    return [ReasonCount(*reason, old_counts[reason], new_counts[reason]) for reason in listed], [note]
