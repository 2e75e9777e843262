"""A name's protection, approved versions, requests and rollouts.

They have no table of their own, which could be changed unseen. They follow from the history, which is sealed.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from honam.records.actions import PROTECTION_ACTIONS, REQUEST_ACTIONS, ROLLOUT_ACTIONS
from honam.records.approvals import ApprovalRequest, Proposal, Statement
from honam.records.entries import Event
from honam.records.ids import PRODUCTION
from honam.records.limits import CanaryLimits
from honam.records.rollouts import Rollout
from honam.storage.log.sealed_history import MOVES, SealedHistory


@dataclass
class Standing:
    """Where one name stands."""

    name: str
    approvals: int = 0
    """How many a promotion needs. 0 if the name is not protected."""
    approved: set[tuple[str, int]] = field(default_factory=set)
    """Each alias and version that a request has approved, unless it has since been rolled back or removed."""
    inherited: set[tuple[str, int]] = field(default_factory=set)
    """Each alias and version that was serving when protection began."""
    requests: dict[int, ApprovalRequest] = field(default_factory=dict)
    rollouts: list[Rollout] = field(default_factory=list)
    """Oldest first. Only the last can be running."""

    @property
    def running(self) -> Rollout | None:
        return next((rollout for rollout in self.rollouts[-1:] if rollout.status == "running"), None)

    def is_approved(self, version: int) -> bool:
        return any(number == version for _, number in self.approved)

    def may_decide(self, version: int) -> bool:
        return not self.approvals or any(number == version for _, number in self.approved | self.inherited)

    def follow(self, number: int, columns: dict[str, Any]) -> None:
        """Take in the next event."""
        event = Event.from_columns(columns)
        details, answered = event.details, self.requests.get(event.details.get("request", 0))
        said = Statement(event.by, event.time, event.reason or "")
        if event.action == "requested":
            proposal = msgspec.convert(columns["details"]["proposal"], Proposal)
            self.requests[number] = ApprovalRequest(
                id=number,
                name=self.name,
                summary=details["summary"],
                proposal=proposal,
                asked=said,
                needed=self.approvals,
            )
        elif answered and event.action == "approved":
            self._change(answered, approvals=[*answered.approvals, said])
        elif answered and event.action in ("rejected", "withdrawn"):
            self._change(answered, status=event.action, closed=said)
        elif answered:  # this event carries it out
            self._change(answered, status="approved")

        self._follow_rollout(number, event, said)
        if event.action in PROTECTION_ACTIONS:
            self.approvals = details.get("approvals", 0)
            self.inherited = self.inherited | set(details.get("serving", {}).items()) if self.approvals else set()
            self._lapse(lambda _: True, f"The protection of {self.name} changed.")
        elif event.alias and event.version:
            if "approved_by" in details:
                self.approved.add((event.alias, event.version))
            self._withdraw_approvals(event)
            self._lapse(lambda proposal: proposal.alias == event.alias, f"{self.name}@{event.alias} moved.")
        elif event.action in ("deleted", "rollout_stopped"):
            cause = "The version was deleted." if event.action == "deleted" else "The version's rollout was stopped."
            self._lapse(lambda proposal: proposal.version == event.version, cause)

    def _follow_rollout(self, number: int, event: Event, said: Statement) -> None:
        running, details, version = self.running, event.details, f"{self.name}@{event.version}"
        if event.action == "rollout_started":
            rollout = Rollout(
                id=running.id if running else number,
                name=self.name,
                champion=f"{self.name}@{event.previous_version}",
                challenger=version,
                percent=details["percent"],
                limits=CanaryLimits(**details["limits"]),
                started=running.started if running else said,
                accepted=[warning["code"] for warning in details.get("warnings", [])],
                approved_request=details.get("request"),
                event=number,
            )
            self.rollouts = [each for each in self.rollouts if each is not running] + [rollout]
        elif running and event.alias == PRODUCTION and version == running.challenger:
            self.rollouts[-1] = replace(running, status="finished", ended=said)
        elif running and event.action == "rollout_stopped":
            self.rollouts[-1] = replace(running, status="stopped", ended=said)
        elif running and event.alias == PRODUCTION:
            ended = replace(said, reason=f"{version} became {PRODUCTION}.")
            self.rollouts[-1] = replace(running, status="stopped", ended=ended)
        elif running and running.percent and details.get("approvals", 0) > self.approvals:
            ended = replace(
                said, reason=f"The protection of {self.name} was raised, so a canary must be asked for again."
            )
            self.rollouts[-1] = replace(running, status="stopped", ended=ended)

    def _withdraw_approvals(self, move: Event) -> None:
        """This is how one approver stops a faulty version, which callers could otherwise still ask for by number."""
        for pairs in (self.approved, self.inherited):
            if move.action == "unaliased":
                pairs -= {pair for pair in pairs if pair[0] == move.alias}
            elif move.action == "rolled_back":
                pairs -= {(move.alias, move.previous_version)}

    def _change(self, request: ApprovalRequest, **changes: Any) -> None:
        self.requests[request.id] = replace(request, **changes)

    def _lapse(self, is_affected: Callable[[Proposal], bool], cause: str) -> None:
        for request in list(self.requests.values()):
            if request.status == "open" and is_affected(request.proposal):
                self._change(request, status="lapsed", lapsed_because=cause)


def ever_protected(history: SealedHistory) -> set[str]:
    return {name for name in history.names_with("protected") if name}


def ever_rolled_out(history: SealedHistory) -> set[str]:
    return {name for name in history.names_with("rollout_started") if name}


def are_all_protected(history: SealedHistory) -> bool:
    return bool(history.names_with("all_protected"))


def standing_of(history: SealedHistory, name: str, *, with_requests: bool = True) -> Standing:
    """Raises `ConflictError` if the name's events are not as they were sealed."""
    standing = Standing(name)
    if name in ever_protected(history) or name in ever_rolled_out(history):
        actions = [
            *PROTECTION_ACTIONS,
            *MOVES,
            *ROLLOUT_ACTIONS,
            *([*REQUEST_ACTIONS, "deleted"] if with_requests else []),
        ]
        for number, columns in history.checked_events(name, actions).items():
            standing.follow(number, columns)
    return standing
