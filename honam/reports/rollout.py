"""Champion beside challenger, and whether a canary is past its limits.

Both versions have scored every row, so each difference is paired, and a small canary is judged on all the traffic.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from honam.arrays import Bools, Ints
from honam.display.formats import METRIC_NAMES, number, percent
from honam.errors import NotFoundError, quoted
from honam.records.comparisons import completed
from honam.records.findings import SMALL_GROUP
from honam.records.limits import CanaryLimits
from honam.records.rollouts import Rollout, RolloutCounts, RolloutReport
from honam.records.stored_types import ComparisonDict, TermChangeDict
from honam.reports.comparison import compare
from honam.reports.holdout import Holdout
from honam.reports.performance.report import DECLINED, measurement
from honam.reports.rows.reviewed import Reviewed
from honam.reports.rows.sample import Sample
from honam.reports.rows.shadowed import shadowed_rows
from honam.reports.statistics.jackknife import NO_FOLD, Estimate, jackknife
from honam.reports.statistics.metrics import estimates, figures
from honam.reports.statistics.tally import Tally
from honam.reports.term_changes import TermChanges
from honam.storage.store import VersionStore
from honam.storage.traffic import counts_of_rollout

MIN_ROWS, STANDARD_ERRORS = 100, 3.5  # limits are checked again and again, so chance has many tries
DISCORDANCE = "One less the concordance"
NO_ROWS = "Too few decisions have been compared yet. Only recorded ones are, such as those that were explained."
NONE_PROTECTED = "Neither version names a protected column, so no groups are compared, and no limit sees any."


class _Rows:
    """The latest compared decisions, and the latest that have an outcome, which come much later."""

    def __init__(self, store: VersionStore, rollout: Rollout) -> None:
        self.versions = Reviewed.of(store, rollout.champion), Reviewed.of(store, rollout.challenger)
        self.champion, self.challenger = (each.model for each in self.versions)
        self.latest = shadowed_rows(rollout.id, *self.versions)
        self.labelled = shadowed_rows(rollout.id, *self.versions, with_outcome=True)

    @cached_property
    def latest_scored(self) -> tuple[Sample, Sample] | None:
        return self._scored(self.latest)

    @cached_property
    def labelled_scored(self) -> tuple[Sample, Sample] | None:
        return self._scored(self.labelled)

    def _scored(self, rows: Holdout | None) -> tuple[Sample, Sample] | None:
        return (Sample.of(self.champion, rows), Sample.of(self.challenger, rows)) if rows else None

    def breaches(self, limits: CanaryLimits) -> Iterator[str]:
        if (latest := self.latest_scored) and len(latest[0]) >= MIN_ROWS:
            yield from _decision_breaches(*latest, limits)
        if (labelled := self.labelled_scored) and len(labelled[0]) >= MIN_ROWS:
            yield from _loss_breaches(*labelled, limits)


def breaches(store: VersionStore, rollout: Rollout) -> list[str]:
    return list(_Rows(store, rollout).breaches(rollout.limits))


def rollout_report(store: VersionStore, rollout: Rollout) -> RolloutReport:
    with store.database.transaction() as connection:
        counts = RolloutCounts(**counts_of_rollout(connection, rollout.name, rollout.id))
    try:
        rows = _Rows(store, rollout)
    except NotFoundError:
        return RolloutReport(rollout=rollout, counts=counts, notes=["One of the two versions has been deleted."])
    if not ((latest := rows.latest) and rows.latest_scored):
        return RolloutReport(rollout=rollout, counts=counts, notes=[NO_ROWS, *_count_notes(counts)])
    behind_favourable, behind_unfavourable = _behind_flips(*rows.latest_scored, latest)
    tallies = [sample.tally() for sample in rows.labelled_scored or ()]
    champion, challenger = [measurement(tally.rows, tally, estimates(tally)) for tally in tallies] or (None, None)
    protected = {name for each in rows.versions for name in each.version.named_protected}
    notes = [
        f"Callers do not send {quoted(name)}, so its groups are not compared, and no limit sees them."
        for name in sorted(protected - set(latest.protected.columns))
    ]
    notes += [] if protected else [NONE_PROTECTED]
    notes += [DECLINED] if champion else ["Too few of these decisions have an outcome yet to measure performance."]
    return RolloutReport(
        rollout=rollout,
        counts=counts,
        comparison=_comparison(rows, latest),
        behind_favourable=behind_favourable,
        behind_unfavourable=behind_unfavourable,
        champion=champion,
        challenger=challenger,
        breaches=list(rows.breaches(rollout.limits)),
        notes=[*rows.versions[0].decision_notes, *_count_notes(counts), *notes],
    )


def _count_notes(counts: RolloutCounts) -> Iterator[str]:
    if counts.kept or counts.refused:
        yield "Rows that one version cannot take, as when they lack one of its inputs, are not compared."


def _comparison(rows: _Rows, latest: Holdout) -> ComparisonDict:
    """Decisions are from the latest rows, and metrics from the labelled ones."""
    report = compare(rows.champion, rows.challenger, latest)
    labelled = compare(rows.champion, rows.challenger, rows.labelled)
    for own, other in ((report["before"], labelled["before"]), (report["after"], labelled["after"])):
        if own and other:
            own["metrics"] = other["metrics"]
    report["differences"] = labelled["differences"]
    report["notes"] = report["notes"] if len(latest.protected.columns) else []
    return completed(report, rows.challenger.target)


def _behind_flips(old: Sample, new: Sample, rows: Holdout) -> tuple[list[TermChangeDict], list[TermChangeDict]]:
    was, now = old.model.target.favours(old.scores), new.model.target.favours(new.scores)
    if was is None or now is None:
        return [], []
    changes, direction = TermChanges.of(old.model, new.model, rows.rows), new.model.target.direction

    def behind(flipped: Bools, sign: int) -> list[TermChangeDict]:
        return changes.behind(flipped, sign) if old.persons.can_disclose(flipped) else []

    return behind(now & ~was, direction), behind(was & ~now, -direction)


def _is_past(change: Estimate, limit: float) -> bool:
    return change.value > limit and change.value > STANDARD_ERRORS * change.standard_error


def _decision_breaches(old: Sample, new: Sample, limits: CanaryLimits) -> Iterator[str]:
    was, now = old.model.target.favours(old.scores), new.model.target.favours(new.scores)
    if was is None or now is None:
        return
    moves = now.astype(float) - was
    (change,) = jackknife(lambda fold: {"change": abs(moves[old.folds != fold].mean())}, old.folds).values()
    if _is_past(change, limits.max_approval_change):
        rates = f"{percent(now.mean())} of {len(now):,} decisions, against the champion's {percent(was.mean())}"
        yield f"It is favourable in {rates}, and the limit is a move of {100 * limits.max_approval_change:g} points."
    for column, (codes, names) in old.protected.items():
        groups = {
            name: codes == code
            for code, name in enumerate(names)
            if name is not None and len(old.persons.among(codes == code)) >= SMALL_GROUP
        }
        for name, (before, after) in _fallen_ratios(was, now, groups, old.folds, limits.max_ratio_drop).items():
            figures = f"{number(after)}, against the champion's {number(before)}, on {len(now):,} decisions"
            whose = f"The ratio of favourable rates for {quoted(name)} in {quoted(column)}"
            yield f"{whose} is {figures}, and the limit is a fall of {limits.max_ratio_drop:g}."


def _fallen_ratios(
    was: Bools, now: Bools, groups: dict[str, Bools], folds: Ints, limit: float
) -> dict[str, tuple[float, float]]:
    """Each such group's ratio under the champion, and under the challenger. Every array is [rows]."""

    def ratios(favoured: Bools, fold: int) -> dict[str, float]:
        rates = {name: float(favoured[rows & (folds != fold)].mean()) for name, rows in groups.items()}
        highest = max(rates.values(), default=0)
        return {name: rate / highest if highest else 1.0 for name, rate in rates.items()}

    def drops(fold: int) -> dict[str, float]:
        after = ratios(now, fold)
        return {name: before - after[name] for name, before in ratios(was, fold).items()}

    before, after = ratios(was, NO_FOLD), ratios(now, NO_FOLD)
    return {
        name: (before[name], after[name]) for name, drop in jackknife(drops, folds).items() if _is_past(drop, limit)
    }


def _loss_breaches(old: Sample, new: Sample, limits: CanaryLimits) -> Iterator[str]:
    tallies = old.tally(), new.tally()
    measured = [_losses(tally) for tally in tallies]
    # Two regressions may have been fitted on different losses, and an outcome of 0 has no gamma deviance.
    candidates = DISCORDANCE, old.model.target.distribution.metric, "poisson_deviance", "rmse"
    usable = [name for name in candidates if all(np.isfinite(each.get(name, np.nan)) for each in measured)]
    if not usable:  # no event has come yet
        return
    metric = usable[0]
    before, after = (each[metric] for each in measured)

    def rise(fold: int) -> dict[str, float]:
        return {metric: _losses(tallies[1], fold)[metric] - _losses(tallies[0], fold)[metric]}

    if _is_past(jackknife(rise, old.folds)[metric], limits.max_loss_rise * before):
        losses = f"{number(after)}, against the champion's {number(before)}, on {len(old):,} outcomes"
        limit = f"a rise of {100 * limits.max_loss_rise:g}%"
        yield f"{METRIC_NAMES.get(metric, metric)} is {losses}, and the limit is {limit}."


def _losses(tally: Tally, left_out: int = NO_FOLD) -> dict[str, float]:
    """A trial seldom lasts until the horizon, so a time to an event is judged by the order of the events so far."""
    found = figures(tally, left_out)
    return found | {DISCORDANCE: 1 - found.get("concordance", np.nan)}
