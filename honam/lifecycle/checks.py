"""The checks that servers run on a schedule. Each stores what it finds, and returns the alerts that are new."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import select

from honam.errors import ConflictError, UnavailableError, quoted
from honam.lifecycle.rollouts import end
from honam.records.actors import Actor
from honam.records.alerts import Alert, AlertKind
from honam.storage import outbox, traffic
from honam.storage.alerts import Finding, raise_alert, settle_check
from honam.storage.audit_search import search_keys
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.tree import head_of, last_subject
from honam.storage.log.verification import verify
from honam.storage.shadows import forget_shadows
from honam.storage.snapshot import take_snapshot
from honam.storage.sql_schema import audit_records, log_checkpoints
from honam.storage.standing import ever_rolled_out, standing_of
from honam.storage.store import VersionStore

MIN_DECISIONS = 100
MIN_REFUSALS, MAX_REFUSED_SHARE = 10, 0.05
REFUSAL_HOURS = 1, 24  # the first finds a sudden fault in heavy traffic, and the second one in light traffic
MAX_UNSEALED_TIME = timedelta(minutes=10)
LIMITS = Actor.stated("the canary's limits")

Check = Callable[[VersionStore], list[Alert]]


def stop_canaries_past_limits(store: VersionStore) -> list[Alert]:
    def check(name: str) -> Iterator[Alert]:
        from honam.reports.rollout import breaches  # imports pandas

        canary = canaries[name]
        if found := " ".join(breaches(store, canary)):
            with store.database.change() as connection:
                if standing_of(SealedHistory(connection), canary.name, with_requests=False).running != canary:
                    return
                # The figures stay in the alert, as they are not for all who can read the history.
                finding = Finding(f"The canary of {canary.challenger} stopped itself. {found}", canary.challenger)
                alert = raise_alert(connection, "canary", canary.name, finding)
                end(connection, canary, f"It was past a limit, as alert {alert.id} says.", LIMITS)
            yield alert

    canaries = {name: each for name, each in take_snapshot(store.database).rollouts.items() if each.percent}
    return _for_each(canaries, check)


def _check_versions(kind: AlertKind, store: VersionStore) -> list[Alert]:
    """Of every version that an alias names, or that is a canary."""

    def findings(version: str) -> Iterable[Finding]:
        if len(search_keys(store.database, {"model": version}, limit=MIN_DECISIONS).items) < MIN_DECISIONS:
            return []
        from honam.reports.monitoring import FINDERS  # imports pandas
        from honam.reports.rows.reviewed import Reviewed

        return FINDERS[kind](Reviewed.of(store, version))

    def check(name: str) -> list[Alert]:
        return _settle(
            store, kind, name, [finding for version in sorted(served[name]) for finding in findings(version)]
        )

    served: dict[str, set[str]] = {}
    for version, alias, _, _, rollout in take_snapshot(store.database).resolutions.values():
        if alias:
            own = [str(version), rollout.challenger] if rollout and rollout.percent else [str(version)]
            served.setdefault(version.name, set()).update(own)
    return _for_each(served, check)


def _check_refusals(store: VersionStore) -> list[Alert]:
    def findings(name: str) -> list[Finding]:
        for hours in REFUSAL_HOURS:
            start = (datetime.now(UTC) - timedelta(hours=hours)).replace(minute=0)
            with store.database.transaction() as connection:
                counts = traffic.counts_since(connection, name, start)
            requests = counts.pop(traffic.REQUESTS, 0)
            if (refused := counts.total()) >= max(MIN_REFUSALS, MAX_REFUSED_SHARE * requests):
                feature = counts.most_common(1)[0][0].removeprefix(traffic.BAD_INPUT)[1:]
                figures = f"{refused:,} of {requests:,} requests to {name} since {start:%Y-%m-%d %H:%M} UTC"
                cause = f", most often for {quoted(feature)}" if feature else ""
                return [Finding(f"{figures} were refused for their inputs{cause}.")]
        return []

    names = take_snapshot(store.database).names
    return _for_each(names, lambda name: _settle(store, "refused_inputs", name, findings(name)))


def _check_log(store: VersionStore) -> list[Alert]:
    """Only counts go in its message, since a problem's subject may be one person's decision."""
    with store.database.transaction() as connection:
        is_unsealed = audit_records.c.sequence > last_subject(connection, "decision")
        oldest = connection.scalar(select(audit_records.c.time).where(is_unsealed).order_by("sequence").limit(1))
        has_begun = connection.scalar(select(log_checkpoints.c.number).limit(1)) is not None
        with suppress(ConflictError):  # which verifying reports
            # A sealer that is at work may still have old records before it, as after an upgrade or in the demo.
            oldest = max(oldest, head.time) if oldest and (head := head_of(connection)) else oldest
    findings = []
    if oldest and datetime.now(UTC) - oldest > MAX_UNSEALED_TIME:
        findings.append(Finding("Decisions are not being sealed. The servers' logs say why.", detail="unsealed"))
    if has_begun and (found := verify(store.database, None, None)).problem_count:
        faults = Counter(problem.fault for problem in found.problems)
        counted = ", ".join(f"{count:,} {fault}" for fault, count in sorted(faults.items()))
        findings.append(Finding(f"The log does not verify: {counted}. Verify the log to see each.", detail=counted))
    return _settle(store, "log", None, findings)


def _settle(store: VersionStore, kind: AlertKind, name: str | None, findings: list[Finding]) -> list[Alert]:
    """The `name` is None for the log, which is every model's."""
    with store.database.change(announce=False) as connection:
        return settle_check(connection, kind, name, findings)


def _for_each(names: Iterable[str], check: Callable[[str], Iterable[Alert]]) -> list[Alert]:
    """A model that cannot be checked must not keep the others from it, so its error comes last."""
    raised: list[Alert] = []
    errors = []
    for name in sorted(names):
        try:
            raised += check(name)
        except UnavailableError:
            raise
        except Exception as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return raised


def tidy(store: VersionStore) -> None:
    """Forget old counts and messages, and the shadow results of all but each name's latest rollout."""
    with store.database.transaction() as connection:
        traffic.forget_hours_before(connection, datetime.now(UTC) - timedelta(hours=2 * max(REFUSAL_HOURS)))
        outbox.forget_expired_messages(connection)
    with store.database.transaction() as connection:
        history = SealedHistory(connection)
        standings = [standing_of(history, name, with_requests=False) for name in ever_rolled_out(history)]
    forget_shadows(store.database, [rollout.id for standing in standings for rollout in standing.rollouts[:-1]])


CHECKS: dict[str, Check] = {
    "refused_inputs": _check_refusals,
    "drift": partial(_check_versions, "drift"),
    "group_ratio": partial(_check_versions, "group_ratio"),
    "performance": partial(_check_versions, "performance"),
    "log": _check_log,
}
