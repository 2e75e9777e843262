"""A challenger on trial beside the version in production, which is the champion."""

from dataclasses import dataclass, field
from typing import Literal

from honam.records.approvals import ApprovalRequest, Statement
from honam.records.findings import Measurement
from honam.records.limits import CanaryLimits
from honam.records.stored_types import ComparisonDict, TermChangeDict, Verbatim


@dataclass(frozen=True, kw_only=True)
class Rollout:
    """One challenger's trial, as a shadow, a canary, or one and then the other.

    Attributes:
        id: Its number.
        name: The model's name.
        champion: The id of the version that was in production.
        challenger: The id of the version on trial.
        percent: The share of callers' ids that the challenger decides. None for a shadow, which decides nothing.
        limits: What stops it, while it is a canary.
        started: Who started it, when and why.
        status: `running`, `finished` once the challenger is promoted, or `stopped`.
        ended: Who ended it, when and why.
        accepted: The codes of the promotion's warnings that were accepted for the canary.
        approved_request: On a protected name, the request that approved the canary.
        event: The id of the event that set its share, which the challenger's records cite as their `promotion_id`.
        summary: Where it stands, in a sentence.
        stops_if: Its `limits` in words.
    """

    id: int
    name: str
    champion: str
    challenger: str
    percent: float | None
    limits: CanaryLimits
    started: Statement
    status: Literal["running", "finished", "stopped"] = "running"
    ended: Statement | None = None
    accepted: list[str] = field(default_factory=list, repr=False)
    approved_request: int | None = field(default=None, repr=False)
    event: int = field(repr=False)
    summary: str = field(default="", repr=False)
    stops_if: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        trial = "shadow" if self.percent is None else f"{self.percent:g}% canary"
        summary = {
            "running": f"{self.challenger} is running as a {trial}, beside {self.champion}.",
            "finished": f"{self.challenger} was a {trial}, and then replaced {self.champion}.",
            "stopped": f"{self.challenger} was a {trial} beside {self.champion}, and was stopped.",
        }
        object.__setattr__(self, "summary", summary[self.status])
        object.__setattr__(self, "stops_if", self.limits.in_words())


@dataclass(frozen=True)
class RolloutStart:
    """What came of asking to start a rollout, or to change its share.

    Attributes:
        rollout: The one that is running now, if any is.
        request: If a canary needs approval, the request that waits. Nothing has changed.
    """

    rollout: Rollout | None
    request: ApprovalRequest | None = None


@dataclass(frozen=True)
class RolloutCounts:
    """Rows since a rollout began. A server adds its own about twice a second.

    Attributes:
        champion: Those that the champion decided.
        challenger: Those that the challenger decided.
        kept: Those of the canary's share that stayed with the champion, as the challenger could not take them.
        shadowed: Recorded decisions that the other version has scored too.
        refused: Those that the other version could not take, as when they lack one of its inputs.
        dropped: Those that it did not score, as the server was too busy, or it failed.
    """

    champion: int = 0
    challenger: int = 0
    kept: int = 0
    shadowed: int = 0
    refused: int = 0
    dropped: int = 0


@dataclass(frozen=True, kw_only=True)
class RolloutReport:
    """Champion beside challenger, on the latest recorded decisions that both have scored.

    Attributes:
        rollout: The name's latest.
        counts: What became of the rows that callers sent.
        comparison: As from `compare`, with the champion `before`: approval rates, flips, group ratios, and metrics on
            the decisions that have an outcome. None until there are enough to show.
        behind_favourable: The terms that did most to turn decisions favourable, over those that flip that way.
        behind_unfavourable: The same for the other way.
        champion: Its performance on outcomes, with intervals.
        challenger: The same for the challenger, on the same outcomes.
        breaches: Each limit that the challenger is past, in words.
        notes: What could not be measured, and cautions about what was.
    """

    rollout: Rollout
    counts: RolloutCounts
    comparison: Verbatim[ComparisonDict] | None = None
    behind_favourable: list[Verbatim[TermChangeDict]] = field(default_factory=list)
    behind_unfavourable: list[Verbatim[TermChangeDict]] = field(default_factory=list)
    champion: Measurement | None = None
    challenger: Measurement | None = None
    breaches: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
