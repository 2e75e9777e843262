"""The changes that make a variant from a model, with no retraining. Each is a value that applies to any parent."""

import hashlib
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import msgspec
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, SkipValidation

from honam.arrays import Floats
from honam.display.formats import ROUNDING
from honam.edits.operations import OPERATIONS, Calibrate, Remove, parse_edits
from honam.edits.wording import describe_edit
from honam.errors import InputError
from honam.kinds.interface import MaskMethod
from honam.model.model import Model
from honam.model.shapes import Shape
from honam.records.description import summarise
from honam.records.entries import CurveChange, ReasonCount
from honam.records.stored_types import ChangeDict
from honam.schema.columns import Column
from honam.scoring.notice_labels import NO_LABELS
from honam.scoring.wordings import DEFAULT_RULES, INVALID, ReasonRules, ValueReason, Wording

if TYPE_CHECKING:
    from honam.reports.holdout import Holdout

MIN_PROBES = 2000
NO_CHANGE = "These edits change no score."
BANDED_ALREADY = "Banding every feature passes over those that have bands already."
ADMITS_MORE = "A number far past a cap is now scored, where it was refused as a likely slip."
FEW_ROWS = "To keep an effect on few rows, allow a band a smaller share of the rows, or give its edges yourself."
NEW_RULES = "Unlike its parent from release 1, this variant groups features by their code, and words missing values."


@dataclass(frozen=True)
class Derivation:
    """What a change made of its parent.

    Attributes:
        variant: The new model.
        stored: The change as the history keeps it, with its `descriptions` in words.
        changes_terms: Whether what each term bought in training is no longer true.
        changes_decisions: False if a comparison of decisions has nothing to say.
        curves, interactions, largest_change, changes_nothing, reason_counts, notes: For the `Variant` that is returned.
    """

    variant: Model
    stored: ChangeDict
    changes_terms: bool = False
    changes_decisions: bool = True
    curves: list[CurveChange] = field(default_factory=list)
    interactions: list[CurveChange] = field(default_factory=list)
    largest_change: float | None = None
    changes_nothing: bool = False
    reason_counts: list[ReasonCount] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def digest(self, origin: str) -> str:
        """Equal for equal changes. It is stored, so its form must never change."""
        change = {key: value for key, value in self.stored.items() if key != "descriptions"}  # wording may change
        return hashlib.sha256(msgspec.json.encode([origin, change], order="sorted")).hexdigest()


class Change(BaseModel):
    origin: ClassVar[str]
    """What the history calls it."""

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """The change that the history keeps in this form, to be made again."""
        return cls(**{name: stored[name] for name in cls.model_fields if name in stored})

    def is_made(self, parent: Model) -> bool:
        """Whether `apply` would refuse it for changing nothing."""
        return False

    @abstractmethod
    def apply(self, parent: Model, holdout: "Holdout | None") -> Derivation: ...


class Mask(Change):
    origin = "masked"

    features: list[str] = Field(max_length=10_000, examples=[["sex"]])
    interactions: list[list[str]] = Field([], description="For a compact model, those to drop on their own.")
    method: MaskMethod = "mean"
    threshold: FiniteFloat | None = Field(None, description="In place of the parent's.", examples=[None])

    def apply(self, parent: Model, holdout: "Holdout | None") -> Derivation:
        variant = parent.mask(self.features, self.method, interactions=self.interactions)
        newly_masked = list(variant.schema.masked[len(parent.schema.masked) :])
        stored: ChangeDict = {"features": newly_masked, "method": self.method}
        if self.interactions:
            terms = sorted(sorted(map(parent.schema.index, term)) for term in self.interactions)
            stored["interactions"] = [[parent.features[feature] for feature in term] for term in terms]
            stored["descriptions"] = [describe_edit(Remove(features=tuple(names))) for names in stored["interactions"]]
        if self.threshold is not None and self.threshold != parent.target.threshold:
            variant, stored["threshold"] = variant.with_threshold(self.threshold), float(self.threshold)
        return Derivation(variant, stored, changes_terms=bool(self.interactions))


class Threshold(Change):
    origin = "thresholded"

    threshold: FiniteFloat | None = Field(None, description="A probability, or else an amount.", examples=[0.4])
    approval_rate: FiniteFloat | None = Field(None, description="Or else the favourable rate.", examples=[None])

    def is_made(self, parent: Model) -> bool:
        return self.threshold == parent.target.threshold

    def apply(self, parent: Model, holdout: "Holdout | None") -> Derivation:
        from honam.reports.review import threshold_for  # imports pandas

        if self.threshold is None and self.approval_rate is not None:
            threshold, notes = threshold_for(parent, holdout, self.approval_rate)
        elif self.threshold is not None and self.approval_rate is None:
            threshold, notes = self.threshold, []
        else:
            raise InputError("invalid_request", "Give either a threshold or a favourable rate.")
        if threshold == parent.target.threshold:
            raise InputError("invalid_threshold", f"{parent.id} has the threshold {threshold} already.")
        return Derivation(parent.with_threshold(threshold), {"threshold": float(threshold)}, notes=notes)


class Edit(Change):
    origin = "edited"

    edits: SkipValidation[list[dict[str, Any]]] = Field(
        description=f"Made in order. Each has an `op` ({', '.join(OPERATIONS)}), and that operation's keys.",
        examples=[[{"op": "cap", "feature": "late_payments", "above": 3}]],
    )

    def apply(self, parent: Model, holdout: "Holdout | None") -> Derivation:
        parsed = parse_edits(self.edits)
        variant = parent.edit(self.edits, holdout.rows, holdout.weights) if holdout else parent.edit(self.edits)
        stored: ChangeDict = {"edits": msgspec.to_builtins(parsed), "descriptions": list(map(describe_edit, parsed))}
        changes_nothing = _score_alike(parent, variant)
        notes = _no_change_notes(parent, variant, stored["edits"]) if changes_nothing else []
        moves = np.abs(variant.scores(holdout.rows) - parent.scores(holdout.rows)) if holdout else None
        changes = [] if changes_nothing else _changed_terms(parent, variant)
        if lost := dict.fromkeys(
            each.feature for each in changes if _has_no_effect(each.after) and len(each.after.axes) == 1
        ):
            notes.append(f"These curves are now flat: {', '.join(lost)}. {FEW_ROWS}")
        return Derivation(
            variant,
            stored,
            changes_terms=not isinstance(parsed[0], Calibrate),
            curves=[change for change in changes if len(change.after.axes) == 1],
            interactions=[change for change in changes if len(change.after.axes) > 1],
            largest_change=None if moves is None else float(moves.max()),
            changes_nothing=changes_nothing,
            notes=notes,
        )


def _score_alike(parent: Model, variant: Model) -> bool:
    """Up to rounding, for any row.

    Tables can differ in knots and centring alone, and the held-out rows can miss the range that was edited. So both
    score every knot and level of each feature, with the other features drawn at random.
    """
    points = list(map(_shared_points, parent.schema.columns, variant.schema.columns))
    count, rng = max(MIN_PROBES, *map(len, points)), np.random.default_rng(0)
    probes = np.stack([each[rng.permutation(count) % len(each)] for each in points], axis=1)  # [rows, features, 2]
    old, new = (
        model.scorer.kernel().scores(probes[:, :, side] + model.schema.starts[:-1])
        for side, model in enumerate((parent, variant))
    )
    return bool(np.abs(new - old).max() <= ROUNDING * max(1.0, np.abs(old).max()))


def _shared_points(old: Column, new: Column) -> Floats:
    """[points, 2]: where each knot of either column, and each of their other table rows, lies in the two tables."""
    knots = np.union1d(old.knots, new.knots)

    def places(column: Column) -> Floats:
        own = len(column.knots)
        return np.append(np.interp(knots, column.knots, np.arange(own)) if own else [], np.arange(own, column.size))

    return np.column_stack([places(old), places(new)])


def _no_change_notes(parent: Model, variant: Model, edits: list[dict[str, Any]]) -> list[str]:
    columns = zip(parent.schema.columns, variant.schema.columns, strict=True)
    applies = {
        BANDED_ALREADY: any(edit["op"] == "band" and not edit.get("feature") for edit in edits),
        ADMITS_MORE: any(old.caps != new.caps for old, new in columns),
    }
    return [NO_CHANGE, *(note for note in applies if applies[note])]


def _has_no_effect(shape: Shape) -> bool:
    return bool(np.ptp(np.array(shape.contributions)) < ROUNDING)


def _changed_terms(parent: Model, variant: Model) -> list[CurveChange]:
    changes = []
    for names in dict.fromkeys([*((name,) for name in parent.features), *parent.terms, *variant.terms]):
        for label in parent.target.classes if parent.target.outputs > 1 else [None]:
            before, after = (model.shape(*names, explained_class=label) for model in (parent, variant))
            if before.contributions != after.contributions:
                changes.append(CurveChange(" × ".join(names), before, after))
    return changes


class Reword(Change):
    """The variant has its parent's scores, and tells a person something else."""

    origin = "reworded"

    wordings: SkipValidation[dict[str, Any] | None] = Field(
        None,
        description="For each feature, a text, or its `text` and `code`. Features that share a code are one reason.",
        examples=[{"debt_ratio": {"code": "DTI", "text": "Your debts are high for your income"}}],
    )
    value_reasons: SkipValidation[list[dict[str, Any]] | None] = Field(
        None,
        description="Added to the parent's. Each has a `text`, a `code`, any `features`, and a `level` or a range.",
        examples=[[{"feature": "years_employed", "to": 0, "code": "NEW", "text": "Under a year in employment"}]],
    )
    max_reasons: int | None = Field(None, description="From 1 to 20.", examples=[4])
    min_shortfall: float | None = Field(None, description="On the score's scale.", examples=[0.05])
    changeable: SkipValidation[dict[str, dict[str, Any]] | list[str] | None] = Field(
        None, description="What `/recourse` may change by default, in place of the parent's.", examples=[None]
    )
    labels: SkipValidation[dict[str, Any] | None] = Field(
        None,
        description="What a customer's notice calls `features`, `values`, `codes`, `outcomes` and the `target`.",
        examples=[{"features": {"debt_ratio": "Debts as a share of income"}, "outcomes": {"default": "Declined"}}],
    )
    from_scratch: bool = Field(False, description="Drop the parent's wordings and labels, and start from the defaults.")

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """The history keeps all that the variant says, and not what it added."""
        return cls(from_scratch=True, changeable=stored["changeable"], **stored["reason_settings"])

    def is_made(self, parent: Model) -> bool:
        return not _describe(parent, self._reworded(parent))

    def apply(self, parent: Model, holdout: "Holdout | None") -> Derivation:
        from honam.reports.comparison import count_reasons  # imports pandas

        variant = self._reworded(parent)
        if not (descriptions := _describe(parent, variant)):
            raise InputError(INVALID, f"{parent.id} has these wordings, labels and limits already.")
        summary = summarise(variant)
        stored: ChangeDict = {
            "reason_settings": summary["reason_settings"],
            "changeable": summary["changeable"],
            "descriptions": descriptions,
        }
        has_reasons = parent.target.favourable is not None
        counts, notes = count_reasons(parent, variant, holdout) if holdout and has_reasons else ([], [])
        notes = [NEW_RULES, *notes] if _gains_rules(parent, variant) else notes
        return Derivation(variant, stored, changes_decisions=False, reason_counts=counts, notes=notes)

    def _reworded(self, parent: Model) -> Model:
        start = replace(parent, labels=NO_LABELS) if self.from_scratch else parent
        if self.labels is not None:
            start = start.with_labels(self.labels)
        if parent.target.favourable is None:
            sets_limits = self.max_reasons not in (None, DEFAULT_RULES.max_reasons) or self.min_shortfall
            if self.wordings or self.value_reasons or self.changeable or sets_limits:
                raise InputError(INVALID, f"{parent.id} has no favourable outcome, and so no reasons to word.")
            return start
        if self.from_scratch:
            start = replace(start, wordings={}, reason_rules=DEFAULT_RULES)
        wordings = {} if self.wordings is None else self.wordings
        if isinstance(wordings, dict):  # a text alone must not take a feature out of its group
            wordings = {name: {"text": each} if isinstance(each, str) else each for name, each in wordings.items()}
        variant = start.with_reasons(
            wordings, value_reasons=self.value_reasons, max_reasons=self.max_reasons, min_shortfall=self.min_shortfall
        )
        return variant if self.changeable is None else variant.with_changeable(self.changeable)


CHANGES: dict[str, type[Change]] = {each.origin: each for each in (Mask, Threshold, Edit, Reword)}
"""By their `origin`."""


def _gains_rules(parent: Model, variant: Model) -> bool:
    return parent.reason_rules is None and variant.reason_rules is not None


def _describe(parent: Model, variant: Model) -> list[str]:
    """A line for each difference."""
    lines = ["Grouped reasons by their code"] if _gains_rules(parent, variant) else []
    for name in parent.features:
        if (wording := variant.wordings.get(name)) != parent.wordings.get(name):
            lines.append(f"Worded {name} as {_quote(wording)}" if wording else f"Dropped the wording of {name}")
    lines += _describe_rules(parent.reason_rules or DEFAULT_RULES, variant.reason_rules or DEFAULT_RULES)
    old, new = parent.labels.by_subject(), variant.labels.by_subject()
    lines += [f"Labelled {subject} as “{text}”" for subject, text in new.items() if text != old.get(subject)]
    lines += [f"Dropped the label of {subject}" for subject in old if subject not in new]
    if variant.changeable != parent.changeable:
        lines.append(f"Set what recourse may change: {', '.join(variant.changeable) or 'nothing'}")
    return lines


def _describe_rules(old: ReasonRules, new: ReasonRules) -> list[str]:
    kept = {reason.selection for reason in new.value_reasons}
    lines = [f"Worded {each.subject} as {_quote(each)}" for each in new.value_reasons if each not in old.value_reasons]
    lines += [f"Dropped the wording of {each.subject}" for each in old.value_reasons if each.selection not in kept]
    if not lines and new.value_reasons != old.value_reasons:
        lines.append("Reordered the wordings of values")
    if new.max_reasons != old.max_reasons:
        lines.append(f"Set the most reasons to give to {new.max_reasons}")
    if new.min_shortfall != old.min_shortfall:
        lines.append(f"Set the least effect that counts as a reason to {new.min_shortfall}")
    return lines


def _quote(wording: Wording | ValueReason) -> str:
    return f"“{wording.text}”" + (f", with the code {wording.code}" if wording.code else "")
