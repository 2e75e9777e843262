"""A rewording: a variant with the same scores as its parent, which tells a person something else."""

from dataclasses import replace
from typing import Any

from honam.errors import InputError
from honam.lifecycle.derive import Derivation
from honam.lifecycle.register import summarise
from honam.model.model import Model
from honam.records.stored_types import ChangeDict
from honam.scoring.recourse.limits import Changeable
from honam.scoring.wordings import DEFAULT_RULES, INVALID, ReasonRules, ValueReason, Wording, Wordings

NEW_RULES = "Unlike its parent from release 1, this variant groups features by their code, and words missing values."


def reworded(
    parent: Model, wordings: Wordings | None, changeable: Changeable | None, *, from_scratch: bool, **rules: Any
) -> Derivation:
    """`rules` are the keywords of `Model.with_reasons`."""
    if parent.target.favourable is None:
        raise InputError(INVALID, f"{parent.id} has no favourable outcome, and so no reasons to word.")
    start = replace(parent, wordings={}, reason_rules=DEFAULT_RULES) if from_scratch else parent
    if isinstance(wordings, dict):  # a text alone must not take a feature out of its group
        wordings = {name: {"text": each} if isinstance(each, str) else each for name, each in wordings.items()}
    variant = start.with_reasons({} if wordings is None else wordings, **rules)
    if changeable is not None:
        variant = variant.with_changeable(changeable)
    if not (descriptions := _describe(parent, variant)):
        raise InputError(INVALID, f"{parent.id} has these wordings and limits already.")
    summary = summarise(variant)
    change: ChangeDict = {
        "reason_settings": summary["reason_settings"],
        "changeable": summary["changeable"],
        "descriptions": descriptions,
    }
    notes = [] if parent.reason_rules else [NEW_RULES]
    return Derivation(parent=parent, variant=variant, origin="reworded", change=change, notes=notes)


def _describe(parent: Model, variant: Model) -> list[str]:
    """A line for each difference."""
    lines = [] if parent.reason_rules else ["Grouped reasons by their code"]
    for name in parent.features:
        if (wording := variant.wordings.get(name)) != parent.wordings.get(name):
            lines.append(f"Worded {name} as {_quote(wording)}" if wording else f"Dropped the wording of {name}")
    lines += _describe_rules(parent.reason_rules or DEFAULT_RULES, variant.reason_rules or DEFAULT_RULES)
    if variant.changeable != parent.changeable:
        lines.append(f"Set what recourse may change: {', '.join(variant.changeable) or 'nothing'}")
    return lines


def _describe_rules(old: ReasonRules, new: ReasonRules) -> list[str]:
    kept = {reason.selection for reason in new.value_reasons}
    lines = [f"Worded {each.subject} as {_quote(each)}" for each in new.value_reasons if each not in old.value_reasons]
    lines += [f"Dropped the wording of {each.subject}" for each in old.value_reasons if each.selection not in kept]
    if not lines and new.value_reasons != old.value_reasons:
        lines.append("Reordered the wordings of values")
    for key in ("max_reasons", "min_shortfall"):
        if getattr(new, key) != getattr(old, key):
            lines.append(f"Set {key} to {getattr(new, key)}")
    return lines


def _quote(wording: Wording | ValueReason) -> str:
    return f"“{wording.text}”" + (f", with the code {wording.code}" if wording.code else "")
