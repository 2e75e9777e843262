"""The cutoff table: what each threshold would approve, at what risk, and for whom."""

import math
from dataclasses import replace

import numpy as np

from honam.arrays import Bools, Floats
from honam.records.findings import Cutoff, Cutoffs
from honam.reports.choosing.thresholds import Splits
from honam.reports.rows.groups import disclosed_groups
from honam.reports.rows.sample import Sample
from honam.reports.statistics.rates import group_rates

STEPS = 100
MAX_RISK_GAP, STANDARD_ERRORS = 0.05, 3
PARTIAL_OUTCOMES = (
    "Some rows have no outcome, as is usual after an unfavourable decision. A threshold's outcomes are left out where "
    "the rows that have one are not like all those that it favours."
)


def cutoffs(sample: Sample) -> Cutoffs:
    """A row for each hundredth of the approval rate, as far as ties and disclosure allow, and the model's own."""
    target, people = sample.model.target, sample.persons
    splits = Splits(target, sample.scores, sample.weights)
    groups = {column: disclosed_groups(*grouping, people).masks for column, grouping in sample.protected.items()}
    # Each row's predicted amount, or its probability of the unfavourable outcome.
    is_positive_class_favourable = bool(target.classes) and target.direction > 0
    expected = 1 - splits.predictions if is_positive_class_favourable else splits.predictions

    def describe(threshold: float, approved: Bools) -> Cutoff:
        mean = _mean_outcome(sample, approved) if _is_representative(sample, approved, expected) else None
        return Cutoff(
            threshold=threshold,
            approval_rate=float(np.average(approved, weights=sample.weights)),
            approved=int(approved.sum()),
            outcome_share=float(sample.has_outcome[approved].mean()) if approved.any() else None,
            bad_rate=mean if target.classes else None,
            mean_outcome=None if target.classes else mean,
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
    notes = [PARTIAL_OUTCOMES] if 0 < sample.has_outcome.sum() < len(sample) else []
    return Cutoffs(
        model=sample.model.id,
        rows=len(sample),
        favourable=target.favourable,
        cutoffs=sorted(table, key=lambda cutoff: cutoff.approval_rate),
        notes=[*notes, *sample.exposure_notes],
    )


def _is_representative(sample: Sample, approved: Bools, expected: Floats) -> bool:
    """Whether the model expects much the same of the approved who have an outcome as of all the approved.

    `expected` is [rows]. Past an earlier cutoff no one has an outcome, so the bad rate would seem to stop rising.
    """
    known = approved & sample.has_outcome
    if not sample.weights[known].any():
        return False
    of_all, of_known = (np.average(expected[rows], weights=sample.weights[rows]) for rows in (approved, known))
    by_chance = STANDARD_ERRORS * expected[approved].std() / math.sqrt(known.sum())
    return bool(abs(of_all - of_known) <= max(MAX_RISK_GAP * abs(of_all), by_chance))


def _mean_outcome(sample: Sample, approved: Bools) -> float | None:
    """Among the approved: the share that turned out unfavourable or, for a regression, the mean amount."""
    known, declined = approved & sample.has_outcome, ~approved & sample.has_outcome
    if not sample.persons.can_disclose(known) or (declined.any() and not sample.persons.can_disclose(declined)):
        return None
    target, observed = sample.model.target, sample.observed
    return sample.mean_outcome(
        observed != target.classes.index(target.favourable) if target.classes else observed, known
    )
