"""What was done to a registry, in the words that its history and a version's lineage share."""

from collections.abc import Mapping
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
}
AUTOMATIC = f"Became {PRODUCTION} automatically as the first version, with nobody's approval"


def is_automatic(alias: str | None, replaced: str | int | None) -> bool:
    """Whether a move is a first version's. `production` cannot be removed, so every later one replaces a version."""
    return alias == PRODUCTION and replaced is None


def describe_action(action: str, details: Mapping[str, Any], replaced: str | None = None) -> list[str]:
    """The stored descriptions of any edits come last. `replaced` is the version that an alias named before."""
    if is_automatic(details.get("alias"), replaced):
        return [AUTOMATIC]
    with suppress(KeyError):  # it has no wording of its own, or an imported lineage lacks the details
        return [WORDINGS[action].format_map(details) + (f", in place of {replaced}" if replaced else "")]
    masked = [f"Masked {', '.join(details['features'])}"] if details.get("features") else []
    return [*masked, *details.get("descriptions", [])] or [action.capitalize()]
