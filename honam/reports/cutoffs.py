"""The cutoff table: what each threshold would approve, at what risk, and for whom."""

from dataclasses import replace

import numpy as np

from honam.arrays import Bools
from honam.reports.findings import Cutoff, Cutoffs
from honam.reports.groups import disclosed_groups
from honam.reports.rates import group_rates
from honam.reports.sample import Sample
from honam.reports.thresholds import Splits

STEPS = 100


def cutoffs(sample: Sample) -> Cutoffs:
    """A row for each hundredth of the approval rate, as far as ties and disclosure allow, and the model's own."""
    target, people = sample.model.target, sample.persons
    splits = Splits(target, sample.scores, sample.weights)
    groups = {column: disclosed_groups(*grouping, people).masks for column, grouping in sample.protected.items()}

    def describe(threshold: float, approved: Bools) -> Cutoff:
        return Cutoff(
            threshold=threshold,
            approval_rate=float(np.average(approved, weights=sample.weights)),
            approved=int(approved.sum()),
            bad_rate=_mean_outcome(sample, approved) if target.classes else None,
            mean_outcome=None if target.classes else _mean_outcome(sample, approved),
            groups={column: group_rates(approved, sample.weights, masks) for column, masks in groups.items()},
            is_current=False,
        )

    table, current = [], None
    if target.threshold is not None:
        current = splits.approved_at(target.threshold)
        table.append(replace(describe(target.threshold, current), is_current=True))
    previous = np.zeros(len(sample), bool)
    for split in dict.fromkeys(splits.nearest(step / STEPS) for step in range(1, STEPS) if len(splits)):
        approved = splits.approved(split)
        # Subtracting one row of the table from another gives the outcomes of those in between.
        between = [approved & ~previous, ~approved, *([] if current is None else [approved != current])]
        if all(map(people.can_disclose, between)):
            table.append(describe(splits.threshold(split), approved))
            previous = approved
    return Cutoffs(
        model=sample.model.id,
        rows=len(sample),
        favourable=target.favourable,
        cutoffs=sorted(table, key=lambda cutoff: cutoff.approval_rate),
        notes=[],
    )


def _mean_outcome(sample: Sample, approved: Bools) -> float | None:
    """Among the approved: the share that turned out unfavourable or, for a regression, the mean amount."""
    known, declined = approved & sample.has_outcome, ~approved & sample.has_outcome
    if not sample.persons.can_disclose(known) or (declined.any() and not sample.persons.can_disclose(declined)):
        return None
    target, outcomes = sample.model.target, sample.outcomes[known]
    values = outcomes != target.classes.index(target.favourable) if target.classes else outcomes
    return float(np.average(values, weights=sample.weights[known]))
