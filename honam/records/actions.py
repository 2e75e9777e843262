"""What was done to a registry, in the words that its history and a version's lineage share."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from honam.records.ids import PRODUCTION

WORDINGS = {
    "promoted": "Promoted as {alias}",
    "rolled_back": "Rolled back as {alias}",
    "unaliased": "Alias {alias} removed",
    "thresholded": "Set the threshold to {threshold}",
    "key_created": "Created the key {key}",
    "key_revoked": "Revoked the key {key}",
    "pruned": "Pruned {records:,} audit records from before {before}",
    "erased": "Erased {records:,} audit record(s) of one person",
    "outcome_withdrawn": "Withdrew the outcome of {records:,} decision(s)",
    "signing_key_rotated": "Handed the log to the signing key {public_key}",
    "log_recovered": "Went on sealing the log, after the loss of {lost}",
    "simulated": "Simulated {records:,} decisions",
    "protected": "Protected, so that a promotion needs {approvals} approval(s)",
    "all_protected": "Protected every name, for good",
    "unprotected": "Protection lifted",
    "requested": "{by} asked to {summary}",
    "approved": "{by} approved request {request}, to {summary}",
    "rejected": "{by} rejected request {request}, to {summary}",
    "withdrawn": "{by} withdrew request {request}, to {summary}",
    "rollout_started": "Put on trial as {trial}",
    "rollout_stopped": "Trial stopped",
    "acknowledged": "Acknowledged alert {alert} ({summary})",
}
AT_ONCE = {
    "approved": "as that version had been approved before",
    "inherited": "as that version had been serving, unapproved, when protection began",
}
PROTECTION_ACTIONS = "protected", "unprotected"
REQUEST_ACTIONS = "requested", "approved", "rejected", "withdrawn"
ROLLOUT_ACTIONS = "rollout_started", "rollout_stopped"
AUTOMATIC = f"Became {PRODUCTION} automatically as the first version, with nobody's approval"


def is_automatic(alias: str | None, replaced: str | int | None, details: Mapping[str, Any]) -> bool:
    """Whether a first version went live unasked. `production` cannot be removed, so a later move replaces one."""
    return alias == PRODUCTION and replaced is None and "request" not in details


def describe_action(action: str, details: Mapping[str, Any], replaced: str | None = None) -> list[str]:
    """The stored descriptions of any edits come last. `replaced` is the version that an alias named before."""
    if is_automatic(details.get("alias"), replaced, details):
        return [AUTOMATIC]
    with suppress(KeyError):  # it has no wording of its own, or an imported lineage lacks the details
        return [WORDINGS[action].format_map(details) + "".join(_clauses(details, replaced))]
    masked = [f"Masked {', '.join(details['features'])}"] if details.get("features") else []
    if details.get("threshold") is not None:  # a mask can set one too
        masked.append(WORDINGS["thresholded"].format_map(details))
    return [*masked, *details.get("descriptions", [])] or [action.capitalize()]


def _clauses(details: Mapping[str, Any], replaced: str | None) -> Iterator[str]:
    if replaced:
        yield f", in place of {replaced}"
    if "approved_by" in details:
        approvers = " and ".join(details["approved_by"])
        request = f"request {details['request']} of {details['asked_by']}"
        if "follows" in details:
            yield f", by {details['by']}, after {approvers} had approved {request}, to {details['follows']}"
        else:
            yield f", on {request}, approved by {approvers}"
    if "at_once" in details:
        yield f", by {details['by']} alone, {AT_ONCE[details['at_once']]}"
    for alias, number in details.get("serving", {}).items():
        yield f". Version {number} keeps serving as {alias}, though nobody has approved it under protection"
    if "owner" in details:
        yield f", for {details['owner']}"
