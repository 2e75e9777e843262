"""Protected names, and the requests by which they change."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from honam.records.actors import Actor
from honam.records.limits import CanaryLimits
from honam.records.stored_types import ComparisonDict, Verbatim

Status = Literal["open", "approved", "rejected", "withdrawn", "lapsed"]


@dataclass(frozen=True)
class PromotionWarning:
    """Something that a promotion undoes.

    Attributes:
        code: `masked_features_return`, `protected_features_added`, `edits_lost`, `threshold_lost`, `target_changed`,
            `wording_lost` or `inputs_reordered`.
        message: The same for people. Its wording may change.
    """

    code: str
    message: str


@dataclass(frozen=True)
class Statement:
    """One person's part in a request.

    Attributes:
        by: Who.
        time: When, in UTC.
        reason: Why.
        who: `by` in words, with any key and who issued it.
    """

    by: Actor
    time: datetime
    reason: str
    who: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "who", str(self.by))


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """What a request asks for. It is fixed, and sealed, when the request is made.

    Attributes:
        kind: A `promotion`, a `canary`, or less `protection`.
        alias: The alias to move.
        version: The number of the version to promote.
        sha256: The hash of its file.
        previous_version: The number of the version that it replaces, if any.
        previous_sha256: The hash of that one's file.
        differences: How the two differ, in words.
        warnings: What the promotion undoes. Whoever asked has accepted each.
        comparison: The two on held-out rows, as from `compare`. None in a list, without the `reports` scope, or if
            there is nothing to compare.
        notes: Why there is no comparison, if there is a version to replace.
        made_by: Who made the version and its unapproved ancestors. They cannot approve it.
        approvals: For protection, how many approvals the name is to need. 0 lifts it.
        percent: For a canary, the share of callers' ids that the version is to decide.
        limits: What is to stop that canary.
        stops_if: Those in words.
    """

    kind: Literal["promotion", "canary", "protection"]
    alias: str | None = None
    version: int | None = None
    sha256: str | None = None
    previous_version: int | None = None
    previous_sha256: str | None = None
    differences: list[str] = field(default_factory=list)
    warnings: list[PromotionWarning] = field(default_factory=list)
    comparison: Verbatim[ComparisonDict] | None = field(default=None, repr=False)
    notes: list[str] = field(default_factory=list)
    made_by: list[Actor] = field(default_factory=list)
    approvals: int | None = None
    percent: float | None = None
    limits: CanaryLimits | None = None
    stops_if: str | None = None

    def in_words(self, name: str) -> str:
        """What is asked of the model of this `name`, after "to"."""
        if self.kind == "promotion":
            return f"promote {name}@{self.version} as {self.alias}"
        if self.kind == "canary":
            own_limits = "" if self.limits == CanaryLimits() else ", with other limits than the defaults"
            return f"give {name}@{self.version} a {self.percent:g}% canary{own_limits}"
        return f"let {name} need {self.approvals} approval(s)" if self.approvals else f"lift the protection of {name}"


@dataclass(frozen=True, kw_only=True)
class ApprovalRequest:
    """A change to a protected name that waits for a second person, or did.

    Attributes:
        id: Its number.
        name: The model's name.
        summary: What it asks for, in words.
        status: `open`, `approved`, `rejected`, `withdrawn`, or `lapsed`.
        proposal: What it asks for, with all that an approver should weigh.
        asked: Who asked, when and why.
        needed: How many people must approve it.
        approvals: Those who have.
        closed: Who rejected or withdrew it.
        lapsed_because: What changed under it, in words.
        obstacle: If it is open, why the caller cannot approve it. None if they can.
    """

    id: int
    name: str
    summary: str
    status: Status = "open"
    proposal: Proposal
    asked: Statement
    needed: int
    approvals: list[Statement] = field(default_factory=list)
    closed: Statement | None = None
    lapsed_because: str | None = None
    obstacle: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Protection:
    """Whether a name's promotions need approval.

    Attributes:
        name: The model's name.
        approvals: How many people must approve each. 0 if it is not protected.
        approved: The numbers of the approved versions, less any that were rolled back or whose alias was removed.
        inherited: Those that an alias named when protection began. They keep serving, with nobody's approval.
        is_permanent: Whether `HONAM_PROTECT_ALL` keeps it from being lifted.
        has_versions: Whether the name has any version. One that has none may have been mistyped.
        request: If less protection was asked for, the request that now waits.
    """

    name: str
    approvals: int
    approved: list[int]
    inherited: list[int]
    is_permanent: bool
    has_versions: bool
    request: ApprovalRequest | None = None
