"""What a registry says about its contents. A `Registry`, the service and a `Client` all return these."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, TypedDict

import msgspec

from honam.display.formats import metric_names
from honam.model.shapes import Shape
from honam.records.actions import describe_action
from honam.records.actors import Actor, who
from honam.records.approvals import ApprovalRequest, PromotionWarning
from honam.records.decisions import Decision, DecisionRule, rule_of
from honam.records.rights import Scope
from honam.records.stored_types import ComparisonDict, DerivationDict, EventDetails, SchemaDict, TargetDict, Verbatim
from honam.schema.target import Label, Target
from honam.scoring.json_types import RecordedOptions, ResultDict, WarningDict
from honam.scoring.results import RowId


@dataclass(frozen=True)
class Version:
    """One immutable version of a model.

    Attributes:
        id: `NAME@VERSION`, such as `credit@3`.
        name: The model's name.
        version: Its number, counted from 1 within the name.
        aliases: The aliases that name it now.
        parent: The id of the version that it was derived from, if it is a variant.
        origin: How it was made.
        created_at: When it was stored, in UTC.
        actor: Who stored it.
        reason: Why, if they said.
        sha256: The hash of its model file.
        kind: The kind of model, which is `compact`, `honam` for a dense one, or `nit`.
        order: The most features in one term.
        task: `regression`, `binary` or `multiclass`.
        masked: The features that were removed from it or from its ancestors.
        metrics: The figures that it was registered with. A variant's are measured on the held-out rows.
        predicts: The name of its target.
        metric_names: The title of each standard metric that it has, such as `AUROC` for `auroc`.
        person: The person behind `actor`, if a key or a token proved it.
        who: Those two, in words.
    """

    id: str
    name: str
    version: int
    aliases: list[str]
    parent: str | None
    origin: str
    created_at: datetime
    actor: str
    reason: str | None
    sha256: str
    kind: str
    order: int
    task: str
    masked: list[str]
    metrics: dict[str, Any]
    predicts: str | None = field(default=None, kw_only=True)
    metric_names: dict[str, str] = field(default_factory=dict, kw_only=True, repr=False)
    person: str | None = field(default=None, kw_only=True, repr=False)
    who: str = field(default="", kw_only=True, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "who", who(self.actor, self.person))
        object.__setattr__(self, "metric_names", metric_names(self.metrics))


@dataclass(frozen=True)
class VersionDetail(Version):
    """A `Version`, with all that is stored about it.

    Attributes:
        lineage: The ids of its ancestors, nearest first.
        schema: Its `features`, its `offset`, and the `references` that it can give reasons against.
        target: The target's `name`, `scale`, `classes`, `threshold` and `favourable` outcome.
        training: The data's hash, the settings and the library versions, if a training job made it or its ancestor.
        derivation: For a variant, the change from its parent, with the `report` of its effect.
        imported_lineage: For an import, the descriptions of the exported version and its ancestors. For a combined
            version, those of its parts and theirs.
        holdout_rows: How many held-out rows its reports are measured on.
        protected: The protected columns of those rows.
        reason_settings: Its `wordings`, `value_reasons`, `max_reasons`, `min_shortfall` and any `labels`. None for
            file format 1.
        changeable: The features that recourse may change by default, with their limits.
        rule: How its predictions become decisions.
    """

    lineage: list[str]
    schema: Verbatim[SchemaDict]
    target: Verbatim[TargetDict]
    training: dict[str, Any]
    derivation: Verbatim[DerivationDict] | None
    imported_lineage: list[dict[str, Any]]
    holdout_rows: int
    protected: list[str]
    reason_settings: dict[str, Any] | None = None
    changeable: dict[str, dict[str, Any]] = field(default_factory=dict)
    rule: DecisionRule | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "rule", rule_of(msgspec.convert(self.target, Target)))

    @property
    def retrained(self) -> dict[str, Any]:
        """If `honam retrain` made it or its ancestor: the version that it came `from`, and whether it `keeps_terms`."""
        record = self.training.get("retrained")
        return record if isinstance(record, dict) else {}

    @property
    def changing_effects(self) -> dict[str, str]:
        """By feature, each warning of its training job that hazards are not proportional."""
        match self.training:
            case {"fit": {"changing_effects": dict(found)}}:
                return {name: str(message) for name, message in found.items() if name not in self.masked}
        return {}

    @property
    def named_protected(self) -> list[str]:
        """Those that training named, if it came without its held-out rows, as an import does. Else `protected`."""
        named = self.setting("protected")
        return self.protected or (list(map(str, named)) if isinstance(named, list) else [])

    def setting(self, name: str) -> Any:
        """The training job's option `name`, or None. A model that was registered from Python has no job."""
        settings = self.training.get("settings")
        return settings.get(name) if isinstance(settings, dict) else None


@dataclass(frozen=True)
class Change:
    """One step on the way from training to a version.

    Attributes:
        version: The id of the version that it made.
        origin: That version's.
        descriptions: All that it did, in words.
        edits: Any edits and dropped interactions, as `Model.edit` takes them. The last descriptions are theirs.
        actor: Who made it.
        time: When, in UTC.
        reason: Why, if they said.
        is_imported: Whether it was made before an import, so that `version` is an id of the registry that exported it.
        person: The person behind `actor`, if a key or a token proved it.
        who: Those two, in words.
    """

    version: str
    origin: str
    descriptions: list[str]
    edits: list[dict[str, Any]]
    actor: str
    time: datetime
    reason: str | None
    is_imported: bool
    person: str | None = field(default=None, repr=False)
    who: str = field(default="", repr=False)


@dataclass(frozen=True)
class CurveChange:
    """One term, before and after an edit. Both are centred, so the whole curve may have moved up or down.

    Attributes:
        feature: Its name, or for an interaction its features' names, joined by ×.
        before: Its shape in the parent.
        after: Its shape in the variant.
    """

    feature: str
    before: Shape
    after: Shape


@dataclass(frozen=True)
class ReasonCount:
    """How many of the held-out rows with an unfavourable decision are given one reason.

    Attributes:
        code: The reason's code.
        text: Its wording.
        before: The count for the parent.
        after: The count for the variant.
    """

    code: str
    text: str
    before: int
    after: int


@dataclass(frozen=True)
class Variant:
    """The outcome of a mask, an edit, a rewording or a change of threshold.

    Attributes:
        id: The variant's id, or None for a dry run.
        parent: The id of the version that it was derived from.
        masked: Every feature that is masked in it, by this mask or an earlier one.
        report: The parent as `before` and the variant as `after`, in the form of `Registry.compare`. It is None
            for a key that lacks the `reports` scope.
        created: False for a dry run, and if the same change to the same parent existed already.
        curves: For an edit, each main effect that changed. A multiclass model has one for each class.
        reason_counts: For a rewording, how often each reason is given, with the variant's commonest first.
        interactions: For an edit, each interaction that changed.
        largest_change: For an edit, the most that it moves a held-out row's score. It needs `reports` too.
        descriptions: What the change does, in words.
        existing: For a dry run, the id of the version that is this same change to the same parent, if there is one.
        changes_nothing: Whether it scores, decides and explains just as its parent does.
        warnings: For a dry run, what promoting it in place of production would undo.
    """

    id: str | None
    parent: str
    masked: list[str]
    report: Verbatim[ComparisonDict] | None
    created: bool
    curves: list[CurveChange] = field(default_factory=list)
    reason_counts: list[ReasonCount] = field(default_factory=list)
    interactions: list[CurveChange] = field(default_factory=list)
    largest_change: float | None = None
    descriptions: list[str] = field(default_factory=list)
    existing: str | None = None
    changes_nothing: bool = False
    warnings: list[PromotionWarning] = field(default_factory=list)


@dataclass(frozen=True)
class Promotion:
    """The outcome of pointing an alias at a version or, from `preview_promotion`, what it would be.

    Attributes:
        name: The model's name.
        alias: The alias.
        version: The number of the version that it names now.
        previous_version: The number of the version that it named before, or None if the alias is new.
        changed: False if the alias named that version already, or if there is a `request`.
        is_rollback: Whether the version had the alias before the one that it replaces did.
        differences: How the version differs from the one that it replaces, in words.
        warnings: What the promotion undoes, such as masked features that come back.
        approvals_needed: On a protected name, how many other people must approve it. 0 if the caller's word will do.
        request: If it needs approval, the request that now waits. The alias has not moved.
    """

    name: str
    alias: str
    version: int
    previous_version: int | None
    changed: bool = True
    is_rollback: bool = field(default=False, repr=False, compare=False)
    differences: list[str] = field(default_factory=list, repr=False, compare=False)
    warnings: list[PromotionWarning] = field(default_factory=list, compare=False)
    approvals_needed: int = field(default=0, repr=False, compare=False)
    request: ApprovalRequest | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Event:
    """One change in the registry's history. A field that does not apply to the action is None.

    Attributes:
        time: When, in UTC.
        action: `trained`, `imported`, `masked`, `thresholded`, `edited`, `reworded`, `promoted`, `rolled_back`,
            `unaliased`, `deleted`, `key_created`, `key_revoked`, `pruned`, `erased`, `outcome_withdrawn`,
            `signing_key_rotated`, `log_recovered`, or the demo's `simulated`. For approvals, `protected`,
            `all_protected`, `unprotected`, `requested`, `approved`, `rejected` or `withdrawn`. And
            `rollout_started`, `rollout_stopped` or `acknowledged`.
        actor: Who made the change: a key's name, or else the person's.
        reason: Why, if they said.
        name: The model's name.
        version: The version's number.
        alias: The alias that was moved or removed.
        previous_version: The version that the alias named before, or a variant's parent.
        details: What else the action involved, such as the masked `features` or the number of pruned `records`.
        descriptions: All that it did, in words. Their wording may change.
        by: The person behind `actor`, and how that is known.
        who: `actor` and that person, in words.
    """

    time: datetime
    action: str
    actor: str
    reason: str | None
    name: str | None
    version: int | None
    alias: str | None
    previous_version: int | None
    details: Verbatim[EventDetails]
    descriptions: list[str] = field(default_factory=list)
    by: Actor = field(kw_only=True, repr=False)
    who: str = field(default="", repr=False)

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any]) -> "Event":
        """From the stored `columns`. A request's proposal stays with the request, where `reports` guards it."""
        details = {key: value for key, value in columns["details"].items() if key not in ("by", "proposal")}
        by = columns["details"].get("by") or vars(Actor.stated(columns["actor"]))
        named = {str(name): value for name, value in columns.items()}  # SQLAlchemy's names are a subclass of str
        event = msgspec.convert(named | {"details": details, "by": by}, cls)
        replaced = f"{event.name}@{event.previous_version}" if event.alias and event.previous_version else None
        words = describe_action(event.action, {**details, "alias": event.alias, "by": event.by}, replaced)
        return replace(event, descriptions=words, who=who(event.actor, event.by.person))


@dataclass(frozen=True)
class Key:
    """An API key, without its secret.

    Attributes:
        name: The name that audit records and the history cite.
        scopes: What the key allows.
        created_at: When it was created, in UTC.
        revoked_at: When it was revoked, or None.
        models: The patterns of the models that its scopes hold for.
        owner: The person who answers for it.
        owner_subject: The sign-on provider's id for them, if they made it themselves.
        issued_by: Who vouched that it is theirs.
        parent: The key that made it, if that one lacks `admin`. Revoking that one revokes this one too.
        expires_at: When it stops working, or None.
        last_used_at: When a server last accepted it, to within a minute, or None.
    """

    name: str
    scopes: list[Scope]
    created_at: datetime
    revoked_at: datetime | None
    models: list[str]
    owner: str
    owner_subject: str | None
    issued_by: str
    parent: str | None
    expires_at: datetime | None
    last_used_at: datetime | None = field(compare=False)

    @property
    def actor(self) -> Actor:
        """Whoever calls with it."""
        return Actor(self.name, "key", self.owner, self.owner_subject, self.issued_by)


@dataclass(frozen=True)
class AuditRecord:
    """One recorded decision, with all that is needed to recompute it.

    Attributes:
        audit_id: The record's id, which the caller got in the result.
        time: When the decision was recorded, just before the caller got it, in UTC.
        key_name: The name of the caller's key, or of a token's holder. None from an open server or a `Registry`.
        id: The caller's id for the row, if any.
        model: The id of the version that decided.
        model_sha256: The hash of that version's file.
        source: The route that the request came by.
        request_id: As in the server's log and the response's `X-Request-ID`.
        options: The scoring options, and the model id as the caller sent it.
        inputs: The row's values as they were sent, for the inputs that the model reads.
        result: The row's result, as the caller got it.
        warnings: The warnings about this row.
        backend: The kernel that computed the result.
        release: The release of honam that served it.
        alias: The alias that the caller asked for. None for a version's number, and in an earlier release's record.
        promotion_id: Identifies the promotion or the canary that sent that alias's callers to the version.
        decision: `favourable` or `unfavourable`, by its version's rule. None if that favours no decision. It is not
            stored, but worked out as the record is read.
    """

    audit_id: str
    time: datetime
    key_name: str | None
    id: RowId | None
    model: str
    model_sha256: str
    source: str
    request_id: str | None
    options: Verbatim[RecordedOptions]
    inputs: dict[str, Any]
    result: Verbatim[ResultDict]
    warnings: list[Verbatim[WarningDict]]
    backend: str
    release: str
    alias: str | None = field(default=None, kw_only=True)
    promotion_id: int | None = field(default=None, kw_only=True)
    decision: Decision | None = field(default=None, kw_only=True)

    @classmethod
    def damaged(cls, audit_id: str, time: datetime, model: str) -> "AuditRecord":
        """What stands in for the record `audit_id`, of that `time` and `model`, if it cannot be read."""
        nothing: dict[str, Any] = dict.fromkeys(("key_name", "id", "request_id"))
        nothing |= {"model_sha256": "", "backend": "", "release": "", "options": {}, "inputs": {}}
        nothing["result"] = {"prediction": None, "score": None}
        warning: WarningDict = {
            "code": "damaged_record",
            "row": None,
            "feature": "",
            "message": damage_notes([audit_id])[0],
        }
        return cls(audit_id=audit_id, time=time, model=model, source="damaged", warnings=[warning], **nothing)

    @property
    def is_damaged(self) -> bool:
        """Whether it stands in for a record that cannot be read. Its `source` is then `damaged`."""
        return self.source == "damaged"


def damage_notes(audit_ids: Collection[str]) -> list[str]:
    """A sentence that names these records, if there are any."""
    listed = ", ".join(sorted(audit_ids)[:20]) + (", …" if len(audit_ids) > 20 else "")
    note = f"{len(audit_ids):,} audit record(s) are damaged, and cannot be read until restored from a backup: {listed}."
    return [note] if audit_ids else []


@dataclass(frozen=True)
class Outcome:
    """What really happened after a decision.

    Attributes:
        outcome: The label, as the model spells it, or the amount. None where the one before it was withdrawn.
        time: When it was received, in UTC.
        actor: Who sent it.
        replaced_at: When a correction or a withdrawal replaced it, or None if it stands. A withdrawal has its own time.
        duration: For a time to an event, how long after the decision it came, or had not yet come.
    """

    outcome: Label | None
    time: datetime
    actor: str
    replaced_at: datetime | None
    duration: float | None = None


@dataclass
class OutcomeCounts:
    """What became of the outcomes that were sent. The first five counts and `extended` sum to their number.

    Attributes:
        added: New ones.
        unchanged: Those that were stored already.
        corrected: Those that replaced a different outcome, which is kept.
        no_decision: Those whose id has no recorded decision under this model's name. They are not stored.
        missing: Those that were left out because the outcome is a missing value.
        several_decisions: How many of the ids were decided more than once by one version.
        no_decision_ids: The first 20 ids that have no decision.
        repeated: How many rows gave the same id and outcome as an earlier row. Amounts are never added together.
        decided_since: How many of the `unchanged` ids have a later decision with no outcome, which needs its audit id.
        extended: For a time to an event, those that followed a censored outcome further, to the event or not.
        shortened: How many of the `corrected` have a shorter duration, as those of an old file or another unit do.
    """

    added: int = 0
    unchanged: int = 0
    corrected: int = 0
    no_decision: int = 0
    missing: int = 0
    several_decisions: int = 0
    no_decision_ids: list[str] = field(default_factory=list)
    repeated: int = 0
    decided_since: int = 0
    extended: int = 0
    shortened: int = 0


@dataclass(frozen=True)
class ShadowResult:
    """What the other version of a rollout made of a recorded decision. It is no decision, and nobody was told it.

    Attributes:
        model: That version's id.
        prediction: Its label or amount.
        score: Its score.
        other_inputs: What was kept for it beside the record's own inputs: those that only it reads, and the protected
            columns.
    """

    model: str
    prediction: Label
    score: float
    other_inputs: dict[str, Any]


@dataclass(frozen=True)
class AuditDetail(AuditRecord):
    """An `AuditRecord`, with the history of its version, and its outcomes.

    Attributes:
        history: Who had made that version and its ancestors by then, and who had moved an alias to it or from it,
            newest first.
        was_promoted: Whether somebody had promoted the version to the alias that the caller asked for. It is false
            for a first version that became `production` by itself, and if the caller asked by number for a version
            that no request had approved.
        approval: Who had promoted it, when and why, or else why nobody had, in words. The wording may change.
        promotion: The event in `history` under which it was scored. None if the caller asked by number.
        outcomes: The latest outcome or withdrawal, and then those that it replaced. Empty if none has been sent.
        target: The version's, as in `VersionDetail`, with the threshold that decided.
        named_inputs: The `inputs` under the model's own names, which a caller may have sent in another letter case.
        rule: How the version's predictions became decisions.
        shadow: During a rollout, what the other version made of the same row.
    """

    history: list[Event]
    was_promoted: bool
    approval: str = field(kw_only=True)
    promotion: Event | None = field(kw_only=True)
    outcomes: list[Outcome] = field(default_factory=list)
    target: Verbatim[TargetDict] | None = None
    named_inputs: dict[str, Any] = field(default_factory=dict)
    rule: DecisionRule | None = None
    shadow: ShadowResult | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "rule", self.target and rule_of(msgspec.convert(self.target, Target)))


@dataclass(frozen=True)
class AuditFeed:
    """One page of the audit log in commit order.

    Attributes:
        items: The records, oldest first.
        cursor: Pass it as `cursor`, now or at any later time, for the records after these.
        more: Whether more records are waiting already.
    """

    items: list[AuditRecord]
    cursor: str
    more: bool


class AuditFilter(TypedDict, total=False):
    """Which audit records to take. Every key is optional, and a time without a zone is in UTC.

    Attributes:
        id: The caller's id for the row.
        model: A version, an alias, or a name alone for all its versions.
        since: The earliest time.
        until: The time to stop before.
        decision: `favourable` or `unfavourable`. A version that favours no decision has neither.
    """

    id: RowId | None
    model: str | None
    since: datetime | None
    until: datetime | None
    decision: Decision | None
